"""OpenFOAM files for the tests: a lid-driven cavity that the real solver runs, and logs."""


def foam_file(name, body, kind="dictionary", note=""):
    header = (
        f"FoamFile\n{{\n version 2.0;\n format ascii;\n class {kind};\n{note} object {name};\n}}"
    )
    return f"/*---*- C++ -*---*\\\n  a banner\n\\*---*/\n{header}\n// * * * //\n{body}\n"


def control(**changes):
    entries = {"application": "icoFoam", "startFrom": "startTime", "startTime": 0}
    entries |= {"stopAt": "endTime", "endTime": 0.5, "deltaT": 0.005} | changes
    lines = (f"{name} {value};" for name, value in entries.items() if value is not None)
    return foam_file("controlDict", "\n".join(lines))


def owner(cells):
    note = f' note "nPoints:9  nCells:{cells}  nFaces:9  nInternalFaces:9";\n'
    return foam_file("owner", "9\n(", "labelList", note)


def blocks(counts, above=""):
    return foam_file(
        "blockMeshDict",
        f"""{above}
        vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
        blocks (hex (0 1 2 3 4 5 6 7) ({counts}) simpleGrading (1 1 1));
        boundary (
            lid {{ type wall; faces ((3 7 6 2)); }}
            walls {{ type wall; faces ((0 4 7 3) (2 6 5 1) (1 5 4 0)); }}
        );""",
    )


def cavity(side, steps=20):
    """A whole case, not yet meshed, of side by side cells."""
    schemes = """
        ddtSchemes { default Euler; }
        gradSchemes { default Gauss linear; }
        divSchemes { default Gauss linear; }
        laplacianSchemes { default Gauss linear orthogonal; }
        interpolationSchemes { default linear; }
        snGradSchemes { default orthogonal; }"""
    solution = """
        solvers {
            p { solver PCG; preconditioner DIC; tolerance 1e-6; relTol 0; }
            pFinal { $p; }
            U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-5; relTol 0; }
        }
        PISO { nCorrectors 2; pRefCell 0; pRefValue 0; }"""
    velocity = """
        dimensions [0 1 -1 0 0 0 0];
        internalField uniform (0 0 0);
        boundaryField {
            lid { type fixedValue; value uniform (1 0 0); }
            walls { type noSlip; }
            defaultFaces { type empty; }
        }"""
    pressure = """
        dimensions [0 2 -2 0 0 0 0];
        internalField uniform 0;
        boundaryField { "lid|walls" { type zeroGradient; } defaultFaces { type empty; } }"""
    halves = "numberOfSubdomains 2; method simple; simpleCoeffs { n (2 1 1); delta 0.001; }"
    return {
        "system/controlDict": control(
            startFrom="latestTime",
            endTime=steps / 1000,
            deltaT=0.001,
            writeControl="timeStep",
            writeInterval=steps,
            writeFormat="ascii" if side % 20 else "binary",
            writeCompression="on" if side % 20 else "off",
        ),
        "system/blockMeshDict": blocks("$side $side 1", f"side {side};"),
        "system/fvSchemes": foam_file("fvSchemes", schemes),
        "system/fvSolution": foam_file("fvSolution", solution),
        "system/decomposeParDict": foam_file("decomposeParDict", halves),
        "constant/transportProperties": foam_file("transportProperties", "nu 0.01;"),
        "0/U": foam_file("U", velocity, "volVectorField"),
        "0/p": foam_file("p", pressure, "volScalarField"),
    }


def printout(command, body, clock="10:00:00", cores=1):
    return (
        f"/*---*\\\n\\*---*/\nBuild  : 12-abc\nExec   : {command}\nDate   : Mar 04 2025\n"
        f"Time   : {clock}\nnProcs : {cores}\n\nCreate time\n\n{body}\n"
    )


def solver_log(command="icoFoam", start=0, step=0.005, steps=100, ending="End", unit="", **header):
    """Each step takes two seconds."""
    rows = (
        f"Time = {start + n * step:g}{unit}\n\nCourant Number mean: 0.1 max: 0.5\n"
        f"ExecutionTime = {n} s  ClockTime = {2 * n} s\n"
        for n in range(1, steps + 1)
    )
    body = "\n".join([f"Create mesh for time = {start}\n\nStarting time loop\n", *rows, ending])
    return printout(command, body, **header)


BLOCK_LOG = printout("blockMesh", "Mesh Information\n  nCells: 400\n\nEnd", "09:00:00")
SNAPPY_LOG = printout(
    "snappyHexMesh -overwrite",
    "Initial mesh : cells:400  faces:9  points:9\nLayer mesh : cells:7000  faces:9  points:9\nEnd",
    "09:30:00",
)
