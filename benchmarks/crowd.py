"""Thirty visitors on one local server, each with their own 12 MP photo, moving k together.

They speak Streamlit's protocol, so that no browser takes the server's cores.
"""

import argparse
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from pictures import jpeg, sized

# isort: split
import kseg
from browser import server


class Visitor:
    def __init__(self, address: str, query: str, stack: ExitStack) -> None:
        self.address, self.query, self.widgets, self.shown = address, query, {}, b""
        url = f"{address.replace('http', 'ws')}/_stcore/stream"
        opened = connect(url, subprotocols=["streamlit"], max_size=None, proxy=None)
        self.socket = stack.enter_context(opened)
        self.rerun()

    def until(self, kind: str) -> ForwardMsg:
        while True:
            message = ForwardMsg.FromString(data := self.socket.recv(120))
            self.shown += data
            if message.new_session.HasField("initialize"):
                self.session = message.new_session.initialize.session_id
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            element = message.delta.new_element
            if (name := element.WhichOneof("type")) in ("slider", "file_uploader"):
                self.widgets.setdefault(name, getattr(element, name).id)
            if message.HasField(kind):
                return message

    def rerun(self, *states: WidgetState) -> float:
        began, message = time.perf_counter(), BackMsg()
        self.widgets, self.shown = {}, b""
        message.rerun_script.query_string = self.query
        message.rerun_script.widget_states.widgets.extend(states)
        self.socket.send(message.SerializeToString())
        while self.until("script_finished").script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass
        return time.perf_counter() - began

    def upload(self, data: bytes) -> float:
        began, message = time.perf_counter(), BackMsg()
        message.file_urls_request.file_names.append("photo.jpg")
        message.file_urls_request.session_id = self.session
        self.socket.send(message.SerializeToString())
        (urls,) = self.until("file_urls_response").file_urls_response.file_urls
        with requests.Session() as direct:
            direct.trust_env = False
            sent = direct.put(self.address + urls.upload_url, files={"file": ("photo.jpg", data)})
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--features", default="color")
    options = parser.parse_args()
    bases = [sized(photo, 12.5) for photo in options.photos]
    # A different crop each, so that a mix-up would show in the error.
    photos = [jpeg(bases[n % len(bases)][:, 4 * n :]) for n in range(options.visitors)]
    settings = os.environ | {"STREAMLIT_SERVER_ENABLE_XSRF_PROTECTION": "false"}
    with server(env=settings) as (address, process), ExitStack() as stack:
        crowd = stack.enter_context(ThreadPoolExecutor(len(photos)))
        memory, samples, done = psutil.Process(process.pid).memory_info, [], threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                samples.append(memory().rss)

        threading.Thread(target=watch, daemon=True).start()
        visitors = [Visitor(address, f"k=3&features={options.features}", stack) for _ in photos]
        waits = {"upload": list(crowd.map(Visitor.upload, visitors, photos)), "slider": []}
        for k in range(4, 9):
            waits["slider"] += crowd.map(Visitor.move, visitors, [k] * len(visitors))
        done.set()
    for name, values in waits.items():
        median, high = np.quantile(values, [0.5, 0.95])
        print(f"{name}: median {median:.2f} s, 95th percentile {high:.2f} s")
    errors = [kseg.segment(kseg.load(data), 8, features=options.features).rmse for data in photos]
    wrong = sum(f"{e:.2f}".encode() not in v.shown for v, e in zip(visitors, errors, strict=True))
    print(f"{wrong} did not get their own result. The server held {max(samples) / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
