"""Make live: a model turns a text's figures into placeholders, and writes the cell that sets them."""

import ast
import difflib
import re
import threading
from pathlib import Path

from ..agent.analyst import Analyst
from ..agent.shown import outputs_text
from ..agent.table_descriptions import variables_text
from ..claims import claims_in
from ..data import clicking
from ..data.inspection import common_values
from ..errors import InputError
from ..kernels.outputs import shorten
from ..models.calls import complete
from ..notebook.effects import effects_of
from ..notebook.markdown import fenced
from ..session.session import RejectedError, Session
from ..session.steps import absent_cells, new_step_id, waiting_of
from ..session.updates import Status, Working
from ..store import events as ev
from ..store.log import Log
from . import layout
from .placeholders import PLACEHOLDER, filled, names_in, require_only_names
from .results import Results, results_of
from .staleness import is_outdated

ATTEMPTS = 3
CELLS_SHOWN, CELL_CHARACTERS = 8, 2_500
_FENCED = re.compile(
    r"^(?P<fence>`{3,})(?P<language>\w+)[ \t]*\n(.*?)\n(?P=fence)[ \t]*$", re.DOTALL | re.MULTILINE
)
TABLES_SEARCHED, COLUMNS_SEARCHED = 6, 30
_TRENDS = re.compile(r"\b(?:rose|fell|grew|shrank|increased|decreased|declined)\b", re.IGNORECASE)
_UNITS = (100, 1_000, 1_000_000, 1_000_000_000)


def make_live(session: Session, analyst: Analyst, block_id: str, stop: threading.Event) -> Working[None]:
    """Inside a job. Raises `InputError`, and leaves the steps and the text as they were, unless it reads the same.

    Where the session's code needs approval, it ends with a proposal, for `run_proposal`.
    """
    log = session.log
    block = _ready(log, block_id)
    yield from session.wake(stop)
    system = Path(__file__).with_suffix(".txt").read_text("utf-8").strip()
    messages = [{"role": "system", "content": system}, {"role": "user", "content": _request(log, block)}]
    waits, problem = analyst.waits_for("code") or analyst.waits_for("plan"), ""
    for attempt in range(ATTEMPTS):
        yield Status("Asking the model again" if attempt else "Asking the model")
        answer = complete(analyst.model, messages, stop=stop)
        parts = {found["language"].lower(): found[3] for found in _FENCED.finditer(answer.text)}
        code, template = parts.pop("python", ""), next(iter(parts.values()), "").strip()
        whole = bool(code and template and answer.finish == "complete")
        proposal = ev.LiveProposed(
            block=block.id,
            original=block.text,
            code=code,
            template=template,
            waits=waits and whole,
            call=answer.recorded(log),
        )
        log.attach(log.line[-1].seq, proposal, agent=analyst.name)
        if stop.is_set() or proposal.waits:
            return
        if answer.finish == "complete" and "```" not in answer.text:
            raise InputError(
                f"The text was left as it is. The model said: {shorten(answer.text.strip(), 400)}"
            )
        problem = "The reply did not hold one whole python block and one whole text block."
        if whole and not (problem := (yield from _tried(session, proposal, stop))):
            return
        if stop.is_set():
            return
        messages += [
            {"role": "assistant", "content": answer.text or "(nothing)"},
            {
                "role": "user",
                "content": f"{problem}\nNothing of that cell remains. Reply with both blocks again.",
            },
        ]
    raise InputError(f"The text was left as it is, after {ATTEMPTS} tries. {problem}")


def waiting_proposal(log: Log, block: ev.ReportBlock) -> ev.LiveProposed | None:
    proposals = [one.body for one in ev.of_kind(log.events(), ev.LiveProposed) if one.body.block == block.id]
    is_current = proposals and proposals[-1].waits and proposals[-1].original == getattr(block, "text", None)
    return proposals[-1] if is_current else None


def close_proposal(log: Log, proposal: ev.LiveProposed) -> None:
    log.attach(log.published[-1].seq, proposal.model_copy(update={"waits": False, "call": None}))


def run_proposal(session: Session, proposal: ev.LiveProposed, stop: threading.Event) -> Working[None]:
    """Inside a job, once the user has read its code."""
    if waiting_proposal(session.log, _ready(session.log, proposal.block)) != proposal:
        raise InputError("The text has changed since the model was asked. Choose Make live again.")
    close_proposal(session.log, proposal)
    if problem := (yield from _tried(session, proposal, stop)):
        raise InputError(f"The text was left as it is. {problem}")


def _ready(log: Log, block_id: str) -> ev.TextBlock:
    block = layout.find(layout.layout_of(log), block_id)
    if not isinstance(block, ev.TextBlock):
        raise InputError("Only a text can be made live.")
    if waiting_of(log) or absent_cells(log):
        raise InputError("Some of the steps have not run. Run them first.")
    if is_outdated(log, block.written, results_of(log)):
        raise InputError("This was written for the earlier data. Rewrite it or confirm it first.")
    return block


def _request(log: Log, block: ev.TextBlock) -> str:
    results = results_of(log)
    cells = [event.body for step, event in results.cells.items() if step in (block.steps or results.cells)]
    shown = "\n\n".join(
        f"{fenced(shorten(cell.code, CELL_CHARACTERS))}\nOutput:\n{shorten(outputs_text(cell), CELL_CHARACTERS) or '(none)'}"
        for cell in cells[-CELLS_SHOWN:]
    )
    return (
        f"<variables>\n{variables_text(results.variables.values())}\n</variables>\n\n"
        f"<cells>\n{shown}\n</cells>\n\n<text>\n{block.text}\n</text>"
    )


