"""Input deck -> the numbers that drive its runtime. A package for each deck language."""

from hierrun.solvers.deck import Deck
from hierrun.solvers.read import read_deck
from hierrun.solvers.upload import find_main_deck

__all__ = ["Deck", "find_main_deck", "read_deck"]
