"""The short commands: the dashboard and `download`."""

import errno
import socket
import sys
from argparse import Namespace

from kseg.cli.console import say
from kseg.features import weights
from kseg.ui import hosting
from kseg.ui.samples import APP_FOLDER

_PORTS = range(8501, 10_000)  # Windows reserves ports by the hundred.
_VIRTUAL = "docker", "br-", "bridge", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "wg", "tail"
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


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _own_ips() -> list[str]:
    """This machine's IPv4 addresses on live networks. Tunnels and virtual machines' come last."""
    import psutil

    states = psutil.net_if_stats()
    found = [
        (name.lower().startswith(_VIRTUAL), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in states and states[name].isup and entry.family == socket.AF_INET
    ]
    return [ip for _, ip in sorted(found) if not ip.startswith(("127.", "169.254."))]


def _invite(addresses: list[str]) -> None:
    hosting.addresses[:] = addresses
    if addresses:
        say(f"Others on your network type {' or '.join(addresses)}", sys.stdout)
        say("For its QR code, press “Invite a class” at the top of any page.", sys.stdout)
    else:
        say("This machine is on no network, so nobody else can open it.", sys.stdout)


def dashboard(options: Namespace) -> int:
    """Serve the dashboard on a free port until it is stopped."""
    limits = hosting.host()
    host, port = options.host, _free_port(options.host, options.port)
    from streamlit.web.cli import main as streamlit

    flags = [f"--server.address={host}", f"--server.port={port}", "--server.fileWatcherType=none"]
    # Streamlit's own greeting advertises, and may ask a public service for this machine's address.
    flags += ["--logger.hideWelcomeMessage=true", "--logger.level=warning"]
    if options.no_browser:
        flags.append("--server.headless=true")
    is_everywhere = host in ("0.0.0.0", "::")
    here = _url("localhost" if is_everywhere else host, port)
    say(f"kseg is starting at {here} (Ctrl-C stops it).", sys.stdout)
    is_shared = host not in hosting.THIS_MACHINE
    if is_shared and hosting.INVITATION not in limits.off:
        _invite([_url(ip, port) for ip in _own_ips()] if is_everywhere else [here])
    if is_shared or limits.is_tight:
        say(limits.summary, sys.stdout)
    streamlit(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="kseg")
    return 0


def download(_: Namespace) -> int:
    """Fetch the network's weights, and print where they are."""
    for network in weights.DINOV2, weights.SAM:
        print(weights.download(network))
    return 0
