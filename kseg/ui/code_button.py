"""The button "Show the code"."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from kseg.lesson.code import Code
from kseg.measuring.items import Item
from kseg.ui import widgets
from kseg.ui.samples import ASSETS, SAMPLES


def as_file(item: Item) -> Item:
    """Under the name of its file. A sample's own name is a title."""
    return item._replace(name=f"{item.key}.jpg") if item.key in SAMPLES else item


def show(make: Callable[[], Code], items: Sequence[Item] = ()) -> None:
    """The code reads the files of these `items`, so any samples among them are offered too."""

    def draw() -> None:
        code = make()
        st.code(code.python, "python", height=420 if code.python.count("\n") > 20 else "content")
        if code.command:
            st.code(code.command, "bash", wrap_lines=True)
        widgets.note("With kseg installed, run it in the folder of any files that it names.")
        for name in [as_file(item).name for item in items if item.key in SAMPLES]:
            widgets.download(name, name, partial((ASSETS / name).read_bytes), type="tertiary")

    widgets.popover("Show the code", draw, type="tertiary")
