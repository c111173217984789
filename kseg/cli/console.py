"""What the commands print."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TextIO

from kseg.support.errors import KsegError


@contextmanager
def about(path: object) -> Iterator[None]:
    """Put this path in front of the message of any KsegError raised inside."""
    try:
        yield
    except KsegError as problem:
        raise ValueError(f"{path}: {problem}") from None


class _NoBar(nullcontext[Any]):
    """Stands in for a bar that nobody would see, since tqdm is slow to import."""

    def __enter__(self) -> "_NoBar":
        return self

    def update(self) -> None:
        pass

    def external_write_mode(self, _: TextIO) -> "_NoBar":
        return self


def progress(title: str, total: int) -> Any:
    """A bar over that many pictures, shown only on a terminal and for more than one."""
    if total < 2 or not sys.stderr.isatty():
        return _NoBar(None)
    from tqdm import tqdm

    return tqdm(desc=title, total=total, unit="picture", leave=False, file=sys.stderr)


def say(text: str, stream: TextIO, bar: Any = None) -> None:
    """Print a line at once. Control characters become "?", so a name cannot steer the terminal."""
    with bar.external_write_mode(stream) if bar is not None else nullcontext():
        print("".join(c if c.isprintable() else "?" for c in text), file=stream, flush=True)


def warn(text: str) -> None:
    """A line on standard error, in kseg's name."""
    say(f"kseg: {text}", sys.stderr)
