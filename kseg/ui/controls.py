"""The sidebar: the picture, and those settings that apply."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from kseg.color.spaces import from_hex, to_hex
from kseg.measuring.items import Item
from kseg.picture.selection import border_color
from kseg.reading.decoding import FORMAT_NAMES
from kseg.segmentation.settings import CLEANING, DESCRIPTIONS
from kseg.segmentation.settings.kinds import MAX_K
from kseg.support.errors import PictureError
from kseg.ui import cache, session, widgets
from kseg.ui.choices import Choice
from kseg.ui.hosting import host
from kseg.ui.widgets import bound

UPLOAD_PROMISE = (
    "An upload goes to kseg's server, is never saved or shown to others, and is forgotten "
    f"{host().keep_minutes:g} minutes after you leave."
)
_KS = [*range(1, 17), 20, 24, 32, 48, 64]
_RADII = 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0
_STOPS = {
    "ra": _RADII,
    "rb": _RADII,
    "sigma": (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0),
    "fuzziness": (1.1, 1.5, 2.0, 2.5, 3.0, 4.0),
}


def _setting(name: str, widget: Callable[..., Any], **options: Any) -> None:
    space, spec = session.workspace(), DESCRIPTIONS[name]
    bound(
        widget,
        spec.label,
        name,
        options.pop("shown", getattr(space.settings, name)),
        # An emptied field goes back to the default.
        lambda value: space.change(**{name: spec.default if value is None else value}),
        help=options.pop("help", spec.help),
        **options,
    )


def _number(name: str, widget: Callable[..., Any] = st.number_input) -> None:
    spec, value = DESCRIPTIONS[name], getattr(session.workspace().settings, name)
    low, high = map(type(spec.step), spec.range)
    options: dict[str, Any] = {"value": spec.default}
    if spec.may_be_automatic:
        options = {"value": None, "placeholder": "Automatic"}
        options["shown"] = None if value == "auto" else value
    if isinstance(spec.step, float):
        options["format"] = "%g"
    _setting(name, widget, min_value=low, max_value=high, step=spec.step, **options)


def _one_of(name: str) -> None:
    titles, value = DESCRIPTIONS[name].choices, getattr(session.workspace().settings, name)
    _setting(
        name,
        st.selectbox,
        options=list(dict.fromkeys([*titles, value])),
        format_func=lambda value: titles.get(value, "Placed by hand"),
        filter_mode=None,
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


def local_control(
    widget: Callable[..., Any], label: str, key: str, default: Any, **options: Any
) -> Any:
    """A control that is remembered, but is in no link."""
    local_state = session.workspace().local_state
    value = local_state.get(key, default)
    if value not in options.get("options", [value]):
        value = default
    bound(widget, label, key, value, partial(local_state.__setitem__, key), **options)
    return value


def picture(has_uploader: bool = True) -> None:
    """The choice of picture. Without an uploader here, the page has the samples too."""
    space = session.workspace()
    names = {item.name: key for key, item in space.store.pictures.items()}
    if has_uploader or space.store.uploads:
        bound(
            st.selectbox,
            "Picture",
            "picture",
            space.item.name,
            lambda name: space.choose(names[name]),
            options=list(names),
            filter_mode=None,
        )
    if has_uploader:
        help = f"{FORMAT_NAMES}, up to {host().most_megapixels} megapixels. {UPLOAD_PROMISE}"
        widgets.uploader("Or use your own", "upload", space.upload, help=help)
    if space.chosen in space.store.uploads:
        _bands_and_plane()
        st.button(
            "Remove this picture",
            on_click=space.remove,
            args=(space.chosen,),
            type="tertiary",
            icon=":material/delete:",
        )


def _bands_and_plane() -> None:
    space = session.workspace()
    shown = cache.picture(space.item)
    if (levels := shown.levels) and levels.count > 3:
        bound(
            st.multiselect,
            "Bands, as red, green and blue",
            "bands",
            list(levels.bands),
            lambda bands: space.reread(bands=tuple(bands) or None),
            options=range(1, levels.count + 1),
            max_selections=3,
            help="Up to three, in order. One alone is shown as grey.",
        )
    if shown.planes > 1:
        bound(
            st.number_input,
            f"Plane, of {shown.planes}",
            "plane",
            space.item.plane,
            lambda plane: space.reread(plane=plane or 1),
            min_value=1,
            max_value=shown.planes,
            help="The file is a stack, in depth or time.",
        )


def problems() -> None:
    """Why the latest files were refused, and what else became of them."""
    space = session.workspace()
    with st.container(key="problems"):
        widgets.messages(st.error, "shown problems", space.problems)
        widgets.messages(st.info, "shown notices", space.notices)


def clusters(largest: int = MAX_K, has_help: bool = True) -> None:
    space = session.workspace()
    k = space.settings.k
    shown = k if isinstance(k, str) else min(k, largest)
    options = ["auto", *sorted({n for n in (*_KS, shown) if isinstance(n, int) and n <= largest})]
    help = f"{DESCRIPTIONS['k'].help} At the far left, kseg chooses."
    _setting("k", st.select_slider, shown=shown, options=options, help=help if has_help else None)


def group_by(**options: Any) -> None:
    titles = {**DESCRIPTIONS["features"].choices, "place": "+ Place"}  # short enough for one line
    if not host().has_networks and session.workspace().settings.features != "things":
        del titles["things"]
    options |= {"options": list(titles), "format_func": titles.get, "required": True}
    _setting("features", st.segmented_control, width="stretch", **options)
    if session.workspace().settings.uses("place"):
        _number("place", st.slider)


def method_unless(is_palette: bool) -> None:
    """The picture's own colours have no start. Choosing one goes back to clustering."""
    if not is_palette:
        method()
        return
    titles = DESCRIPTIONS["init"].choices
    bound(
        st.selectbox,
        DESCRIPTIONS["init"].label,
        "no-start",
        None,
        lambda start: session.workspace().change(init=start),
        options=list(titles),
        format_func=titles.get,
        index=None,
        placeholder="None: own colours",
        filter_mode=None,
        help="Choose a start to see the centres that k-means finds from it.",
    )


