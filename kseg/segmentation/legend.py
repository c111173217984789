"""What the user says about a model's labels: names, colours, background, scale and objects."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from kseg.color.spaces import from_hex, to_hex
from kseg.segmentation.rules import MAX_NAME as MAX_NAME
from kseg.segmentation.rules import Rules


@dataclass(frozen=True)
class Legend:
    """Names and colours have an entry for each label, or none. An empty one is the model's own."""

    names: tuple[str, ...] = ()
    colors: tuple[str, ...] = ()  # as #rrggbb
    ignored: tuple[int, ...] = ()  # labels that are background
    scale: float | None = None  # pixels per unit of length
    unit: str = "mm"
    objects: Rules | None = None  # how to find and size objects, if they are measured

    def checked(self, k: int) -> "Legend":
        """In standard form, or a ValueError that says what does not fit k labels."""
        for title, entries in (("name", self.names), ("colour", self.colors)):
            if len(entries) not in (0, k):
                raise ValueError(
                    f"{title}s must have one {title} for each of the {k} clusters, "
                    f"not {len(entries)}"
                )
        texts = (*self.names, self.unit)
        if not all(isinstance(text, str) and len(text) <= MAX_NAME for text in texts):
            raise ValueError(f"names and the unit must be text of at most {MAX_NAME} characters")
        if not all(index in range(k) for index in self.ignored):
            raise ValueError(f"ignored clusters must be numbers from 0 to {k - 1}")
        scale = self.scale
        if scale is not None and not (isinstance(scale, Real) and 1e-9 <= scale <= 1e9):
            raise ValueError("scale must be a number of pixels per unit, from 1e-9 to 1e9")
        return Legend(
            tuple(map(_one_line, self.names)),
            tuple(map(_color_text, self.colors)),
            tuple(sorted(set(map(int, self.ignored)))),
            None if scale is None else float(scale),
            _one_line(self.unit),
            self.objects,
        )


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def _color_text(color: str | Iterable[float]) -> str:
    try:
        text = color if isinstance(color, str) else to_hex(color)
        return text and to_hex(from_hex(text))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a colour must be like #c04010, not {color!r:.40}") from None
