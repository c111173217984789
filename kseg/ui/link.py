"""The address bar: it carries the sample and the settings, so a link opens the same view."""

import streamlit as st

from kseg.segmentation.settings import NAMES, Settings, parse
from kseg.ui import workspace
from kseg.ui.samples import SAMPLES

LESSON_VIEWS = ("run", "race", "place")
_WORDS = {"sample": tuple(SAMPLES), "view": LESSON_VIEWS, "present": ("0", "1")}


def read(page: str) -> list[str]:
    """On arriving at a page, adopt its link. Returns a note for each value that was refused."""
    space, query = workspace.current(), st.query_params.to_dict()
    has_arrived, space.page = space.page != page, page
    if not has_arrived or not query.keys() & {*NAMES, *_WORDS}:
        return []
    values, problems = {}, []
    for name, text in query.items():
        try:
            if name in NAMES:
                # A plus typed in a link, as in kmeans++, arrives as a space.
                values[name] = parse(name, text.replace(" ", "+"))
            elif name in _WORDS and text not in _WORDS[name]:
                raise ValueError(f"{name} must be one of {', '.join(_WORDS[name])}")
        except ValueError as problem:
            problems.append(f"The link has a bad value, so the default is used: {problem}.")
    if isinstance(values.get("init"), tuple):
        values["k"] = len(values["init"])
    space.settings = Settings.of(**values)
    if query.get("sample") in SAMPLES:
        space.chosen = query["sample"]
    space.lesson_view = query["view"] if query.get("view") in LESSON_VIEWS else "run"
    space.presenting = query.get("present") == "1"
    return problems


def write(page: str) -> None:
    space = workspace.current()
    query = ({"sample": space.chosen} if space.chosen in SAMPLES else {}) | space.settings.changed()
    if page == "Step by step":
        query |= {"view": space.lesson_view} if space.lesson_view != "run" else {}
        query |= {"present": "1"} if space.presenting else {}
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)
