from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.app.draft import Draft
from hierrun.app.fields import fields_of, parsed
from hierrun.app.job_files import Uploaded
from hierrun.describe import typed_job
from hierrun.errors import InputError
from hierrun.jobs.solvers import shipped_solvers

SOLVERS = shipped_solvers()
FIELDS = fields_of(SOLVERS["abaqus"])


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("dofs", "1,250,000", 1_250_000),
        ("dofs", "250 000", 250_000),
        ("dofs", "1.250.000", 1_250_000),
        ("dofs", "250\N{NARROW NO-BREAK SPACE}000", 250_000),
        ("dofs", "2,500", 2500),
        ("dofs", "2.5e5", 250_000),
        ("solid_share", "0,125", 0.125),
        ("simulated_time", "1.500", 1.5),
        ("requested_walltime_s", "02:30:00", 9000),
        ("requested_memory_bytes", "1.5 GB", 1.5 * 2**30),
    ],
)
def test_values_are_read_as_people_type_them(name, text, value):
    assert parsed(name, text, FIELDS[name]) == value


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("dofs", "250.000", "thousands or decimals"),
        ("simulated_time", "1,500", "thousands or decimals"),
        ("dofs", "1,250.000", "Give a number"),
        ("requested_walltime_s", "1e3", "Add a unit"),
        ("requested_memory_bytes", "+16000000", "Add a unit"),
        ("cpus", "2.5", "whole number"),
        ("cpus", "nan", "Give a number"),
        ("solid_share", "50", "from 0 to 1"),
        ("requested_walltime_s", "2", "Add a unit, such as 2 h"),
        ("requested_walltime_s", "2:30", "hours or minutes"),
        ("requested_walltime_s", "0 min", "At least 1 s"),
        ("requested_memory_bytes", "16", "Add a unit, such as 16 GB"),
        ("queue", "q" * 201, "At most 200"),
    ],
)
def test_doubtful_values_are_refused(name, text, fault):
    with pytest.raises(InputError, match=fault):
        parsed(name, text, FIELDS[name])


def test_a_decks_value_stays_exact_though_it_is_shown_rounded():
    draft = Draft("abaqus", {"solid_share": 1 / 3}, {}, Uploaded())
    assert draft.text("solid_share", FIELDS["solid_share"]) == "0.333333"
    assert draft.job(FIELDS) == ({"solver": "abaqus", "solid_share": 1 / 3}, {})


@given(st.sampled_from(list(FIELDS)), st.text("0123456789.,:-+e hmGB٣_", min_size=1) | st.text())
def test_whatever_the_form_accepts_the_model_accepts(name, text):
    job = {}
    with suppress(InputError):
        job = {name: parsed(name, text, FIELDS[name])}
    assert typed_job(job, SOLVERS).keys() <= job.keys()


@given(st.integers(1, 10**9), st.sampled_from(["", ",", " ", "'", "_"]))
def test_a_count_is_read_however_it_is_grouped(count, separator):
    assert parsed("dofs", f"{count:,}".replace(",", separator), FIELDS["dofs"]) == count
