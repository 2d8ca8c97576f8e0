"""The cells that a case will be solved on: from its mesh, its meshers' logs, or its blocks."""

import gzip
import math
import re
import zlib
from contextlib import suppress
from pathlib import Path

from hierrun.solvers.logs import last, last_count, log_text
from hierrun.solvers.numbers import integer, positive, total
from hierrun.solvers.openfoam import MESH_LOG_NAME
from hierrun.solvers.openfoam.case import Case
from hierrun.solvers.openfoam.dictionary import UNKNOWN
from hierrun.solvers.openfoam.log import LoggedMesh, logged_mesh

# A mesh file's header is text even if the rest is binary, and only this much is read.
_HEADER_BYTES = 8192
_FACES_OF_A_BRICK = 6
# With any of these, the blocks are only where meshing starts.
_REFINERS = ("snappyHexMeshDict", "refineMeshDict", "extrudeMeshDict", "mirrorMeshDict", "meshDict")
_BLOCK = re.compile(r"hex \( [^()]*+\) (?:[^\s()]++ )?\( (\S+) (\S+) (\S+) \)")


def cells_to_solve(case: Case, start: float | None, *, has_run: bool) -> int | None:
    """The cells of a run that starts at this time. Of one that has run, logs outrank blocks."""
    logged = _logged(case)
    blocks = _cells_of_blocks(case)
    refiner = next((name for name in _REFINERS if case.find(f"system/{name}")), None)
    is_refined = bool(refiner or logged.background)
    cells = _stored_cells(case, start)
    if cells and blocks and cells != blocks and not (is_refined or has_run):
        case.source.warn(
            f"The mesh has {cells:,} cells, but blockMeshDict makes {blocks:,}. "
            f"If the job meshes afresh, add --set elements={blocks}."
        )
    cells = cells or (logged.cells or blocks if is_refined or has_run else blocks or logged.cells)
    if logged.refined and cells == logged.background:
        return logged.refined
    if cells and not (refiner and cells == blocks):
        return cells
    reason = f"is not yet meshed by its {refiner}" if refiner else "has no mesh to count"
    remedy = "" if has_run else " Mesh it first, or add --set elements=CELLS."
    case.source.warn(f"The case {reason}, so its cells are unknown.{remedy}")
    return None


def _logged(case: Case) -> LoggedMesh:
    texts = []
    for name in case.names:
        if re.fullmatch(MESH_LOG_NAME, name, re.I) and case.source.has(case.folder / name):
            with suppress(OSError):
                texts.append(log_text(case.folder / name))
    return logged_mesh(texts)


def _cells_of_blocks(case: Case) -> int | None:
    places = ("system/blockMeshDict", "constant/polyMesh/blockMeshDict")
    words = case.dictionary(*places).words("blocks")
    blocks = _BLOCK.findall(" ".join(words))
    # Outside the brackets, what is unknown may stand for more blocks.
    if len(blocks) != words.count("hex") or UNKNOWN in _outermost(words):
        return None
    return total(math.prod(positive(integer(n)) or 0 for n in block) or None for block in blocks)


def _outermost(words: list[str]) -> list[str]:
    """The words of a list that are in no list within it."""
    depth, outermost = 0, []
    for word in words:
        depth += (word == "(") - (word == ")")
        if depth <= 1:
            outermost.append(word)
    return outermost


def _stored_cells(case: Case, start: float | None) -> int | None:
    """The larger of the whole mesh and its parts: a parallel mesher refines only the parts."""
    counts = [
        _cells_in(case, case.folder, start) or _cells_of_mesh(case, case.source.main.parent),
        total(_cells_in(case, folder, start) for folder in case.processors),
    ]
    if case.collated and not any(counts[1:]):
        # Only the first subdomain has a header. Decomposition makes them near enough equal.
        subdomains = integer(last(r"processors(\d+)", case.collated[0].name)) or 0
        guess = (_cells_in(case, case.collated[0], start) or 0) * subdomains
        counts.append(guess if guess > 1.1 * (counts[0] or 0) else None)
    return max(filter(None, counts), default=None)


def _cells_in(case: Case, folder: Path, start: float | None) -> int | None:
    """Of the latest mesh that was written by the start, over all its regions."""
    times = sorted(case.times_in(folder).items(), reverse=True)
    earlier = [name for time, name in times if start is not None and time <= start]
    for place in (folder / name for name in (*earlier, "constant")):
        whole = _cells_of_mesh(case, place / "polyMesh")
        names = case.source.names_in(place)
        regions = (_cells_of_mesh(case, place / name / "polyMesh") for name in names)
        # splitMeshRegions leaves the whole mesh beside its regions.
        if cells := max(whole or 0, sum(filter(None, regions))):
            return cells
    return None


def _cells_of_mesh(case: Case, folder: Path) -> int | None:
    owner = _header(case, folder / "owner")
    if cells := last_count(r"nCells: *(\d+)", owner):
        return cells
    # Other meshers write no note. A face has an owner, and an inner face a neighbour too.
    lists = (owner, _header(case, folder / "neighbour") if owner else "")
    lengths = (re.search(r"\s(\d{1,12})\s*\(", text) for text in lists)
    if not (sides := total(int(length[1]) if length else None for length in lengths)):
        return None
    case.source.warn("The mesh does not state its cells, so they are estimated from its faces.")
    return math.ceil(sides / _FACES_OF_A_BRICK)


def _header(case: Case, path: Path) -> str:
    for place, opener in ((path, open), (path.with_suffix(".gz"), gzip.open)):
        if case.source.has(place):
            try:
                with opener(place, "rb") as file:
                    return file.read(_HEADER_BYTES).decode("latin-1")
            except (OSError, EOFError, zlib.error):
                case.source.warn(f"The mesh's {place.name} is damaged or cannot be opened.")
    return ""
