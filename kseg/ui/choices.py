"""What can be chosen on one page only. The workspace remembers it, and links can carry it.

To add one, declare it here and show it with `controls.choice` or `controls.tabs`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kseg.reading.plane import SHAPES
from kseg.studies.charts import SCORE_GROUPS
from kseg.studies.experiments import GROUPINGS, METHODS, REGIONS, SIX
from kseg.studies.summary import SCORES
from kseg.ui import views


@dataclass(frozen=True, eq=False)
class Choice:
    page: str
    name: str  # in a link
    label: str
    options: Mapping[str, Any]  # by their words in a link
    default: Any  # a tuple, if several can be chosen

    @property
    def key(self) -> str:
        return f"{self.page}-{self.name}"

    def parse(self, text: str) -> Any:
        is_several = isinstance(self.default, tuple)
        words = set(text.split(",")) - {"none"} if is_several else {text}
        if not words <= self.options.keys():
            raise ValueError(f"{self.name} must be one of {', '.join(self.options)}")
        values = tuple(value for word, value in self.options.items() if word in words)
        return values if is_several else values[0]

    def text(self, value: Any) -> str:
        values = value if isinstance(self.default, tuple) else (value,)
        return ",".join(word for word, one in self.options.items() if one in values) or "none"


BY_GROUPING = "Colour, place and things"
ALL: list[Choice] = []


def _choice(page: str, name: str, label: str, options: Any, default: Any = None) -> Choice:
    """Options given as a list of titles get their words from those. The first is the default."""
    if not isinstance(options, Mapping):
        options = {_word(title): title for title in options}
    first = next(iter(options.values()))
    ALL.append(Choice(page, name, label, options, first if default is None else default))
    return ALL[-1]


def _word(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower().replace("++", " plus"))


def _switch(page: str, name: str, label: str) -> Choice:
    return _choice(page, name, label, {"0": False, "1": True})


VIEW = _choice(
    "segment",
    "view",
    "View",
    [views.COLORS, *views.OF_CLUSTERS, views.REGIONS, views.POSTER, views.CUT_OUT],
)
THREE_STARTS = _switch("segment", "three", "All three side by side")

COMPARED = _choice("compare", "of", "Compare", {"methods": "Methods", "groupings": BY_GROUPING})
COMPARED_METHODS = _choice("compare", "methods", "Methods", [*METHODS, REGIONS], SIX)
COMPARE_VIEW = _choice("compare", "view", "View", [views.COLORS, views.MAP])
COMPARE_TAB = _choice(
    "compare",
    "tab",
    "Details",
    ["Scores", "Error by iteration", "Centres", "Disagreement", "Luck of random starts"],
)
CHARTS = _choice("compare", "charts", "Charts", [*SCORE_GROUPS])
METHOD = _choice("compare", "method", "This method", [*METHODS, *GROUPINGS], SIX[-1])
RIVAL = _choice("compare", "rival", "Against this one", [*METHODS, *GROUPINGS], "EM")
SEEDS = _choice(
    "compare", "seeds", "Seeds for each random method", {str(n): n for n in (1, 3, 5, 10, 20)}
)
MORE_KS = _choice(
    "compare", "also", "More values of k", {str(k): k for k in (2, 3, 4, 5, 6, 8, 12, 16)}, ()
)
AGAINST = _choice("compare", "against", "Test against", [*METHODS, REGIONS, *GROUPINGS])
SCORE = _choice("compare", "score", "Score", {name: name for name in SCORES})

TUNE_TAB = _choice(
    "tune", "tab", "What to tune", ["Number of clusters", "Radii", "Kernel", "File size"]
)

RUN, RACE, PLACE = "One run", "Race", "Place the starts"
WHY_NOT = "Why doesn't it find the objects?"
LESSON = _choice(
    "steps", "view", "Lesson", {"run": RUN, "race": RACE, "place": PLACE, "objects": WHY_NOT}
)
PICTURE, CHANNELS = "A picture", "A picture's red and green"
DRAWN, COLUMNS = "Points that I draw", "Two columns of a table"
DATA = _choice(
    "steps",
    "data",
    "Data",
    {"picture": PICTURE}
    | {name: shape.title for name, shape in SHAPES.items()}
    | {"drawn": DRAWN, "table": COLUMNS, "channels": CHANNELS},
)
PRESENT = _switch("steps", "present", "Present")

PICTURES, CLASS_STEP, CHECK = "1 Pictures", "2 Classes", "3 Check"
GROUPS, DOWNLOAD = "4 Groups", "5 Download"
STEP = _choice(
    "measure",
    "step",
    "Steps",
    {"pictures": PICTURES, "classes": CLASS_STEP, "check": CHECK}
    | {"groups": GROUPS, "download": DOWNLOAD},
)
SHEET, ONE, ACCURACY = "Contact sheet", "One picture", "Accuracy"
TABLE, CHART, LIKENESS = "Table", "Chart", "Likeness"
CHECK_VIEW = _choice("measure", "tab", "Results", [SHEET, ONE, ACCURACY, TABLE, CHART, LIKENESS])

LEARN_TAB = _choice(
    "learn",
    "tab",
    "Topics",
    {
        "the-idea": "1 The idea",
        "starts": "2 Starts",
        "refinements": "3 Soft clusters",
        "how-many": "4 How many",
        "scores": "5 Scores",
        "limits": "6 Limits",
        "things": "7 Things",
        "exercises": "Homework",
        "for-teachers": "For teachers",
        "sources": "Sources",
    },
)
