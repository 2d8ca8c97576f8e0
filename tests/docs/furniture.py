"""Small made-up files, under the names that the manual's commands use."""

import gzip
import json
import shutil

import pandas as pd

from hierrun import samples
from hierrun.files.export import write_table
from tests.docs.pages import ROOT
from tests.histories import site_history
from tests.progress.logs import abaqus_explicit
from tests.workflow import made_up

DECKS = samples.HISTORY.with_name("decks")
SHORT_SAMPLE = "short-sample.csv"
STORED = ROOT / "tests" / "stored"

_SLURM_SCRIPT = "#!/bin/sh\n#SBATCH -p short -n 4 -t 2:00:00\nnastran door.bdf\n"
_PBS_SCRIPT = "#!/bin/sh\n#PBS -q short -l ncpus=4,walltime=2:00:00\nnastran door.bdf\n"
_QSTAT = """Job Id: 50.server
    Job_Name = door
    Job_Owner = analyst_1@login
    job_state = Q
    queue = short
    Resource_List.ncpus = 4
    Resource_List.walltime = 02:00:00
"""
_SQUEUE = {"job_id": 50, "user_name": "analyst_1", "job_state": "PENDING", "partition": "short"}
_ABAQUS_LOG = """Abaqus JOB beam
Wed 01 May 2024 10:00:00 AM CEST
Wed 01 May 2024 10:06:00 AM CEST
Abaqus JOB beam COMPLETED
"""
# The job that the stored submission record is of.
_RECORDED_JOB = """job_id,user,submit_time,end_time,runtime_s
41,ada,2025-03-25T14:30:01Z,2025-03-25T14:32:00Z,90
"""
_STAND_INS = {"sbatch": "echo Submitted batch job 42", "mpirun": "true"}


def furnish(folder, bundle):
    """`folder` is where the commands run, and also stands for `/`."""
    jobs = site_history(40, solvers=["nastran"])
    sacct, accounting = _sacct(jobs), _pbs_accounting(jobs)
    contents = {
        "sacct.txt": sacct,
        "recent.txt": sacct,
        "sacct-2025.txt.gz": gzip.compress(sacct.encode()),
        "accounting.log": accounting,
        "var/spool/pbs/server_priv/accounting/20250106": accounting,
        "queue.txt": _QSTAT,
        "queue.json": json.dumps({"jobs": [_SQUEUE]}),
        "job.sh": _SLURM_SCRIPT,
        "job.pbs": _PBS_SCRIPT,
        "door.bdf": (DECKS / "plate.bdf").read_bytes(),
        "site.hierrun": bundle.read_bytes(),
        "traffic.csv": (STORED / "traffic-v1.csv").read_bytes(),
        "srv/hierrun/history/sacct.txt": sacct,
        "srv/hierrun/history/recorded.csv": _RECORDED_JOB,
        "srv/hierrun/records/41.submission.json": (STORED / "submission-v1.json").read_bytes(),
        "srv/hierrun/job.sh": _SLURM_SCRIPT,
        "srv/hierrun/door.bdf": (DECKS / "plate.bdf").read_bytes(),
        **{f"bin/{name}": f"#!/bin/sh\n{command}\n" for name, command in _STAND_INS.items()},
    }
    contents |= {f"crash/{name}": text for name, text in abaqus_explicit(41).items()}
    for runs in ("old_runs", "RUNS"):
        contents[f"{runs}/beam/beam.inp"] = (DECKS / "beam.inp").read_bytes()
        contents[f"{runs}/beam/beam.log"] = _ABAQUS_LOG
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    for program in (folder / "bin").iterdir():
        program.chmod(0o755)
    shutil.copytree(DECKS, folder / DECKS.relative_to(ROOT))
    write_table(jobs, folder / "jobs.csv")
    sample = pd.read_csv(samples.HISTORY, dtype=str)
    sample[sample["solver"] == "nastran"][::10].to_csv(folder / SHORT_SAMPLE, index=False)
    write_table(jobs.assign(job_id="run-" + jobs["job_id"]), folder / "runs.xlsx")
    (folder / "RUNS" / "nastran").mkdir()
    studies = jobs.head(24).assign(solver="nastran", model_family=list("abcd") * 6)
    write_table(studies, folder / "RUNS" / "nastran" / "jobs.csv")
    (folder / "runs").mkdir(exist_ok=True)
    made_up.write_trace(folder / "runs" / "trace.txt", made_up.solver_tasks(30))
    made_up.write_trace(folder / "today.txt", made_up.solver_tasks(5, seed=1))


def _sacct(jobs):
    heading = "JobID|User|Partition|State|Submit|Start|End|Timelimit|NCPUS|JobName\n"
    return heading + "".join(
        f"{job.job_id}|{job.user}|{job.queue}|{job.state.upper()}|{_epoch(job.submit_time)}|"
        f"{_epoch(job.start_time)}|{_epoch(job.end_time)}|{_clock(job.requested_walltime_s)}|"
        f"{job.cpus:.0f}|{job.name}\n"
        for job in jobs.itertuples()
    )


def _pbs_accounting(jobs):
    return "".join(
        f"{job.end_time:%m/%d/%Y %H:%M:%S};E;{job.job_id}.server;user={job.user} "
        f"jobname={job.name} queue={job.queue} ctime={_epoch(job.submit_time)} "
        f"start={_epoch(job.start_time)} end={_epoch(job.end_time)} Exit_status=0 "
        f"Resource_List.ncpus={job.cpus:.0f} resources_used.walltime={_clock(job.runtime_s)}\n"
        for job in jobs.itertuples()
    )


def _epoch(time):
    return int(time.timestamp())


def _clock(seconds):
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
