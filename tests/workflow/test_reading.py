import gzip
import json

import pytest

from hierrun.errors import InputError
from hierrun.files.export import write_table
from hierrun.workflow.reading import ReadOptions, read_tasks
from hierrun.workflow.resources import GB, MB
from tests.workflow.samples import EXTENDED, EXTENDED_TSV, HUMAN, PLAIN, RAW, TABLE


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
        HUMAN.replace("\t0\t", "\t0.00E+00\t"),
    ],
    ids=range(14),
)
def test_files_as_people_save_them(read, saved):
    assert read(saved).tasks == read(HUMAN).tasks


@pytest.mark.parametrize("later", ["(4)", '(4)"'])
def test_stray_quotes_in_tags_swallow_nothing(read, later):
    assert len(read(HUMAN.replace("CAE:SOLVE (2)", '"CAE:SOLVE').replace("(4)", later)).tasks) == 5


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
        (RAW.replace("90500", "1e99"), "line 2: realtime .* the limit is 1e"),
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
    assert read(trace, upload=tmp_path / "upload").tasks[0].inputs == {"cpus": "4"}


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


def test_a_table_with_an_id_an_exit_status_and_a_comma_in_a_heading(read):
    tasks = read('task_id,process,"size, total",runtime_s,exit\n7,a,1,60,0\n8,a,2,5,137\n').tasks
    assert [(task.name, task.status) for task in tasks] == [("7", "completed"), ("8", "failed")]
    assert tasks[0].inputs == {"size,_total": "1"}


def test_a_short_row_is_noticed_beside_an_unnamed_column(read):
    with pytest.raises(InputError, match="line 2: 3 fields, but the header has 4"):
        read(",process,runtime_s,elements\n0,solve,1000\n1,solve,60,2000\n")


@pytest.mark.parametrize("label", ["Total", "Grand total:", "solve Total", "Summe", "Average"])
def test_a_row_of_totals_is_no_process(read, label):
    history = read(f"{TABLE}{label},7200,3GB,77,3000\n")
    assert history.tasks == read(TABLE).tasks
    assert "line 4: left out as a total" in history.warnings()[0]


@pytest.mark.parametrize("rows", ["sum,1,\nsum,2,\n", "sum,1,completed\nsolve,2,\n"])
def test_a_process_may_be_called_sum(read, rows):
    assert len(read(f"process,runtime_s,status\n{rows}").tasks) == 2


@pytest.mark.parametrize(
    "content",
    [
        "process,runtime_s,elements,step\nsolve,1234.5,120000,1.125",
        'process,runtime_s,elements,step\nsolve,"1,234.5","120,000",1.125',
        "process;runtime_s;elements;step\nsolve;1234.5;120000;1.125",
        "process;runtime_s;elements;step\nsolve;1.234,5;120.000;1,125",
        "process\truntime_s\telements\tstep\nsolve\t1 234,5\t120\xa0000\t1,125",
    ],
)
def test_numbers_as_spreadsheets_spell_them(read, content):
    (task,) = read(content).tasks
    assert task.usage == {"runtime": 1234.5}
    assert task.inputs == {"elements": "120000", "step": "1.125"}


def test_a_number_that_may_be_either_of_two_is_refused(read):
    with pytest.raises(InputError, match=r"line 2: elements is '1.500', .* be 1.500 or 1500"):
        read("process;runtime_s;elements\nsolve;60;1.500\n")


def test_snakemake_s_tasks_are_known_again_in_the_merged_table(tmp_path, read):
    history = read(PLAIN + PLAIN, "solve/a.tsv")
    write_table(history.table(), tmp_path / "tasks.csv")
    again = read_tasks([tmp_path])
    assert (len(history.tasks), len(again.tasks), again.repeats) == (4, 4, 4)


def test_snakemake_s_parameters_that_cannot_be_read_are_reported(read):
    history = read(EXTENDED_TSV.replace("['a', 'b']", "<function f at 0x7f>"))
    assert "steps" not in history.tasks[0].inputs
    assert "params holds more than plain values" in history.warnings()[0]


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


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("sheet.MAX_TASKS", "over 1 rows"),
        ("history.MAX_TASKS", "over 1 tasks"),
        ("history.MAX_FILES", "over 1 files"),
        ("history.MAX_INPUT_VALUES", "over 1 values"),
        ("history.MAX_COLUMNS", "or 1 names"),
    ],
)
def test_too_much_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(f"hierrun.workflow.reading.{limit}", 1)
    write(tmp_path / "first.txt", HUMAN)
    write(tmp_path / "second.txt", RAW)
    with pytest.raises(InputError, match=message):
        read_tasks([tmp_path])
