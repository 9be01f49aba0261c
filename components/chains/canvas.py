"""The node canvas: `@xyflow/react`, built from `frontend/canvas/`."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from services.chains.chain import Chain

from ..widgets.assets import ASSETS

_SCRIPT = """
export default function ({ data, parentElement, setStateValue }) {
  const box = parentElement.querySelector("div");
  // This module is a blob, against which a path does not resolve.
  box.canvas ??= import(new URL(data.bundle, location.href).href).then(({ mount }) => mount(box));
  box.canvas.then(
    ({ draw }) => draw(data, (message) => setStateValue("edit", message)),
    () => (box.textContent = "The canvas could not be loaded. Reload the page."),
  );
  return () => setTimeout(() => box.isConnected || box.canvas.then(({ remove }) => remove()), 100);
}
"""
_HTML = '<div><p style="opacity: 0.7; text-align: center">Loading the canvas</p></div>'
_component = st.components.v2.component("chain_canvas", html=_HTML, js=_SCRIPT)
_BUNDLE = f"{ASSETS}/canvas/canvas.js"

Marks = Mapping[str, Mapping[str, object]]
"""By step or repeat: any of its `state`, a `note` to show under its title, and its `problems`."""


def show_canvas(chain: Chain, marks: Marks | None = None, *, key: str) -> None:
    """Read-only. Choosing a step scrolls to the container whose key is `chain-step-ID`, if there is one."""
    data = {"bundle": _BUNDLE, "chain": chain.model_dump(mode="json"), "marks": marks or {}}
    _component(data=data, key=key)


def edit_canvas(
    chain: Chain, marks: Marks, panel: Mapping[str, object], *, key: str, on_edit: Callable[[Any], None]
) -> None:
    """`panel` is what the side panel shows besides the chain. `on_edit` gets the message of `useChain.js`."""
    data = {"bundle": _BUNDLE, "editable": True, "chain": chain.model_dump(mode="json"), "marks": marks}
    _component(
        data=data | dict(panel), key=key, on_edit_change=lambda: on_edit(st.session_state[key].get("edit"))
    )
