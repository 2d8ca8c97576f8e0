"""Made-up logs of runs that go at an even pace: `done` rows of 100, a minute apart, to time 2."""

import os
from datetime import UTC, datetime, timedelta

NOW = datetime(2025, 3, 25, 18, 0, tzinfo=UTC)
AS_OF = ("--time", NOW.isoformat())
END, ROW_S = 2.0, 60


def clock(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def start(done):
    return NOW - timedelta(seconds=done * ROW_S)


def save(folder, files, written=NOW):
    """Write the files, and give the first one's path."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (written.timestamp(),) * 2)
    return folder / next(iter(files))


def explicit_row(cycle, time, seconds, step=2e-5, origin=0):
    times = f"{time - origin:.3E} {time:.3E}  {clock(seconds)} {step:.3E}"
    return f"{cycle:9}  {times}         105  3.691E-06  3.691E-06\n"


def abaqus_explicit(done, row_s=ROW_S):
    log = "Abaqus/Explicit 2024     DATE 25-Mar-2025  TIME 09:00:00\n STEP 1  ORIGIN 0.0000\n"
    log += "".join(explicit_row(1000 * n, n / 50, row_s * n) for n in range(done + 1))
    return {"job.sta": log, "job.inp": "*HEADING\n*STEP\n*DYNAMIC, EXPLICIT\n, 2.\n*END STEP\n"}


def standard_row(number, time, increment, *, step=1, origin=0, attempt="1 "):
    times = f"{origin + time:<#10.3g} {time:<#10.3g} {increment:<#10.4g}"
    return f"{step:4}{number:6}   {attempt}    0     3     3  {times}\n"


def standard_banner(started):
    banner = f" Abaqus/Standard 2024      DATE {started:%d-%b-%Y} TIME {started:%H:%M:%S}\n"
    return banner + " SUMMARY OF JOB INFORMATION:\n"


def static_deck(*periods):
    return "*HEADING\n" + "".join(f"*STEP\n*STATIC\n0.01, {each}\n*END STEP\n" for each in periods)


def abaqus_standard(done):
    rows = "".join(standard_row(n, n / 50, 0.02) for n in range(1, done + 1))
    return {"job.sta": standard_banner(start(done)) + rows, "job.inp": static_deck(END)}


def calculix(done):
    row = "     1 {:10}     1     2  {time:.6E}  {time:.6E}  0.200000E-01\n"
    rows = "".join(row.format(n, time=n / 50) for n in range(1, done + 1))
    return {"job.sta": "SUMMARY OF JOB INFORMATION\n" + rows, "job.inp": static_deck(END)}


_DYNA = "     |  LS-DYNA, A Program for Nonlinear Dynamic  |\n Input file: C:\\runs\\car.k\n"
_DYNA_DECK = "*KEYWORD\n*CONTROL_TERMINATION\n       2.0\n*END\n"


def _dated(done, row):
    return f"{start(done) + timedelta(seconds=row * ROW_S):%m/%d/%y %H:%M:%S}"


def lsdyna_explicit(done):
    row = "{:8} t {:.4E} dt 2.00E-05 flush i/o buffers            {}\n"
    rows = "".join(row.format(1000 * n + 1, n / 50, _dated(done, n)) for n in range(done + 1))
    return {"messag": _DYNA + rows, "car.k": _DYNA_DECK}


def lsdyna_implicit(done):
    row = "\n BEGIN implicit statics  step {:7} t= {:.4E}              {}\n"
    rows = "".join(row.format(n + 1, (n + 1) / 50, _dated(done, n)) for n in range(done + 1))
    return {"mes0000": _DYNA + rows, "d3hsp": "     termination time.........    0.2000E+01\n"}


def foam_step(time, seconds):
    solving = "GAMG:  Solving for p, Initial residual = 0.05, No Iterations 8\n"
    return f"Time = {time:g}\n\n{solving}ExecutionTime = {seconds} s  ClockTime = {seconds} s\n\n"


FOAM_BANNER = "Exec   : pimpleFoam\nDate   : Mar 25 2025\n\nStarting time loop\n\n"


def openfoam(done):
    steps = "".join(foam_step(n / 50, ROW_S * n) for n in range(1, done + 1))
    control = "application pimpleFoam;\nstop 2;\nendTime $stop;\n"
    return {"log.pimpleFoam": FOAM_BANNER + steps, "system/controlDict": control}


_RADIOSS = "**          OpenRadioss Engine          **\n"


def radioss(done):
    row = "{:8}  {:.4f}      0.2000E-04 NODE       14153  -0.0%  0.3664E-06   6492.\n"
    rows = "".join(row.format(1000 * n, n / 50) for n in range(done + 1))
    return {"car_0001.out": f"{_RADIOSS} FINAL TIME . . . . . .   2.000000\n{rows}"}


def radioss_console(done):
    row = " NC={:8} T= {:.4E} DT= 2.0000E-05 ERR=  0.0%\n ELAPSED TIME= {:13.2f} s  REMAINING\n"
    rows = "".join(row.format(1000 * n, n / 50, ROW_S * n) for n in range(1, done + 1))
    log = f"{_RADIOSS} ROOT: car  RESTART: 0001\n{rows}"
    return {"slurm-7.out": log, "car_0001.rad": "/RUN/car/1\n2.0\n"}


def adams(done, threads=1):
    head = f" The number of parallel threads has been set to {threads}\n"
    head += " command: sim/dyn, end=2.0, dtout=.005\n   Simulation      Step        Function\n"
    row = "   {:.5E}  2.50000E-04 {:12} {:12}       2    {} \n"
    rows = (
        row.format(n / 50, 160 * n, 80 * n, clock(threads * ROW_S * n)) for n in range(done + 1)
    )
    return {"arm.msg": head + "".join(rows)}


_ANSYS_DECK = "/solu\ntime,1.\nsolve\ntime,2.\nsolve\n"


def ansys(done):
    head = " SOLUTION HISTORY INFORMATION FOR JOB: file.mntr\n   MONITOR\n     Wall     MxDs\n"
    row = "     1 {:6}    1     4 {:6}    0.20000E-01  {:.5f}     {:.1f}    0.10083E-02\n"
    rows = "".join(row.format(n, 4 * n, n / 50, ROW_S * n) for n in range(1, done + 1))
    return {"file.mntr": head + rows, "ds.dat": _ANSYS_DECK}


def ansys_output(done):
    head = f" CURRENT JOBNAME=file  {start(done):%H:%M:%S}  MAR 25, 2025 CP=      0.156\n"
    row = " *** LOAD STEP     1   SUBSTEP {:5}  COMPLETED.    CUM ITER = {:6}\n"
    row += " *** TIME =   {:.5f}         TIME INC =  0.200000E-01\n"
    rows = "".join(row.format(n, 4 * n, n / 50) for n in range(1, done + 1))
    return {"solve.out": head + rows, "ds.dat": _ANSYS_DECK}


def optistruct(done):
    head = "**        OptiStruct 2024.1        **\n Maximum Number of Iterations      : 100\n"
    row = "\nITERATION {:3}\n\nObjective Function (Minimize COMPL) =  1.00000E+02\n"
    return {"rib.out": head + "".join(map(row.format, range(done + 1)))}


def listing(*jobs):
    """What `scontrol show job` prints of running jobs: name, folder, seconds so far, limit."""
    return "".join(
        f"JobId={number} JobName={name}\n   UserId=ada(1000) JobState=RUNNING Partition=short\n"
        f"   RunTime={clock(so_far_s)} TimeLimit={clock(limit_s)} NumCPUs=4\n"
        f"   SubmitTime={NOW - timedelta(seconds=so_far_s):%Y-%m-%dT%H:%M:%S}\n"
        f"   StartTime={NOW - timedelta(seconds=so_far_s):%Y-%m-%dT%H:%M:%S}\n"
        f"   WorkDir={folder}\n\n"
        for number, (name, folder, so_far_s, limit_s) in enumerate(jobs, 1)
    )
