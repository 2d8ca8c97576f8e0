"""What a solver's deck and logs say of a run. Each solver has a folder: see `registry`."""

from hierrun.solvers.deck import Deck
from hierrun.solvers.read import find_main_deck, read_deck

__all__ = ["Deck", "find_main_deck", "read_deck"]
