"""Small pieces of screen that several pages use. Users' text goes through `plain` or `escape`."""

import functools
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from kseg.color.spaces import to_hex
from kseg.output import render
from kseg.segmentation.scores import Tally
from kseg.studies.slides import chart_file
from kseg.support.arrays import Array
from kseg.support.words import listed
from kseg.ui import internals, session

T = TypeVar("T")

_DELIVERY_SECONDS = 0.15
# What each widget calls its default. Tabs and expanders would be rebuilt if theirs changed.
_DEFAULT_ARGUMENTS = {
    "index": ("selectbox", "radio"),
    "default": ("pills", "segmented_control", "multiselect"),
    "value": ("slider", "select_slider", "toggle", "checkbox", "text_input", "text_area"),
}


def plain(text: str) -> str:
    """Text that Markdown shows as it is. The invisible joiner stops links and emoji forming."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
    return re.sub(r"(\\[:@<]|(?i:www)|\\-(?=\\[->]))(?=\S)", "\\1\u2060", escaped)


def heading(title: str, question: str) -> None:
    """A page's title, and the question that it answers. Both are HTML."""
    st.html(f'<div class="page-heading"><h1>{title}</h1><span>{question}</span></div>')


def note(text: str) -> None:
    """A line of small plain text."""
    st.html(f'<p class="note">{escape(text)}</p>')


def notice(text: str, label: str, page: str, query: Mapping[str, str]) -> None:
    """A status line with a link. The link loads afresh, so it works even to the same page."""
    link = f'<a href="{page}?{escape(urlencode(query))}">{escape(label)}</a>'
    st.html(f'<p class="notice" role="status">{escape(text)} {link}</p>')


def messages(kind: Callable[[str], object], key: str, new: list[str]) -> None:
    """Empty `new` onto the page, where its texts stay until the visitor next does something."""
    state = st.session_state
    state[key] = [*(state.get(key, ()) if internals.UNPROMPTED in state else ()), *new]
    new.clear()
    for text in state[key]:
        kind(plain(text))


def tile(image: bytes, title: str, detail: str = "") -> None:
    """A picture with its title beneath."""
    with st.container(gap=None):
        st.image(image, width="stretch", output_format=render.screen_format(image), alt=title)  # type: ignore[arg-type]
        st.html(f'<p class="tile"><b>{escape(title)}</b> <span>{escape(detail)}</span></p>')


def slots(count: int, across: int) -> list[Any]:
    """That many places, in rows."""
    return [column for _ in range(0, count, across) for column in st.columns(across)][:count]


def chart(figure: Any, key: str, alt: str, **options: Any) -> None:
    """A Plotly figure without its toolbar. `alt` describes it to screen readers."""
    st.plotly_chart(
        figure, key=key, alt=alt, config={"displayModeBar": False, "scrollZoom": False}, **options
    )
    save_buttons(figure, key)


def save_buttons(figure: Any, key: str) -> None:
    """For a Plotly figure, as a slide."""
    with st.container(horizontal=True, horizontal_alignment="center", key=f"save-{key}"):
        for kind in "svg", "png":
            make = functools.partial(chart_file, figure, kind)
            download(kind.upper(), f"kseg-{key}.{kind}", make, type="tertiary", key=f"{key}.{kind}")


def swatch(color: Any, label: object = "") -> str:
    """HTML for a patch of an sRGB colour, followed by `label`, which is not escaped."""
    return f'<span class="swatch" style="background:{to_hex(color)}"></span>{label}'


def number(value: Any) -> str:
    """A table cell."""
    if isinstance(value, str):
        return escape(value)
    if value != value:  # NaN, for a score that this row lacks
        return ""
    if value % 1 == 0:
        return f"{value:,.0f}"
    decimals = 3 if value < 1 else 2
    return f"{value:,.{decimals}f}".replace("inf", "∞")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table that scrolls. The header is plain text, but the cells are HTML."""
    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    st.html(
        f'<div class="sheet" tabindex="0"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def data_table(frame: Any) -> None:
    """A pandas DataFrame of numbers and plain text."""
    table(list(frame), [list(map(number, row)) for row in frame.itertuples(index=False)])


def palette(
    what: str,
    colors: Array,
    names: Sequence[str],
    shares: Array,
    ignored: Sequence[int] = (),
    map_colors: Array | None = None,
) -> None:
    """A table of each label's colour, name and share. `what` heads the first column."""
    rows = []
    for index, (color, name, share) in enumerate(zip(colors, names, shares, strict=True)):
        bar = f'<span class="bar" style="width:{3.5 * share / shares.max():.2f}rem"></span>'
        swatches = swatch(color, index + 1)
        if map_colors is not None:
            swatches = swatch(map_colors[index]) + swatches
        amount = (
            "background" if index in ignored else f'<span class="share">{share:.1%}</span>{bar}'
        )
        rows.append([swatches, escape(name), f"<code>{to_hex(color)}</code>", amount])
    table([what, "Name", "Hex", "Share"], rows)


def denominator(tally: Tally, size: tuple[int, int]) -> str:
    """A sentence on which pixels the shares and scores count, in a picture of that size."""
    included, pixels = int(tally.counts.sum()), size[0] * size[1]
    if included == pixels:
        return f"Shares and scores count all {included:,} pixels."
    return (
        f"Shares and scores count {included:,} pixels; the other {1 - included / pixels:.1%} of "
        "the picture is left out."
    )


