"""The manual's nightly script loses no job and no model, whatever the night brings."""

import errno
import shutil
import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import joblib
import pandas as pd
import pyarrow.parquet as pq
import pytest

from hierrun.bundle.model import SiteModel
from hierrun.files.export import write_table
from hierrun.submission import retraining
from hierrun.submission.record import write_record
from tests.cli.test_retrain import later
from tests.docs.pages import ROOT, blocks
from tests.docs.shell import Shell
from tests.files.test_atomic import KILLED_MIDWAY

(SCRIPT,) = [text for _, text in blocks(ROOT / "docs" / "admin.md") if text.startswith("#!/bin/sh")]
TABLE, LIVE = Path("history/jobs.parquet"), Path("live.hierrun")
PREVIOUS = Path("live.hierrun.previous")


@pytest.fixture
def night(tmp_path, hierrun, monkeypatch, site_jobs, site_bundle):
    """Run the script on a night's export. The past's only copy is the table, as at a real site."""
    shell = Shell(tmp_path, hierrun, monkeypatch, None)
    (home := tmp_path / "srv" / "hierrun" / "history").mkdir(parents=True)
    monkeypatch.chdir(home.parent)
    Path("records").mkdir()
    Path("records").chmod(0o1733)
    write_record(Path("records"), "1", {"solver": "abaqus"}, None)
    shutil.copy(site_bundle, LIVE)
    write_table(site_jobs, TABLE)

    def run(tonight=None):
        tonight = later(site_jobs, 5) if tonight is None else tonight
        write_table(tonight, Path("history/tonight.csv"))
        with joblib.parallel_config("sequential"):
            for line in SCRIPT.splitlines():
                with suppress(AssertionError) if line.endswith("|| true") else nullcontext():
                    shell.run_script(line)
        assert set(pd.read_parquet(TABLE)["job_id"]) == {*site_jobs["job_id"], *tonight["job_id"]}

    return run


@pytest.fixture
def replacing(monkeypatch, site_model):
    """Make `retrain` find a better model without training, after running `meanwhile`."""

    def patch(meanwhile=lambda: None):
        def retrain(*_):
            meanwhile()
            return retraining.Verdict(BetterModel(), "It is better.")

        monkeypatch.setattr(retraining, "retrain", retrain)

    class BetterModel:
        def save(self, path):
            path.write_bytes(path.read_bytes() + b" better")

    return patch


def flip_a_byte(monkeypatch):
    data = bytearray(TABLE.read_bytes())
    data[-6] ^= 0xFF
    TABLE.write_bytes(data)


def forbid(monkeypatch):
    """As chmod 0 would, for anyone but root."""

    def opening(path, *more, plain=Path.open, **settings):
        if path.name == TABLE.name:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return plain(path, *more, **settings)

    monkeypatch.setattr(Path, "open", opening)


def exhaust_memory(monkeypatch):
    monkeypatch.setattr(pq.ParquetFile, "__init__", lambda *_, **__: bytearray(2**60))


@pytest.mark.parametrize("fault", [flip_a_byte, forbid, exhaust_memory])
def test_a_history_that_cannot_be_read_stays_as_it_is(night, monkeypatch, fault):
    intact = TABLE.read_bytes()
    with monkeypatch.context() as patch:
        fault(patch)
        inode = TABLE.stat().st_ino
        with pytest.raises(AssertionError, match="hierrun ingest"):
            night()
    assert TABLE.stat().st_ino == inode
    if fault is flip_a_byte:
        flip_a_byte(monkeypatch)
    assert TABLE.read_bytes() == intact
    night()


def test_a_model_that_cannot_be_read_stays_as_it_is(night, site_jobs):
    LIVE.write_bytes(damaged := LIVE.read_bytes()[:-100])
    with pytest.raises(AssertionError, match="hierrun retrain"):
        night()
    assert (LIVE.read_bytes(), PREVIOUS.exists()) == (damaged, False)
    assert len(pd.read_parquet(TABLE)) == len(site_jobs) + 5


@pytest.mark.parametrize("mode", [0o1733, 0o755])
def test_an_empty_records_folder(night, mode):
    next(Path("records").iterdir()).unlink()
    Path("records").chmod(mode)
    night()


def test_a_row_dated_in_the_future(night, site_jobs, monkeypatch):
    tonight = later(site_jobs, 41)
    tonight.loc[0, ["submit_time", "start_time", "end_time"]] += pd.Timedelta(days=36_500)
    learnt = []

    def train(jobs, **_):
        learnt.append(jobs)
        return SiteModel.load(LIVE)

    monkeypatch.setattr("hierrun.bundle.training.train_model", train)
    night(tonight)
    assert PREVIOUS.exists()
    assert set(learnt[-1]["job_id"]) == {*site_jobs["job_id"], *tonight["job_id"][1:]}


def test_two_retrains_at_once_keep_the_rollback_copy(night, replacing, hierrun, site_bundle):
    def another_run():
        replacing()
        assert hierrun("retrain", TABLE, "--model", LIVE).status == 0

    replacing(meanwhile=another_run)
    night()
    assert PREVIOUS.read_bytes() == site_bundle.read_bytes()
    assert LIVE.read_bytes() == site_bundle.read_bytes() + b" better"


def test_killed_writes_leave_nothing_after_the_next_night(night, replacing):
    for path in (TABLE, LIVE):
        subprocess.run([sys.executable, "-c", KILLED_MIDWAY, path], check=False)
    assert len(list(Path().rglob(".partial-*"))) == 2
    replacing()
    night()
    assert not list(Path().rglob(".partial-*"))
