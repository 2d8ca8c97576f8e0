import contextlib
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.storage.tables import write_table
from hierrun.workflow.reading import ReadOptions, read_tasks
from hierrun.workflow.resources import GB, MB

HUMAN = """\
task_id\thash\tname\tstatus\texit\tduration\trealtime\tpeak_rss\twchar
1\tab/123456\tCAE:MESH (door (left))\tCOMPLETED\t0\t2h\t1h 2m 3s\t1.5 GB\t20 MB
2\tcd/234567\tCAE:SOLVE (Tür)\tCACHED\t0\t1s\t219ms\t-\t0
3\tef/345678\tCAE:SOLVE (2)\tFAILED\t137\t1m\t58.5s\t-\t-
4\t01/456789\tCAE:SOLVE (3)\tABORTED\t-\t-\t-\t-\t-
5\t23/567890\tCAE:SOLVE (4)\tCACHED\t143\t1d\t1d\t2 GB\t1 KB
"""
RAW = """\
hash\tprocess\tstatus\texit\tcpus\tmemory\thostname\trealtime\tpeak_rss\twrite_bytes\tmodel
ab/123456\tSOLVE\tCOMPLETED\t0\t4.0\t8589934592\tn17\t90500\t1048576.0\t4096\tdoor
"""
PLAIN = """\
s\th:m:s\tmax_rss\tmax_vms\tio_out
12.5\t0:00:12\t100.50\t200\t3.00
0.1\t0:00:00\tNA\tNA\tNA
"""
EXTENDED = {
    "s": 12.5,
    "max_rss": 100.5,
    "io_out": 3,
    "rule_name": "solve",
    "wildcards": {"Model": "door"},
    "params": {"steps": 20, "mesh": ["a", "b"]},
    "threads": 2,
    "input_size_mb": {"a.inp": 1.5, "b.inp": 0.5},
}
EXTENDED_TSV = "\t".join(EXTENDED) + "\n" + "\t".join(map(str, EXTENDED.values())) + "\n"
TABLE = "process,runtime_s,memory_bytes,read_bytes,elements\nsolve,2h,3GB,77,1000\nsolve,,,,2000\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def read(tmp_path):
    def run(content, name="trace.txt", **options):
        return read_tasks([write(tmp_path / name, content)], ReadOptions(**options))

    return run


def test_human_readable_trace(read):
    history = read(HUMAN)
    mesh, solve = history.tasks[:2]
    assert (mesh.process, solve.process) == ("CAE:MESH", "CAE:SOLVE")
    assert mesh.usage == {"runtime": 3723, "memory": 1.5 * GB, "disk": 20 * MB}
    assert solve.usage == {"runtime": 0.219, "disk": 0}
    assert history.summary() == (
        "Read 5 tasks of 2 processes: 1 completed, 1 cached, 2 failed, 1 unfinished. "
        "Successful tasks without a measurement: memory 1."
    )
    assert "disk is taken from wchar" in history.warnings()[0]


def test_raw_trace_keeps_only_what_was_known_before_the_run_as_inputs(read):
    (task,) = read(RAW).tasks
    assert task.usage == {"runtime": 90.5, "memory": MB, "disk": 4096}
    assert task.inputs == {"cpus": "4", "model": "door"}


@pytest.mark.parametrize(
    "saved",
    [
        HUMAN.encode("utf-8-sig"),
        HUMAN.encode("utf-16"),
        HUMAN.encode("latin-1"),
        gzip.compress(HUMAN.encode()),
        HUMAN.replace("\n", "\r\n"),
        HUMAN.replace("\n", "\t \n\n"),
        HUMAN.replace("\t", ","),
        HUMAN.replace("\t", ";").replace("1.5", "1,5"),
        "Run of Monday\n\n" + HUMAN,
        "".join('"' + line.replace("\t", '","') + '"\n' for line in HUMAN.splitlines()),
        HUMAN + HUMAN,
        HUMAN.replace("peak_rss", "Peak RSS"),
        HUMAN.replace(" ", "\N{NO-BREAK SPACE}"),
    ],
    ids=range(13),
)
def test_files_as_people_save_them(read, saved):
    assert read(saved).tasks == read(HUMAN).tasks


