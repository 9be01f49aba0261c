"""`notewright chain`: runs a chain without the browser."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict

from ..errors import InputError


def main(arguments: Sequence[str]) -> int:
    """0 when the run finished, 1 when it failed or was refused, and 3 when it waits for a review."""
    given = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has a narrow encoding, and one character outside it would lose the summary.
        sys.stdout.reconfigure(errors="backslashreplace")

    from ..api.chain_runs import ChainError, Rejection, Reviewer, ask_at_keyboard, resume_chain, run_chain
    from ..chains.files import read_chain
    from ..chains.problems import described, problems_in

    if given.action == "check":
        chain = read_chain(given.file)
        if found := problems_in(chain):
            raise InputError(described(chain, found))
        print(f"{chain.name}: {', '.join(step.label for step in chain.in_order())}")
        print(f"Inputs: {', '.join(f'{one.name} ({one.kind})' for one in chain.all_inputs()) or 'none'}")
        return 0
    review: Reviewer = (lambda _, text: text) if given.approve else ask_at_keyboard
    if given.action == "resume" and given.reject is not None:
        # Only once, or a repeat would spend all its rounds on texts that nobody has read.
        answers, later = [Rejection(given.reject)], review

        def review(question: str, text: str) -> str | Rejection | None:
            return answers.pop() if answers else later(question, text)

    options = {"review": review, "notebook": given.notebook, "silent": given.quiet, "reports": given.reports}
    code = 0
    try:
        if given.action == "run":
            result = run_chain(given.file, dict(given.input), **options)
        else:
            result = resume_chain(given.id, **options)
    except ChainError as error:
        print(f"notewright: {error}", file=sys.stderr)
        result, code = error.result, 3 if error.result.state == "waiting" else 1
    except KeyboardInterrupt:
        print("notewright: stopped. The steps that finished are saved.", file=sys.stderr)
        return 130
    if given.json:
        print(json.dumps(asdict(result), indent=2))
    elif result.state == "finished":
        print(result.summary)
    return code


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as name=value")
    return name.strip(), value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="notewright chain", description="Run a chain without the browser.")
    actions = parser.add_subparsers(dest="action", required=True)
    run = actions.add_parser("run", help="run a YAML file, and print the last step's summary")
    run.add_argument("file")
    run.add_argument(
        "--input",
        type=_pair,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a text, or a file's path",
    )
    resume = actions.add_parser("resume", help="carry on with a run from its unfinished step")
    resume.add_argument("id")
    resume.add_argument("--reject", metavar="REASON", help="reject the first review that waits")
    for action in (run, resume):
        action.add_argument("--approve", action="store_true", help="approve every review as it is")
        action.add_argument("--notebook", metavar="PATH", help="write the run's notebook there")
        action.add_argument("--reports", metavar="FOLDER", help="write the files of Report steps there")
        action.add_argument("--json", action="store_true", help="print every summary, as JSON")
        action.add_argument("--quiet", action="store_true", help="print no progress")
    actions.add_parser("check", help="read a YAML file and report its faults, with no call").add_argument(
        "file"
    )
    return parser
