"""Stiffen the model in this folder by optimality criteria, calling CalculiX for each design.

Solids vary each element's density (SIMP); shells vary the thickness of patches. The script uses
the standard library alone, so that its start-up adds little to the measured time.
"""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

_LEVELS = 40
_LEAST, _MOVE_LIMIT = 0.05, 0.15


def main() -> None:
    design = json.loads(Path("design.json").read_text())
    count = design["variables"]
    variable_of = [element * count // design["elements"] for element in range(design["elements"])]
    values = [design["volume_fraction"]] * count
    previous = float("inf")
    for _ in range(design["max_iterations"] + 1):
        sections = _sections([values[variable] for variable in variable_of], design["solid"])
        Path("design.inp").write_text("\n".join(sections) + "\n")
        energies = _strain_energies(variable_of, count)
        if abs(sum(energies) - previous) < design["tolerance"] * sum(energies):
            break
        previous = sum(energies)
        values = _next_design(values, energies, design["volume_fraction"])
    print("Design finished")


def _sections(element_values: list[float], solid: bool) -> Iterator[str]:
    by_level = defaultdict(list)
    for element, value in enumerate(element_values, 1):
        by_level[max(1, round(value * _LEVELS))].append(element)
    for level, elements in by_level.items():
        value = level / _LEVELS
        stiffness, mass = (value**3, value) if solid else (1, 1)
        yield from (f"*ELSET, ELSET=L{level}", *map(str, elements), f"*MATERIAL, NAME=L{level}")
        yield from (
            "*ELASTIC",
            f"{210_000 * stiffness:.4f},0.3",
            "*DENSITY",
            f"{7.85e-9 * mass:.4e}",
        )
        yield f"*{'SOLID' if solid else 'SHELL'} SECTION, ELSET=L{level}, MATERIAL=L{level}"
        if not solid:
            yield f"{8 * value:.3f}"


def _strain_energies(variable_of: list[int], count: int) -> list[float]:
    subprocess.run(["ccx", "model"], check=True, stdout=subprocess.DEVNULL)
    energies, inside = [0.0] * count, False
    for line in Path("model.dat").read_text().splitlines():
        fields = line.split()
        if fields and not fields[0].isdigit():
            inside = "internal energy" in line
        elif inside and len(fields) == 2:
            energies[variable_of[int(fields[0]) - 1]] += abs(float(fields[1]))
    if not any(energies):
        raise SystemExit("CalculiX wrote no strain energies")
    return energies


def _next_design(values: list[float], energies: list[float], fraction: float) -> list[float]:
    """Bisect for the multiplier that keeps the volume at its target."""
    low, high, updated = 1e-20, 1e20, values
    while high / low > 1.01:
        multiplier = (low * high) ** 0.5
        updated = [
            min(1, old + _MOVE_LIMIT, max(_LEAST, old - _MOVE_LIMIT, (old * e / multiplier) ** 0.5))
            for old, e in zip(values, energies, strict=True)
        ]
        low, high = (
            (multiplier, high) if sum(updated) > fraction * len(values) else (low, multiplier)
        )
    return updated


if __name__ == "__main__":
    main()
