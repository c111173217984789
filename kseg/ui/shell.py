"""What surrounds every page: navigation, style, the link, and plain errors."""

from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser

from kseg.errors import KsegError
from kseg.samples import APP_FOLDER, ASSETS
from kseg.ui import link, widgets
from kseg.ui.components import web_file

PAGES = {
    "segment": ("Segment", "palette"),
    "compare": ("Compare", "compare"),
    "tune": ("Tune", "tune"),
    "steps": ("Step by step", "play_circle"),
    "batch": ("Batch", "photo_library"),
    "learn": ("Learn", "school"),
}

# Streamlit's web server would pass any upload over 1 MB through a temporary file.
MultiPartParser.spool_max_size = 1 << 40


def page(name: str) -> Any:
    title, icon = PAGES[name]
    path = APP_FOLDER / "pages" / f"{name}.py"
    return st.Page(path, title=title, icon=f":material/{icon}:", default=name == "segment")


def _navigation() -> Any:
    st.session_state["routed"] = True
    return st.navigation([page(name) for name in PAGES], position="top")


def run() -> None:
    current = _navigation()
    icon = str(ASSETS / "icon.png")
    st.set_page_config(f"{current.title} · kseg", icon, "wide")
    st.logo(icon)
    st.html(f"<style>{web_file('app.css')}</style>")
    problems = link.read(current.title)
    link.write(current.title)
    with st.container(key="link-notes"):
        for problem in problems:
            st.info(widgets.plain(problem))
    try:
        current.run()
    except KsegError as problem:
        st.warning(widgets.plain(str(problem)))


def begin() -> None:
    """First call of every page. A fresh server runs a deep link without app.py; this reroutes it."""
    if "routed" not in st.session_state:
        _navigation()
        st.rerun()
