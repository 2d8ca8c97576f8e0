"""Start the app, with what it offers to every visitor. No upload is ever kept here."""

import os
import sys
import threading
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property, partial
from pathlib import Path

from streamlit.web import cli

from hierrun.app.limits import MAX_UPLOAD_MB
from hierrun.bundle.files import ModelFiles
from hierrun.bundle.live import LiveModel
from hierrun.bundle.model import SiteModel
from hierrun.jobs.login import login_name
from hierrun.models.workers import Workers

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


@dataclass
class Served:
    """The shared model and the default user. Without a `zone`, times are in the visitor's own."""

    files: ModelFiles
    user: str | None = None
    zone: tzinfo | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def model(self) -> SiteModel:
        with self._lock:
            self._live.refresh()
            return self._live.model

    def troubles(self) -> list[str]:
        return list(self._live.stale.values())

    @cached_property
    def _live(self) -> LiveModel:
        """The model, opened on first use, so that a page that needs none works without one."""
        return LiveModel(self.files, Workers(warn=partial(print, file=sys.stderr)))


current: Served | None = None


def served() -> Served:
    """What `launch` was given, or under a plain `streamlit run` what the environment says."""
    global current
    if current is None:
        bundle = os.environ.get("HIERRUN_MODEL")
        current = Served(ModelFiles(Path(bundle) if bundle else None), login_name())
    return current


def launch(offered: Served, host: str, port: int) -> None:
    """Run Streamlit in this process."""
    global current
    current = offered
    # To word its welcome, Streamlit may ask a web service for this machine's public address.
    own = {"server.address": host, "server.port": port, "logger.hideWelcomeMessage": True}
    flags = [f"--{name}={value}" for name, value in (_OPTIONS | own).items()]
    script = Path(__file__).with_name("__main__.py")
    cli.main(["run", str(script), *flags], prog_name="streamlit", standalone_mode=False)
