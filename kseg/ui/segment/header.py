"""The top of Segment: the name, and the upload, the camera and the samples."""

import functools
from html import escape
from urllib.parse import urlsplit

import streamlit as st

from kseg.output import render
from kseg.ui import cache, controls, internals, widgets
from kseg.ui.hosting import THIS_MACHINE
from kseg.ui.samples import SAMPLES, web_file
from kseg.ui.upload_store import SAMPLE_ITEMS
from kseg.ui.workspace import Workspace

_CAMERA = "camera is open"


@functools.cache
def _style() -> str:
    """The page's CSS, with each sample as the face of its button."""
    faces = (
        f".st-key-samples button:nth-of-type({place}) "
        f"{{ background-image: url({render.data_url(cache.face(item))}); }}"
        for place, item in enumerate(SAMPLE_ITEMS.values(), start=1)
    )
    return f"<style>{web_file('segment/page.css')}{''.join(faces)}</style>"


def _may_have_camera() -> bool:
    """Browsers refuse it over plain HTTP, as in a classroom. A phone's Upload still offers it."""
    address = urlsplit(st.context.url or "")
    return address.scheme != "http" or address.hostname in THIS_MACHINE


def masthead(space: Workspace) -> None:
    """The page's title, the ways to choose a picture, and any problem with the last one."""
    st.html(_style())
    with st.container(horizontal=True, vertical_alignment="center", key="masthead"):
        st.html(
            '<div class="page-heading"><h1>Segment</h1><b>kseg</b> '
            "<span>Splits a picture into a few colours with k&#8209;means, and shows how it got "
            "there.</span></div>"
        )
        with st.container(
            horizontal=True, vertical_alignment="center", gap="xsmall", width="content", key="ways"
        ):
            widgets.uploader(
                "Upload a picture", "upload", space.upload, label_visibility="collapsed"
            )
            if _may_have_camera():
                st.button(
                    "Camera",
                    key="open-camera",
                    icon=":material/photo_camera:",
                    on_click=st.session_state.update,
                    args=({_CAMERA: True},),
                )
            widgets.bound(
                st.pills,
                "Samples",
                "samples",
                space.chosen if space.chosen in SAMPLES else None,
                lambda key: space.choose(key or space.chosen),
                options=list(SAMPLES),
                format_func=lambda key: SAMPLES[key].title,
                label_visibility="collapsed",
            )
    st.html(f'<p class="note promise">{escape(controls.UPLOAD_PROMISE)}</p>')
    controls.problems()


def camera(space: Workspace) -> None:
    """The camera, once it is opened. Drawing it makes the browser ask for permission."""
    state = st.session_state
    if not state.get(_CAMERA):
        return

    def close() -> None:
        state[_CAMERA] = False

    def taken() -> None:
        if photo := state["camera"]:
            space.upload("Camera.jpg", photo.getvalue())
            internals.release_upload(photo.file_id)
            close()

    with st.container(border=True, width=560):
        st.camera_input("Take a photo", key="camera", on_change=taken, resolution="1080p")
        st.button("Close the camera", on_click=close, type="tertiary", icon=":material/close:")