@contextmanager
def progress(
    text: str, on_stop: Callable[[], None] | None = None, key: str | None = None
) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the fraction done. Quick work shows no bar or Stop button."""
    place, began = st.empty(), time.monotonic()

    @functools.cache
    def bar() -> Any:
        row = place.container(horizontal=True, vertical_alignment="bottom", wrap=False)
        drawn = row.progress(0.0, text)
        if on_stop:
            row.button("Stop", key=key, on_click=on_stop)
        return drawn

    def report(fraction: float) -> None:
        if time.monotonic() - began > 0.25:
            bar().progress(min(fraction, 1.0), text)

    yield report
    place.empty()


def each(things: Sequence[T], text: str) -> Iterator[T]:
    """Iterate, with a progress bar if it takes long."""
    with progress(text) as report:
        for done, thing in enumerate(things, start=1):
            yield thing
            report(done / len(things))


@dataclass
class _Screen:
    """Which bound widgets the browser is sure to hold with the right value."""

    page: str
    held: set[str] = field(default_factory=set)
    drawn: set[str] = field(default_factory=set)  # in the latest run
    ended: float = math.inf  # when that did, if it was whole


@contextmanager
def drawing(page: str) -> Iterator[None]:
    """Wrap a page's run, to track which `bound` widgets the browser holds.

    A run may never reach the browser if it is cut short, or if the next one follows at once.
    """
    screen = st.session_state.get("screen")
    if screen is None or screen.page != page:
        screen = st.session_state["screen"] = _Screen(page)
    if time.monotonic() - screen.ended > _DELIVERY_SECONDS:
        screen.held |= screen.drawn
    screen.drawn, screen.ended = set(), math.inf
    try:
        yield
        screen.ended = time.monotonic()
        st.session_state.pop(internals.UNPROMPTED, None)
    finally:
        screen.held &= screen.drawn


def bound(
    widget: Callable[..., Any],
    label: Any,
    key: str,
    value: Any,
    adopt: Callable[[Any], object],
    /,
    **options: Any,
) -> Any:
    """A widget that shows `value` and hands changes to `adopt`; the workspace holds the truth."""
    state = st.session_state
    screen: _Screen = state["screen"]

    def changed() -> None:
        screen.held.add(key)
        adopt(st.session_state[key])

    # Sending the value on every run would disturb typing.
    if key not in screen.held or key not in state or state[key] != value:
        screen.held.discard(key)
        state[key] = value
    screen.drawn.add(key)
    options = _as_default(widget, value, list(options.get("options", ()))) | options
    return widget(label, key=key, on_change=changed, **options)


def _as_default(widget: Callable[..., Any], value: Any, offered: list[Any]) -> dict[str, Any]:
    """A busy browser skips runs, and then builds a widget from one that did not send its value."""
    for argument, names in _DEFAULT_ARGUMENTS.items():
        if widget.__name__ in names and value is not None:
            return {argument: offered.index(value) if argument == "index" else value}
    return {}


def popover(label: str, draw: Callable[[], object], **options: Any) -> None:
    """A popover for `bound` widgets, drawn only while open: a closed one would reset them."""
    with (folded := st.popover(label, key=f"popover {label}", on_change="rerun", **options)):
        if folded.open:
            draw()


def fold(label: str, draw: Callable[[], object], **options: Any) -> None:
    """An expander that costs nothing while it is shut, and stays open from page to page."""
    local_state, key = session.workspace().local_state, f"fold {label}"
    adopt = functools.partial(local_state.__setitem__, key)
    with (folded := bound(st.expander, label, key, local_state.get(key, False), adopt, **options)):
        if folded.open:
            draw()


def _uploader(
    label: str, name: str, take: Callable[[list[tuple[str, bytes]]], object], **options: Any
) -> None:
    """Hands over the files and empties itself. Any ending is taken: content tells."""
    # Counted in the workspace, so that a new session keeps the uploader that is being used.
    space = session.workspace()
    local_state, deliveries = space.local_state, f"{name}-deliveries"
    key = f"{name}-{local_state.get(deliveries, 0)}"

    def arrived() -> None:
        given = st.session_state[key] or []
        # One that went to a lost session is still listed, without its bytes.
        chosen = given if isinstance(given, list) else [given]
        files = [file for file in chosen if hasattr(file, "getvalue")]
        local_state[deliveries] = local_state.get(deliveries, 0) + 1
        contents = [(file.name, file.getvalue()) for file in files]
        if refused := [name for name, data in contents if data == internals.NO_ROOM]:
            space.problems.append(f"{listed(refused)}: {space.store.allowance.refusal}")
        take([(name, data) for name, data in contents if data != internals.NO_ROOM])
        for file in files:
            internals.release_upload(file.file_id)

    st.file_uploader(label, key=key, on_change=arrived, **options)


def uploader(label: str, name: str, take: Callable[[str, bytes], object], **options: Any) -> None:
    """A file uploader that calls `take` with each file's name and bytes."""
    _uploader(label, name, lambda files: [take(*file) for file in files], **options)


def many_uploader(
    label: str,
    name: str,
    take: Callable[[list[tuple[str, bytes]]], object],
    folder: bool = False,
    **options: Any,
) -> None:
    """An uploader of many files, or a folder, that calls `take` once with them all."""
    options.setdefault("label_visibility", "collapsed")
    _uploader(label, name, take, accept_multiple_files="directory" if folder else True, **options)


def download(label: str, file_name: str, make: Callable[[], bytes], **options: Any) -> None:
    """The file is made when the button is pressed, and only once the page is up to date."""
    options.setdefault("on_click", "ignore")
    st.download_button(label, make, file_name, icon=":material/download:", **options)
