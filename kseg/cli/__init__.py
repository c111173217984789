"""The `kseg` command."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from kseg.cli import commands
from kseg.cli.arguments import parser
from kseg.cli.compare import compare
from kseg.cli.console import say
from kseg.cli.project import run_project
from kseg.cli.segment import segment
from kseg.cli.teach import teach

_COMMANDS = {
    None: commands.dashboard,
    "segment": segment,
    "teach": teach,
    "project": run_project,
    "compare": compare,
    "download": commands.download,
}


def _prepare_streams() -> None:
    """Either may be closed, or have an encoding without the letters of a file's name."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


@contextmanager
def _tidy_when_killed() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _complain(text: str) -> int:
    with suppress(OSError):
        say(f"kseg: {text}", sys.stderr)
    return 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    atexit.register(gc.freeze)  # Collecting garbage on the way out only delays the exit.
    _prepare_streams()
    try:
        try:
            options = parser().parse_args(arguments)
            with _tidy_when_killed(), warnings.catch_warnings():
                # Decoders warn about damaged tags; a file's problem is reported once, plainly.
                warnings.filterwarnings("ignore", module="PIL")
                return _COMMANDS[options.command](options)
        finally:
            _flush_or_drop()
    except BrokenPipeError:
        return 1
    except OSError as problem:
        named = f"{problem.filename}: " if problem.filename else ""
        return _complain(f"{named}{problem.strerror or problem}")
    except ValueError as problem:
        return _complain(str(problem))
    except MemoryError:
        return _complain("there is not enough free memory; try --jobs 1")
    except KeyboardInterrupt:
        return 130


def _flush_or_drop() -> None:
    """Output that cannot be written would otherwise fail again as Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
