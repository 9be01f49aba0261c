"""Which steps run, in which rounds, and what each is given: a function of the chain and the results so far.

Nothing is logged for a skipped step, so no kill can leave a branch half skipped.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby
from typing import Literal

from ..store import events as ev
from .chain import REJECTED, Chain, Repeat, Step, edge_label, outputs_of
from .engine import Results

AGAIN = "again"
"""The branch of a round that is not its repeat's last."""


@dataclass(frozen=True)
class Visit:
    """A step in one round, or a repeat's test at the end of one."""

    part: Step | Repeat
    round: int
    """From 1, or 0 outside a repeat."""
    needs: tuple[str, ...]
    """The keys of the visits that it waits for."""
    state: Literal["blocked", "ready", "finished", "skipped"]

    @property
    def key(self) -> str:
        return key_of(self.part.id, self.round)

    @property
    def title(self) -> str:
        return f"{self.part.label} (round {self.round})" if self.round else self.part.label

    @property
    def settled(self) -> bool:
        return self.state in ("finished", "skipped")


def key_of(part: str, round: int) -> str:
    """The thread of a visit's events."""
    return f"{part}@{round}" if round else part


def step_of(key: str) -> str:
    return key.partition("@")[0]


class Route:
    """For a chain with no problems. A round is on it once the one before has asked for another."""

    def __init__(self, chain: Chain, results: Results) -> None:
        self.chain, self._results = chain, dict(results)
        self._steps = {step.id: step for step in chain.in_order()}
        self.visits: dict[str, Visit] = {}
        """By key, each after those that it waits for."""
        self.latest: dict[str, Visit] = {}
        """By the id of each step and repeat."""
        repeats = {repeat.id: repeat for repeat in chain.repeats}
        for frame, steps in groupby(self._steps.values(), lambda step: step.repeat):
            if frame:
                self._add_rounds(repeats[frame], list(steps))
            else:
                for step in steps:
                    self._add_step(step, 0)

    @property
    def ready(self) -> list[Visit]:
        return [visit for visit in self.visits.values() if visit.state == "ready"]

    @property
    def steps_left(self) -> list[Step]:
        """Those that may yet run, in this round or a later one."""
        return [step for step in self._steps.values() if not self.latest[step.repeat or step.id].settled]

    def rounds_of(self, repeat: Repeat) -> int:
        """How many it has reached."""
        last = self.latest[repeat.id]
        first = (self.visits[key].state for key in last.needs)
        return last.round if last.round > 1 or {"ready", "finished"} & set(first) else 0

    def carried_into(self, visit: Visit) -> tuple[ev.Carried, ...]:
        """The summaries of the finished steps before it and then, for a repeat's first steps, of the last round."""
        step = visit.part
        assert not isinstance(step, Repeat)
        now = [self._seen_from(visit, one) for one in self.chain.carried_into(step)]
        again = [key_of(one, visit.round - 1) for one in self.chain.carried_round(step) if visit.round > 1]
        done = {key: self._results[key] for key in (*now, *again) if key in self._results}
        approved = [step_of(key) for key, one in done.items() if one.branch != REJECTED]
        replaced = self.chain.replaced_by(approved)
        done = {key: one for key, one in done.items() if step_of(key) not in replaced}
        frames = {self._steps[one].repeat for one in self.chain.before(step.id)} - {"", step.repeat}
        for review in (self._steps[one] for one in approved):
            frames -= {self._steps[one].repeat for one in self.chain.replaced_by([review.id])} - {
                review.repeat
            }
        earlier = {
            key: self._results[key] for key in self._left_behind(frames) if step_of(key) not in step.without
        }
        return tuple(
            ev.Carried(
                step=key, text=f"[{self.visits[key].title}]\n" * (key in (*again, *earlier)) + one.summary
            )
            for key, one in (done | earlier).items()
            if one.summary.strip()
        )

    def _left_behind(self, frames: set[str]) -> Iterator[str]:
        """The latest visit of each step that the last round skipped: the revision that made a check pass."""
        for step in (one for one in self._steps.values() if one.repeat in frames):
            last = self.latest[step.id]
            keys = (key_of(step.id, round) for round in range(last.round - 1, 0, -1))
            if last.state == "skipped" and (key := next((one for one in keys if one in self._results), None)):
                yield key

    def outputs_for(self, visit: Visit) -> dict[str, ev.OutputValue]:
        """Those with a value: of the steps before it and, from the round before, of the rest of its repeat."""
        if isinstance(visit.part, Repeat):
            keys = list(visit.needs)
        else:
            before = self.chain.before(visit.part.id)
            keys = [self._seen_from(visit, one) for one in before]
            if visit.round > 1:
                rest = (one for one in self.chain.inside(visit.part.repeat) if one.id not in before)
                keys += [key_of(one.id, visit.round - 1) for one in rest if outputs_of(one)]
        given = (self._results[key].outputs for key in keys if key in self._results)
        return {name: value for outputs in given for name, value in outputs.items() if value is not None}

    def behind(self, visit: Visit) -> set[str]:
        """The finished visits that it waited for, directly or not."""
        keys = set(visit.needs)
        for other in reversed(self.visits.values()):
            if other.key in keys:
                keys.update(other.needs)
        return keys & self._results.keys()

    def _seen_from(self, visit: Visit, earlier: str) -> str:
        """The key of an earlier step: in the same round if they share a repeat, and otherwise in its last."""
        shared = visit.round and self._steps[earlier].repeat == self._steps[visit.part.id].repeat
        return key_of(earlier, visit.round) if shared else self.latest[earlier].key

    def _add_rounds(self, repeat: Repeat, steps: list[Step]) -> None:
        for round in count(1):
            visits = [self._add_step(step, round) for step in steps]
            ran = any(visit.state == "finished" for visit in visits)
            end = self._add(repeat, round, [visit.key for visit in visits], reached=ran or round > 1)
            if end.state != "finished" or self._results[end.key].branch != AGAIN:
                return

    def _add_step(self, step: Step, round: int) -> Visit:
        needs, taken = [key_of(step.repeat, round - 1)] * (round > 1), not step.after
        for source in (self._steps[one] for one in step.after):
            waited = source.repeat if source.repeat not in ("", step.repeat) else source.id
            needs.append(self.latest[waited].key)
            result = self._results.get(self.latest[source.id].key)
            taken |= result is not None and edge_label(source, step) in ("", result.branch)
        return self._add(step, round, needs, reached=taken)

    def _add(self, part: Step | Repeat, round: int, needs: list[str], *, reached: bool) -> Visit:
        state: Literal["blocked", "ready", "finished", "skipped"]
        if key_of(part.id, round) in self._results:
            state = "finished"
        elif not all(self.visits[key].settled for key in needs):
            state = "blocked"
        else:
            state = "ready" if reached else "skipped"
        visit = Visit(part, round, tuple(needs), state)
        self.visits[visit.key] = self.latest[part.id] = visit
        return visit
