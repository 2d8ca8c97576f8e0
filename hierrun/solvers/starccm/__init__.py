"""Simcenter STAR-CCM+. Its jobs are recognised, but its simulations are binary and are not read."""

from hierrun.solvers.registry import Solver

SOLVER = Solver(binary_deck_endings=(".sim",))
