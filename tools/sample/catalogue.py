"""Which cases make up the sample. A solver and a number always give the same case."""

from collections.abc import Callable
from random import Random

from tools.sample.abaqus import abaqus_case, radioss_case
from tools.sample.adams import adams_case
from tools.sample.case import Case
from tools.sample.nastran import nastran_case
from tools.sample.optistruct import optistruct_case

MAKERS: dict[str, Callable[[Random], Case]] = {
    "nastran": nastran_case,
    "abaqus": abaqus_case,
    "optistruct": optistruct_case,
    "radioss": radioss_case,
    "adams": adams_case,
}


def make_case(job_id: str) -> Case:
    """The case behind a row of the sample, such as `nastran-017`."""
    return MAKERS[job_id.partition("-")[0]](Random(job_id))
