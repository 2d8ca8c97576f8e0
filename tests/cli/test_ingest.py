import json

import pandas as pd
import pyarrow as pa
import pytest


@pytest.fixture
def history(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("Name;Took;Begun\nabaqus_a;1,500;03/04/2025 08:00\nb;2;\nc;later;\n")
    return path


FLAGS = ["--map", "runtime_s=Took", "--map", "start=Begun", "--unit", "Took=min"]
FLAGS += ["--decimal", "comma", "--date-order", "dmy", "--timezone", "Europe/Rome"]


def test_options_summary_and_output(hierrun, history, tmp_path):
    run = hierrun("ingest", history, "--out", tmp_path / "jobs.csv", *FLAGS)
    assert run.status == 0
    assert "Read 2 jobs" in run.out
    assert "abaqus 1" in run.out
    assert "line 4: Took is not a duration: 'later'" in run.err
    first = pd.read_csv(tmp_path / "jobs.csv").iloc[0]
    assert (first.runtime_s, first.start_time) == (90, "2025-04-03T06:00:00Z")


def test_json(hierrun, history):
    document = json.loads(hierrun("ingest", history, "--json", *FLAGS).out)
    assert (document["jobs"], document["solvers"]) == (2, {"abaqus": 1, "unknown": 1})


def test_a_sites_own_solver(hierrun, tmp_path):
    (tmp_path / "pamcrash.toml").write_text(
        'label = "Pamcrash"\nfamily = "any"\n[recognise]\nname = ["(?<=cfd)_"]\n'
    )
    (tmp_path / "sacct").write_text("1|cfd_wing|10:00\n")
    flags = ["--fields", "JobID,JobName,Elapsed", "--solver-configs", tmp_path]
    assert "pamcrash 1" in hierrun("ingest", tmp_path / "sacct", *flags).out


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([], "--map runtime_s="),
        (["--timezone", "Rome"], "Unknown time zone"),
        (["--unit", "runtime=weekends"], "unknown unit"),
        (["--map", "runtim=Took"], "Did you mean 'runtime_s'"),
        (["--map", "Took"], "COLUMN=HEADING"),
    ],
)
def test_a_refusal_writes_nothing(hierrun, history, tmp_path, flags, reason):
    run = hierrun("ingest", history, "--out", tmp_path / "jobs.csv", *flags)
    assert run.status == 2
    assert reason in run.err
    assert not (tmp_path / "jobs.csv").exists()


def test_an_export_without_jobs_is_refused(hierrun, tmp_path):
    (tmp_path / "sacct").write_text("JobID|Elapsed|State|Submit\n")
    run = hierrun("ingest", tmp_path / "sacct", "--timezone", "Europe/Rome")
    assert (run.status, "there are no jobs" in run.err) == (2, True)


@pytest.fixture
def site(hierrun, tmp_path):
    """A folder with 300 jobs in jobs.parquet, and one more in tonight's export."""
    rows = "".join(f"{n}|COMPLETED|00:{n // 60:02}:{n % 60:02}\n" for n in range(1, 301))
    export = tmp_path / "sacct.txt"
    export.write_text(f"JobID|State|Elapsed\n{rows}")
    assert hierrun("ingest", export, "--out", tmp_path / "jobs.parquet").status == 0
    export.write_text("JobID|State|Elapsed\n900|COMPLETED|00:01:00\n")
    return tmp_path


def flip_a_byte(site, monkeypatch):
    data = bytearray((site / "jobs.parquet").read_bytes())
    data[100] ^= 1
    (site / "jobs.parquet").write_bytes(data)


def empty_it(site, monkeypatch):
    (site / "jobs.parquet").write_bytes(b"")


def drop_in_a_solver_log(site, monkeypatch):
    (site / "a.log").write_text(
        "Abaqus JOB a\nBegin Abaqus/Standard Analysis\n2025-03-25 09:00:00\nRun standard.exe\n"
        "2025-03-25 09:10:00\nEnd Abaqus/Standard Analysis\nAbaqus JOB a COMPLETED\n"
    )


def run_out_of_memory(site, monkeypatch):
    def fail(*arguments, **options):
        raise pa.ArrowMemoryError("malloc of size 64 failed")

    monkeypatch.setattr("pyarrow.parquet.ParquetFile", fail)


@pytest.mark.parametrize("fault", [flip_a_byte, empty_it, drop_in_a_solver_log, run_out_of_memory])
def test_an_input_that_was_not_read_is_never_replaced(hierrun, site, monkeypatch, fault):
    fault(site, monkeypatch)
    before = (site / "jobs.parquet").read_bytes()
    run = hierrun("ingest", site, "--out", site / "jobs.parquet")
    assert run.status != 0
    assert ("memory" if fault is run_out_of_memory else "not read in full") in run.err
    assert ("damaged" in run.err) == (fault is flip_a_byte)
    assert (site / "jobs.parquet").read_bytes() == before


def test_a_table_with_a_damaged_row_is_not_written_over_itself(hierrun, history):
    assert hierrun("ingest", history, "--out", history, *FLAGS).status == 2
    assert "later" in history.read_text()


def test_a_history_grows_in_place_beside_an_empty_folder(hierrun, site, tmp_path_factory):
    records = tmp_path_factory.mktemp("records")
    assert hierrun("ingest", site, records, "--out", site / "jobs.parquet").status == 0
    assert len(pd.read_parquet(site / "jobs.parquet")) == 301
    assert "It is empty" in hierrun("ingest", records).err
