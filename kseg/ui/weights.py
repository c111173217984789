"""Asking before a pretrained network is fetched. The dashboard never fetches it unasked."""

import threading

import streamlit as st

from kseg.features import weights
from kseg.segmentation.settings import Settings
from kseg.support.errors import WeightsError
from kseg.ui import widgets
from kseg.ui.hosting import host

THINGS = "Finding things"
_fetching = threading.Lock()  # A class may all press the button at once.


def are_here(network: weights.Weights = weights.DINOV2) -> bool:
    """Whether sound weights are on disk, and may be used."""
    return host().has_networks and weights.are_sound(network)


def can_be_fetched() -> bool:
    """Whether the weights for things are missing, on a server that would use them."""
    return host().has_networks and not are_here()


def ready(needed_by: str = THINGS, network: weights.Weights = weights.DINOV2) -> bool:
    """Whether the weights are here. If not, this shows the offer to download them."""
    if are_here(network):
        return True
    if not host().has_networks:
        st.info(f"{needed_by} needs a neural network, and this server has those switched off.")
        return False
    with st.container(border=True):
        state = (
            "The copy on this server is damaged"
            if weights.on_disk(network)
            else "It is not here yet"
        )
        st.markdown(
            f"**{needed_by} needs a pretrained neural network.** {state}. It is one download of "
            f"{network.megabytes} MB, from huggingface.co to the computer that runs kseg. No "
            "picture is sent anywhere."
        )
        if st.button(f"Download {network.megabytes} MB", type="primary", key="fetch-weights"):
            try:
                with st.spinner("Downloading…", show_time=True), _fetching:
                    weights.download(network)
                st.rerun()
            except WeightsError as problem:
                st.error(widgets.plain(str(problem)))
    return False


def require(settings: Settings) -> None:
    """End the page at the offer, if these settings need weights that are not here."""
    if settings.features == "things" and not ready():
        st.stop()
