"""Asking before the pretrained network is fetched. The dashboard never fetches it unasked."""

import threading

import streamlit as st

from kseg.features import weights
from kseg.segmentation.settings import Settings
from kseg.support.errors import WeightsError
from kseg.ui import widgets

THINGS = "Finding things"
_fetching = threading.Lock()  # A class may all press the button at once.
_is_sound = threading.Event()


def are_here() -> bool:
    """Whether sound weights are on disk. A yes is remembered, so they are checked only once."""
    if not _is_sound.is_set() and weights.are_sound():
        _is_sound.set()
    return _is_sound.is_set()


def ready(needed_by: str = THINGS) -> bool:
    """Whether the weights are here. If not, this shows the offer to download them."""
    if are_here():
        return True
    with st.container(border=True):
        state = "The copy on this server is damaged" if weights.on_disk() else "It is not here yet"
        st.markdown(
            f"**{needed_by} needs a pretrained neural network.** {state}. It is one download of "
            f"{weights.MEGABYTES} MB, from huggingface.co to the computer that runs kseg. No "
            "picture is sent anywhere."
        )
        if st.button(f"Download {weights.MEGABYTES} MB", type="primary", key="fetch-weights"):
            try:
                with st.spinner("Downloading…", show_time=True), _fetching:
                    weights.download()
                st.rerun()
            except WeightsError as problem:
                st.error(widgets.plain(str(problem)))
    return False


def require(settings: Settings) -> None:
    """End the page at the offer, if these settings need weights that are not here."""
    if settings.features == "things" and not ready():
        st.stop()
