"""Separates `<think>` sections from the answer in a stream of text."""

import functools
import re

from .model import ReasoningDelta, TextDelta

_TAGS = ("<think>", "</think>", "<thinking>", "</thinking>")
_TAG = re.compile("|".join(_TAGS))


def partial_ending(text: str, markers: tuple[str, ...]) -> int:
    """How many of the last characters could be the start of one of `markers`."""
    found = _starts(markers).search(text[-max(map(len, markers)) :])
    return len(found[0]) if found else 0


@functools.cache
def _starts(markers: tuple[str, ...]) -> re.Pattern[str]:
    starts = {marker[: size + 1] for marker in markers for size in range(len(marker))}
    return re.compile(f"(?:{'|'.join(map(re.escape, starts))})\\Z")


class ThinkSplitter:
    """Only a tag that opens the reply counts, so an answer may quote one."""

    def __init__(self) -> None:
        self.text = ""
        self.reasoning = ""
        self._held = ""
        self._inside = False
        self._space = ""
        """White space before the first word. It is the reply's own unless a tag follows it."""
        self._thought = False

    def feed(self, piece: str, *, last: bool = False) -> list[TextDelta | ReasoningDelta]:
        self._held += piece
        deltas: list[TextDelta | ReasoningDelta] = []
        while tag := _TAG.search(self._held):
            deltas += self._emit(self._held[: tag.start()])
            self._held = self._held[tag.end() :]
            closing = tag[0].startswith("</")
            if self._inside:
                self._inside = not closing
            elif not closing and not self.text:
                self._inside, self._thought, self._space = True, True, ""
            elif closing and not self.reasoning and self.text.endswith("\n") and "<think" not in self.text:
                # Some chat templates put the opening tag in the prompt.
                self.reasoning, self.text, self._thought = self.text, "", True
            else:
                deltas += self._emit(tag[0])
        ready = len(self._held) - (0 if last else partial_ending(self._held, _TAGS))
        deltas += self._emit(self._held[:ready])
        self._held = self._held[ready:]
        return deltas

    def _emit(self, piece: str) -> list[TextDelta | ReasoningDelta]:
        if self._inside:
            self.reasoning += piece
            return [ReasoningDelta(piece)] if piece else []
        if not self.text:
            if not piece.strip():
                self._space += piece
                return []
            piece, self._space = self._space + piece, ""
            if self._thought:  # The gap after the tag is not the answer's, but its first line's indent is.
                piece = re.sub(r"\A(\s*\n|\s*)", "", piece)
        self.text += piece
        return [TextDelta(piece)] if piece else []
