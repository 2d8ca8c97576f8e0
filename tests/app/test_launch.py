import socket
import tomllib
from pathlib import Path

import pytest

from hierrun.app import served
from tests.server.servers import free_port


def flattened(table, prefix=""):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


@pytest.fixture
def started(monkeypatch):
    """The arguments that Streamlit would have been started with."""
    arguments = []
    monkeypatch.setattr(served.cli, "main", lambda args, **_: arguments.extend(args))
    monkeypatch.setattr(served, "current", None)
    return arguments


@pytest.fixture
def port():
    return free_port()


def test_both_ways_to_start_have_the_same_options():
    config = Path(__file__).parents[2] / "apps" / ".streamlit" / "config.toml"
    assert dict(flattened(tomllib.loads(config.read_text()))) == served._OPTIONS


def test_it_starts_on_loopback_and_the_sample_without_statistics(hierrun, started, port):
    run = hierrun("app", "--port", port, "--time", "2025-03-01 12:00", "--timezone", "+01:00")
    assert "Sample data" in run.err
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=False"} <= set(started)
    assert served.current.files.at.isoformat() == "2025-03-01T11:00:00+00:00"


def test_a_damaged_bundle_is_refused_before_the_start(hierrun, started, port, tmp_path):
    (tmp_path / "model").write_text("not a bundle")
    run = hierrun("app", "--port", port, "--model", tmp_path / "model")
    assert (run.status, started) == (2, [])
    assert "is damaged" in run.err


def test_a_busy_port_is_refused(hierrun, started):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = hierrun("app", "--port", taken.getsockname()[1])
    assert (run.status, started) == (2, [])
    assert "Give another --port" in run.err
