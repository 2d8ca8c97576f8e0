"""Measure the sample history. Run it on an idle machine; it resumes where it stopped."""

import argparse
import csv
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tools.sample.catalogue import MAKERS, make_case
from tools.sample.measure import measure

Row = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.sample", description=__doc__)
    parser.add_argument("--runs", type=int, default=325, help="runs for each solver")
    parser.add_argument("--solver", action="append", choices=list(MAKERS), help="default: all")
    parser.add_argument("--journal", type=Path, default=Path("build/sample-journal.jsonl"))
    parser.add_argument("--out", type=Path, default=Path("hierrun/samples/history.csv"))
    args = parser.parse_args()

    solvers = args.solver or list(MAKERS)
    # Solvers take turns, so that a slow spell of the machine does not fall on one of them.
    job_ids = [f"{solver}-{number:03}" for number in range(args.runs) for solver in solvers]
    journal = read_journal(args.journal)
    rows = [_row(job_id, journal, args.journal) for job_id in job_ids]
    _write_table(sorted(rows, key=lambda row: row["job_id"]), args.out)


def read_journal(path: Path) -> dict[str, Row]:
    """Measurements by input fingerprint. An interruption may have cut the last line short."""
    lines = path.read_text().splitlines() if path.exists() else []
    entries = [json.loads(line) for line in lines if line.endswith("}")]
    return {entry.pop("key"): entry for entry in entries}


def _row(job_id: str, journal: dict[str, Row], journal_path: Path) -> Row:
    case = make_case(job_id)
    key = f"{job_id}:{case.fingerprint}"
    if key not in journal:
        if missing := [name for name in ("time", case.command[0]) if not shutil.which(name)]:
            raise SystemExit(f"{missing[0]} is not on PATH. docs/sample.md says how to install it.")
        journal[key] = asdict(measure(case))
        journal_path.parent.mkdir(parents=True, exist_ok=True)
        with journal_path.open("a") as file:
            file.write("\n" + json.dumps({"key": key} | journal[key]))
        print(job_id, case.family, *journal[key].values(), file=sys.stderr)
    identity = {"job_id": job_id, "solver": job_id.partition("-")[0], "model_family": case.family}
    return identity | {"fingerprint": case.fingerprint, "cpus": 1} | journal[key] | case.parameters


def _write_table(rows: list[Row], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with partial.open("w", newline="") as file:
        columns = list(dict.fromkeys(name for row in rows for name in row))
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    partial.replace(path)


if __name__ == "__main__":
    main()
