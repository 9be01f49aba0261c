"""The view of one saved chain: its header, and the canvas that edits it."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import streamlit as st
from pydantic import BaseModel, ValidationError

from services.chains import dialogue, library
from services.chains.chain import MAX_ROUNDS, AnalystStep, Chain, ChatStep, ReportStep, Step
from services.chains.files import to_yaml
from services.chains.outputs import text_of
from services.chains.problems import problems_in
from services.chains.progress import progress_of
from services.chains.report_step import reports_of
from services.chains.script import to_script
from services.chains.steps import opening_of
from services.data.names import variable_name
from services.errors import NotewrightError
from services.reports.exports import FORMS
from services.session.session import Session
from services.sources.databases.connections import Databases

from ..shell.context import desk, show_problems, tell, telling
from ..shell.double_clicks import once
from ..shell.share import share_menu
from ..widgets.text import plain
from .canvas import edit_canvas
from .forms import ask_for, lacking, run_again, show_form
from .history import show_history
from .navigation import go, header, heading

OTHER_AGENTS = 60


class _Edit(BaseModel):
    """What the canvas sends after each change."""

    tab: str
    number: int
    acked: int
    base: Chain
    chain: Chain
    run_from: str | None = None
    """A step to run again. Empty to run only what has changed."""


@dataclass
class _Saving:
    last: _Edit | None = None
    ack: dict[str, object] | None = None
    refused: str = ""


def show_builder(saved: library.Saved) -> None:
    chain = saved.chain
    with header():
        heading(chain.name, "All chains")
        with st.popover("Runs", icon=":material/history:"), st.container(width=420):
            show_history(saved.id)
        share_menu("chain", saved.id)
        with st.popover("More", icon=":material/more_horiz:"), st.container(gap=None):
            _more(saved)
        st.button("Run over a table", icon=":material/table_rows:", on_click=ask_for, args=("batch",))
        st.button("Run", icon=":material/play_arrow:", type="primary", on_click=ask_for, args=("run",))
    with st.container(key="chain-notices"):
        show_problems()
    saving = st.session_state.setdefault(f"saving-{saved.id}", _Saving())
    problems = problems_in(chain, values=lacking(chain), models=desk().models)
    marks = {
        part.id: {"problems": [one.text for one in problems if one.step == part.id]}
        for part in (*chain.steps, *chain.repeats)
    }
    panel = _panel(saved) | {
        "problems": [one.text for one in problems if one.step is None],
        "ack": saving.ack,
        "refused": saving.refused,
    }
    edit_canvas(chain, marks, panel, key=f"canvas-{saved.id}", on_edit=partial(_save, saved.id, saving))
    show_form(saved)


def _panel(saved: library.Saved) -> dict[str, object]:
    chain, run = saved.chain, _last_run(saved.id)
    last = progress_of(run.log, busy=False) if run else None
    values = {one.name: one.default for one in chain.inputs if one.default} | (last.inputs if last else {})
    given, declared = last.outputs if last else {}, chain.outputs
    outputs = {name: text_of(given[name]) if name in given else f"[{name}]" for name in declared}

    def values_for(step: Step) -> dict[str, str]:
        before = chain.before(step.id)
        later = ((name, one.fallback) for name, (source, one) in declared.items() if source.id not in before)
        return values | outputs | {name: fallback for name, fallback in later if fallback is not None}

    others = {
        agent: other.chain.name
        for other in library.all_of(desk())
        if other.id != saved.id
        for agent in other.chain.agents
    }
    return {
        "selected": st.query_params.get("step"),
        "previews": {
            step.id: {
                "before": chain.before(step.id),
                "opening": isinstance(step, ChatStep | AnalystStep)
                and opening_of(chain, step, values_for(step), last.summaries if last else {}),
            }
            for step in chain.steps
        },
        "placeholders": list(
            dict.fromkeys(
                name for step in chain.steps for name in chain.placeholders_of(step) if name not in outputs
            )
        ),
        "databases": [one.name for one in Databases(desk().store, desk().settings).listed()],
        "models": desk().models.names(),
        "other_agents": [{"agent": agent.model_dump(), "from": name} for agent, name in others.items()][
            :OTHER_AGENTS
        ],
        "reports": [asdict(one) for one in reports_of(desk())]
        if any(isinstance(step, ReportStep) for step in chain.steps)
        else [],
        "forms": [(form, name) for form, (name, _) in FORMS.items()],
        "max_rounds": MAX_ROUNDS,
        "can_rerun": run is not None,
        "max_turns": dialogue.MAX_TURNS,
        "summary_prompt": dialogue.SUMMARY_PROMPT,
    }


def _last_run(chain_id: str) -> Session | None:
    """The run that the user came from, else the chain's latest."""
    named = st.query_params.get("from", "")
    if named.isalnum() and (owner := library.chain_of_run(desk(), named)) and owner.id == chain_id:
        return desk().session(named)
    return next(map(desk().session, library.runs_of(desk(), chain_id, 1)), None)


def _save(chain_id: str, saving: _Saving, message: Any) -> None:
    if not message:
        return
    saving.ack = {"tab": message.get("tab"), "number": message.get("number")}
    try:
        edit, last = _Edit.model_validate(message), saving.last
        # The canvas may not have heard yet that its previous message was saved.
        base = last.chain if last and last.tab == edit.tab and last.number > edit.acked else edit.base
        saved, other = library.save(desk(), chain_id, base, edit.chain)
    except ValidationError as error:
        fault = error.errors()[0]
        saving.refused = f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}. Undo the last change."
        return
    except NotewrightError as error:
        saving.refused = str(error)
        return
    saving.last, saving.refused = edit, ""
    if other:
        tell(
            f"Another tab changed the same field. Your edit is saved here, and its version as “{other.chain.name}”."
        )
    if edit.run_from is not None and (source := _last_run(chain_id)):
        run_again(saved, source, edit.run_from or None)


def _more(saved: library.Saved) -> None:
    own, stem = desk(), variable_name(saved.chain.name, ()).replace("_", "-")
    unfinished = bool(problems_in(saved.chain))
    st.download_button(
        "Export YAML",
        lambda: to_yaml(library.get(own, saved.id).chain),
        file_name=f"{stem}.yaml",
        mime="application/yaml",
        icon=":material/download:",
        on_click="ignore",
        type="tertiary",
    )
    st.download_button(
        "Export a Python script",
        lambda: to_script(library.get(own, saved.id).chain, own.models.default_name()),
        file_name=f"{stem}-chain.py",
        mime="text/x-python",
        icon=":material/code:",
        on_click="ignore",
        type="tertiary",
        disabled=unfinished,
        help=plain("Finish the steps that are marked first.") if unfinished else None,
    )
    st.button(
        "Duplicate", icon=":material/content_copy:", type="tertiary", on_click=_duplicate, args=(saved.id,)
    )
    st.button("Delete", icon=":material/delete:", type="tertiary", on_click=ask_for, args=("delete",))


def _duplicate(chain_id: str) -> None:
    with telling():
        own = desk()
        go(chain=once(("copy", chain_id), lambda: library.duplicate(own, chain_id).id))
