"""Ansys Mechanical: the APDL of a ds.dat, of a .cdb archive or of a script that reads one."""

from hierrun.solvers.registry import Solver, late

BANNER = r"\|[ ]++W[ ]E[ ]L[ ]C[ ]O[ ]M[ ]E[ ]++T[ ]O[ ]++T[ ]H[ ]E[ ]++A[ ]N[ ]S[ ]Y[ ]S"
CLOSING = r"Elapsed Time \(sec\) *= *([\d.]+)"

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=r"""/(?:BATCH|PREP7|SOLU(?:TION)?|FILNAME?|CLEAR|INPUT|DECRYPT)[ \t]*+(?:[,!$]|$)
        | (?:[NE]BLOCK|CDREAD|ANTYPE)[ \t]*+,""",
    deck_endings=(".dat", ".inp", ".ans", ".mac", ".cdb"),
    binary_deck_endings=(".mechdb", ".mechdat", ".wbpz"),
    read_logs=late(__name__, "log:read_logs"),
    # The workers of a distributed run write file1.out, file2.out and so on.
    log_name=r"(?!file[1-9]\d*\.out)(.+)(\.out|\.log|\.txt)",
    log_banner=BANNER,
    log_closing=CLOSING,
)