def test_a_stray_quote_in_a_tag_swallows_nothing(read):
    assert len(read(HUMAN.replace("CAE:SOLVE (2)", '"CAE:SOLVE (2)')).tasks) == 5


def test_a_half_written_last_line_is_reported(read):
    history = read(RAW + "cd/234567\tSOLVE\tCOMP")
    assert len(history.tasks) == 1
    assert "last line is incomplete" in history.warnings()[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RAW.replace("realtime", "duration"), "no realtime field.*trace.fields = '.*realtime"),
        (RAW.replace("process", "tag"), "no process or name field.*trace.fields"),
        (RAW.replace("status\texit", "a\tb"), "no status or exit field.*trace.fields"),
        (RAW.replace("90500", "soon"), "line 2: realtime is 'soon'"),
        (RAW.replace("90500", "-5"), "line 2: realtime is '-5'"),
        (RAW.replace("90500", "1e99"), "line 2: realtime .* too large"),
        (RAW.replace("COMPLETED", "DONE"), "line 2: status is 'DONE'"),
        (RAW.replace("door", "door\tmore"), "line 2: 12 fields, but the header has 11"),
        (RAW.replace("memory", "script").replace("8589934592", "a\nb"), "take them out of trace"),
        (RAW.replace("model", "cpus"), "two columns named 'cpus'"),
        (RAW.replace("\tSOLVE", "\t-"), "line 2: the task names no process"),
        (RAW.splitlines()[0], "No tasks in"),
        ("", "is not a Nextflow trace"),
        (b"\x89PNG\r\n\x00\x00", "is not a Nextflow trace"),
        (EXTENDED_TSV.replace("1.5,", "'big',"), "line 2: input_size_mb holds no sizes"),
        (json.dumps(EXTENDED) + "\n[1]", "line 2: not a JSON object"),
    ],
    ids=range(16),
)
def test_bad_input_names_the_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_trace_without_memory_says_which_setting_adds_it(read):
    history = read(RAW.replace("peak_rss", "peak_vmem"))
    assert "no peak_rss field" in history.warnings()[0]
    assert "trace.fields" in history.warnings()[0]


def test_a_resumed_run_does_not_count_its_cached_tasks_again(tmp_path):
    write(tmp_path / "first.txt", RAW)
    write(tmp_path / "resumed.txt", RAW.replace("COMPLETED", "CACHED"))
    write(tmp_path / "other.txt", RAW.replace("ab/123456", "ab/999999"))
    write(tmp_path / "notes.txt", "Remember the boundary conditions.")
    write(tmp_path / "coming.csv", "process,model\nSOLVE,roof\n")
    history = read_tasks([tmp_path])
    assert (len(history.tasks), history.repeats) == (2, 1)
    assert "coming.csv" in history.warnings()[0]
    assert "notes.txt: skipped" in history.warnings()[0]


@pytest.mark.parametrize("way", ["workdir", "hash", "moved"])
def test_trace_directives_come_from_the_work_folder(tmp_path, read, way):
    root = tmp_path / ("work" if way == "hash" else "elsewhere")
    folder = root / "ab" / "123456abcdef"
    write(folder / ".command.log", "#TRACE Steps=1\nnoise\n#TRACE steps = 20\r\n#TRACE exit=0\n")
    write(folder / ".command.err", "#TRACE load=a=b\n+ echo #TRACE other=1\n")
    place = {"workdir": folder, "hash": "-", "moved": "/gone/ab/123456abcdef"}[way]
    trace = RAW.replace("model", "workdir").replace("door", str(place))
    history = read(trace, work_dir=root if way == "moved" else None)
    assert history.tasks[0].inputs == {"cpus": "4", "steps": "20", "load": "a=b"}
    assert read(trace, uploaded=True).tasks[0].inputs == {"cpus": "4"}


def test_missing_work_folders_are_counted(read):
    assert "(5 of 5 tasks): no work folder" in read(HUMAN).warnings()[1]


def test_the_ends_of_a_long_log_are_searched(tmp_path, read, monkeypatch):
    monkeypatch.setattr("hierrun.workflow.reading.work_folders.MAX_LOG_BYTES", 100)
    log = "#TRACE first=1\n" + "iteration\n" * 50 + "#TRACE last=2\n"
    write(tmp_path / "work/ab/123456ff/.command.out", log)
    history = read(RAW)
    assert history.tasks[0].inputs.keys() >= {"first", "last"}
    assert "long logs" in history.warnings()[0]