def _tried(session: Session, proposal: ev.LiveProposed, stop: threading.Event) -> Working[str]:
    """Returns what is wrong with it. If nothing is, its cell is now the last step, and its text the block's."""
    log, before = session.log, results_of(session.log)
    try:
        _require_computed(proposal, before)
        _require_no_findings(proposal, _categories(session))
    except InputError as error:
        return str(error)
    cell = ev.Cell(
        code=proposal.code,
        origin="saved",
        status="ok",
        title="Values for the report's text",
        step=new_step_id(),
    )
    faults: list[str] = []

    def reads_the_same(ran: ev.Cell) -> bool:
        faults.append(_fault(proposal, ran, before))
        return not faults[0]

    try:
        yield from session.run_step(cell, stop=stop, accept=reads_the_same)
    except RejectedError:
        return faults[0]
    block = layout.find(layout.layout_of(log), proposal.block)
    if getattr(block, "text", None) != proposal.original:
        raise InputError("The text was changed meanwhile, so it was left as it now is.")
    layout.edit(log, block.model_copy(update={"text": proposal.template, "unfound": ()}))
    return ""


def _fault(proposal: ev.LiveProposed, ran: ev.Cell, before: Results) -> str:
    if ran.status != "ok":
        return f"The cell failed. {ran.cause}"
    known = before.variables
    again = ((one, known[one.name]) for one in ran.changed if one.name in known)
    changed = [new.name for new, old in again if (new.shape, new.preview) != (old.shape, old.preview)]
    if touched := [*ran.removed, *changed]:
        return f"The cell changes {', '.join(touched)}, which other steps set. Use new names."
    if ran.files or ran.deleted:
        return "The cell writes or deletes files. It may only compute values."
    try:
        today = filled(proposal.template, {**known, **{one.name: one for one in ran.changed}})
        original = filled(proposal.original, known)
    except InputError as error:
        return str(error)
    if today == original:
        return ""
    old, new = re.split(r"(?<=\s)", original), re.split(r"(?<=\s)", today)
    differing = (one for one in difflib.SequenceMatcher(None, old, new).get_opcodes() if one[0] != "equal")
    _, start, end, other_start, other_end = next(differing)
    said, given = (
        "".join(old[max(start - 2, 0) : end + 1]),
        "".join(new[max(other_start - 2, 0) : other_end + 1]),
    )
    return (
        f"The text says “{shorten(said.strip(), 200)}”, but the cell gives “{shorten(given.strip(), 200)}”."
    )


def _categories(session: Session) -> set[str]:
    found: set[str] = set()
    for table in list(clicking.scope(session).tables.values())[:TABLES_SEARCHED]:
        for column in [one for one in table.columns if one.kind == "text"][:COLUMNS_SEARCHED]:
            found.update(str(value) for value, _ in common_values(session, table, column.label).counts)
    return found


def _require_no_findings(proposal: ev.LiveProposed, categories: set[str]) -> None:
    """A name may stay in the text only if the cell picks it out, as in “Europe has {{share_of_europe}}”."""
    left = PLACEHOLDER.sub("\0", proposal.template)
    names = (one for one in categories if one in left and one != one.lower() and one not in proposal.code)
    typed = sorted(
        one for one in names if len(one) > 1 and re.search(rf"(?<!\w){re.escape(one)}(?!\w)", left)
    )
    if typed := [*typed, *_TRENDS.findall(left)]:
        raise InputError(f"The text still has {', '.join(typed)} typed into it. Compute each.")


def _require_computed(proposal: ev.LiveProposed, before: Results) -> None:
    """Typing today's figures into the cell would read the same today, and be wrong next month with no mark."""
    require_only_names(proposal.template)
    try:
        tree = ast.parse(proposal.code)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The cell is not Python: {error}") from None
    types = {name: one.type for name, one in before.variables.items()}
    given = {name for name, kind in types.items() if kind != "module"}
    derived, typed_in = set(given), set[str]()
    for statement in tree.body:
        effects = effects_of(ev.Cell(code=ast.unparse(statement), origin="saved", status="ok"), types)
        tables = {name for name in effects.touches & given if before.variables[name].is_table}
        if touched := sorted(effects.binds & given | tables):
            raise InputError(f"The cell changes {', '.join(touched)}, which other steps set. Use new names.")
        if effects.reads & derived:
            derived |= effects.touches
        else:
            derived, typed_in = derived - effects.binds, typed_in | effects.binds
    names = set(names_in(proposal.template)) - set(names_in(proposal.original))
    if not names:
        raise InputError("The text has no new placeholder.")
    if typed := sorted(names & typed_in - derived):
        raise InputError(
            f"{', '.join(typed)} must be computed from the session's variables, and not typed in."
        )
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    numbers = {float(one) for one in constants if isinstance(one, int | float)}
    numbers |= {
        value
        for one in constants
        if isinstance(one, str)
        for claim in claims_in(one)
        for value in claim.written
    }
    left = list(claims_in(PLACEHOLDER.sub("\0", proposal.template)))
    if still := [one.text for one in left if not numbers & set(one.written)]:
        raise InputError(f"The text still has {', '.join(still)} typed into it. Compute each.")
    thresholds = {value for one in left for value in one.written} | set(_UNITS)
    for claim in claims_in(PLACEHOLDER.sub("\0", proposal.original)):
        if any(
            low <= one <= high
            for low, high in claim.ranges
            for one in numbers - thresholds
            if one not in range(13)
        ):
            raise InputError(
                f"The cell has {claim.text} typed into it. Compute it from the session's variables."
            )
