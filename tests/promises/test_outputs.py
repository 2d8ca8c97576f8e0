"""What each command prints with --json, and the tables that it writes, keep their fields."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from hierrun import samples
from hierrun.cli.options import OutputFile
from hierrun.files.export import write_table
from tests.histories import site_history
from tests.progress import logs
from tests.promises.surface import check, commands, fields, promised
from tests.wait.helpers import crowded_history, listing_at
from tests.workflow import made_up

DECKS = ["plate.bdf", "bracket.fem", "beam.inp", "impact_0000.rad", "chain.adm"]
EVAL = "--history jobs.csv --depth 1 --jobs 1 --predictions out.json --json"
# A command's calls together show all of its fields. They run in the folder that `files` fills.
CALLS = {
    "ingest": ["jobs.csv --out out.json --json"],
    "deck": [f"decks/{name} --json" for name in DECKS],
    "eval --solver nastran": [f"{EVAL} --cv kfold --leaves mixed", f"{EVAL} --cv time --grid"],
    "eval --solver all": [f"{EVAL} --cv kfold"],
    "backtest": ["jobs.csv --jobs 1 --predictions out.json --json"],
    "backtest --target wait": ["jobs.csv --jobs 1 --predictions out.json --json"],
    "savings": ["jobs.csv --jobs 1 --json"],
    "encodings": ["jobs.csv --encoding label --regressor xgboost --jobs 1 --json"],
    "waits": ["crowded.csv --split random --method naive-bayes --jobs 1 --json"],
    "train": ["jobs.csv --out new.hierrun --jobs 1 --json"],
    "info": ["site.hierrun --json"],
    "predict": [
        "decks/plate.bdf --model site.hierrun --set cpus=2 --set walltime=2h --compare --json",
        "--model site.hierrun --set state=running --set runtime_s=10 --json",
    ],
    "score": ["queue.csv --model site.hierrun --out out.json --json"],
    "plan": ["study.csv --model site.hierrun --tokens 40 --json"],
    "watch": [f"running.txt --json --time {logs.NOW.isoformat()}"],
    "submit": ["job.sh --model site.hierrun --records records"],
    "scorecard": ["predicted.csv --json"],
    "retrain": ["later.csv --model live.hierrun --jobs 1 --json"],
    "workflow eval": ["trace.txt --jobs 1 --json"],
    "workflow train": ["trace.txt --out model.zip --table out.csv --jobs 1 --json"],
    "workflow predict": ["trace.txt --out out.json --jobs 1 --json"],
    "workflow config": ["trace.txt --out resources.config --jobs 1 --json"],
    "traffic forecast": ["traffic.csv --json"],
    "traffic forecast --follow": ["traffic.csv --json"],
    "traffic record": ["--source interface --interval 0.01 --out out.csv -- sleep 0.1"],
}
NAMED_BY_DATA = {
    "ingest": r"\.(solvers|states)\.\w+",
    "train": r"\.solvers\.\w+",
    "info": r"\.solvers\.\w+",
    "submit": r"\.job\.\w+",
    "workflow train": r"\[\]\.(case|elements|solver)",
    "traffic record": r"\[\]\.(?!t_s$).+",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory, site_bundle):
    folder = tmp_path_factory.mktemp("outputs")
    shutil.copytree(samples.HISTORY.with_name("decks"), folder / "decks")
    for name in ("site.hierrun", "live.hierrun"):
        shutil.copy(site_bundle, folder / name)

    jobs, crowded = site_history(40), crowded_history(100)
    times = [name for name in jobs if name.endswith("_time")]
    later = jobs.assign(**{name: jobs[name] + pd.Timedelta(days=365) for name in times})
    prediction = {"predicted_class": 1, "edges_s": "60,300", "recommended_walltime_s": 600}
    for what in ("runtime", "wait"):
        prediction |= {f"predicted_{what}_s": 200, f"{what}_low_s": 50, f"{what}_high_s": 500}
    last_to_wait = crowded[crowded["wait_s"] > 1].iloc[-1]
    listing = listing_at(crowded, last_to_wait["start_time"] - pd.Timedelta(seconds=1))
    listing = listing.assign(name="door", solver="nastran")
    tables = {
        "jobs": jobs.assign(solver="nastran", nodes=1, eligible_time=jobs["submit_time"]),
        "later": later,
        "study": pd.DataFrame({"solver": "abaqus", "dofs": 1e5, "cpus": [2, 4, 1e12]}),
        "crowded": crowded,
        # The last job has too many cores, and gets an error.
        "queue": pd.concat([listing, listing.tail(1).assign(job_id="0", cpus=1e12)]),
        "predicted": jobs.assign(**prediction),
    }
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")

    *tasks, last = made_up.solver_tasks(30)
    stuck = replace(last, usage=last.usage | {"runtime": 1e7})
    made_up.write_trace(folder / "trace.txt", [*tasks, stuck])
    bursts = "".join(f"{t + 1},{1000 * (t % 10 < 4) + t % 7}\n" for t in range(80))
    heading = "# hierrun traffic 1 source=mpi_t state=finished\nt_s,node0\n"
    (folder / "traffic.csv").write_text(heading + bursts)

    # A job that will be killed, and whose log is quiet.
    crash = logs.save(folder / "crash", logs.radioss(40), logs.NOW - pd.Timedelta(hours=1))
    logs.save(folder, {"running.txt": logs.listing(("crash", crash.parent, 6000, 7200))})

    (folder / "records").mkdir()
    (folder / "job.sh").write_text("#!/bin/sh\n#SBATCH -n 2 -t 60\nnastran decks/plate.bdf\n")
    (folder / "sbatch").write_text("#!/bin/sh\necho Submitted batch job 41\n")
    (folder / "sbatch").chmod(0o755)
    return folder


def json_documents(text):
    """One, or one after another as --follow prints them."""
    while text := text.strip():
        document, end = json.JSONDecoder().raw_decode(text)
        yield document
        text = text[end:]


def written_documents():
    """What the command wrote, which is then removed."""
    for path in [*Path().glob("out.*"), *Path("records").iterdir()]:
        if path.suffix == ".csv":
            yield pd.read_csv(path, comment="#").to_dict("records")
        else:
            yield json.loads(path.read_text())
        path.unlink()


@pytest.mark.parametrize("name", CALLS)
def test_fields(hierrun, files, monkeypatch, name):
    monkeypatch.chdir(files)
    monkeypatch.setenv("PATH", str(files), prepend=os.pathsep)
    printed, written = [], []
    for call in CALLS[name]:
        run = hierrun(*name.split(), *call.split())
        assert run.status == 0, run.err
        printed += json_documents(run.out) if "--json" in call else []
        written += written_documents()
    check(f"output {name} json", fields(printed, NAMED_BY_DATA.get(name, "")))
    check(f"output {name} file", fields(written, NAMED_BY_DATA.get(name, "")))


def test_every_output_is_called_for():
    for name, command in commands():
        own = [each for each in CALLS if f"hierrun {each}".partition(" --")[0] == name]
        words = [word for each in own for call in CALLS[each] for word in call.split()]
        for option in command.params:
            flag = option.opts[0]
            is_output = isinstance(option.type, OutputFile) or flag in ("--json", "--out")
            # A report is for people, and a script is the user's own.
            has_fields = is_output and flag not in ("--report", "--write-script")
            assert flag in words or not has_fields, f"Add {name} {flag}."


def test_every_promised_output_is_still_called_for():
    sections = tuple(f"output {name} {kind} " for name in CALLS for kind in ("json", "file"))
    outputs = [line for line in promised() if line.startswith("output ")]
    assert [line for line in outputs if not line.startswith(sections)] == []
