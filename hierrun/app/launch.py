"""Start Streamlit in this process."""

from pathlib import Path

from streamlit.web import cli

from hierrun.app import served
from hierrun.app.limits import MAX_UPLOAD_MB

# apps/.streamlit/config.toml says the same for `streamlit run`, and a test holds them together.
_OPTIONS: dict[str, object] = {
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


def launch(offered: served.Served, host: str, port: int) -> None:
    served.current = offered
    # To word its welcome, Streamlit may ask a web service for this machine's public address.
    own = {"server.address": host, "server.port": port, "logger.hideWelcomeMessage": True}
    flags = [f"--{name}={value}" for name, value in (_OPTIONS | own).items()]
    script = Path(__file__).with_name("__main__.py")
    cli.main(["run", str(script), *flags], prog_name="streamlit", standalone_mode=False)
