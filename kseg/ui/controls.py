"""The sidebar: the picture, and those settings that apply."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.color.spaces import SPACES, from_hex, to_hex
from kseg.measuring.batch import Item
from kseg.picture.picture import MAX_PIXELS
from kseg.picture.selection import border_color
from kseg.reading.decoding import FORMAT_NAMES
from kseg.segmentation.settings import CHOICES, CLEANING, DEFAULTS, RANGES
from kseg.support.errors import PictureError
from kseg.ui import cache, session, widgets
from kseg.ui.choices import Choice
from kseg.ui.widgets import bound

_KS = [*range(1, 17), 20, 24, 32, 48, 64]
_TITLES: dict[str, Mapping[str, Any]] = {"init": STARTS, "refine": REFINEMENTS, "space": SPACES}
_TEXT = {
    "init": ("Start", "How the first centres are chosen."),
    "refine": ("Refinement", "How the centres are improved from there."),
    "ra": (
        "Neighbourhood radius, ra",
        "How far a colour counts its neighbours; a whole channel is 1. Leave it empty and kseg "
        "finds a good one.",
    ),
    "rb": (
        "Flattening radius, rb",
        "How far potential is removed around each start. Leave it empty and kseg finds a good one.",
    ),
    "kernel": ("Kernel", "How distance is bent before the potential is measured."),
    "sigma": ("Kernel width, sigma", "The smaller it is, the sooner colours count as simply far."),
    "seed": ("Seed", "The same seed draws the same starts."),
    "tolerance": (
        "Tolerance (levels)",
        "Refining stops when no centre moves this far. A channel has 255 levels.",
    ),
    "fuzziness": (
        "Fuzziness, m",
        "Near 1, a pixel belongs to one cluster; higher, it is shared more.",
    ),
    "hesitation": ("Hesitation", "The rule for the doubt that is added to each membership."),
    "space": (
        "Colour space",
        "Lab and Oklab measure distance more as the eye does, and can discount shadow.",
    ),
    "lightness": ("Lightness weight", "Lower it so that a colour and its shadow stay together."),
    "reach": ("Reach", "How different from that colour a pixel may be and still be left out."),
    "smooth": ("Smoothing (% of the side)", "Each pixel takes the commonest cluster this near it."),
    "min_piece": ("Smallest piece (% of the picture)", "Smaller pieces join a neighbour."),
    "merge": (
        "Merge neighbours closer than",
        "Touching pieces whose colours are this close in Lab become one.",
    ),
}
_STEPS = {
    "sigma": 0.1,
    "seed": 1,
    "tolerance": 0.5,
    "fuzziness": 0.1,
    "lightness": 0.05,
    "reach": 1.0,
    "smooth": 0.1,
    "min_piece": 0.01,
    "merge": 1.0,
}


def _setting(name: str, widget: Callable[..., Any], **options: Any) -> None:
    space, (label, help) = session.workspace(), _TEXT[name]
    if name in RANGES:
        options["value"] = getattr(DEFAULTS, name)  # what a cleared field goes back to
        kind = int if name == "seed" else float
        options |= {
            "min_value": kind(RANGES[name][0]),
            "max_value": kind(RANGES[name][1]),
            "step": _STEPS[name],
        }
    bound(
        widget,
        label,
        name,
        getattr(space.settings, name),
        lambda value: space.change(**{name: value}),
        help=help,
        **options,
    )


def _choice(name: str) -> None:
    def title(value: Any) -> str:
        if not isinstance(value, str):
            return "Placed by hand"
        return str(_TITLES[name][value].title) if name in _TITLES else value.capitalize()

    options = list(dict.fromkeys([*CHOICES[name], getattr(session.workspace().settings, name)]))
    _setting(name, st.selectbox, options=options, format_func=title, filter_mode=None)


def _radius(name: str) -> None:
    space, (label, help) = session.workspace(), _TEXT[name]
    value, (low, high) = getattr(space.settings, name), map(float, RANGES[name])

    bound(
        st.number_input,
        label,
        name,
        None if value == "auto" else value,
        lambda new: space.change(**{name: new or "auto"}),
        min_value=low,
        max_value=high,
        value=None,
        step=0.05,
        format="%g",
        placeholder="Automatic",
        help=help,
    )


def choice(which: Choice, widget: Callable[..., Any], **options: Any) -> Any:
    """Show a page's choice, and return its value.

    Where `options` offers only some of them and the remembered one is not among those, the first
    stands in for it.
    """
    space = session.workspace()
    value = space[which]
    if not isinstance(value, bool):
        offered = options.setdefault("options", list(which.options.values()))
        if isinstance(value, tuple):
            value = list(value)
        elif value not in offered:
            value = offered[0]
    bound(widget, which.label, which.key, value, partial(space.__setitem__, which), **options)
    return value


def tabs(which: Choice) -> Sequence[Any]:
    """Each tab's `.open` tells whether its content is worth computing."""
    space, titles = session.workspace(), list(which.options.values())
    return bound(st.tabs, titles, which.key, space[which], partial(space.__setitem__, which))


def fold(which: Choice) -> Any:
    """An expander, with `.open` as for a tab."""
    space = session.workspace()
    return bound(
        st.expander, which.label, which.key, space[which], partial(space.__setitem__, which)
    )


def jotted(widget: Callable[..., Any], label: str, key: str, default: Any, **options: Any) -> Any:
    """A control that is remembered, but is in no link."""
    jottings = session.workspace().jottings
    value = jottings.get(key, default)
    if value not in options.get("options", [value]):
        value = default
    bound(widget, label, key, value, partial(jottings.__setitem__, key), **options)
    return value


