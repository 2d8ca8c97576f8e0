"""Time and memory of reading a large Nastran or LS-DYNA deck, beside a bare loop over its lines.

Each reading runs in a process of its own. Times are CPU times, without the time to import.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hierrun.cli.output import show, table

_MB = 2**20
_NODES_IN_A_BLOCK = 20_000
_SIDE = 100
_KEYWORD_TOP = (
    "*KEYWORD\n*CONTROL_TERMINATION\n0.1\n*PART\nshells\n1,1,1\nbricks\n2,2,1\n"
    "*MAT_PIECEWISE_LINEAR_PLASTICITY\n1,7.85e-9,210000.,0.3\n"
)
_PROBE = """
import json, sys, time
from pathlib import Path
{setup}
path, start = Path(sys.argv[1]), time.process_time()
nodes = elements = None
{work}
cpu_s = time.process_time() - start
# Unlike ru_maxrss, this does not start from the parent's peak.
peak_kb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
print(json.dumps([cpu_s, peak_kb / 1024, nodes, elements]))
"""
_READERS = {
    "bare loop": ("", "for line in open(path): pass"),
    "hierrun": (
        "from hierrun.solvers import read_deck",
        "found = read_deck(path).parameters\n"
        "nodes, elements = found['mesh_nodes'], found['elements']",
    ),
    "pyNastran": (
        "from pyNastran.bdf.bdf import read_bdf",
        "model = read_bdf(str(path), xref=False, validate=False, debug=None)\n"
        "nodes, elements = len(model.nodes), len(model.elements)",
    ),
}
Layout = Callable[[tuple[object, ...]], str]
Writer = Callable[[Path, int], tuple[int, int]]
_LAYOUTS: dict[str, Layout] = {
    "small": lambda fields: ("%-8s" + "%8s" * (len(fields) - 1)) % fields,
    "free": lambda fields: ",".join(map(str, fields)),
}


@dataclass(frozen=True, order=True)
class Reading:
    cpu_s: float
    peak_mb: float
    nodes: int | None
    elements: int | None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.decks", description=__doc__)
    parser.add_argument("--mb", type=int, nargs="+", default=[200, 2048], help="deck sizes")
    parser.add_argument("--solver", choices=["nastran", "lsdyna"], default="nastran")
    parser.add_argument("--field", choices=list(_LAYOUTS), default="small", help="for Nastran")
    parser.add_argument("--pynastran", metavar="PYTHON", help="a Python that has pyNastran")
    parser.add_argument("--pynastran-mb", type=int, default=20, help="the size that it reads")
    args = parser.parse_args()

    pythons = dict.fromkeys(("bare loop", "hierrun"), sys.executable)
    plans = [(size, pythons) for size in args.mb]
    if args.pynastran:
        plans.insert(0, (args.pynastran_mb, pythons | {"pyNastran": args.pynastran}))
    nastran = partial(write_deck, layout=_LAYOUTS[args.field])
    write = nastran if args.solver == "nastran" else write_keyword_deck
    rows = [row for size, readers in plans for row in _rows(size, write, readers)]
    show(table(["Deck", "Reader", "CPU s", "x bare loop", "Peak MB"], rows, left=2))


def _rows(size_mb: int, write: Writer, pythons: dict[str, str]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.dat")
        written = write(path, size_mb * _MB)
        readings = {name: _best(name, python, path) for name, python in pythons.items()}
    for name, reading in readings.items():
        if name != "bare loop" and (reading.nodes, reading.elements) != written:
            raise SystemExit(f"{name} miscounted: {reading}, where {written} were written.")
        ratio = reading.cpu_s / readings["bare loop"].cpu_s
        figures = [f"{reading.cpu_s:.2f}", f"{ratio:.1f}", f"{reading.peak_mb:.0f}"]
        yield [f"{size_mb:,} MB", name, *figures]


def _best(name: str, python: str, path: Path) -> Reading:
    setup, work = _READERS[name]
    command = [python, "-c", _PROBE.format(setup=setup, work=work), str(path)]
    repeats = 1 if name == "pyNastran" or path.stat().st_size > 500 * _MB else 3
    outputs = (subprocess.check_output(command, text=True) for _ in range(repeats))
    return min(Reading(*json.loads(output.splitlines()[-1])) for output in outputs)


def write_deck(path: Path, size_bytes: int, layout: Layout) -> tuple[int, int]:
    """Blocks of nodes, mixed shells and ten-node tetrahedra. Returns the nodes and elements."""
    # Each block fills in its own leading digits, which is far quicker than formatting every card.
    block = "".join(layout(card) + "\n" for card in _block())
    nodes = elements = 0
    with path.open("w") as file:
        file.write("SOL 101\nCEND\nSUBCASE 1\n  LOAD = 1\nBEGIN BULK\n")
        while file.tell() < size_bytes:
            file.write(block.replace("@@@", str(100 + nodes // _NODES_IN_A_BLOCK % 900)))
            nodes, elements = nodes + _NODES_IN_A_BLOCK, elements + _NODES_IN_A_BLOCK
        file.write("ENDDATA\n")
    return nodes, elements


def _block() -> Iterator[tuple[object, ...]]:
    ids = [f"@@@{number:05}" for number in range(_NODES_IN_A_BLOCK)]
    for n, node in enumerate(ids):
        yield "GRID", node, "", f"{n % 100 * 2.5:.3f}", f"{n // 100 * 2.5:.3f}", f"{n % 7:.3f}"
    for n, element in enumerate(ids):
        corners = [ids[(n + offset) % len(ids)] for offset in range(10)]
        if n >= len(ids) // 2:
            yield "CTETRA", element, 2, *corners[:6]
            yield "+", *corners[6:]
        elif n % 10:
            yield "CQUAD4", element, 1, *corners[:4]
        else:
            yield "CTRIA3", element, 1, *corners[:3]


def write_keyword_deck(path: Path, size_bytes: int) -> tuple[int, int]:
    """Plates of shells on bricks, whose cycles have to be estimated. Returns as `write_deck`."""
    plate, plates = "".join(_plate()), 0
    with path.open("w") as file:
        file.write(_KEYWORD_TOP)
        while file.tell() < size_bytes:
            file.write(plate.replace("@@@", str(100 + plates % 900)))
            plates += 1
        file.write("*END\n")
    return plates * 2 * _SIDE**2, plates * 2 * (_SIDE - 1) ** 2


def _plate() -> Iterator[str]:
    def node(z: int, y: int, x: int) -> str:
        return f"@@@{(z * _SIDE + y) * _SIDE + x:05}"

    yield "*NODE\n"
    for z, y, x in itertools.product(range(2), range(_SIDE), range(_SIDE)):
        yield f"{node(z, y, x)}{x * 2.5:16.7f}{y * 2.5:16.7f}{z * 2.5:16.7f}{0:8}{0:8}\n"
    for part, keyword in enumerate(("SHELL", "SOLID"), start=1):
        yield f"*ELEMENT_{keyword}\n"
        for y, x in itertools.product(range(_SIDE - 1), repeat=2):
            face = ((y, x), (y, x + 1), (y + 1, x + 1), (y + 1, x))
            corners = "".join(node(z, *corner) for z in range(part) for corner in face)
            yield f"{node(part - 1, y, x)}{part:8}{corners}\n"


if __name__ == "__main__":
    main()
