"""Joins two edits of one chain, as when it is open in two tabs."""

from dataclasses import dataclass
from typing import Any

from .chain import Chain

_KEYS = {"steps": "id", "repeats": "id", "agents": "name", "inputs": "name"}
_ABSENT: Any = object()


@dataclass(frozen=True)
class Merged:
    chain: Chain
    clashed: bool
    """Both changed the same thing, and only `mine` is in the result."""


def merge(base: Chain, mine: Chain, theirs: Chain) -> Merged:
    """Field by field. Where both changed one field, `mine` wins. A change outweighs a deletion."""
    if theirs == base or mine == base:
        return Merged(mine if theirs == base else theirs, clashed=False)
    clashes: list[str] = []

    def join(name: str, was: Any, ours: Any, other: Any) -> Any:
        if ours == was:
            return other
        if other in (was, ours):
            return ours
        if _ABSENT in (ours, other):
            kept = other if ours is _ABSENT else ours
            only_moved = isinstance(kept, dict) and kept | {"position": None} == was | {"position": None}
            return _ABSENT if only_moved else kept
        if name in ("after", "without"):
            was = () if was is _ABSENT else was
            return [
                one
                for one in dict.fromkeys((*ours, *other))
                if one not in was or (one in ours and one in other)
            ]
        if name != "recipe" and _same_kind(was, ours, other):
            return {
                key: value
                for key in ours | other
                if (value := join(key, *(side.get(key, _ABSENT) for side in (was, ours, other))))
                is not _ABSENT
            }
        if name != "position":
            clashes.append(name)
        return ours

    joined = join("", *map(_keyed, (base, mine, theirs)))
    steps = {key[1:] for key in joined["steps"]}
    for step in joined["steps"].values():
        step.update({name: [one for one in step[name] if one in steps] for name in ("after", "without")})
        step["when"] = {source: label for source, label in step["when"].items() if source in step["after"]}
        step["repeat"] *= f"#{step['repeat']}" in joined["repeats"]
    framed = {step["repeat"] for step in joined["steps"].values()}
    joined["repeats"] = {key: one for key, one in joined["repeats"].items() if one["id"] in framed}
    chain = Chain.model_validate(joined | {name: list(joined[name].values()) for name in _KEYS})
    return Merged(chain, bool(clashes))


def _same_kind(*parts: Any) -> bool:
    """Whether they have the same fields, as a step does not once it is replaced by one of another kind."""
    return all(isinstance(part, dict) for part in parts) and len({part.get("kind") for part in parts}) == 1


def _keyed(chain: Chain) -> dict[str, Any]:
    fields = chain.model_dump(mode="json")
    # The prefix keeps a step that is called "after" from being taken for that field.
    return fields | {name: {f"#{one[key]}": one for one in fields[name]} for name, key in _KEYS.items()}
