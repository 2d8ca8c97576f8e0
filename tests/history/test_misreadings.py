"""Files that a site really has, which are easy to read wrongly without a word."""

import io
import json
import os

import pytest
from openpyxl import Workbook

from hierrun.errors import InputError
from tests.history.helpers import GB, lsf_record, pbs_record, read, values, warned

MODAL_DECK = "SOL 103\nCEND\nBEGIN BULK\nGRID,1,,0.,0.,0.\nGRID,2,,1.,0.,0.\nENDDATA\n"


def sacct(header, *rows):
    return "\n".join([header, *rows]) + "\n"


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("sbatch -C skylake|cascade job.sh", "door"),
        ("sbatch --constraint=a|b|c job.sh", "door"),
        ("salloc -C a|b", "interactive"),
        ("sbatch --wrap cat a | grep b", "wrap"),
        ("sbatch -J left|right job.sh", "left|right"),
        ("sbatch job.sh", "door slam|v2"),
        ("sbatch --wrap cd run\n\nls | wc\nsolve", "wrap"),
    ],
)
@pytest.mark.parametrize("delimiter", ["|", "\x1f"])
@pytest.mark.parametrize("command_is_last", [False, True])
def test_free_text_keeps_its_bars_and_line_breaks(command, name, delimiter, command_is_last):
    order = -1 if command_is_last else 1
    rows = [
        ["JobID", "State", "Elapsed", "WorkDir", *["SubmitLine", "JobName"][::order]],
        ["1", "COMPLETED", "00:01:00", "/w", *[command, name][::order]],
        ["2", "COMPLETED", "00:02:00", "/w", *['sbatch "b.sh', "roof"][::order]],
    ]
    reading = read(sacct(*map(delimiter.join, rows)))
    assert values(reading, "command", "name") == [(command, name), ('sbatch "b.sh', "roof")]
    assert not reading.report.skipped


def test_a_record_that_was_cut_does_not_swallow_the_next():
    rows = ["1|COMPLETED|00:01:00|sbat", *(f"{n}|COMPLETED|00:01:00|sbatch a|x" for n in (2, 3))]
    reading = read(sacct("JobID|State|Elapsed|SubmitLine|JobName", *rows))
    assert values(reading, "job_id") == ["2", "3"]
    assert "line 2" in warned(reading)


@pytest.mark.parametrize("delimiter", "|,;\t")
def test_sacct_with_every_cell_quoted(delimiter):
    rows = [["JobID", "State", "Elapsed", "JobName"], ["7", "COMPLETED", "00:01:00", "a|b"]]
    text = sacct(*(delimiter.join(f'"{cell}"' for cell in row) for row in rows))
    assert values(read(text), "job_id", "runtime_s", "name") == [("7", 60, "a|b")]


def test_a_step_whose_id_is_cut_before_its_dot_is_no_job():
    def line(*cells):
        return "{:<12} {:>10} {:>10} {:>10} {:>10}".format(*cells)

    text = sacct(
        line("JobID", "JobName", "Partition", "MaxRSS", "State"),
        line("-" * 12, *["-" * 10] * 4),
        line("12345678_901", "doe", "cae", "", "COMPLETED"),
        line("12345678_90+", "batch", "", "1G", "COMPLETED"),
        line("12345678_90+", "orted", "", "2G", "COMPLETED"),
        line("12345678_10+", "doe", "cae", "", "FAILED"),
    )
    found = values(read(text), "job_id", "used_memory_bytes")
    assert found == [("12345678_901", 2 * GB), ("12345678_10+", None)]


@pytest.mark.parametrize(
    ("steps", "gigabytes"),
    [
        ([("batch", 0, 90, 5), ("0", 1, 89, 7)], 12),
        ([("batch", 0, 90, 1), ("0", 1, 40, 7), ("1", 40, 80, 4)], 8),
        ([("batch", 0, 90, 1), ("0", 1, 40, 7), ("1", 2, 30, 4), ("2", 50, 60, 9)], 12),
    ],
)
def test_steps_that_run_together_add_their_memory(steps, gigabytes):
    zero = 1_700_000_000
    rows = [f"4.{name}|COMPLETED|{zero + a}|{zero + b}|mem={gb}G" for name, a, b, gb in steps]
    text = sacct("JobID|State|Start|End|TRESUsageInTot", f"4|COMPLETED|{zero}|{zero + 90}|", *rows)
    as_json = [
        {
            "time": {"start": zero + a, "end": zero + b},
            "tres": {"requested": {"total": [{"type": "mem", "count": gb * GB}]}},
        }
        for _, a, b, gb in steps
    ]
    job = {"job_id": 4, "time": {"elapsed": 90}, "state": {"current": "FAILED"}, "steps": as_json}
    for history in (text, json.dumps({"jobs": [job]})):
        assert values(read(history), "used_memory_bytes") == [gigabytes * GB]


