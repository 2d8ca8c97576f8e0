"""Start Streamlit in this process."""

import socket
from pathlib import Path

from streamlit.web import cli

from hierrun.app import served
from hierrun.app.limits import MAX_UPLOAD_MB
from hierrun.errors import InputError

# apps/.streamlit/config.toml says the same for `streamlit run`, and a test holds them together.
OPTIONS: dict[str, object] = {
    "server.address": "127.0.0.1",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MB,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "viewer",
    "client.showErrorDetails": "none",
    "theme.light.primaryColor": "#1f63b3",
    "theme.dark.primaryColor": "#3d8ae0",
}


def check_address(host: str, port: int) -> None:
    """Streamlit would only log the reason, after the model has been loaded."""
    try:
        socket.create_server((host, port), family=_family(host)).close()
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {reason}. Give another --port or --host."
        ) from error


def address(host: str, port: int) -> str:
    return (
        f"http://[{host}]:{port}" if _family(host) == socket.AF_INET6 else f"http://{host}:{port}"
    )


def launch(offered: served.Served, host: str, port: int) -> None:
    served.current = offered
    # To word its welcome, Streamlit may ask a web service for this machine's public address.
    own = {"server.address": host, "server.port": port, "logger.hideWelcomeMessage": True}
    flags = [f"--{name}={value}" for name, value in (OPTIONS | own).items()]
    script = Path(__file__).with_name("__main__.py")
    cli.main(["run", str(script), *flags], prog_name="streamlit", standalone_mode=False)


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
