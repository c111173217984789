"""The short commands: the dashboard, `compare` and `download`."""

import errno
import socket
import sys
from argparse import Namespace

import kseg
from kseg.cli.arguments import given_settings
from kseg.cli.console import about, say
from kseg.features import weights
from kseg.ui.samples import APP_FOLDER

_PORTS = range(8501, 10_000)  # Windows reserves ports by the hundred.
_RESERVED = errno.EACCES, 10013  # The second is Windows' WSAEACCES.


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else _PORTS:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as problem:
            is_reserved = problem.errno in _RESERVED
            if problem.errno != errno.EADDRINUSE and not is_reserved:
                reason = problem.strerror.partition(" (")[0] if problem.strerror else problem
                raise ValueError(f"cannot listen on {host}, port {port}: {reason}") from None
        else:
            return port
    state = "reserved by the system" if is_reserved else "in use"
    raise ValueError(f"port {port} is {state}; choose another with --port")


def dashboard(options: Namespace) -> int:
    """Serve the dashboard on a free port until it is stopped."""
    host, port = options.host, _free_port(options.host, options.port)
    from streamlit.web.cli import main as streamlit

    flags = [f"--server.address={host}", f"--server.port={port}", "--server.fileWatcherType=none"]
    # Streamlit's own greeting advertises, and may ask a public service for this machine's address.
    flags += ["--logger.hideWelcomeMessage=true", "--logger.level=warning"]
    if options.no_browser:
        flags.append("--server.headless=true")
    if host in ("0.0.0.0", "::"):
        where = f"on every network of this machine, port {port}"
    else:
        address = f"[{host}]" if ":" in host else host
        where = f"at http://{address}:{port}"
    say(f"kseg is starting {where} (Ctrl-C stops it).", sys.stdout)
    streamlit(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="kseg")
    return 0


def compare(options: Namespace) -> int:
    """Print each method's scores on one picture, as a table or as lines of JSON."""
    with about(options.truth):
        truth = kseg.load_truth(options.truth) if options.truth else None
    with about(options.file):
        picture = kseg.load(options.file, options.bands, options.plane)
        table = kseg.compare(picture, truth=truth, **given_settings(options))
    for note in picture.notes:
        say(f"kseg: {options.file}: {note}", sys.stderr)
    if options.json:
        print(table.to_json(orient="records", lines=True), end="")
    else:
        print(table.to_string(index=False, float_format="{:.3f}".format))
    return 0


def download(_: Namespace) -> int:
    """Fetch the network's weights, and print where they are."""
    for network in weights.DINOV2, weights.SAM:
        print(weights.download(network))
    return 0
