"""Bulk data cards: which are elements, and how one splits into fields."""

import re
from collections import Counter
from dataclasses import replace

from hierrun.solvers.deck import Kind, MeshCount, Parameters, Shape

DIRECTIVE = re.compile(
    r"""\n[ \t]*+(?:
        (?P<end>ENDDATA)
      | INCLUDE\b[ \t,=]*+(?P<name>'[^']{0,4096}'|"[^"]{0,4096}"|[^\s$]*).*
    )""",
    # In ASCII mode, since a byte of a UTF-8 name may be one of Latin-1's blanks.
    re.I | re.X | re.A,
)


def _kinds(kind: Kind, names: str) -> dict[str, Kind]:
    return dict.fromkeys(names.split(), kind)


# Rigid elements, masses, plot elements and aerodynamic panels are left out.
ELEMENTS = {
    **_kinds(Kind(Shape.BRICK, 3), "CHEXA CHEXA1 CHEXA2 CHEXCZ CIFHEX CGASK8 CHACAB CHACBR"),
    **_kinds(Kind(Shape.BRICK, 3, quadratic=True), "CHEXA20 CHEX20 CGASK16"),
    **_kinds(Kind(Shape.WEDGE, 3), "CPENTA CPENTCZ CIFPENT CGASK6"),
    **_kinds(Kind(Shape.WEDGE, 3, quadratic=True), "CGASK12"),
    **_kinds(Kind(Shape.PYRAMID, 3), "CPYRAM CPYRA"),
    **_kinds(Kind(Shape.TETRA, 3), "CTETRA"),
    **_kinds(Kind(Shape.QUAD), "CQUAD4 CQUADR CQUAD CQUAD1 CQUAD4K CSHEAR"),
    **_kinds(Kind(Shape.QUAD, quadratic=True), "CQUAD8"),
    **_kinds(Kind(Shape.QUAD, 2), "CQUADX CQUADX4 CPLSTN4 CPLSTS4 CQAXI CQPSTN CIFQUAD CIFQDX"),
    **_kinds(Kind(Shape.QUAD, 2, quadratic=True), "CQUADX8 CPLSTN8 CPLSTS8 CRAC2D"),
    **_kinds(Kind(Shape.TRIANGLE), "CTRIA3 CTRIAR CTRIA3K"),
    **_kinds(Kind(Shape.TRIANGLE, quadratic=True), "CTRIA6"),
    **_kinds(Kind(Shape.TRIANGLE, 2), "CTRIAX CTRAX3 CPLSTN3 CPLSTS3 CTAXI CTPSTN"),
    **_kinds(Kind(Shape.TRIANGLE, 2, quadratic=True), "CTRIAX6 CTRAX6 CPLSTN6 CPLSTS6"),
    **_kinds(Kind(Shape.LINE), "CBAR CBEAM CBEND CROD CONROD CTUBE CCONEAX"),
    **_kinds(Kind(Shape.LINE, quadratic=True), "CBEAM3"),
    **_kinds(Kind(Shape.POINT), "CELAS1 CELAS2 CELAS3 CELAS4 CBUSH CBUSH1D CBUSH2D CGAP CGAPG"),
    **_kinds(Kind(Shape.POINT), "CDAMP1 CDAMP2 CDAMP3 CDAMP4 CDAMP5 CVISC CWELD CFAST CSEAM"),
    **_kinds(Kind(Shape.POINT), "CHBDYE CHBDYG CHBDYP CAABSF GENEL"),
}
# These have midside nodes or not, under one name.
EITHER_ORDER = ("CHEXA", "CTETRA", "CPENTA", "CPYRAM", "CPYRA")


def mesh_of(counts: Counter[str], quadratic: Counter[str]) -> MeshCount:
    """The mesh that has so many of each card, of which so many have midside nodes."""
    mesh = MeshCount(counts["GRID"])
    for name, kind in ELEMENTS.items():
        mesh.elements[kind] += counts[name] - quadratic[name]
        mesh.elements[replace(kind, quadratic=True)] += quadratic[name]
    return mesh


def mesh_parameters(counts: Counter[str]) -> Parameters:
    """The size of a mesh from a log's count of each card, which leaves the solids' order open."""

    def misfit(mesh: MeshCount) -> float:
        return abs(sum(kind.typical_nodes * n for kind, n in mesh.elements.items()) - mesh.nodes)

    solids = Counter({name: counts[name] for name in EITHER_ORDER})
    likelier = min(mesh_of(counts, Counter()), mesh_of(counts, solids), key=misfit)
    return likelier.parameters() | ({"quadratic_share": None} if solids.total() else {})


def fields(card: str) -> list[str]:
    """The data fields of a card in small, large or free format, eight to a logical line."""
    found: list[str] = []
    for line in card.upper().split("\n"):
        line = line.partition("$")[0].rstrip()
        if line and not line.startswith(("#", "//")):  # OptiStruct's other comments.
            found += _line_fields(line)
    return found


def _line_fields(line: str) -> list[str]:
    if "," in line[:72]:
        head, *data = (field.strip() for field in line.split(","))
        count = 4 if "*" in head else 8
        if head.isdigit():  # It carries on after a trailing comma, with no continuation mark.
            data.insert(0, head)
        if len(data) > count + 1:
            return data
        data = [field for field in data[:count] if not re.match(r"\+(?![\d.])", field)]
        return data + [""] * (count - len(data))
    line = line.expandtabs(8)
    width = 16 if "*" in line[:8] else 8
    return [line[column : column + width].strip() for column in range(8, 72, width)]
