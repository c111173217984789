"""The short commands: the dashboard and `download`."""

import errno
import socket
import sys
from argparse import Namespace

from kseg.cli.console import say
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


def download(_: Namespace) -> int:
    """Fetch the network's weights, and print where they are."""
    for network in weights.DINOV2, weights.SAM:
        print(weights.download(network))
    return 0
