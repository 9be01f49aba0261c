"""Has the browser ask before a reload loses what was typed into a form, which the server has not yet seen."""

import streamlit as st

_SCRIPT = """
export default function () {
  const typedIn = (window.chainFieldsTypedIn ??= new Set());
  const note = ({ target }) => target.matches?.("textarea") && typedIn.add(target);
  const warn = (event) => [...typedIn].some((field) => field.isConnected && field.value) && event.preventDefault();
  addEventListener("input", note);
  addEventListener("beforeunload", warn);
  return () => (removeEventListener("input", note), removeEventListener("beforeunload", warn));
}
"""
_component = st.components.v2.component("chain_unsent", js=_SCRIPT)


def guard_unsent() -> None:
    _component(key="chain-unsent", height=0)
