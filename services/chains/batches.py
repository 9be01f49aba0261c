"""A chain over every row of a table. Each row is an ordinary run, so a batch keeps no progress of its own."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from ..errors import InputError, NotFoundError
from ..session import lifecycle
from ..session.desk import Desk
from ..session.session import Session
from ..store.chain_tables import BATCH_RUNS, BATCHES
from ..store.events import OutputValue, Shortfall
from ..store.log import SESSIONS
from ..store.usage import Usage
from ..store.workspace import new_id
from . import library
from .batch_table import Rows
from .chain import Chain, ConditionStep, Step
from .outputs import text_of
from .problems import require_runnable
from .progress import RunProgress, RunState, progress_of
from .report_step import require_reports
from .runs import Upload, create_run

MAX_AT_ONCE = 8


class Plan(BaseModel, frozen=True):
    format: Literal[1] = 1
    chain: Chain
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    from_columns: dict[str, str]
    """Input -> the column that fills it."""
    values: dict[str, str]
    """Text inputs that are the same for every row."""
    at_once: int

    def values_of(self, number: int) -> dict[str, str]:
        row = dict(zip(self.columns, self.rows[number], strict=True))
        return self.values | {name: row[column] for name, column in self.from_columns.items()}

    def blanks_of(self, number: int) -> list[str]:
        """The columns in which the row lacks a value that has no default."""
        values, defaults = self.values_of(number), {one.name: one.default for one in self.chain.inputs}
        return [
            column
            for name, column in self.from_columns.items()
            if not (values[name] or defaults.get(name, "")).strip()
        ]


@dataclass(frozen=True)
class Batch:
    id: str
    title: str
    chain_id: str | None
    plan: Plan


@dataclass(frozen=True)
class Listed:
    id: str
    title: str
    created_at: float


class Outcome(BaseModel, frozen=True):
    state: RunState | Literal["pending", "skipped"] = "pending"
    run_id: str | None = None
    message: str = ""
    shortfall: Shortfall | None = None
    summaries: dict[str, str] = {}
    usage: Usage = Usage()
    outputs: dict[str, OutputValue] = {}
    branches: dict[str, str] = {}
    """By step."""
    skipped: tuple[str, ...] = ()
    rounds: dict[str, int] = {}
    """By repeat: how many it began."""
    warnings: tuple[str, ...] = ()

    @property
    def wording(self) -> str:
        doubted = self.state == "finished" and self.warnings
        return "finished with a warning" if doubted else self.shortfall or self.state


def create_batch(
    desk: Desk,
    chain_id: str,
    table: Rows,
    from_columns: Mapping[str, str],
    values: Mapping[str, str] | None = None,
    files: Mapping[str, Upload] | None = None,
    at_once: int = 2,
) -> Batch:
    """Of the chain as it is now. `values` and `files` are the same for every row. Nothing runs yet.

    Raises `InputError` for whatever would stop every row, such as a file that cannot be read.
    """
    chain, files = library.get(desk, chain_id).chain, files or {}
    defaults = {one.name: one.default for one in chain.all_inputs() if one.kind == "text"}
    if not from_columns:
        raise InputError("Fill at least one input from a column, or every row would be the same run.")
    for name, column in from_columns.items():
        if name not in defaults or column not in table.columns:
            raise InputError(f"The input {name!r} cannot be filled from the column {column!r}.")
    if not 1 <= at_once <= MAX_AT_ONCE:
        raise InputError(f"From 1 to {MAX_AT_ONCE} rows can run at once.")
    fixed = {
        name: (values or {}).get(name) or text for name, text in defaults.items() if name not in from_columns
    }
    require_runnable(chain, fixed | dict.fromkeys([*from_columns, *files], "given"), desk.models)
    require_reports(desk, chain)
    plan = Plan(
        chain=chain,
        columns=table.columns,
        rows=table.rows,
        from_columns=dict(from_columns),
        values=fixed,
        at_once=at_once,
    )
    batch = Batch(new_id(), f"{chain.name} over {table.name}", chain_id, plan)
    # Tidying spares any blob that a preference names.
    stored = {name: (given, desk.store.store.blobs.put(source)) for name, (given, source) in files.items()}
    if stored:
        stand_ins = fixed | dict.fromkeys(from_columns, "given")
        desk.store.set_preference(f"batch-files:{batch.id}", stored)
        try:
            lifecycle.delete(desk, _run_of(desk, batch, stand_ins, batch.title).id)
        except BaseException:
            desk.store.set_preference(f"batch-files:{batch.id}", None)
            raise
    row = {
        "id": batch.id,
        "owner": desk.user,
        "chain_id": chain_id,
        "title": batch.title,
        "created_at": time.time(),
    }
    with desk.store.store.database.transaction() as connection:
        connection.execute(sa.insert(BATCHES).values(**row, plan=plan.model_dump_json()))
    return batch


def get_batch(desk: Desk, batch_id: str) -> Batch:
    query = sa.select(BATCHES).where(BATCHES.c.id == batch_id, BATCHES.c.owner == desk.user)
    with desk.store.store.database.transaction() as connection:
        row = connection.execute(query).first() if batch_id.isalnum() else None
    if row is None:
        raise NotFoundError("That batch does not exist here. It may have been deleted.")
    return Batch(row.id, row.title, row.chain_id, Plan.model_validate_json(row.plan))


def batches_of(desk: Desk, chain_id: str | None = None, limit: int = 10) -> list[Listed]:
    query = sa.select(BATCHES.c.id, BATCHES.c.title, BATCHES.c.created_at).where(BATCHES.c.owner == desk.user)
    query = query.where(BATCHES.c.chain_id == chain_id) if chain_id else query
    with desk.store.store.database.transaction() as connection:
        return [
            Listed(*row)
            for row in connection.execute(query.order_by(BATCHES.c.created_at.desc()).limit(limit))
        ]


def batch_of_run(desk: Desk, run_id: str) -> str | None:
    query = sa.select(BATCH_RUNS.c.batch_id).where(BATCH_RUNS.c.session_id == desk.log(run_id).id)
    with desk.store.store.database.transaction() as connection:
        return next(iter(connection.scalars(query)), None)


def delete_batch(desk: Desk, batch_id: str) -> None:
    """With the run of every row. Stop it first."""
    for outcome in outcomes_of(desk, get_batch(desk, batch_id)):
        if outcome.run_id:
            lifecycle.delete(desk, outcome.run_id)
    with desk.store.store.database.transaction() as connection:
        connection.execute(sa.delete(BATCHES).where(BATCHES.c.id == batch_id))
    desk.store.set_preference(f"batch-files:{batch_id}", None)


def _run_of(desk: Desk, batch: Batch, values: Mapping[str, str], title: str) -> Session:
    stored = desk.store.preference(f"batch-files:{batch.id}", {})
    files = {
        name: (given, desk.store.store.blobs.path(blob).open("rb")) for name, (given, blob) in stored.items()
    }
    try:
        return create_run(desk, batch.plan.chain, values, files, title=title)
    finally:
        for _, source in files.values():
            source.close()


def create_row_run(desk: Desk, batch: Batch, number: int) -> Session:
    run = _run_of(desk, batch, batch.plan.values_of(number), f"{batch.plan.chain.name}, row {number + 1}")
    row = {"batch_id": batch.id, "number": number, "session_id": run.id, "seen_seq": 0, "outcome": "{}"}
    with lifecycle.whole_or_absent(desk, run), desk.store.store.database.transaction() as connection:
        connection.execute(sa.insert(BATCH_RUNS), row)
    return run


def outcomes_of(desk: Desk, batch: Batch) -> list[Outcome]:
    """One for each row. Only the runs that have changed since the last look are read."""
    database, running = desk.store.store.database, desk.running()
    query = sa.select(BATCH_RUNS, SESSIONS.c.last_seq).join_from(BATCH_RUNS, SESSIONS)
    with database.transaction() as connection:
        started = connection.execute(
            query.where(BATCH_RUNS.c.batch_id == batch.id, SESSIONS.c.owner == desk.user)
        ).all()
    running |= desk.running()
    outcomes = [
        Outcome(state="skipped", message=f"It has no value for {', '.join(blank)}.") if blank else Outcome()
        for blank in map(batch.plan.blanks_of, range(len(batch.plan.rows)))
    ]
    for row in started:
        busy = row.session_id in running
        if row.seen_seq == row.last_seq and not busy:
            outcomes[row.number] = Outcome.model_validate_json(row.outcome)
            continue
        outcome = _outcome(row.session_id, progress_of(desk.log(row.session_id), busy=busy))
        outcomes[row.number] = outcome
        if not busy:
            with database.transaction() as connection:
                cached = sa.update(BATCH_RUNS).where(BATCH_RUNS.c.session_id == row.session_id)
                connection.execute(cached.values(seen_seq=row.last_seq, outcome=outcome.model_dump_json()))
    return outcomes


def _outcome(run_id: str, run: RunProgress) -> Outcome:
    assert run.chain and run.route
    latest, rounds = run.latest, {one.id: run.route.rounds_of(one) for one in run.chain.repeats}
    return Outcome(
        state=run.state,
        run_id=run_id,
        message=run.message,
        shortfall=run.shortfall,
        summaries=run.summaries,
        usage=run.usage,
        outputs=run.outputs,
        branches={
            one: step.finished.branch
            for one, step in latest.items()
            if step.finished and step.finished.branch
        },
        skipped=tuple(one for one, step in latest.items() if step.state == "skipped"),
        rounds=rounds,
        warnings=tuple(run.warnings),
    )


def results_of(batch: Batch, outcomes: list[Outcome]) -> tuple[list[str], list[list[object]]]:
    """Headings and rows: the table's own columns, the state, each output, each step's summary or branch, each
    repeat's rounds, the cost and any problem.
    """
    chain, headings = batch.plan.chain, list(batch.plan.columns)
    steps, names = chain.in_order(), list(chain.outputs)
    labels = [*(step.label for step in steps), *(f"{one.label}, rounds" for one in chain.repeats)]
    for wanted in ("State", *names, *labels, "Tokens", "Cost (USD)", "Problem"):
        options = (wanted if count == 1 else f"{wanted} ({count})" for count in range(1, len(headings) + 2))
        headings.append(next(option for option in options if option not in headings))

    def said(outcome: Outcome, step: Step) -> str:
        texts = outcome.branches if isinstance(step, ConditionStep) else outcome.summaries
        return "(skipped)" if step.id in outcome.skipped else texts.get(step.id, "")

    return headings, [
        [
            *row,
            outcome.wording,
            *(text_of(one) if isinstance(one, bool) else one for one in map(outcome.outputs.get, names)),
            *(said(outcome, step) for step in steps),
            *(outcome.rounds.get(one.id) for one in chain.repeats),
            outcome.usage.input_tokens + outcome.usage.output_tokens,
            None if outcome.usage.cost is None else round(outcome.usage.cost, 6),
            " ".join(filter(None, [outcome.message, *outcome.warnings])),
        ]
        for row, outcome in zip(batch.plan.rows, outcomes, strict=True)
    ]
