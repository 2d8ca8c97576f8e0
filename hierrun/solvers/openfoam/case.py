"""A case folder: where its files are, and what its dictionaries say of the run."""

import re
from pathlib import Path

from hierrun.errors import InputError
from hierrun.solvers.confinement import plain_path
from hierrun.solvers.deck import Parameters
from hierrun.solvers.numbers import integer, positive, real, steps_in
from hierrun.solvers.openfoam import CONTROL_FILE
from hierrun.solvers.openfoam.dictionary import Dictionary, read_dictionary
from hierrun.solvers.source import Source

_STEADY_SCHEMES = ("steadyState", "localEuler")


class Case:
    """The case whose controlDict is the source's main file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        beside = plain_path(source.main).parent
        self.folder = beside.parent if beside.name == "system" else beside
        self.control = read_dictionary(source.main, self.folder, source)
        if not self.control.entries.keys() & {"application", "solver", "startFrom", "endTime"}:
            raise InputError(
                f"{source.main} has no OpenFOAM run controls. "
                f"Give the case's folder, or its {CONTROL_FILE}."
            )
        self.names = source.names_in(self.folder)
        # A decomposed case has a folder for each subdomain, or else collated ones: processors8.
        self.processors = self._named(r"processor\d+")
        self.collated = self._named(r"processors\d+(?:_\d+-\d+)?")

    def find(self, *names: str) -> Path | None:
        """The first of these files. In an upload, they may lie beside the controlDict."""
        places = [self.folder / name for name in names]
        places += [self.source.main.with_name(place.name) for place in places]
        return next(filter(self.source.has, places), None)

    def dictionary(self, *names: str) -> Dictionary:
        """The first of these files, as read. One that is absent or unreadable has no entries."""
        try:
            path = self.find(*names)
            return read_dictionary(path, self.folder, self.source) if path else Dictionary()
        except InputError as error:
            self.source.warn(str(error))
            return Dictionary()

    def times_in(self, folder: Path) -> dict[float, str]:
        """The names of the time folders, by their times."""
        names = self.source.names_in(folder)
        return {time: name for name in names if (time := real(name)) is not None}

    def start_time(self) -> float | None:
        """Where the next run starts. A case that has reached its end is taken as run afresh."""
        start_from = self.control.word("startFrom") or "latestTime"
        if start_from == "startTime":
            return self.control.number("startTime")
        folders = [self.folder, *self.processors[:1], *self.collated[:1]]
        times = [time for folder in folders for time in self.times_in(folder)] or [0.0]
        first, latest, end = min(times), max(times), self.control.number("endTime")
        if start_from == "firstTime" or latest == first:
            return first
        if end is not None and latest >= end:
            self.source.warn(f"The case has reached its endTime, so it is counted from {first:g}.")
            return first
        self.source.warn(f"The run resumes at time {latest:g}, so only what is left is counted.")
        return latest

    def parameters(self, start: float | None) -> Parameters:
        """All but the mesh, for a run that starts at this time."""
        control = self.control
        application = control.word("application")
        scheme = self.dictionary("system/fvSchemes").section("ddtSchemes").word("default")
        transient = scheme not in _STEADY_SCHEMES if scheme else None
        is_adaptive = control.is_on("adjustTimeStep") and transient is not False
        span = self._span(start)
        turbulence = self.dictionary("constant/momentumTransport", "constant/turbulenceProperties")
        return {
            "analysis": control.word("solver") if application in (None, "foamRun") else application,
            "time_steps": None if is_adaptive else steps_in(span, control.number("deltaT")),
            "simulated_time": span if transient or is_adaptive else None,
            "max_courant": positive(control.number("maxCo")) if is_adaptive else None,
            "transient": is_adaptive or transient,
            "turbulence": turbulence_kind(turbulence.word("simulationType")),
            "subdomains": self._subdomains(),
        }

    def _named(self, pattern: str) -> list[Path]:
        return [self.folder / name for name in self.names if re.fullmatch(pattern, name)]

    def _span(self, start: float | None) -> float | None:
        end = self.control.number("endTime")
        stops_at_end = self.control.word("stopAt") in (None, "endTime")
        span = positive(end - start) if end is not None and start is not None else None
        if not (span and stops_at_end):
            self.source.warn(
                "controlDict does not plainly run from a start time to a later endTime, "
                "so the steps are unknown."
            )
        return span if stops_at_end else None

    def _subdomains(self) -> int | None:
        if self.processors:
            return len(self.processors)
        if not self.find("system/decomposeParDict"):
            return 1
        stated = self.dictionary("system/decomposeParDict").words("numberOfSubdomains")
        return positive(integer(" ".join(stated)))


def turbulence_kind(simulation_type: str | None) -> str | None:
    """`laminar`, `ras` or `les`. Old versions write RASModel and LESModel."""
    return simulation_type.removesuffix("Model").lower() if simulation_type else None
