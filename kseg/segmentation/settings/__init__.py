"""Every setting, described once and grouped by the step that uses it."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from kseg.cluster.fuzzy import HESITATIONS
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.cluster.options import Options
from kseg.cluster.subtractive import KERNELS
from kseg.color.spaces import SPACES
from kseg.segmentation.settings.kinds import (
    MAX_K,
    Box,
    Choice,
    Color,
    Number,
    OneColor,
    Spec,
    Start,
    setting,
)

FEATURES = {"color": "Colour", "place": "Colour and place", "things": "Things"}
# One-word levels of cleaning, as values of smooth, min_piece and merge.
CLEANING = {
    "off": {"smooth": 0.0, "min_piece": 0.0, "merge": 0.0},
    "light": {"smooth": 0.2, "min_piece": 0.01, "merge": 0.0},
    "strong": {"smooth": 0.8, "min_piece": 0.3, "merge": 8.0},
}
_FOUND_FOR_YOU = "If it is automatic, kseg finds a good one."


@dataclass(frozen=True, kw_only=True)
class Selecting:
    """Which pixels count."""

    background: Color | str | None = setting(
        OneColor(None, "Background", "A colour to leave out, or auto for any plain background.")
    )
    reach: float = setting(
        Number(
            20.0,
            "Reach",
            "How different from that colour a pixel may be and still be left out.",
            range=(0, 100),
            step=1.0,
        )
    )
    crop: tuple[float, float, float, float] | None = setting(
        Box(None, "Crop", "The part to keep: left, top, right, bottom as fractions.")
    )


@dataclass(frozen=True, kw_only=True)
class Describing:
    """What describes a pixel."""

    features: str = setting(
        Choice(
            "color",
            "Group by",
            "Colour alone, colour and position, or what a pretrained network sees there.",
            choices=FEATURES,
        )
    )
    place: float = setting(
        Number(
            0.5,
            "Weight of place",
            "At 1, crossing the picture counts as much as one channel's whole range.",
            range=(0, 5),
            step=0.1,
        )
    )
    space: str = setting(
        Choice(
            "rgb",
            "Colour space",
            "Lab and Oklab measure distance more as the eye does, and can discount shadow.",
            choices={name: space.title for name, space in SPACES.items()},
        )
    )
    lightness: float = setting(
        Number(
            1.0,
            "Lightness weight",
            "In Lab and Oklab. Lower it so that a colour and its shadow stay together.",
            range=(0.05, 2),
            step=0.05,
        )
    )


@dataclass(frozen=True, kw_only=True)
class Clustering(Options):
    """How the centres start, and how they are refined."""

    k: int | str = setting(
        Number(
            3,
            "Number of clusters, k",
            "How many parts to split the picture into.",
            range=(1, MAX_K),
            step=1,
            may_be_automatic=True,
        )
    )
    init: str | tuple[Color, ...] = setting(
        Start(
            "kernel-subtractive",
            "Start",
            "How the first centres are chosen.",
            choices={name: start.title for name, start in STARTS.items()},
        )
    )
    refine: str = setting(
        Choice(
            "kmeans",
            "Refinement",
            "How the centres are improved from there.",
            choices={name: refinement.title for name, refinement in REFINEMENTS.items()},
        )
    )
    ra: float | str = setting(
        Number(
            "auto",
            "Neighbourhood radius, ra",
            f"How far a colour counts its neighbours; a whole channel is 1. {_FOUND_FOR_YOU}",
            range=(0.001, 100),
            step=0.05,
            may_be_automatic=True,
        )
    )
    rb: float | str = setting(
        Number(
            "auto",
            "Flattening radius, rb",
            f"How far potential is removed around each start. {_FOUND_FOR_YOU}",
            range=(0.001, 100),
            step=0.05,
            may_be_automatic=True,
        )
    )
    kernel: str = setting(
        Choice(
            "gaussian",
            "Kernel",
            "How distance is bent before the potential is measured.",
            choices={name: name.capitalize() for name in KERNELS if name != "linear"},
        )
    )
    sigma: float = setting(
        Number(
            0.5,
            "Kernel width, sigma",
            "The smaller it is, the sooner colours count as simply far.",
            range=(0.01, 100),
            step=0.1,
        )
    )
    seed: int = setting(
        Number(0, "Seed", "The same seed draws the same starts.", range=(0, 2**32 - 1), step=1)
    )
    tolerance: float = setting(
        Number(
            1.0,
            "Tolerance (levels)",
            "Refining stops when no centre moves this far. A channel has 255 levels.",
            range=(1e-12, 255),
            step=0.5,
        )
    )
    fuzziness: float = setting(
        Number(
            2.0,
            "Fuzziness, m",
            "Near 1, a pixel belongs to one cluster; higher, it is shared more.",
            range=(1.1, 5),
            step=0.1,
        )
    )
    hesitation: str = setting(
        Choice(
            "yager",
            "Hesitation",
            "The rule for the doubt that is added to each membership.",
            choices={name: name.capitalize() for name in HESITATIONS},
        )
    )
    yager: float = setting(
        Number(0.85, "Yager's exponent", "At 1 there is no hesitation.", range=(0.1, 1), step=0.05)
    )
    sugeno: float = setting(
        Number(2.0, "Sugeno's factor", "At 0 there is no hesitation.", range=(0, 20), step=0.5)
    )


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """What is done to the labels afterwards."""

    smooth: float = setting(
        Number(
            0.0,
            "Smoothing (% of the side)",
            "Each pixel takes the commonest cluster this near it.",
            range=(0, 5),
            step=0.1,
        )
    )
    min_piece: float = setting(
        Number(
            0.0,
            "Smallest piece (% of the picture)",
            "Smaller pieces join a neighbour.",
            range=(0, 10),
            step=0.01,
        )
    )
    merge: float = setting(
        Number(
            0.0,
            "Merge neighbours closer than",
            "Touching pieces whose colours are this close in Lab become one.",
            range=(0, 50),
            step=1.0,
        )
    )


@dataclass(frozen=True, kw_only=True)
class Settings(Selecting, Describing, Clustering, Cleaning):
    """The keywords of `kseg.segment`. docs/library.md gives each one's meaning and unit."""

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, spec.checked(name, getattr(self, name)))
        if not isinstance(self.init, str) and self.k != len(self.init):
            raise ValueError(f"init has {len(self.init)} colours, so k must be too, not {self.k!r}")

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """Like the constructor, but given starts set k, and an unknown name is a ValueError."""
        return DEFAULTS.but(**given)

    def but(self, **changes: Any) -> "Settings":
        """A changed copy. Given starts fix k, so a new k alone goes back to the default start."""
        values = {name: checked(name, value) for name, value in changes.items()}
        if isinstance(values.get("init"), tuple):
            values.setdefault("k", len(values["init"]))
        elif values.get("k", self.k) != self.k and not isinstance(self.init, str):
            values.setdefault("init", DEFAULTS.init)
        return replace(self, **values)

    @property
    def cleans(self) -> bool:
        return bool(self.smooth or self.min_piece or self.merge)

    @property
    def uncleaned(self) -> "Settings":
        return replace(self, smooth=0, min_piece=0, merge=0) if self.cleans else self

    @property
    def selection(self) -> tuple[Any, ...]:
        """The settings that decide which pixels count."""
        return self.crop, self.background, self.reach

    @property
    def scene_key(self) -> tuple[Any, ...]:
        """Settings that agree in this can share a picture's scene."""
        return *self.selection, self.features, self.k == "auto" and self.features == "color"

    def uses(self, name: str) -> bool:
        """Whether the chosen features, start or refinement read that setting."""
        start = STARTS[self.init].uses if isinstance(self.init, str) else ()
        features = {"color": ("space",), "place": ("space", "place")}.get(self.features, ())
        return name in (*features, *start, *REFINEMENTS[self.refine].uses)

    def changed(self) -> dict[str, str]:
        """The settings that differ from their defaults, as `parse` reads them."""
        return {
            name: spec.as_text(value)
            for name, spec in SPECS.items()
            if (value := getattr(self, name)) != spec.default
        }


GROUPS = (Clustering, Describing, Selecting, Cleaning)
SPECS: dict[str, Spec] = {
    field.name: field.metadata["spec"]
    for group in GROUPS
    for field in sorted(fields(group), key=lambda field: field.name != "k")
}
NAMES = tuple(SPECS)
DEFAULTS = Settings()


def checked(name: str, value: Any) -> Any:
    """The value in its standard type, or a ValueError that names the setting and its range."""
    if name not in SPECS:
        raise ValueError(f"{name!r:.40} is not a setting; the settings are {', '.join(NAMES)}")
    return SPECS[name].checked(name, value)


def parse(name: str, text: str) -> Any:
    """A checked setting from a link or the command line. Colours are hex, lists use commas."""
    value = text.strip().lower()
    # It may be a word such as "auto"; if not, `checked` says what is allowed.
    with suppress(ValueError):
        value = SPECS[name].from_text(value)
    return checked(name, value)
