"""Reviews to classify, and a model that does it for the scripted server."""

import json
import re
from collections import Counter
from pathlib import Path

from tests.support.model_server import Fail, Say

QUESTION = {"table": "df", "column": "review", "labels": ["good", "bad"], "into": "mood"}


def review(number):
    return f"Order {number} was {'fine' if number % 3 else 'awful'}"


def write_reviews(path, numbers):
    Path(path).write_text("stars,review\n" + "".join(f"{one % 5},{review(one)}\n" for one in numbers))
    return path


def text_in(request):
    return json.loads(request["messages"][-1]["content"])["text"]


def asked(server):
    return Counter(map(text_in, server.requests))


def mood(text):
    return "bad" if "awful" in text else "good"


def reliable(request):
    return json.dumps({"label": mood(text_in(request))})


class Unreliable:
    """What it does with a review goes by the last two digits of its number."""

    def __init__(self):
        self.tries = Counter()

    def __call__(self, request):
        text = text_in(request)
        self.tries[text] += 1
        kind = int(re.search(r"\d+", text)[0]) % 100
        if kind % 10 == 9 and self.tries[text] < 3:
            return Fail(429, "Slow down.")
        return {
            1: Say(refusal="I cannot help with that."),
            2: Say("", finish="content_filter"),
            3: "It is not good.",
            4: '{"label": "excellent"}',
            5: Say('{"label": "good"}', finish="length"),
            6: Fail(500),
            7: '{"label": null}',
        }.get(kind, reliable(request))
