"""The distinct texts of a column, for a model to be asked about."""

from typing import Any

from .peek import evaluated


def texts(name: str, column: str, most: int, characters: int) -> dict[str, Any]:
    """In the order of their first rows, without blanks. `values` is left out if there are too many to send."""
    every = evaluated(name, column)
    held = every[every.fillna("").str.strip() != ""]
    distinct = held.drop_duplicates()
    size = int(distinct.str.len().sum())
    fits = len(distinct) <= most and size <= characters
    return {"rows": len(held), "count": len(distinct), "values": distinct.tolist() if fits else None}
