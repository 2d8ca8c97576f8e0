"""What the app offers to every visitor. Nothing that a visitor uploads is ever kept here."""

import os
import sys
import threading
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property, partial
from pathlib import Path

from hierrun.bundle.live import LiveModel, ModelFiles
from hierrun.bundle.model import SiteModel
from hierrun.jobs.login import login_name
from hierrun.models.workers import Workers


@dataclass
class Served:
    """Without a `zone`, clock times are in each visitor's own."""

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
        """Opened on first use, so that a page that needs no model works without one."""
        return LiveModel(self.files, Workers(warn=partial(print, file=sys.stderr)))


# `hierrun app` sets this before Streamlit starts in the same process.
current: Served | None = None


def served() -> Served:
    """Under a plain `streamlit run`, only the environment has a say."""
    global current
    if current is None:
        bundle = os.environ.get("HIERRUN_MODEL")
        current = Served(ModelFiles(Path(bundle) if bundle else None), login_name())
    return current
