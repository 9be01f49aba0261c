"""The connected models, and connecting or editing one."""

import os
from dataclasses import replace
from typing import Any

import streamlit as st

from services.agent.connection_check import check_connection
from services.errors import InputError, NotewrightError
from services.models import discovery, runtime
from services.models.connections import Endpoint, Saved
from services.models.model import Model, ToolMode
from services.models.providers import PROVIDERS, Provider, account_of, provider_of
from services.store.workspace import new_id
from services.wording import counted

from ..shell.context import desk
from ..shell.double_clicks import once
from ..widgets.text import plain, show_error, typed

TOOL_MODES = {"auto": "Automatic", "native": "Native tool calls", "text": "Text mode (fenced Python)"}


def connected_models() -> None:
    """The URL's `model` is the one being edited."""
    models = desk().models
    names, saved, editing = models.names(), models.saved_names(), st.query_params.get("model")
    if done := st.session_state.pop("models_changed", None):
        st.success(plain(done), icon=":material/check_circle:")
    if not names:
        st.info(
            "No model is connected. Files, clicks and your own code work without one.", icon=":material/info:"
        )
    for name in names:
        with st.container(border=True):
            _heading(name, default=name == names[0], saved=name in saved, editing=name == editing)
            if name == editing and _may_edit(name):
                _edit_form(name)


def _may_edit(name: str) -> bool:
    """In a team, the operator's models are the operator's."""
    return not desk().settings.team or name in desk().models.saved_names()


def _heading(name: str, *, default: bool, saved: bool, editing: bool) -> None:
    models = desk().models
    origin = "From the operator" if desk().settings.team else "From the environment"
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{plain(name)}**" + " :gray-badge[Default]" * default)
            if where := models.saved(name).endpoint.base if saved else origin:
                typed(where, quiet=True)
        if not default:
            st.button(
                "Make default",
                key=f"default-{name}",
                type="tertiary",
                on_click=models.make_default,
                args=(name,),
            )
        if _may_edit(name) and not editing:
            st.button(
                "Edit",
                key=f"edit-{name}",
                type="tertiary",
                icon=":material/edit:",
                on_click=st.query_params.__setitem__,
                args=("model", name),
            )
        if saved:
            st.button(
                "Remove",
                key=f"forget-{name}",
                type="tertiary",
                icon=":material/delete:",
                on_click=_remove,
                args=(name,),
            )


def _remove(name: str) -> None:
    models = desk().models
    if name not in models.saved_names():  # A second click, or another tab was first.
        st.session_state["models_changed"] = st.session_state.get(f"removed-{name}", f"{name} is removed.")
        return
    was_default = name == models.default_name()
    moved, default = models.forget(name), models.default_name()
    if st.session_state.get("next_options", {}).get("model") == name:
        del st.session_state["next_options"]["model"]
    where = f"the default, {default}" if default else "the next model that you connect"
    said = f"{name} is removed."
    if moved:
        said += f" {counted(moved, 'session')} that had chosen it will use {where}."
    elif was_default and default:
        said += f" The default is now {default}."
    st.session_state["models_changed"] = st.session_state[f"removed-{name}"] = said


def _edit_form(name: str) -> None:
    models, provider = desk().models, provider_of(name)
    saved = models.saved(name)
    with st.form(f"editing-{name}", border=False, enter_to_submit=False):
        base = saved.endpoint.base or ""
        if base or not provider.needs_key:
            base = st.text_input(
                "Address",
                base,
                placeholder=_address_hint(provider),
                help="A key belongs to its address, so a new address needs its key entered.",
            )
        key = st.text_input(
            "New API key",
            type="password",
            placeholder=_key_hint(provider, saved.endpoint),
            autocomplete="off",
        )
        mode, window = _advanced(f"editing-{name}", saved.tool_mode, saved.context_tokens)
        with st.container(horizontal=True):
            saving = st.form_submit_button("Save changes", type="primary", icon=":material/check:")
            testing = st.form_submit_button("Test these settings", icon=":material/network_check:")
            st.form_submit_button("Cancel", type="tertiary", on_click=_close_form)
    if not (saving or testing):
        return
    try:
        endpoint = models.edited(account_of(name), base, key)
        if testing:
            _test(models.model(name, endpoint=endpoint), mode, window)
            return
        models.change(name, Saved(endpoint, mode, window))
    except NotewrightError as error:
        show_error(error)
        return
    _close_form()
    st.session_state["models_changed"] = f"The changes to {name} are saved."
    st.rerun()


def _close_form() -> None:
    st.query_params.pop("model", None)


def _advanced(form: str, mode: ToolMode = "auto", window: int | None = None) -> tuple[ToolMode, int | None]:
    chosen: Any = st.selectbox(
        "How it runs code",
        list(TOOL_MODES),
        index=list(TOOL_MODES).index(mode),
        format_func=TOOL_MODES.__getitem__,
        help="Choose text mode for a model that ignores tools.",
        key=f"mode-{form}",
    )
    # Given as the widget's own value, the number could never be cleared again.
    st.session_state.setdefault(f"window-{form}", window)
    return chosen, st.number_input(
        "Context window in tokens",
        min_value=1024,
        value=None,
        step=1024,
        placeholder="Automatic",
        key=f"window-{form}",
    )