@pytest.mark.parametrize("name", ["benchmarks/solve/a.tsv", "benchmarks/a.solve.benchmark.txt"])
def test_plain_snakemake_benchmark(read, name):
    history = read(PLAIN, name)
    assert [task.process for task in history.tasks] == ["solve", "solve"]
    assert [task.usage for task in history.tasks] == [
        {"runtime": 12.5, "memory": 100.5 * MB, "disk": 3 * MB},
        {"runtime": 0.1},
    ]
    assert "--benchmark-extended" in history.warnings()[0]


@pytest.mark.parametrize(
    "content", [EXTENDED_TSV, EXTENDED_TSV.replace("['a', 'b']", "Path('a')"), json.dumps(EXTENDED)]
)
def test_extended_snakemake_benchmark(read, content):
    (task,) = read(content).tasks
    assert task.process == "solve"
    assert task.inputs == {"model": "door", "steps": "20", "cpus": "2", "input_bytes": str(2 * MB)}


def test_plain_table(read):
    measured, coming = read(TABLE).tasks
    assert measured.usage == {"runtime": 7200, "memory": 3 * GB}
    assert measured.inputs == {"elements": "1000"}
    assert coming.status == "planned"


def test_the_merged_table_reads_back_as_it_was(tmp_path, read):
    history = read(RAW.replace("SOLVE", "=SUM(1)").replace("door", '@a,"b"'))
    write_table(history.table(), tmp_path / "tasks.csv")
    assert read_tasks([tmp_path / "tasks.csv"]).tasks[0].inputs == history.tasks[0].inputs
    assert read_tasks([tmp_path / "tasks.csv", tmp_path / "trace.txt"]).repeats == 1


def test_joins_bring_another_process_s_inputs_and_the_hardware(tmp_path, read):
    hardware = write(tmp_path / "nodes.csv", "node_type,flops,runtime_hr\n18,2,1\n18,4,1\n")
    history = read(
        "process,runtime_s,model,elements,cpus,node_type\n"
        "mesh,1,door,1000,1,login\nmesh,1,roof,5,1,login\nmesh,1,roof,6,1,login\n"
        "solve,9,door,,,18.0\nsolve,9,roof,,,\n",
        joins=["mesh:model"],
        hardware=[hardware],
    )
    door, roof = (task.inputs for task in history.tasks[3:])
    assert door == {"model": "door", "elements": "1000", "node_type": "18", "flops": "3.0"}
    assert roof == {"model": "roof"}
    assert history.warnings() == [
        "model roof: mesh has several values of elements: not joined.",
        "node_type 18: several benchmarks, which are averaged.",
        "node_type login: no hardware benchmark.",
    ]


@pytest.mark.parametrize(
    ("join", "message"),
    [("SOLVE", "PROCESS:KEY"), ("SOLV:model", "Unknown process"), ("SOLVE:modl", "mean 'model'")],
)
def test_bad_join(read, join, message):
    with pytest.raises(InputError, match=message):
        read(RAW, joins=[join])


def test_too_many_tasks_are_refused(read, monkeypatch):
    monkeypatch.setattr("hierrun.workflow.reading.history.MAX_TASKS", 4)
    with pytest.raises(InputError, match="More than 4 tasks"):
        read(HUMAN)


SCRAPS = [b"", b"\t", b"\n", b"\r", b'"', b"\0", b"-", b"{", b"'", b"1e999", b"\\ud800", b"9" * 400]


@given(
    sample=st.sampled_from([HUMAN, RAW, PLAIN, EXTENDED_TSV, json.dumps(EXTENDED), TABLE]),
    edits=st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 9), st.sampled_from(SCRAPS) | st.binary(max_size=4)
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_fuzz_gives_tasks_or_an_input_error(tmp_path, sample, edits):
    data = sample.encode()
    for share, length, scrap in edits:
        at = int(share * len(data))
        data = data[:at] + scrap + data[at + length :]
    with contextlib.suppress(InputError):
        history = read_tasks([write(tmp_path / "fuzz.txt", data)])
        for task in history.tasks:
            assert (task.process + "".join([*task.inputs, *task.inputs.values()])).encode()
            assert all(0 <= amount < float("inf") for amount in task.usage.values())