@pytest.mark.parametrize("layout", ["{}|{}|{}", "{:>18} {:>8} {:>10}"])
def test_squeue_names_each_cluster_above_its_jobs(layout):
    header = layout.format("JOBID", "USER", "STATE")
    first, second = layout.format(5, "eva", "RUNNING"), layout.format(5, "tom", "EXPEDITING")
    reading = read(sacct("CLUSTER: east", header, first, "", "CLUSTER: west", header, second))
    assert values(reading, "cluster", "state") == [("east", "running"), ("west", "queued")]
    assert not reading.warnings()


@pytest.mark.parametrize(
    ("listing", "advice"),
    [
        ("srv:\nJob ID   Username Queue Jobname SessID\n------ ---\n1.srv eva", "qstat -ft"),
        ("Job id  Name  User  Time Use S\n------  ----  ----  -------- -\n1 a b 0 Q", "qstat -ft"),
        ("JOBID  USER  STAT  QUEUE  JOB_NAME\n1  eva  RUN  cae  hood", "lsb.acct"),
        ("Job <7>, Job Name <hood>, User <eva>, Status <DONE>", "lsb.acct"),
        ("job-ID  prior  name  user  state\n-----\n1 0.5 hood eva r", "common/accounting"),
        ("JOBID STATE    TIME_LEFT\n7     COMPLETININVALID", "squeue --json"),
    ],
)
def test_a_listing_that_cannot_be_read_names_the_export_that_can(listing, advice):
    with pytest.raises(InputError, match=advice):
        read(listing + "\n")


def test_lsf_elements_killed_while_waiting_are_each_a_job():
    later = '"" "" -1 "" -1 0 "" 0 0 "" 0 "/w" 0 "" 0 0 0 0 0 0 -1 2 1 5 2 9 9 1 0 0'
    killed = f"{lsf_record(status=32, index=-1, start=0).rstrip()} {later}\n"
    found = values(read(killed + lsf_record(index=2)), "job_id", "state")
    assert found == [*((f"55[{n}]", "cancelled") for n in (1, 3, 5, 9)), ("55[2]", "completed")]


def test_an_export_of_one_user_is_pointed_out():
    rows = [f"{n}|eva|COMPLETED|00:01:00" for n in range(1, 13)]
    header = "JobID|User|State|Elapsed"
    assert "PrivateData" in warned(read(sacct(header, *rows)))
    assert not warned(read(sacct(header, *rows, "13|tom|COMPLETED|00:01:00")))


@pytest.mark.parametrize(
    ("heading", "column"),
    [
        ("No. of elements", "elements"),
        ("Element count", "elements"),
        ("Total DOFs", "dofs"),
        ("Cores used", "cpus"),
        ("nCores allocated", "cpus"),
        ("Tokens used", "licence_tokens"),
        ("CPU used", None),
        ("Total CPU", None),
        ("Increments used", None),
        ("Notes", None),
    ],
)
def test_each_heading_is_accounted_for(heading, column):
    reading = read(f"Runtime (min),{heading}\n2,16\n3,32\n")
    found = [(h.heading, h.column, h.unit, h.samples) for h in reading.report.headings]
    assert found == [
        ("Runtime (min)", "runtime_s", "min", ("2", "3")),
        (heading, column, None, ("16", "32")),
    ]
    assert values(reading, column or heading) == [16, 32]
    assert (f"play no part: '{heading}'" in "".join(reading.summary())) == (column is None)


def test_a_large_number_of_nodes_beside_elements_is_the_mesh():
    reading = read("No. of nodes,No. of elements,runtime_s\n90000,80000,5\n")
    assert values(reading, "mesh_nodes", "nodes") == [(90000, None)]


