"""The elements that lie wholly inside a rigid body. Radioss turns them off, so they set no step."""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from hierrun.solvers.deck import Shape
from hierrun.solvers.limits import MAX_HELD_IDS
from hierrun.solvers.numbers import at
from hierrun.solvers.radioss.blocks import blocks
from hierrun.solvers.radioss.starter import Key, Starter

Ids = NDArray[np.int64]
# For each submodel, the sampled elements: their part, their shape and their corner nodes.
Cells = dict[int, list[tuple[Key, Shape, Ids]]]
# A group's keyword, such as GRNOD, and its submodel and number.
_Name = tuple[str, Key]

_GROUPS = ("GRNOD", "GRSHEL", "GRSH3N", "GRBRIC", "GRQUAD", "GRBEAM", "GRTRUS", "SURF")
# Ten columns each, so that long numbers touch.
_ID = re.compile(r"-?\d{1,10}")
_NONE: Ids = np.zeros(0, dtype=np.int64)


def without_rigid(starter: Starter, cells: Cells) -> Cells:
    """Take out the elements whose nodes all belong to one rigid body."""
    groups = _Groups(starter, cells)
    bodies: dict[int, list[Ids]] = defaultdict(list)
    for group in starter.rigid_groups:
        bodies[group[0]].append(groups.nodes(("GRNOD", group)))
    return {scope: _deformable(parts, bodies[scope]) for scope, parts in cells.items()}


def _deformable(
    parts: list[tuple[Key, Shape, Ids]], bodies: list[Ids]
) -> list[tuple[Key, Shape, Ids]]:
    members = np.concatenate([_NONE, *bodies])
    if len(members) == 0:
        return parts
    order = np.argsort(members)
    members, body_of = members[order], np.repeat(range(len(bodies)), list(map(len, bodies)))[order]
    kept = []
    for part, shape, nodes in parts:
        rows = np.searchsorted(members, nodes).clip(max=len(members) - 1)
        owners = np.where(members[rows] == nodes, body_of[rows], -1)
        is_rigid = (owners[:, 0] >= 0) & (owners == owners[:, :1]).all(axis=1)
        kept.append((part, shape, nodes[~is_rigid]))
    return kept


class _Groups:
    """A deck's groups. Of a part's nodes, they hold those of the sampled elements."""

    def __init__(self, starter: Starter, cells: Cells) -> None:
        self._starter, self._cells = starter, cells
        # What each group lists, such as PART or NODE, and the numbers.
        self._listed: dict[_Name, tuple[str, Ids]] = {}
        room = MAX_HELD_IDS
        for block in blocks(starter.source, starter.path):
            if block.words[0] in _GROUPS and room > 0:
                below_title = "".join(block.texts).split("\n", 2)[2:]
                ids = np.array(_ID.findall("".join(below_title)), dtype=np.int64)
                name = (block.words[0], (block.scope, block.ids[0]))
                self._listed[name] = (at(block.words, 1), ids)
                starter.source.check_room(self._listed, "groups")
                room -= len(ids)

    def nodes(self, top: _Name) -> Ids:
        """The nodes of a group, and of the groups within it."""
        scope = top[1][0]
        found, seen, waiting = [_NONE], {top}, [top]
        while waiting:
            kind, ids = self._listed.get(waiting.pop(), ("NODE", _NONE))
            if kind in _GROUPS:
                inner = {(kind, (scope, number)) for number in ids.tolist()} - seen
                seen |= inner
                waiting += inner
            else:
                found.append(self._own_nodes(scope, kind, ids))
        return np.unique(np.concatenate(found))

    def _own_nodes(self, scope: int, kind: str, ids: Ids) -> Ids:
        parts = self._cells.get(scope, [])
        if kind in ("NODE", "NODENS"):
            return ids
        if kind == "GENE":  # Pairs of first and last.
            nodes = np.concatenate([_NONE, *(corners.ravel() for *_, corners in parts)])
            ranges = ids[: len(ids) // 2 * 2].reshape(-1, 2)
            firsts, lasts = np.sort(ranges, axis=0).T
            return nodes[np.searchsorted(firsts, nodes, "right") > np.searchsorted(lasts, nodes)]
        if kind not in ("PART", "PROP", "MAT"):
            self._starter.source.warn(
                f"A rigid body's nodes are given by {kind[:20]!a}, which hierrun does not follow. "
                "Its elements count as deformable, so the cycles may be too many."
            )
            return _NONE
        wanted = set(ids.tolist())
        chosen = (nodes.ravel() for part, _, nodes in parts if self._number(part, kind) in wanted)
        return np.concatenate([_NONE, *chosen])

    def _number(self, part: Key, kind: str) -> int | None:
        """A part's own number, or that of its property or its material."""
        prop, material = self._starter.parts.get(part, (None, None))
        return {"PART": part[1], "PROP": prop, "MAT": material}[kind]
