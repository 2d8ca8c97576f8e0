"""Nastran: a deck of executive control, case control and bulk data."""

from hierrun.solvers.registry import Solver, late

SOLVER = Solver(
    read_deck=late(__name__, "parameters:read_deck"),
    deck_mark=r"""SOL[ \t=]++(?:\d+|SE[A-Z]+|NL[A-Z]+)[ \t]*+(?:[$,]|$) | CEND\b | BEGIN[ \t]+BULK
        | SUBCASE[ \t]+\d | INCLUDE(?:[ \t]*+['"]|[ \t]++\S++[ \t]*+$)
        | (?:GRID|CQUAD[48]|CTRIA[36]|CHEXA|CTETRA|CPENTA|CBAR|CBEAM|CROD|MAT1|PSHELL|PSOLID)
          [*, \t]++\d""",
    deck_endings=(".bdf", ".dat", ".nas", ".blk", ".bulk"),
    sure_deck_endings=(".bdf", ".nas"),
    read_logs=late(__name__, "log:read_logs"),
    log_name=r"(.+)(\.f04|\.f06|\.log)",
    log_banner=r"""(?![$*\#!]).{0,120}?(?:N[ ]A[ ]S[ ]T[ ]R[ ]A[ ]N | N[ ]a[ ]s[ ]t[ ]r[ ]a[ ]n
        | E[ ]X[ ]E[ ]C[ ]U[ ]T[ ]I[ ]O[ ]N[ ]+S[ ]U[ ]M | (?i:DAY.TIME[ ]+ELAPSED)
        | (?i:NASTRAN).{0,40}PAGE[ ]+\d | MYSTRAN[ ]Version | Welcome[ ]to[ ].{0,20}Nastran
        | (?i:Nastran[ ]V?\d.*Control[ ]File: | Nastran[ ]started[ ]))
        | \*\*\*[ ](?:USER|SYSTEM)[ ](?:FATAL|WARNING|INFORMATION)[ ]MESSAGE""",
    log_closing=r" EXIT +BEGN|\* \* \* END OF JOB|NSEXIT: EXIT",
    result_suffixes=(".f04", ".f06"),
)