def start(choose: bool = True) -> None:
    """The start, and its seed."""
    if choose:
        _one_of("init")
    if not choose or session.workspace().settings.uses("seed"):
        _number("seed")


def method(choose: bool = True, spaces: bool = True) -> None:
    """With `choose` off, the page runs several methods and every method's settings apply."""
    start(choose)
    with st.expander("Method details"):
        method_details(choose, spaces)


def method_details(choose: bool = True, spaces: bool = True) -> None:
    """The parameters of the start, the refinement and the colour space."""
    settings = session.workspace().settings

    def applies(name: str) -> bool:
        return not choose or settings.uses(name)

    for name in filter(applies, ("ra", "rb")):
        _number(name)
    if applies("kernel"):
        _one_of("kernel")
        _number("sigma")
    if choose:
        _one_of("refine")
    for name in filter(applies, ("tolerance", "fuzziness")):
        _number(name)
    if applies("hesitation"):
        _one_of("hesitation")
    if spaces and settings.uses("space"):
        _one_of("space")
        if settings.space != "rgb":
            _number("lightness", st.slider)


def knobs(largest_k: int) -> None:
    """The method's settings as sliders, to move while a class watches."""
    settings = session.workspace().settings
    clusters(largest_k)
    for name in ("init", "seed", "ra", "rb", "kernel", "sigma", "refine", "fuzziness"):
        value = getattr(settings, name)
        if name not in ("init", "refine") and not settings.uses(name):
            continue
        if name == "seed":
            _number(name)
        elif name in _STOPS:
            stops = sorted({*_STOPS[name], value} - {"auto"})
            options = ["auto"] * DESCRIPTIONS[name].may_be_automatic + stops
            _setting(name, st.select_slider, options=options)
        else:
            _one_of(name)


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
        isinstance(space.settings.background, tuple),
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


def leave_out(example: Item | None = None, needs_background: bool = False) -> None:
    """`background_and_crop` in a fold."""
    with st.expander("Background and crop"):
        background_and_crop(example, needs_background)


def background_and_crop(example: Item | None = None, needs_background: bool = False) -> None:
    """Where a background is needed, the plain one cannot be off."""
    space = session.workspace()
    settings = space.settings
    if space.page == "compare" and len(space.in_comparison) > 1:
        widgets.note(f"These are for {space.item.name}. Each picture keeps its own.")
    bound(
        st.toggle,
        "Leave out a plain background",
        "has_plain_background",
        settings.background == "auto",
        lambda on: space.change(background="auto" if on else None),
        help="Finds the paper or cloth that things lie on, with its shading and shadows.",
        disabled=needs_background,
    )
    background_switch("Leave out a colour", "has_background", example or space.item)
    if isinstance(settings.background, tuple):
        help = "On the Segment page you can also click it in the picture."
        bound(
            st.color_picker,
            "Background colour",
            "background",
            to_hex(settings.background),
            lambda text: space.change(background=from_hex(text)),
            help=help,
        )
        _number("reach", st.slider)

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
            _number(name)


def reset() -> None:
    space = session.workspace()
    if space.can_reset:
        st.button(
            "Reset the settings",
            on_click=space.reset,
            type="tertiary",
            icon=":material/restart_alt:",
        )
