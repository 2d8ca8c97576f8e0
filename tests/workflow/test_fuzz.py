"""Damaged files give sound tasks, or one InputError."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.files.export import table_bytes
from hierrun.workflow.reading import read_tasks
from tests.workflow.samples import EXTENDED, EXTENDED_TSV, HUMAN, PLAIN, RAW, TABLE

pytestmark = pytest.mark.filterwarnings("error")

SAMPLES = [
    *(HUMAN, RAW, PLAIN, EXTENDED_TSV, json.dumps(EXTENDED), TABLE),
    RAW.replace("model", "workdir").replace("door", "work/ab/123456ff"),
    'process;runtime_s;node_type;mesh\nsolve;1.234,5;gpu;"a;b"\nsolve;1,500;cpu;c\nTotal;9;;\n',
]
LOG = "#TRACE elements=1000\nstep 1\n  #TRACE Solver = direct\n"
SCRAPS = st.binary(max_size=4) | st.sampled_from(
    [
        *(bytes([letter]) for letter in b"\t\n\r\"\0-{}[]',;.:#=\\ "),
        *(b"", b"1e999", b"\\ud800", b"9" * 400, b"0x" + b"f" * 4000, b"**", b"None", b"1j"),
    ]
)
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), SCRAPS), min_size=1, max_size=4)


def damaged(text, edits):
    data = text.encode()
    for position, length, scrap in edits:
        at = position % (len(data) + 1)
        data = data[:at] + scrap + data[at + length :]
    return data


def history_of(folder, data, log=b""):
    (folder / "work/ab/123456ff").mkdir(parents=True, exist_ok=True)
    (folder / "work/ab/123456ff/.command.log").write_bytes(log)
    (folder / "fuzz.txt").write_bytes(data)
    history = read_tasks([folder / "fuzz.txt"])
    assert table_bytes(history.table(), ".csv")
    for task in history.tasks:
        assert all(0 <= amount < float("inf") for amount in task.usage.values())
    return history


@given(sample=st.sampled_from(SAMPLES), edits=EDITS)
@example(sample=EXTENDED_TSV.replace("door", r"\ud800"), edits=[])
@example(sample=EXTENDED_TSV.replace("door", r"\d"), edits=[])
@example(sample=EXTENDED_TSV.replace("20", "0x" + "f" * 4000), edits=[])
def test_fuzz_each_kind_of_file(tmp_path, sample, edits):
    try:
        history = history_of(tmp_path, damaged(sample, edits))
    except InputError:
        return
    assert history.tasks


@given(edits=EDITS)
def test_fuzz_a_task_s_log(tmp_path, edits):
    (task,) = history_of(tmp_path, RAW.encode(), damaged(LOG, edits)).tasks
    assert task.usage["runtime"] == 90.5


@given(edits=EDITS)
def test_damage_to_some_rows_loses_no_other_unreported(tmp_path, edits):
    header, *rows = HUMAN.encode().splitlines(keepends=True)
    for number in (1, 3):
        rows[number] = damaged(rows[number].decode().rstrip(), edits) + b"\n"
    try:
        history = history_of(tmp_path, header + b"".join(rows))
    except InputError:
        return
    assert {"ab/123456", "ef/345678", "23/567890"} <= {task.execution for task in history.tasks}
