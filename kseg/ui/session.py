"""Joins a Streamlit session to its workspace, through the cookie and the address."""

import json
import os
import threading
from functools import cache

import streamlit as st

from kseg.ui import internals, link
from kseg.ui.visitors import Tab, Visitors
from kseg.ui.workspace import Workspace

KEEP_MINUTES = float(os.environ.get("KSEG_KEEP_MINUTES", 30))
UNSAVED = "has unsaved work"  # a key of `Workspace.local_state`
_VISITORS = Visitors(60 * KEEP_MINUTES, internals.is_connected, internals.close_session)


@cache
def _start_sweeping() -> None:
    threading.Thread(target=_VISITORS.sweep_forever, name="kseg-sweeper", daemon=True).start()


def workspace() -> Workspace:
    space: Workspace = st.session_state["workspace"]
    return space


def join(page: str) -> bool:
    """Begin a run. False if there is no page to draw, as the browser is about to call again."""
    _start_sweeping()
    state = st.session_state
    keys = [key for name, key in st.context.cookies.items() if name.startswith("kseg-")]
    must_ask = "tab" not in state and _VISITORS.knows(keys)
    greeting = internals.greeting(must_ask) or {}
    if must_ask and not greeting:
        return False
    drops = int(greeting.get("drops", 0))
    if "tab" not in state:
        query, tab_id = st.query_params.to_dict(), greeting.get("tab")
        tab, is_reloaded = _VISITORS.arrive(internals.session_id(), keys, page, query, tab_id)
        if is_reloaded or (drops and tab.key in keys):
            tab.space.page = page  # so its own address is not followed as a link
        elif greeting.get("hadFiles"):
            tab.space.problems.append(
                f"Uploads are kept for {KEEP_MINUTES:g} minutes without a connection, and not when "
                "kseg restarts. Please add yours again."
            )
        state.update(tab=tab, workspace=tab.space)
    _VISITORS.use(tab := state["tab"])
    _identify(tab, drops)
    return not tab.is_forgotten


def _identify(tab: Tab, drops: int) -> None:
    identity = {
        "visitor": tab.key,
        "tab": tab.id,
        "drops": drops,
        "hasFiles": bool(tab.space.store.size or tab.space.store.history.past),
        "isUnsaved": bool(tab.space.local_state.get(UNSAVED)),
        "isForgotten": tab.is_forgotten,
    }
    # For web/page/identity.js, which may load before or after this runs.
    script = f'ksegIdentity = {json.dumps(identity)}; dispatchEvent(new Event("kseg-identity"));'
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def enter(page: str) -> list[str]:
    """Follow the link, if one led to this page. Returns a note for each value refused."""
    space, problems = workspace(), []
    is_first, has_arrived, space.page = not space.page, space.page != page, page
    if has_arrived and (is_first or not internals.came_by_back_or_forward()):
        problems = link.follow(space, st.query_params.to_dict(), is_first)
    show_address()
    return problems


def show_address() -> None:
    """Bring the browser's address up to date with the workspace."""
    space = workspace()
    if (address := link.query_of(space, space.page)) != st.query_params.to_dict():
        st.query_params.from_dict(address)


def forget_visitor() -> None:
    """Drop all that the server holds of this browser. Each of its tabs then loads afresh."""
    _VISITORS.forget(st.session_state["tab"])