@pytest.mark.parametrize(
    ("rows", "limits"),
    [
        (["7200,3000", "600,20"], [7200, 600]),
        (["60,3610", "60,3620", "120,7205"], [3600, 3600, 7200]),
        (["60,500", "120,900"], [None, None]),
    ],
)
def test_the_runtimes_may_show_the_unit_of_the_limits(rows, limits):
    assert values(read(sacct("wallclock_req,runtime_s", *rows)), "requested_walltime_s") == limits


def test_a_workbooks_text_cells_share_a_decimal_mark_that_its_numbers_ignore():
    header = ["Runtime (s)", "Elements"]
    book = workbook(header, ["1.440", "250.000"], ["12,5", "1.200.000"], [1.125, 7], [2.5, 8])
    found = values(read(book), "runtime_s", "elements")
    assert found == [(1440, 250_000), (12.5, 1_200_000), (1.125, 7), (2.5, 8)]
    assert values(read(workbook(header, [1.125, 7]), decimal="comma"), "runtime_s") == [1.125]


def test_a_table_is_filled_in_from_the_decks_that_it_names(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "rib.bdf").write_text(MODAL_DECK)
    os.utime(tmp_path / "a" / "rib.bdf", (1e9, 1e9))
    table = tmp_path / "runs.csv"
    table.write_text(
        "workdir,deck,mesh_nodes,runtime_s,end_time\na,rib.bdf,,60,2020-01-01T00:00Z\n"
        ",a/rib.bdf,9,70,1999-01-01T00:00Z\n,lost.bdf,,80,\n,,,90,\n"
    )
    reading = read(table)
    found = values(reading, "mesh_nodes", "analysis")
    assert found == [(2, "modal"), (9, "modal"), (None, None), (None, None)]
    assert "1 deck could not be found" in warned(reading)
    assert "1 deck changed after the job ended" in warned(reading)
    assert "analysis" not in read(table, confined_to=tmp_path).jobs


def scontrol(pairs):
    return f"JobId=1 JobName=a\n   JobState=PENDING RunTime=00:00:00 {pairs}\n   StdErr=/e\n"


def qstat(*attributes):
    return "Job Id: 1.srv\n" + "".join(f"    {each}\n" for each in ("job_state = Q", *attributes))


def squeue_json(**fields):
    return json.dumps({"jobs": [{"job_id": 1, "job_state": "PENDING", "user_name": "e"} | fields]})


@pytest.mark.parametrize(
    "history",
    [
        sacct("JobID|Elapsed|ReqTRES", "1|00:01:00|cpu=8,license/abaqus@db=12,license/disk=9"),
        sacct("JobID|Elapsed|SubmitLine", "1|00:01:00|sbatch -p a --licenses=abaqus:12 a.sh -L b"),
        sacct("JOBID|STATE|LICENSES", "1|PENDING|abaqus:12"),
        scontrol("Licenses=abaqus:12 Network=(null)"),
        "JobId=1 Name=a JobState=COMPLETED TimeLimit=5 Tres=cpu=8,license/abaqus=12\n",
        squeue_json(licenses="abaqus:12,"),
        pbs_record(extra="Exit_status=0 Resource_List.abq_lic=12 Resource_List.abaqus_version=24"),
        pbs_record(extra="Exit_status=0 Resource_List.gres=abaqus+12"),
        qstat("Resource_List.abaqus_tokens = 12"),
        lsf_record(wants="rusage[mem=4GB/job:abaqus=12:duration=5]"),
    ],
)
def test_licences_are_read_from_every_scheduler(history):
    assert values(read(history), "solver", "licence_tokens") == [("abaqus", 12)]


@pytest.mark.parametrize(
    "history",
    [
        sacct("JobID|Elapsed|Comment", "1|00:01:00|Portal App=7"),
        scontrol("\n   Comment=Portal App=7"),
        squeue_json(comment="Portal App=7"),
    ],
)
def test_a_portals_comment_is_read(history):
    assert values(read(history), "comment") == ["Portal App=7"]


LACKING = "Insufficient amount of server resource:"


