"""What a host sets, and the limits that follow from it. The costs are measured ones."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kseg.picture.picture import MAX_PIXELS
from kseg.support.errors import KsegError
from kseg.support.memory import MOST_NETWORK_RUNS, ROOMY_LANES, SMALL_PIXELS

MB = 1_000_000
MEASURE, NETWORKS, INVITATION = _OPTIONAL = "measure", "networks", "invitation"
_LEAST_MB = 500
_PROGRAM = 250 * MB  # with every library loaded
_WEIGHTS, _NETWORK_RUN = 250 * MB, 200 * MB
_LEAST_FOR_NETWORKS = 1500 * MB
_BYTES_PER_PIXEL = 16  # at the peak of the costliest job
_BYTES_PER_TAB = 1 * MB
_MOST_CACHE, _MOST_DECODED = 580 * MB, 320 * MB
_MOST_IN_HAND = sum(ROOMY_LANES.values()) + MAX_PIXELS - max(ROOMY_LANES.values())

THIS_MACHINE = "localhost", "127.0.0.1", "::1"
# What others type to reach this machine. `kseg --host` fills it in.
addresses: list[str] = []


@dataclass(frozen=True)
class Host:
    """Sizes are in bytes."""

    memory: float
    off: frozenset[str] = frozenset()
    keep_minutes: float = 30

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> "Host":
        """From environment variables. Raises KsegError for a bad one."""
        off = frozenset(variables.get("KSEG_OFF", "").lower().replace(",", " ").split())
        if not off.issubset(_OPTIONAL):
            raise KsegError(f"KSEG_OFF must be any of {', '.join(_OPTIONAL)}, with commas between")
        here = max(_LEAST_MB, available_memory() / MB)
        memory = _number(variables, "KSEG_MEMORY_MB", here, _LEAST_MB) * MB
        return cls(memory, off, _number(variables, "KSEG_KEEP_MINUTES", cls.keep_minutes, 0.01))

    @property
    def has_measure(self) -> bool:
        """Whether visitors get that page."""
        return MEASURE not in self.off

    @property
    def has_networks(self) -> bool:
        """In less memory they would leave none for pictures."""
        return NETWORKS not in self.off and self.memory >= _LEAST_FOR_NETWORKS

    @property
    def network_runs(self) -> int:
        """How many may run at once."""
        return max(1, min(MOST_NETWORK_RUNS, int(self.memory // _LEAST_FOR_NETWORKS)))

    @property
    def _spare(self) -> float:
        networks = _WEIGHTS + self.network_runs * _NETWORK_RUN if self.has_networks else 0
        return self.memory - _PROGRAM - networks

    @property
    def _in_hand(self) -> int:
        """The pixels that may be worked on at once."""
        return min(_MOST_IN_HAND, int(0.62 * self._spare / _BYTES_PER_PIXEL))

    @property
    def _for_keeping(self) -> float:
        return self._spare - self._in_hand * _BYTES_PER_PIXEL

    @property
    def lanes(self) -> Mapping[float, int]:
        """For a `Gate`. With little memory, all pictures but the small ones share one queue."""
        if self._in_hand == _MOST_IN_HAND:
            return ROOMY_LANES
        small = min(ROOMY_LANES[SMALL_PIXELS], self._in_hand // 8)
        return {min(SMALL_PIXELS, small): small, self._in_hand - small: self._in_hand - small}

    @property
    def most_megapixels(self) -> int:
        """Of one picture."""
        return int(min(MAX_PIXELS, max(self.lanes)) // 10**6)

    @property
    def cache(self) -> int:
        """For what is computed from pictures."""
        return min(_MOST_CACHE, int(0.52 * self._for_keeping))

    @property
    def decoded(self) -> int:
        """For whole pictures, which are kept only once the other cache has its fill."""
        return min(_MOST_DECODED, int(0.52 * self._for_keeping) - self.cache)

    @property
    def uploads(self) -> int:
        """For all visitors' files together."""
        return int(0.35 * self._for_keeping)

    @property
    def most_tabs(self) -> int:
        """That are connected at once."""
        return int(0.13 * self._for_keeping / _BYTES_PER_TAB)

    @property
    def most_runs(self) -> int:
        """Pages being worked on at once. Each holds on to what it has taken from the cache."""
        return max(3, int(self.memory // (200 * MB)))

    @property
    def is_tight(self) -> bool:
        """Whether the memory is what limits the size of a picture."""
        return self.most_megapixels < MAX_PIXELS // 10**6

    def shortfall(self, pixels: int) -> float:
        """By how many bytes a job of that size would pass the limit, if it began now."""
        import psutil

        return psutil.Process().memory_info().rss + pixels * _BYTES_PER_PIXEL - self.memory

    def processes_for(self, pixels: int) -> int:
        """How many workers fit beside the server, each with a picture of that size."""
        return int(0.3 * self._spare // (_PROGRAM + pixels * _BYTES_PER_PIXEL))

    @property
    def summary(self) -> str:
        """The limits in a sentence or two, for whoever starts the server."""
        limits = (
            f"With {self.memory / MB:,.0f} MB of memory it takes {self.most_tabs:,} tabs, "
            f"{self.uploads / MB:,.0f} MB of uploads, and pictures of up to "
            f"{self.most_megapixels} megapixels."
        )
        if not self.has_networks and NETWORKS not in self.off:
            return f"{limits} The networks are off: they need {_LEAST_FOR_NETWORKS // MB:,} MB."
        return limits


def _number(variables: Mapping[str, str], name: str, default: float, least: float) -> float:
    text = variables.get(name, "").strip()
    try:
        value = float(text or default)
    except ValueError:
        value = math.nan
    if not least <= value < math.inf:
        raise KsegError(f"{name} must be a plain number, {least:g} or more, not {text!r:.40}")
    return value


def available_memory(root: Path = Path("/")) -> int:
    """The machine's bytes, or fewer if this process's container or service has a limit."""
    import psutil

    limits = [psutil.virtual_memory().total]
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers not in ("", "memory"):  # as cgroups 2 and 1 name it
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for folder in (own := Path(group.lstrip("/")), *own.parents):
            file = root / "sys/fs/cgroup" / controllers / folder / name
            if file.exists() and (text := file.read_text().strip()).isdigit():
                limits.append(int(text))
    return min(limits)


@cache
def host() -> Host:
    """This server's."""
    return Host.of(os.environ)
