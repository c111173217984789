"""What surrounds every page: navigation, style, the link, and plain errors."""

import runpy
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser

from kseg.support.errors import KsegError
from kseg.ui import link, widgets
from kseg.ui.components import web_file
from kseg.ui.samples import APP_FOLDER, ASSETS

PAGES = {
    "segment": "Segment",
    "compare": "Compare",
    "tune": "Tune",
    "steps": "Step by step",
    "batch": "Batch",
    "learn": "Learn",
}
_is_framed = ContextVar("is_framed", default=False)

# Streamlit's web server would pass any upload over 1 MB through a temporary file.
MultiPartParser.spool_max_size = 1 << 40


def page(name: str) -> Any:
    # No Material icon: the browser would fetch it from Google to use as the tab's icon.
    path = APP_FOLDER / "pages" / f"{name}.py"
    return st.Page(path, title=PAGES[name], default=name == "segment")


def run(script: str | None = None) -> None:
    """Frame and run the page that was navigated to, or else the given one."""
    current = st.navigation([page(name) for name in PAGES], position="top")
    title, icon = PAGES[Path(script).stem] if script else current.title, str(ASSETS / "icon.png")
    st.set_page_config(f"{title} · kseg", icon, "wide")
    st.logo(icon)
    st.html(f"<style>{web_file('app.css')}</style>")
    st.html(f"<script>{web_file('history.js')}</script>", unsafe_allow_javascript=True)
    widgets.begin_run()
    problems = link.read(title)
    link.write(title)
    with st.container(key="link-notes"):
        for problem in problems:
            st.info(widgets.plain(problem))
    framing = _is_framed.set(True)
    try:
        if script and title != current.title:
            runpy.run_path(script)
        else:
            current.run()
    except KsegError as problem:
        st.warning(widgets.plain(str(problem)))
    finally:
        _is_framed.reset(framing)


def begin(script: str) -> None:
    """Every page's first call, as a fresh server runs a deep link without app.py."""
    if not _is_framed.get():
        run(script)
        st.stop()
