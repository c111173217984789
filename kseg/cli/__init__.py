"""The `kseg` command."""

import os
import sys
import warnings
from collections.abc import Sequence

from kseg.cli import commands
from kseg.cli.arguments import parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    run = {None: commands.dashboard, "segment": commands.segment, "compare": commands.compare}
    try:
        with warnings.catch_warnings():
            # Decoders warn about damaged tags; a file's problem is reported once, in plain words.
            warnings.filterwarnings("ignore", module="PIL")
            return run[options.command](options)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError) as problem:
        print(f"kseg: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
