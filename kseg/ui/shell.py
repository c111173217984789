"""What surrounds every page: navigation, style, the link, and plain errors."""

import runpy
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import streamlit as st

from kseg.support.arrays import checkpoint, stop_blas_threads
from kseg.support.errors import KsegError
from kseg.support.memory import Gate, Lane, RerunLimiter, allocate_frugally, limit_work
from kseg.ui import cache, internals, invitation, session, widgets
from kseg.ui.hosting import host
from kseg.ui.samples import APP_FOLDER, ASSETS, web_file
from kseg.ui.upload_store import SERVER
from kseg.ui.workspace import Workspace

PAGES = {
    "segment": "Segment",
    "compare": "Compare",
    "tune": "Tune",
    "steps": "Step by step",
    "measure": "Measure",
    "learn": "Learn",
}
_RUNS = Lane(host().most_runs)
_RERUNS = RerunLimiter(2, 0.25)
# For good, as each rerun has its own thread, and only one of them could set and lift the limit.
stop_blas_threads()
allocate_frugally(host().is_tight)
limit_work(Gate(host().lanes, cache.make_room), host().network_runs)
# A little more than the room, as pictures that are kept only for undo give way to new ones.
internals.limit_uploads(SERVER.limit // 2, lambda: SERVER.room + SERVER.limit / 4)
_is_framed = ContextVar("is_framed", default=False)


def _is_on(name: str) -> bool:
    return name != "measure" or host().has_measure


def page(name: str) -> Any:
    """The Streamlit page for one of PAGES."""
    # No Material icon: the browser would fetch it from Google to use as the tab's icon.
    path = APP_FOLDER / "pages" / f"{name}.py"
    visibility: Any = "visible" if _is_on(name) else "hidden"
    return st.Page(path, title=PAGES[name], default=name == "segment", visibility=visibility)


def _forget_button() -> None:
    with st.popover("Forget everything", type="tertiary"):
        st.markdown(
            "This removes your pictures, masks, models, strokes, answers and settings from kseg, "
            "in all your tabs. It cannot be undone. Files that you downloaded stay."
        )
        st.button("Forget it all", on_click=session.forget_visitor, type="primary")


def _pages_for_a_phone(pages: dict[str, Any]) -> None:
    with st.container(horizontal=True, key="pages"):
        for name in filter(_is_on, pages):
            st.page_link(pages[name])


def run(script: str | None = None) -> None:
    """Frame and run the page that was navigated to, or else the given one."""
    pages = {name: page(name) for name in PAGES}
    current = st.navigation(list(pages.values()), position="top")
    navigated = next(name for name in PAGES if PAGES[name] == current.title)
    name, icon = Path(script).stem if script else navigated, str(ASSETS / "icon.png")
    st.set_page_config(f"{PAGES[name]} · kseg", icon, "wide")
    st.logo(icon)
    st.html(f"<style>{web_file('app.css')}</style>")
    internals.patch_the_page()
    if not session.join(name):
        return
    problems = session.enter(name)
    with st.container(horizontal=True, key="corner"):
        invitation.button()
        _forget_button()
    _pages_for_a_phone(pages)
    if not _is_on(name):
        widgets.heading(PAGES[name], "This server has the page switched off.")
        return
    with st.container(key="link-notes"):
        widgets.messages(st.info, "shown link notes", problems)
    framing = _is_framed.set(True)
    watching = checkpoint.set(internals.stop_if_superseded())
    try:
        with _RUNS.room_for(), _RERUNS.take(), widgets.drawing(name):
            try:
                if script and name != navigated:
                    runpy.run_path(script)
                else:
                    current.run()
            except KsegError as problem:
                st.warning(widgets.plain(str(problem)))
    finally:
        checkpoint.reset(watching)
        _is_framed.reset(framing)


def begin(script: str) -> Workspace:
    """Every page's first call. Gives the visitor's workspace.

    A fresh server runs a deep link without app.py, so this then puts the shell around the page.
    """
    if not _is_framed.get():
        run(script)
        st.stop()
    return session.workspace()
