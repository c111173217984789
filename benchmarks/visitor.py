"""A visitor who speaks Streamlit's protocol, so that no browser takes the server's cores."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

import pictures  # noqa: F401 (it puts the tests on the path)

# isort: split
from browser import server


@contextmanager
def watched_server(**variables: str) -> Iterator[tuple[str, list[int]]]:
    """Its address, and the bytes that it has held, twenty times a second."""
    settings = os.environ | {"STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION": "false"} | variables
    with server(env=settings) as (address, started):
        process, samples, done = psutil.Process(started.pid), [], threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                samples.append(process.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        yield address, samples
        done.set()


class Visitor:
    def __init__(self, address: str, query: str, stack: ExitStack) -> None:
        self.address, self.query, self.page = address, query, ""
        self.http = stack.enter_context(requests.Session())
        self.http.trust_env = False
        url = f"{address.replace('http', 'ws')}/_stcore/stream"
        opened = connect(url, subprotocols=["streamlit"], max_size=None, proxy=None)
        self.socket = stack.enter_context(opened)
        self.rerun()

    def until(self, kind: str) -> ForwardMsg:
        while True:
            message = ForwardMsg.FromString(data := self.socket.recv(600))
            self.shown += data
            if message.new_session.HasField("initialize"):
                self.session = message.new_session.initialize.session_id
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            if (popover := message.delta.add_block.popover).id:
                self.widgets[popover.label] = popover.id
            element = message.delta.new_element
            if (name := element.WhichOneof("type")) in ("slider", "file_uploader"):
                self.widgets.setdefault(name, getattr(element, name).id)
            elif name == "download_button":
                self.widgets[element.download_button.label] = (
                    element.download_button.deferred_file_id
                )
            elif name in ("alert", "exception"):
                self.alerts.append(element.alert.body.replace("\\", "") or "AN EXCEPTION")
            if message.HasField(kind):
                return message

    def rerun(self, *states: WidgetState) -> float:
        began, message = time.perf_counter(), BackMsg()
        self.widgets, self.shown, self.alerts = {}, b"", []
        message.rerun_script.query_string = self.query
        message.rerun_script.page_name = self.page
        message.rerun_script.widget_states.widgets.extend(states)
        self.socket.send(message.SerializeToString())
        while self.until("script_finished").script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass
        return time.perf_counter() - began

    def follow(self, page: str, query: str) -> float:
        """A link counts only on arriving at a page."""
        if page == self.page:
            self.page = "learn"
            self.rerun()
        self.page, self.query = page, query
        return self.rerun()

    def upload(self, data: bytes) -> float:
        began, message = time.perf_counter(), BackMsg()
        message.file_urls_request.file_names.append("photo.jpg")
        message.file_urls_request.session_id = self.session
        self.socket.send(message.SerializeToString())
        (urls,) = self.until("file_urls_response").file_urls_response.file_urls
        sent = self.http.put(self.address + urls.upload_url, files={"file": ("photo.jpg", data)})
        sent.raise_for_status()
        state = WidgetState(id=self.widgets["file_uploader"])
        state.file_uploader_state_value.uploaded_file_info.add(
            name="photo.jpg", size=len(data), file_id=urls.file_id, file_urls=urls
        )
        self.rerun(state)
        return time.perf_counter() - began

    def move(self, k: int) -> float:
        state = WidgetState(id=self.widgets["slider"])
        state.string_array_value.data.append(str(k))
        return self.rerun(state)

    def download(self, label: str) -> bytes:
        """From Segment's menu. It is empty if the server refused."""
        self.rerun(WidgetState(id=self.widgets["Download"], bool_value=True))
        if label not in self.widgets:
            return b""
        message = BackMsg()
        message.backend_operation_request.session_id = self.session
        message.backend_operation_request.deferred_file.file_id = self.widgets[label]
        self.socket.send(message.SerializeToString())
        answer = self.until("backend_operation_response").backend_operation_response
        if answer.error_msg:
            return b""
        fetched = self.http.get(self.address + answer.deferred_file.url)
        fetched.raise_for_status()
        return fetched.content
