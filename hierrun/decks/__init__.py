"""Input deck -> the numbers that drive its runtime. A package for each deck language."""

from hierrun.decks.deck import Deck
from hierrun.decks.read import read_deck
from hierrun.decks.upload import find_main_deck

__all__ = ["Deck", "find_main_deck", "read_deck"]
