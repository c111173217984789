"""Putting the settings into a verb's signature and help, from their one description."""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from typing import Any, TypedDict, TypeVar

from kseg.segmentation.settings import DEFAULTS, DESCRIPTIONS, Settings
from kseg.support.arrays import Array

F = TypeVar("F", bound=Callable[..., Any])


class PixelKeywords(TypedDict, total=False):
    """The settings that need no clustering, for editors and type checkers, which run no code."""

    background: Sequence[float] | str | None
    reach: float
    crop: Sequence[float] | None
    smooth: float
    min_piece: float
    merge: float


class TuningKeywords(PixelKeywords, total=False):
    """The pixel settings, and all others that do not choose k or the method."""

    features: str
    place: float
    space: str
    lightness: float
    ra: float | str
    rb: float | str
    kernel: str
    sigma: float
    seed: int
    tolerance: float
    fuzziness: float
    hesitation: str
    yager: float
    sugeno: float


class Keywords(TuningKeywords, total=False):
    """All the settings but k."""

    init: str | Sequence[Sequence[float]] | Array
    refine: str


def with_keywords(values: type, names: Collection[str] | None = None) -> Callable[[F], F]:
    """Shows those fields of a dataclass in a function's signature, in place of its **keywords."""

    def decorate(verb: F) -> F:
        signature = inspect.signature(verb)
        parameters = [  # Without their types, which `help` would spell out at great length.
            parameter.replace(annotation=parameter.empty)
            for parameter in signature.parameters.values()
            if parameter.kind is not parameter.VAR_KEYWORD
        ]
        for field in fields(values):
            if names is None or field.name in names:
                kind = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(field.name, kind, default=field.default))
        verb.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return verb

    return decorate


def shows_settings(keywords: type) -> Callable[[F], F]:
    """Lists the settings of one of the types above in a function's signature and docstring."""

    def decorate(verb: F) -> F:
        lines = [
            f"{name}: {described.allowed}. {described.help}"
            for name, described in DESCRIPTIONS.items()
            if name in keywords.__annotations__
        ]
        verb.__doc__ = "\n".join([inspect.getdoc(verb) or "", "", "Settings:", "", *lines])
        return with_keywords(Settings, keywords.__annotations__)(verb)

    return decorate


def combined(settings: Settings | None, k: Any = None, **keywords: Any) -> Settings:
    """The `settings` or the defaults, changed by the keywords. `k` may itself be Settings."""
    if isinstance(k, Settings):
        settings, k = k, None
    if not isinstance(settings, Settings | None):
        raise ValueError(f"settings must be a kseg.Settings, not {settings!r:.40}")
    if k is not None:
        keywords["k"] = k
    return (settings or DEFAULTS).but(**keywords)
