"""Point-and-click steps. To add one, subclass `Action` or `TableAction` in the module where it belongs."""

# Importing a module registers its actions, and this is the order of the menus.
# isort: off
from . import rows, columns, text, recoding, computed, ask_model, set_role, notes  # noqa: F401
from . import editing, summaries, over_time, pivots, joins, related, questions  # noqa: F401
from . import charts, statistics, models, sql, selection  # noqa: F401

# isort: on
from .base import ACTIONS, Action, TableAction, Written, action_from, action_kind, action_of, chosen_action
from .tables import Scope, Table, scope_of

__all__ = [
    "ACTIONS",
    "Action",
    "Scope",
    "Table",
    "TableAction",
    "Written",
    "action_from",
    "action_kind",
    "action_of",
    "chosen_action",
    "scope_of",
]