def _test(model: Model, mode: ToolMode, window: int | None) -> None:
    asked = (model, mode, window)
    # Under an owner of its own, so that nothing learned earlier hides what the server does now.
    model = replace(
        model,
        tool_mode=desk().settings.tool_mode if mode == "auto" else mode,
        context_tokens=window,
        owner=new_id(),
    )
    with st.spinner("Asking it for a cell, and sending it a result"):
        check = once(asked, lambda: check_connection(model), seconds=0)
    if check.ran_code:
        st.success(plain(check.text), icon=":material/check_circle:")
    else:
        st.warning(plain(check.text), icon=":material/warning:")


def connect_form() -> None:
    st.session_state.setdefault("provider", "openai")
    chosen = st.segmented_control(
        "Provider",
        desk().models.providers(),
        format_func=lambda key: PROVIDERS[key].label,
        required=True,
        key="provider",
    )
    provider, models = PROVIDERS[chosen or "openai"], desk().models
    listed = st.session_state.get(f"listed-{provider.id}", [])
    name = None
    if provider.id == "other":
        name = st.text_input(
            "Model",
            placeholder=provider.example,
            help="Any LiteLLM model name, with its provider's prefix.",
        )
    account = account_of(name or "other/") if provider.id == "other" else provider.id
    saved = models.endpoint(account)
    base = saved.base or ""
    if not provider.needs_key:
        st.session_state.setdefault(f"base-{account}", base)
        base = st.text_input("Address", key=f"base-{account}", placeholder=_address_hint(provider))
    # A saved key is never sent to the browser. A new widget after each save empties the field.
    key_field = f"key-{provider.id}-{st.session_state.get('saves', 0)}"
    key = st.text_input(
        "API key",
        type="password",
        key=key_field,
        placeholder=_key_hint(provider, saved),
        autocomplete="off",
        live=True,
    )
    if provider.id != "other":
        with st.container(horizontal=True, vertical_alignment="bottom"):
            hint = "Choose one, or type its name" if listed else "Type its name"
            name = st.selectbox(
                "Model",
                listed,
                index=None,
                accept_new_options=True,
                placeholder=hint,
                key=f"model-{provider.id}",
            )
            listing = st.button("List models", icon=":material/list:")
    else:
        listing = False
    with st.expander("Advanced", type="compact"):
        mode, window = _advanced(f"new-{st.session_state.get('saves', 0)}")
    with st.container(horizontal=True):
        saving = st.button("Save and use", type="primary", icon=":material/check:")
        testing = st.button("Test connection", icon=":material/network_check:")
    if done := st.session_state.pop("settings_done", None):
        st.success(plain(done), icon=":material/check_circle:")
    try:
        if provider.id == "ollama" and not desk().settings.team:
            _pull(models.edited(account, base, key))
        if not (listing or saving or testing):
            return
        endpoint = models.permitted(provider, models.edited(account, base, key))
        if listing:
            with st.spinner("Asking for the list"):
                found = st.session_state[f"listed-{provider.id}"] = discovery.list_models(provider, endpoint)
            _finish(f"{len(found)} models found. Choose one in the Model box.")
        if not (name and name.strip()):
            raise InputError("Choose a model first.")
        full = provider.prefix + name.strip().removeprefix(provider.prefix)
        if testing:
            _test(models.model(full, endpoint=endpoint), mode, window)
        if saving:
            label = models.save(full, endpoint, tool_mode=mode, context_tokens=window)
            runtime.warm_up()
            st.session_state["saves"] = st.session_state.get("saves", 0) + 1
            _finish(f"{label} is now the default model.")
    except NotewrightError as error:
        show_error(error)


def local_servers() -> None:
    if desk().settings.team:
        return
    if st.button(
        "Find local servers",
        icon=":material/radar:",
        help="Looks on this machine for Ollama, LM Studio, llama.cpp and vLLM.",
    ):
        with st.spinner("Looking"):
            st.session_state["servers"] = discovery.find_local_servers()
    servers = st.session_state.get("servers")
    if servers == []:
        st.caption(
            "None found on the usual ports. Start Ollama, LM Studio, llama.cpp or vLLM, and look again."
        )
    for server in servers or ():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{server.name}** at {plain(server.base)}, with {len(server.models)} models")
            filled = {
                "provider": server.provider,
                f"base-{server.provider}": server.base,
                f"listed-{server.provider}": list(server.models),
            }
            st.button("Use it", key=f"use-{server.name}", on_click=st.session_state.update, args=(filled,))


def _pull(endpoint: Endpoint) -> None:
    with st.form("pull", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Download a model into Ollama", placeholder="qwen3:8b").strip()
        pulling = st.form_submit_button("Pull", icon=":material/download:")
    if pulling and name:
        bar = st.progress(0.0, "Starting")
        st.button("Stop the download")  # Any click ends this run, and Ollama resumes at the next pull.
        for status, share in discovery.pull_ollama_model(endpoint, name):
            bar.progress(share or 0.0, plain(status))
        st.session_state["listed-ollama"] = discovery.list_models(PROVIDERS["ollama"], endpoint)
        _finish(f"{name} is downloaded. Choose it in the Model box.")


def _address_hint(provider: Provider) -> str:
    return provider.default_base or (
        "http://localhost:8000/v1" if provider.needs_base else "The provider's own"
    )


def _key_hint(provider: Provider, saved: Endpoint) -> str:
    if saved.key:
        return "Saved. Leave this empty to keep it."
    if os.environ.get(provider.key_variable) and not desk().settings.team:
        return f"Leave this empty to use {provider.key_variable}."
    return "" if provider.needs_key else "Leave this empty if it needs none."


def _finish(message: str) -> None:
    st.session_state["settings_done"] = message
    st.rerun()
