"""Everything that leans on Streamlit's internals, each with its reason.

tests/ui/test_internals.py has a test for each, and requirements.txt caps Streamlit's version.
"""

import hashlib
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import runtime
from streamlit.components.v2.get_bidi_component_manager import get_bidi_component_manager
from streamlit.components.v2.manifest_scanner import ComponentConfig, ComponentManifest
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.state import SessionState

from kseg.ui.samples import WEB_FOLDER, web_file

# Streamlit's web server would pass any upload over 1 MB through a temporary file.
MultiPartParser.spool_max_size = 1 << 40
# A run that starts empties the queue to the browser. An upload or a download whose answer was
# still in it would wait for ever.
forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response", "backend_operation_response"}


def _context() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context is not None
    return context


@cache
def _modules_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(WEB_FOLDER.rglob("*.js")))
    return hashlib.sha256(sources).hexdigest()[:12]


def _serve_modules() -> str:
    """The path of main.js from the app's root. Its digest keeps any cache from mixing versions.

    Streamlit serves the folder of a packaged component, but finds the package only by a manifest
    in an installed distribution, and a Streamlit host runs kseg from a checkout.
    """
    manager, digest = get_bidi_component_manager(), _modules_digest()
    if manager.get(f"kseg.{digest}") is None:
        manifest = ComponentManifest("kseg", digest, [ComponentConfig(digest, WEB_FOLDER.name)])
        manager.register_from_manifest(manifest, WEB_FOLDER.parent)
    return f"_stcore/bidi-components/kseg.{digest}/main.js"


def mount(
    name: str, key: str, data: Mapping[str, Any], css: str | None = None, **callbacks: Any
) -> Mapping[str, Any]:
    """Show a component that web/main.js lists as `kseg_{name}`, and return its state."""
    component = st.components.v2.component(
        f"kseg_{name}", css=css and web_file(css), js=web_file("loader.js")
    )
    return component(key=key, data={**data, "entry": _serve_modules()}, **callbacks)


def patch_the_page() -> None:
    """Keep changes of settings out of the browser's history, so that Back leaves the page."""
    script = web_file("page/back_leaves_page.js")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def greeting(is_asked: bool) -> dict[str, Any] | None:
    """The browser's word on which `tab` it is, its connection's `drops`, and if it `hadFiles`.

    It comes when asked for, and after each dropped connection.
    """
    state = mount("reconnect", "reconnect", {"isAsked": is_asked}, on_greeting_change=lambda: None)
    return state.get("greeting")


def came_by_back_or_forward() -> bool:
    """The address is then an old one of our own, not a link to follow."""
    return _context().is_history_navigation


def stop_if_superseded() -> Callable[[], None]:
    """Streamlit abandons a run only when it draws. The engine calls this while it computes."""
    return _context().yield_check


def release_upload(file_id: str) -> None:
    """Streamlit would hold its bytes, outside kseg's limits, until the session ends."""
    context = _context()
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


def served(name: str, data: bytes, kind: str) -> str:
    """A path from the app's root, for a component: the browser then fetches a file only once."""
    return runtime.get_instance().media_file_mgr.add(data, kind, f"kseg.{name}")


def session_id() -> str:
    return _context().session_id


def is_connected(session: str) -> bool:
    """Streamlit tells an app when a connection drops, but not when it comes back."""
    return runtime.exists() and runtime.get_instance().is_active_session(session)


def close_session(session: str) -> None:
    """An idle Streamlit keeps a dead session for good, with the pictures behind its downloads."""
    if not runtime.exists():
        return
    server = runtime.get_instance()

    def close() -> None:
        # The server's loop holds on to the last session it served, so that is emptied too.
        if info := server._session_mgr.get_session_info(session):
            info.session._session_state = SessionState()
        server.close_session(session)
        server.media_file_mgr.remove_orphaned_files()  # Downloads go only on a second pass.

    server._get_async_objs().eventloop.call_soon_threadsafe(close)
