"""Everything that leans on Streamlit's internals, each with its reason.

tests/ui/test_internals.py has a test for each, and requirements.txt caps Streamlit's version.
"""

import hashlib
import io
import secrets
import threading
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import config, runtime
from streamlit.components.v2.get_bidi_component_manager import get_bidi_component_manager
from streamlit.components.v2.manifest_scanner import ComponentConfig, ComponentManifest
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.backend_operation_handler import DeferredFileHandler
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.state import SessionState

from kseg.support.errors import KsegError
from kseg.ui.samples import WEB_FOLDER, web_file

NO_ROOM = b"kseg had no room for this file"
UNPROMPTED = "unprompted"  # in the session's state, if the browser asked for this run by itself
_SECONDS_TO_FETCH = 10

# Streamlit's web server would pass any upload over 1 MB through a temporary file.
MultiPartParser.spool_max_size = 1 << 40
# A run that starts empties the queue to the browser. An upload or a download whose answer was
# still in it would wait for ever.
forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response", "backend_operation_response"}


_make_download, _answer_download = MediaFileManager.execute_deferred, DeferredFileHandler.handle
_refusals: dict[str, str] = {}  # by the download that was asked for


def _make_and_hold(files: MediaFileManager, asked: str) -> str:
    """Streamlit drops a download once any two runs have ended, which in a crowd is at once."""
    session = files._deferred_callables.get(asked, {"session_id": ""})["session_id"]
    holder, is_held = f"{session} {secrets.token_hex(4)}", False
    while not is_held:  # It can be dropped even before these few lines are done.
        try:
            url = _make_download(files, asked)
        except MediaFileStorageError as failure:
            if isinstance(failure.__cause__, KsegError):
                _refusals[asked] = str(failure.__cause__)
            raise
        with files._lock:
            if is_held := (made := PurePosixPath(url).stem) in files._file_metadata:
                files._files_by_session_and_coord[holder] = {"": made}
    timer = threading.Timer(_SECONDS_TO_FETCH, _let_downloads_go, (files, holder))
    timer.daemon = True
    timer.start()
    return url


def _let_downloads_go(files: MediaFileManager, holders_begin: str) -> None:
    for holder in list(files._files_by_session_and_coord):
        if holder.startswith(holders_begin):
            files.clear_session_refs(holder)
    for _ in range(2):  # Downloads go only on a second pass.
        files.remove_orphaned_files()


async def _answer_with_the_reason(handler: DeferredFileHandler, request: Any, session: str) -> Any:
    """Streamlit would say only that the download failed."""
    answer = await _answer_download(handler, request, session)
    if reason := _refusals.pop(request.deferred_file.file_id, ""):
        answer.error_msg = reason
    return answer


MediaFileManager.execute_deferred = _make_and_hold  # type: ignore[assignment]
DeferredFileHandler.handle = _answer_with_the_reason  # type: ignore[assignment]


def limit_uploads(most_bytes: int, room: Callable[[], float]) -> None:
    """Streamlit holds whole uploads before kseg sees them, so a crowd could fill the memory.

    A file for which there is no `room` is not kept as it comes: NO_ROOM arrives in its place.
    """
    megabytes = min(config.get_option("server.maxUploadSize"), most_bytes >> 20)
    config._set_option("server.maxUploadSize", megabytes, "kseg")
    parse = MultiPartParser.parse
    arriving: list[int] = []

    async def parse_if_it_fits(parser: Any) -> Any:
        size = int(parser.headers.get("content-length", megabytes << 20))
        sessions = runtime.get_instance().uploaded_file_mgr.file_storage.values()  # type: ignore[attr-defined]
        queued = sum(len(file.data) for files in list(sessions) for file in list(files.values()))
        if size + sum(arriving) + queued <= room():
            arriving.append(size)
            try:
                return await parse(parser)
            finally:
                arriving.remove(size)
        parser.on_part_data = lambda *_: None
        for file in (form := await parse(parser)).values():
            file.file = io.BytesIO(NO_ROOM)  # type: ignore[union-attr]
        return form

    MultiPartParser.parse = parse_if_it_fits  # type: ignore[assignment]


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
    """The browser's word on its `keys`, which `tab` it is, and its connection's `drops`.

    It comes when asked for, and after each dropped connection.
    """
    heard = partial(st.session_state.__setitem__, UNPROMPTED, True)
    state = mount("reconnect", "reconnect", {"isAsked": is_asked}, on_greeting_change=heard)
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
        _let_downloads_go(server.media_file_mgr, session)

    server._get_async_objs().eventloop.call_soon_threadsafe(close)
