"""Joins a Streamlit session to its workspace, through the browser's key and the address."""

import json
import threading
from functools import cache

import streamlit as st

from kseg.ui import internals, link
from kseg.ui.hosting import host
from kseg.ui.visitors import Tab, Visitors
from kseg.ui.workspace import Workspace

UNSAVED = "has unsaved work"  # a key of `Workspace.local_state`
_HAD_WORK = ".work"  # ends the key, so that even a restarted server knows what was lost
_BUSY = (
    "kseg has as many visitors as this server's memory allows. Try again in a minute. Any work of "
    "yours is still kept."
)
_VISITORS = Visitors(60 * host().keep_minutes, internals.is_connected, internals.close_session)


@cache
def _start_sweeping() -> None:
    threading.Thread(target=_VISITORS.sweep_forever, name="kseg-sweeper", daemon=True).start()


def workspace() -> Workspace:
    """This tab's."""
    space: Workspace = st.session_state["workspace"]
    return space


def join(page: str) -> bool:
    """Begin a run. False if there is no page to draw: the browser is to call again, or is refused.

    The browser sends its keys over the connection, as some hosts strip cookies from requests.
    """
    _start_sweeping()
    state = st.session_state
    must_ask = "tab" not in state and st.context.url is not None  # Only a browser has a URL.
    greeting = internals.greeting(must_ask) or {}
    if must_ask and not greeting:
        return False
    drops = int(greeting.get("drops", 0))
    if "tab" not in state:
        kept = list(map(str, greeting.get("keys", ())))
        keys = [key.removesuffix(_HAD_WORK) for key in kept]
        if _VISITORS.connected >= host().most_tabs:
            st.warning(_BUSY)
            st.button("Try again", type="primary")
            return False
        query, tab_id = st.query_params.to_dict(), greeting.get("tab")
        tab, is_reloaded = _VISITORS.arrive(internals.session_id(), keys, page, query, tab_id)
        if is_reloaded or (drops and tab.key in keys):
            tab.space.page = page  # so its own address is not followed as a link
        elif tab.key not in keys and keys != kept:
            tab.space.problems.append(
                "Your earlier pictures and work are gone. kseg keeps them for "
                f"{host().keep_minutes:g} minutes without a connection, and not when it restarts. "
                "Open your saved project on Measure, or add your pictures again."
            )
        state.update(tab=tab, workspace=tab.space)
    _VISITORS.use(tab := state["tab"])
    _identify(tab, drops)
    return not tab.is_forgotten


def _identify(tab: Tab, drops: int) -> None:
    has_work = bool(tab.space.store.size or tab.space.store.history.past)
    identity = {
        "visitor": tab.key + _HAD_WORK if has_work else tab.key,
        "tab": tab.id,
        "drops": drops,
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
        problems = link.follow(space, st.query_params.to_dict())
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
