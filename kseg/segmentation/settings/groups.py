"""Every setting, described once: its values, its words, and when it matters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kseg.cluster.fuzzy import HESITATIONS
from kseg.cluster.methods import REFINEMENTS, STARTS
from kseg.cluster.options import Options
from kseg.cluster.subtractive import KERNELS
from kseg.color.spaces import SPACES
from kseg.segmentation.settings.kinds import (
    MAX_K,
    BoxSetting,
    ChoiceSetting,
    Color,
    ColorSetting,
    NumberSetting,
    Stage,
    StartSetting,
    setting,
)

FEATURES = {"color": "Colour", "place": "Colour and place", "things": "Things"}
_FOUND_FOR_YOU = "If it is automatic, kseg finds a good one."


def _read_by_start(name: str) -> Callable[[Any], bool]:
    return lambda settings: isinstance(settings.init, str) and name in STARTS[settings.init].uses


def _read_by_refinement(name: str) -> Callable[[Any], bool]:
    return lambda settings: name in REFINEMENTS[settings.refine].uses


@dataclass(frozen=True, kw_only=True)
class Selecting:
    """Which pixels count."""

    background: Color | str | None = setting(
        ColorSetting(
            None, "Background", "A colour to leave out, or auto for any plain background."
        ),
        Stage.SELECT,
        is_per_picture=True,
    )
    reach: float = setting(
        NumberSetting(
            20.0,
            "Reach",
            "How different from that colour a pixel may be and still be left out.",
            range=(0, 100),
            step=1.0,
        ),
        Stage.SELECT,
        applies=lambda settings: isinstance(settings.background, tuple),
    )
    crop: tuple[float, float, float, float] | None = setting(
        BoxSetting(None, "Crop", "The part to keep: left, top, right, bottom as fractions."),
        Stage.SELECT,
        is_per_picture=True,
    )


@dataclass(frozen=True, kw_only=True)
class Describing:
    """What describes a pixel."""

    features: str = setting(
        ChoiceSetting(
            "color",
            "Group by",
            "Colour alone, colour and position, or what a pretrained network sees there.",
            choices=FEATURES,
        ),
        Stage.SCENE,
    )
    place: float = setting(
        NumberSetting(
            0.5,
            "Weight of place",
            "At 1, crossing the picture counts as much as one channel's whole range.",
            range=(0, 5),
            step=0.1,
        ),
        Stage.POINTS,
        applies=lambda settings: settings.features == "place",
    )
    space: str = setting(
        ChoiceSetting(
            "rgb",
            "Colour space",
            "Lab and Oklab measure distance more as the eye does, and can discount shadow.",
            choices={name: space.title for name, space in SPACES.items()},
        ),
        Stage.POINTS,
        applies=lambda settings: settings.features != "things",
    )
    lightness: float = setting(
        NumberSetting(
            1.0,
            "Lightness weight",
            "In Lab and Oklab. Lower it so that a colour and its shadow stay together.",
            range=(0.05, 2),
            step=0.05,
        ),
        Stage.POINTS,
        applies=lambda settings: settings.uses("space") and settings.space != "rgb",
    )


@dataclass(frozen=True, kw_only=True)
class Clustering(Options):
    """How the centres start, and how they are refined."""

    k: int | str = setting(
        NumberSetting(
            3,
            "Number of clusters, k",
            "How many parts to split the picture into.",
            range=(1, MAX_K),
            step=1,
            may_be_automatic=True,
        ),
        Stage.START,
    )
    init: str | tuple[Color, ...] = setting(
        StartSetting(
            "kernel-subtractive",
            "Start",
            "How the first centres are chosen.",
            choices={name: start.title for name, start in STARTS.items()},
        ),
        Stage.START,
    )
    refine: str = setting(
        ChoiceSetting(
            "kmeans",
            "Refinement",
            "How the centres are improved from there.",
            choices={name: refinement.title for name, refinement in REFINEMENTS.items()},
        ),
        Stage.REFINE,
    )
    ra: float | str = setting(
        NumberSetting(
            "auto",
            "Neighbourhood radius, ra",
            f"How far a colour counts its neighbours; a whole channel is 1. {_FOUND_FOR_YOU}",
            range=(0.001, 100),
            step=0.05,
            may_be_automatic=True,
        ),
        Stage.START,
        applies=_read_by_start("ra"),
    )
    rb: float | str = setting(
        NumberSetting(
            "auto",
            "Flattening radius, rb",
            f"How far potential is removed around each start. {_FOUND_FOR_YOU}",
            range=(0.001, 100),
            step=0.05,
            may_be_automatic=True,
        ),
        Stage.START,
        applies=_read_by_start("rb"),
    )
    kernel: str = setting(
        ChoiceSetting(
            "gaussian",
            "Kernel",
            "How distance is bent before the potential is measured.",
            choices={name: name.capitalize() for name in KERNELS if name != "linear"},
        ),
        Stage.START,
        applies=_read_by_start("kernel"),
    )
    sigma: float = setting(
        NumberSetting(
            0.5,
            "Kernel width, sigma",
            "The smaller it is, the sooner colours count as simply far.",
            range=(0.01, 100),
            step=0.1,
        ),
        Stage.START,
        applies=_read_by_start("sigma"),
    )
    seed: int = setting(
        NumberSetting(
            0, "Seed", "The same seed draws the same starts.", range=(0, 2**32 - 1), step=1
        ),
        Stage.START,
        applies=_read_by_start("seed"),
    )
    tolerance: float = setting(
        NumberSetting(
            1.0,
            "Tolerance (levels)",
            "Refining stops when no centre moves this far. A channel has 255 levels.",
            range=(1e-12, 255),
            step=0.5,
        ),
        Stage.REFINE,
        applies=_read_by_refinement("tolerance"),
    )
    fuzziness: float = setting(
        NumberSetting(
            2.0,
            "Fuzziness, m",
            "Near 1, a pixel belongs to one cluster; higher, it is shared more.",
            range=(1.1, 5),
            step=0.1,
        ),
        Stage.REFINE,
        applies=_read_by_refinement("fuzziness"),
    )
    hesitation: str = setting(
        ChoiceSetting(
            "yager",
            "Hesitation",
            "The rule for the doubt that is added to each membership.",
            choices={name: name.capitalize() for name in HESITATIONS},
        ),
        Stage.REFINE,
        applies=_read_by_refinement("hesitation"),
    )
    yager: float = setting(
        NumberSetting(
            0.85, "Yager's exponent", "At 1 there is no hesitation.", range=(0.1, 1), step=0.05
        ),
        Stage.REFINE,
        applies=lambda settings: settings.uses("hesitation") and settings.hesitation == "yager",
    )
    sugeno: float = setting(
        NumberSetting(
            2.0, "Sugeno's factor", "At 0 there is no hesitation.", range=(0, 20), step=0.5
        ),
        Stage.REFINE,
        applies=lambda settings: settings.uses("hesitation") and settings.hesitation == "sugeno",
    )


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """What is done to the labels afterwards."""

    smooth: float = setting(
        NumberSetting(
            0.0,
            "Smoothing (% of the side)",
            "Each pixel takes the commonest cluster this near it.",
            range=(0, 5),
            step=0.1,
        ),
        Stage.CLEAN,
    )
    min_piece: float = setting(
        NumberSetting(
            0.0,
            "Smallest piece (% of the picture)",
            "Smaller pieces join a neighbour.",
            range=(0, 10),
            step=0.01,
        ),
        Stage.CLEAN,
    )
    merge: float = setting(
        NumberSetting(
            0.0,
            "Merge neighbours closer than",
            "Touching pieces whose colours are this close in Lab become one.",
            range=(0, 50),
            step=1.0,
        ),
        Stage.CLEAN,
    )
