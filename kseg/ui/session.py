"""Joins a Streamlit session to its workspace, through the cookie and the address."""

import os
import threading
from functools import cache

import streamlit as st

from kseg.ui import internals, link
from kseg.ui.samples import web_file
from kseg.ui.visitors import Visitors
from kseg.ui.workspace import Workspace

KEEP_MINUTES = float(os.environ.get("KSEG_KEEP_MINUTES", 30))
_VISITORS = Visitors(60 * KEEP_MINUTES, internals.is_connected, internals.close_session)


@cache
def _start_sweeping() -> None:
    threading.Thread(target=_VISITORS.sweep_forever, name="kseg-sweeper", daemon=True).start()


def workspace() -> Workspace:
    space: Workspace = st.session_state["workspace"]
    return space


def enter(page: str) -> list[str]:
    """Begin a run of that page. Returns a note for each value refused from its link."""
    _start_sweeping()
    state, query = st.session_state, st.query_params.to_dict()
    is_ours = internals.came_by_back_or_forward()
    if "workspace" not in state:
        keys = [key for name, key in st.context.cookies.items() if name.startswith("kseg-")]
        has_woken = is_ours
        tab, is_ours = _VISITORS.arrive(internals.session_id(), keys, page, query)
        if has_woken and tab.key not in keys and "sample" not in query:
            tab.space.problems.append(
                f"Uploads are kept for {KEEP_MINUTES:g} minutes without a connection, and not when "
                "kseg restarts. Please add yours again."
            )
        state.update(tab=tab, workspace=tab.space)
    tab, space = state["tab"], workspace()
    _VISITORS.use(tab)
    is_first, has_arrived, space.page = not space.page, space.page != page, page
    problems = link.follow(space, query, is_first) if has_arrived and not is_ours else []
    st.html(
        f"<script>{web_file('cookie.js').replace('$KEY', tab.key)}</script>",
        unsafe_allow_javascript=True,
    )
    if (address := link.query_of(space, page)) != query:
        st.query_params.from_dict(address)
    return problems
