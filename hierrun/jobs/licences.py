"""Tell which licences a job asks for and how many tokens they come to, by the configs' rules.

A job's `licence` lists them as Slurm's `--licenses` does: `abaqus@flex:16,matlab`.
"""

import functools
import re
from collections.abc import Callable, Iterable, Mapping

from hierrun.jobs.config import SolverConfig
from hierrun.jobs.solvers import Solvers

LicenceReader = Callable[[Mapping[str, object]], str | None]

# `abaqus_version=2023` asks for no tokens.
_RELEASE = re.compile(r"(?:version|_ver|release)$", re.IGNORECASE)
_COUNT = re.compile(r"\d{1,9}(?:\.0*)?")
_ASKED = re.compile(r"(.*?)(?:(?:^|[:*=])(\d{1,9})(?:\.0*)?)?")


def licences_among(resources: Mapping[str, object], solvers: Solvers) -> str | None:
    """A job's `licence`, from the counts of its resources: those that any config names."""
    return licence_reader(solvers)(resources)


def licence_reader(solvers: Solvers) -> LicenceReader:
    """`licences_among` for the many jobs of a log, which judges each name once."""

    @functools.cache
    def is_licence(name: str) -> bool:
        return not _RELEASE.search(name) and _is_named(name, solvers.values())

    def read(resources: Mapping[str, object]) -> str | None:
        named = ((name, str(amount)) for name, amount in resources.items() if is_licence(name))
        counts = {name: int(float(text)) for name, text in named if _COUNT.fullmatch(text)}
        return ",".join(f"{name}:{count}" for name, count in counts.items() if count) or None

    return read


def tokens_in(licence: str, solver: str | None, solvers: Solvers) -> float | None:
    """The tokens of the solver's own licences, or of any solver's if the job's is unknown."""
    configs = [solvers[solver]] if solver and solver in solvers else list(solvers.values())
    # Of `a:2|b:4` the job takes one, by preference the first.
    asked = (_ASKED.fullmatch(each.strip()) for each in re.split("[,;]", licence.split("|")[0]))
    counts = (
        int(each[2] or 1)
        for each in asked
        if each and each[0] and (not each[1] or _is_named(each[1], configs))
    )
    return float(sum(counts)) or None


def _is_named(licence: str, configs: Iterable[SolverConfig]) -> bool:
    return any(
        re.search(pattern, licence, re.IGNORECASE)
        for config in configs
        for pattern in (*config.recognise.licence, *config.licence.names)
    )
