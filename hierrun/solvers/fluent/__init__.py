"""Ansys Fluent. Its jobs are recognised, but its case files are binary and are not read."""

from hierrun.solvers.registry import Solver

SOLVER = Solver(binary_deck_endings=(".cas", ".cas.gz", ".cas.h5"))
