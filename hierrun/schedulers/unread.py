"""Listings that schedulers print by default and that say too little, with what to export."""

import re

_HEADERS = {
    r"Job [Ii][Dd] +(?:Name +User +Time Use|Username +Queue +Jobname) ": (
        "qstat's table",
        "qstat -ft, or qstat -xft with the finished jobs",
    ),
    r"<Data><Job><Job_Id>": ("qstat's XML", "qstat -f -t"),
    r"JOB(?:ID|NAME) +USERNAME +STATE +PROCS? ": ("showq's table", "qstat -f -t"),
    r"Job ID: \d+\n(?:Array Job ID: .*\n)?Cluster: ": ("what seff prints", "sacct --parsable2"),
    r"JOBID +USER +STAT +QUEUE ": ("the table of bjobs", "LSF's lsb.acct"),
    r"JOBID +USER +JOB_NAME +PEND +PSUSP ": ("the table of bhist", "LSF's lsb.acct"),
    r"Job <\d+(?:\[\d+\])?>, (?:Job Name|User) <": (
        "the long form of bjobs, bhist or bacct",
        "LSF's lsb.acct",
    ),
    r"job-ID +prior +name |<job_info\b|={20,}\nqname ": (
        "what Grid Engine's qstat or qacct prints",
        "$SGE_ROOT/$SGE_CELL/common/accounting",
    ),
}


def advice(head: str) -> str | None:
    """What to give instead, if a file begins like one of these listings."""
    for header, (what, instead) in _HEADERS.items():
        if re.search(rf"^ {{0,20}}(?:{header})", head, re.MULTILINE):
            return f"{what} is not read. Give {instead}."
    return None
