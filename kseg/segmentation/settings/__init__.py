"""The settings as one checked value. `groups.py` describes each of them."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from kseg.segmentation.settings.groups import Cleaning, Clustering, Describing, Selecting
from kseg.segmentation.settings.kinds import Description, Stage

# One-word levels of cleaning, as values of smooth, min_piece and merge.
CLEANING = {
    "off": {"smooth": 0.0, "min_piece": 0.0, "merge": 0.0},
    "light": {"smooth": 0.2, "min_piece": 0.01, "merge": 0.0},
    "strong": {"smooth": 0.8, "min_piece": 0.3, "merge": 8.0},
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Settings(Selecting, Describing, Clustering, Cleaning):
    """All the keywords of `segment` as one checked value, which every verb takes.

    Colours are sRGB levels, 0 to 255. For the radii and sigma, a channel runs from 0 to 1.
    `help(kseg.segment)` describes each setting.

    >>> kseg.Settings(k=5).but(refine="fcm")
    Settings(k=5, refine='fcm')
    """

    def __post_init__(self) -> None:
        for name, described in DESCRIPTIONS.items():
            object.__setattr__(self, name, described.checked(name, getattr(self, name)))
        if not isinstance(self.init, str) and self.k != len(self.init):
            raise ValueError(f"init has {len(self.init)} colours, so k must be too, not {self.k!r}")

    def __repr__(self) -> str:
        given = (f"{name}={getattr(self, name)!r}" for name in self.changed())
        return f"Settings({', '.join(given)})"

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
        """Whether the labels are cleaned afterwards."""
        return any(getattr(self, name) for name in names_in(Stage.CLEAN))

    @property
    def uncleaned(self) -> "Settings":
        """The same, with no cleaning."""
        return self.but(**CLEANING["off"]) if self.cleans else self

    def uses(self, name: str) -> bool:
        """Whether that setting has any effect, given the others."""
        return DESCRIPTIONS[name].applies(self)

    def through(self, stage: Stage) -> "Settings":
        """Only what decides the work up to this stage, with the rest at their defaults.

        Settings that agree in this can share that work.
        """
        values = {
            name: getattr(self, name)
            for name, described in DESCRIPTIONS.items()
            if described.stage <= stage and described.applies(self)
        }
        if self.k == "auto" and self.features == "color" and stage >= Stage.SCENE:
            values["k"] = "auto"  # For this, a scene also samples its colours without fringes.
        return Settings(**values)

    def changed(self) -> dict[str, str]:
        """The settings that differ from their defaults, as `parse` reads them."""
        return {
            name: described.as_text(value)
            for name, described in DESCRIPTIONS.items()
            if (value := getattr(self, name)) != described.default
        }


GROUPS = (Clustering, Describing, Selecting, Cleaning)
DESCRIPTIONS: dict[str, Description] = {
    field.name: field.metadata["description"]
    for group in GROUPS
    for field in sorted(fields(group), key=lambda field: field.name != "k")
}
NAMES = tuple(DESCRIPTIONS)
DEFAULTS = Settings()


def names_in(*stages: Stage) -> tuple[str, ...]:
    """The names of the settings that these stages read."""
    return tuple(name for name, described in DESCRIPTIONS.items() if described.stage in stages)


def checked(name: str, value: Any) -> Any:
    """The value in its standard type, or a ValueError that names the setting and its range."""
    if name not in DESCRIPTIONS:
        raise ValueError(f"{name!r:.40} is not a setting; the settings are {', '.join(NAMES)}")
    return DESCRIPTIONS[name].checked(name, value)


def parse(name: str, text: str) -> Any:
    """A checked setting from a link or the command line. Colours are hex, lists use commas."""
    value = text.strip().lower()
    # It may be a word such as "auto"; if not, `checked` says what is allowed.
    with suppress(ValueError):
        value = DESCRIPTIONS[name].from_text(value)
    return checked(name, value)
