"""The address of a classroom's server and its QR code, large enough for a projector."""

from html import escape
from urllib.parse import urlsplit

import streamlit as st

from kseg.ui import hosting, widgets


@st.dialog("Open kseg on your own device", width="large")
def _show() -> None:
    import segno

    address, *others = hosting.addresses
    if others:
        address = st.pills("Network", hosting.addresses, default=address, required=True)
    code = segno.make_qr(address).png_data_uri(scale=16)
    st.html(
        f'<div class="invitation"><img src="{code}" alt="The address as a QR code">'
        f"<b>{escape(address.removeprefix('http://'))}</b></div>"
    )
    widgets.note("The device must be on the same network as this computer.")


def button() -> None:
    """Not behind a proxy, whose visitors could not reach these addresses."""
    hosts = {urlsplit(address).hostname for address in hosting.addresses}
    is_direct = urlsplit(st.context.url or "").hostname in (*hosting.THIS_MACHINE, *hosts)
    if hosts and is_direct and st.button("Invite a class", type="tertiary", key="invite"):
        _show()
