"""The table of limits states every constant of a `limits.py`, and the benchmark tries them."""

import importlib
import re

from benchmarks.limits.trial import all_trials
from hierrun.display import size
from tests.docs.pages import ROOT

LIMITS = {
    f"{path.parent.name}.{name}": value
    for path in (ROOT / "hierrun").glob("*/limits.py")
    for name, value in vars(importlib.import_module(f"hierrun.{path.parent.name}.limits")).items()
    if name.isupper()
}
# These bound a wait, a few characters or what is shown, and take no memory or time to speak of.
NOT_OF_SIZE = r".*(TIMEOUT_S|_SHOWN|\.LEAST_\w+|\.HOOK_\w+|FIELD_CHARACTERS)"


def test_the_table_states_each_limit():
    rows = (ROOT / "docs" / "limits.md").read_text().splitlines()
    row_of = {name: row for row in rows for name in re.findall(r"\b[a-z]+\.[A-Z_]{4,}", row)}
    assert row_of.keys() == LIMITS.keys()
    for name, value in LIMITS.items():
        written = size(value) if name.endswith("_BYTES") else f"{value:,}"
        assert re.search(rf" {re.escape(written)}[ ;]", row_of[name]), name


def test_each_limit_on_size_has_a_trial():
    tried = set()
    for trial in all_trials():
        package = trial.limit.partition(".")[0]
        tried |= {trial.limit, *(f"{package}.{n}" for n in re.findall(r"\w+_\w+", trial.case))}
    assert {name for name in LIMITS if not re.fullmatch(NOT_OF_SIZE, name)} - tried == set()
    assert {trial.limit for trial in all_trials()} <= LIMITS.keys()