def picture() -> None:
    space = session.workspace()
    pictures = space.shelf.pictures
    names = {item.name: key for key, item in pictures.items()}
    bound(
        st.selectbox,
        "Picture",
        "picture",
        space.item.name,
        lambda name: space.choose(names[name]),
        options=list(names),
        filter_mode=None,
    )

    formats = (
        f"{FORMAT_NAMES}, up to {MAX_PIXELS // 10**6} megapixels. It stays in memory, until "
        f"{session.KEEP_MINUTES:g} minutes after you leave, and is never stored."
    )
    widgets.uploader("Or use your own", "upload", space.upload, help=formats)
    if space.chosen in space.shelf.uploads:
        st.button(
            "Remove this picture",
            on_click=space.remove,
            args=(space.chosen,),
            type="tertiary",
            icon=":material/delete:",
        )


def problems() -> None:
    """Why the latest files were refused."""
    space = session.workspace()
    with st.container(key="problems"):
        while space.problems:
            st.error(widgets.plain(space.problems.pop(0)))


def clusters(largest: int = 64) -> None:
    space = session.workspace()
    k = space.settings.k
    shown = k if isinstance(k, str) else min(k, largest)
    options = ["auto", *sorted({n for n in (*_KS, shown) if isinstance(n, int) and n <= largest})]
    help = "How many colours to split the picture into. At the far left, kseg chooses."
    bound(
        st.select_slider,
        "Number of clusters, k",
        "k",
        shown,
        lambda value: space.change(k=value),
        options=options,
        help=help,
    )


def method(choose: bool = True, spaces: bool = True) -> None:
    """With `choose` off, the page runs several methods and every method's settings apply."""
    settings = session.workspace().settings

    def applies(name: str) -> bool:
        return not choose or settings.uses(name)

    if choose:
        _choice("init")
    if applies("seed"):
        _setting("seed", st.number_input)
    with st.expander("Method details"):
        for name in filter(applies, ("ra", "rb")):
            _radius(name)
        if applies("kernel"):
            _choice("kernel")
            _setting("sigma", st.number_input, format="%g")
        if choose:
            _choice("refine")
        for name in filter(applies, ("tolerance", "fuzziness")):
            _setting(name, st.number_input, format="%g")
        if applies("hesitation"):
            _choice("hesitation")
        if spaces:
            _choice("space")
            if settings.space != "rgb":
                _setting("lightness", st.slider)


def background_switch(label: str, key: str, example: Item) -> None:
    """The first guess at the background is the usual colour along the edge of `example`."""
    space = session.workspace()

    def guess() -> tuple[float, ...]:
        try:
            return border_color(cache.picture(example))
        except PictureError:
            return 255, 255, 255

    help = (
        "Starts from the colour along the picture's edge. Transparent pixels are always left out."
    )
    bound(
        st.toggle,
        label,
        key,
        space.settings.background is not None,
        lambda on: space.change(background=guess() if on else None),
        help=help,
    )


def shading_switch() -> None:
    space = session.workspace()
    is_on = space.settings.space != "rgb" and space.settings.lightness < 1
    help = (
        "Clusters in Lab with a low lightness weight, so that a colour and its shadow stay "
        "together. Leave it off to tell light from dark."
    )
    bound(
        st.toggle,
        "Ignore shading",
        "shading",
        is_on,
        lambda on: space.change(space="lab" if on else "rgb", lightness=0.25 if on else 1),
        help=help,
    )


def leave_out(example: Item | None = None) -> None:
    space = session.workspace()
    settings = space.settings
    with st.expander("Background and crop"):
        if space.page == "compare" and len(space.in_comparison) > 1:
            widgets.note(f"These are for {space.item.name}. Each picture keeps its own.")
        background_switch("Leave out a colour", "has_background", example or space.item)
        if settings.background is not None:
            help = "On the Segment page you can also click it in the picture."
            bound(
                st.color_picker,
                "Background colour",
                "background",
                to_hex(settings.background),
                lambda text: space.change(background=from_hex(text)),
                help=help,
            )
            _setting("reach", st.slider, format="%g")

        def whole_box() -> list[float]:
            return list(space.settings.crop or (0.0, 0.0, 1.0, 1.0))

        def crop(axis: int, edges: tuple[int, int]) -> None:
            low, box = min(edges[0], 99), whole_box()
            box[axis::2] = low / 100, max(edges[1], low + 1) / 100
            space.change(crop=None if box == [0, 0, 1, 1] else tuple(box))

        for axis, label in enumerate(("Keep, left to right (%)", "Keep, top to bottom (%)")):
            edges = tuple(round(100 * edge) for edge in whole_box()[axis::2])
            bound(
                st.slider,
                label,
                f"crop{axis}",
                edges,
                partial(crop, axis),
                min_value=0,
                max_value=100,
            )


def cleaning() -> None:
    space = session.workspace()
    values = {name: getattr(space.settings, name) for name in CLEANING["off"]}
    level = next((name for name, preset in CLEANING.items() if preset == values), None)
    with st.expander("Clean regions"):
        help = "Smooths edges and absorbs specks. Shares and scores follow the cleaned picture."
        bound(
            st.segmented_control,
            "Cleaning",
            "cleaning",
            level,
            lambda name: space.change(**CLEANING[name or "off"]),
            options=list(CLEANING),
            format_func=str.capitalize,
            help=help,
        )
        with st.expander("Details", type="compact"):
            for name in values:
                _setting(name, st.number_input, format="%g")


def reset() -> None:
    space = session.workspace()
    if space.can_reset:
        st.button(
            "Reset the settings",
            on_click=space.reset,
            type="tertiary",
            icon=":material/restart_alt:",
        )