@pytest.mark.parametrize(
    ("listing", "reason"),
    [
        (scontrol("Reason=Licenses"), "licence"),
        (scontrol("Reason=AssocGrpLicense"), "licence"),
        (scontrol("Reason=PartitionTimeLimit"), "never"),
        (scontrol("Reason=QOSMaxCpuPerJobLimit"), "never"),
        (scontrol("Reason=QOSMaxCpuPerUserLimit"), "limit"),
        (scontrol("Reason=None"), None),
        (squeue_json(state_reason="Dependency"), "dependency"),
        ("JOBID ST NODELIST(REASON)\n    1 PD (DependencyNeverSatisfied)\n", "never"),
        (sacct("JobID|State|Elapsed|Reason", "1|COMPLETED|00:01:00|Licenses"), None),
        (qstat(f"comment = Not Running: {LACKING} abaqus_tokens (R: 9 A: 2 T: 50)"), "licence"),
        (qstat(f"comment = Can Never Run: {LACKING} abaqus (R: 9 A: 2 T: 2)"), "licence"),
        (qstat(f"comment = Can Never Run: {LACKING} abaqus (R: 9 A: 2 T: 8)"), "never"),
        (qstat(f"comment = Can Never Run: {LACKING} ncpus (R: 9 A: 2 T: 2)"), "never"),
        (qstat("comment = Not Running: Insufficient amount of resource: ncpus"), "resources"),
    ],
)
def test_a_listing_says_why_a_job_waits(listing, reason):
    assert values(read(listing), "wait_reason") == [reason]


def test_the_reason_goes_once_the_job_has_run():
    ended = sacct("JobID|State|Elapsed", "1|COMPLETED|00:01:00")
    waiting = scontrol("Reason=Licenses SubmitTime=2025-01-01T08:00:00")
    assert values(read(waiting, ended), "state", "wait_reason") == [("completed", None)]


@pytest.mark.parametrize(
    ("resources", "tokens"),
    [
        ("select=2:ncpus=8:abaqus=6+1:ncpus=1:abaqus=1", 13),
        ("select=2:ncpus=8:abaqus=6,abaqus=12", 12),
        ("nodes=1:ppn=8,software=abaqus+12", 12),
    ],
)
def test_pbs_licences_read_alike_in_a_script_and_a_record(resources, tokens):
    listed = " ".join(f"Resource_List.{each}" for each in resources.split(","))
    for text in (f"#!/bin/sh\n#PBS -l {resources}\n./go\n", pbs_record(extra=listed)):
        assert values(read(text), "licence_tokens") == [tokens]


@pytest.mark.parametrize(
    ("command", "solver"),
    [("cfx5solve -def a.def", None), ("fluent 3d -i a.jou", "fluent"), ("mapdl -i a", "ansys")],
)
def test_the_ansys_module_does_not_say_which_of_its_solvers_runs(command, solver):
    script = f"#!/bin/sh\n#SBATCH -t 5\nmodule load ansys/2023R1\n{command}\n"
    assert values(read(script), "solver") == [solver]


def test_a_translation_is_not_the_run():
    script = "#!/bin/sh\n#SBATCH -t 5\ncd /w\nabaqus fromnastran job=a input=b.bdf\nabaqus job=a\n"
    assert values(read(script), "deck") == ["/w/a.inp"]


def test_a_cut_step_is_told_by_the_id_above_it():
    rows = [("JobID", "JobName"), ("-" * 12, "-" * 10), ("70001234_12", "doe")]
    rows += [("70001234_12+", "orted"), ("70001234_10+", "next")]
    rests = ["     State", "-" * 10, *[" COMPLETED"] * 3]
    text = sacct(*(f"{a:<12} {b:>10} {c}" for (a, b), c in zip(rows, rests, strict=True)))
    assert values(read(text), "name") == ["doe", "next"]


@pytest.mark.parametrize(("mean", "total"), [("", 9), ("1G", 5)])
def test_memory_is_summed_over_the_tasks_that_sacct_counts(mean, total):
    rows = ["9|COMPLETED|||", "9.batch|COMPLETED|1|1G|", f"9.0|COMPLETED|4|2G|{mean}"]
    reading = read(sacct("JobID|State|NTasks|MaxRSS|AveRSS", *rows))
    assert values(reading, "used_memory_bytes") == [total * GB]


def test_clusters_are_named_under_the_date_of_a_long_listing():
    part = "CLUSTER: {}\n   JOBID     USER    STATE\n     506      ann  RUNNING\n\n"
    reading = read("Tue Mar  4 09:00:00 2025\n" + part.format("north") + part.format("south"))
    assert values(reading, "cluster") == ["north", "south"]
    assert not reading.report.skipped


def test_a_sheets_cells_are_openfoams_elements():
    sheet = "Solver,No. of cells,Runtime (s)\nOpenFOAM,250000,60\nFluent,1000,70\n"
    assert values(read(sheet), "elements") == [250000, None]
