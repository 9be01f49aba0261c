"""Build chains on a canvas and run them. The URL names the open chain, run or batch."""

import streamlit as st

from components.chains.batch_view import show_batch
from components.chains.builder import show_builder
from components.chains.places import go
from components.chains.run_view import show_run
from components.chains.shelf import show_shelf
from components.context import desk, tell
from services.chains import batches, library
from services.errors import NotFoundError

place = st.query_params
try:
    if "run" in place:
        show_run(desk().session(place["run"]))
    elif "batch" in place:
        show_batch(batches.get_batch(desk(), place["batch"]))
    elif "chain" in place:
        show_builder(library.get(desk(), place["chain"]))
    else:
        with st.container(key="chain-shelf"):
            show_shelf()
except NotFoundError as error:
    if not {"run", "batch", "chain"} & place.keys():
        raise
    tell("That run does not exist here. It may have been deleted." if "run" in place else str(error))
    go()
    st.rerun()
