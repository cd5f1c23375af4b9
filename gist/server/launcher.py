"""Starting the dashboard's Streamlit server in this process."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module

from gist.environment import Environment, is_loopback
from gist.errors import GistError
from gist.locations import DASHBOARD

LOOPBACK_HOST = "127.0.0.1"
DEFAULT_PORTS = range(8501, 8521)
_PRELOADED_MODULES = ("gist.project.demo", "pyvis.network")


def run_server(
    variables: dict[str, str],
    host: str,
    port: int | None,
    read_only: bool,
    open_browser: bool,
    on_ready: Callable[[str], None],
    warn: Callable[[str], None],
) -> None:
    """Export `variables` and serve until SIGINT. Call `on_ready(url)` once the server is listening."""
    gc.set_threshold(100_000)  # at the default, GC takes a seventh of the first page's load time
    from streamlit.web.cli import main as streamlit

    os.environ.update(variables | ({"GIST_READ_ONLY": "1"} if read_only else {}))
    port = _find_free_port(host, port)
    uses_tls = bool(Environment().streamlit_server_ssl_cert_file)
    if not (is_loopback(host) or uses_tls):
        warn("Without TLS the password crosses the network unencrypted: see docs/serving.md.")
    threading.Thread(
        target=_announce_when_ready, args=(host, port, uses_tls, open_browser, on_ready), daemon=True
    ).start()
    # uvicorn raises SIGINT again after it has shut down, which Streamlit would report as a failure.
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    streamlit(["run", str(DASHBOARD / "app.py"), *build_server_options(host, port)], prog_name="gist")


def build_server_options(host: str, port: int) -> list[str]:
    """Return the options that depend on `host` and `port`, or that no variable may override."""
    # With a password, any Host header is allowed: DNS rebinding reaches only the login form.
    allowed_hosts = ["*"] if Environment().gist_password else ["localhost", LOOPBACK_HOST, host]
    return [
        f"--server.address={host}",
        f"--server.port={port}",
        *(f"--server.allowedHosts={name}" for name in allowed_hosts),
        "--browser.gatherUsageStats=false",
        "--logger.hideWelcomeMessage=true",  # the message queries an external service for the public IP
        "--logger.level=warning",
    ]


def _find_free_port(host: str, requested_port: int | None) -> int:
    for port in [requested_port] if requested_port else DEFAULT_PORTS:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        else:
            return port
    raise GistError(f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port or --host.")


def _announce_when_ready(
    host: str, port: int, uses_tls: bool, open_browser: bool, on_ready: Callable[[str], None]
) -> None:
    import webbrowser

    host = {"0.0.0.0": LOOPBACK_HOST, "::": "::1"}.get(host, host)
    while not _is_listening(host, port):
        time.sleep(0.05)
    url = f"{'https' if uses_tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    on_ready(url)
    if open_browser and _has_display():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    for module in _PRELOADED_MODULES:  # while the browser starts
        import_module(module)


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _has_display() -> bool:
    """Return whether a GUI is available. Without one, `webbrowser` starts a text browser in the terminal."""
    environment = Environment()
    return sys.platform != "linux" or bool(environment.display or environment.wayland_display)
