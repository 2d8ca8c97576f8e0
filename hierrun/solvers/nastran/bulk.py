"""Count the bulk data. NumPy names every line of a chunk at once; few cards are ever parsed."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hierrun.solvers.deck import MeshCount
from hierrun.solvers.limits import MAX_CHECKED_SOLIDS
from hierrun.solvers.nastran.cards import EITHER_ORDER, ELEMENTS, fields, mesh_of
from hierrun.solvers.source import Source

_PARSED = re.compile(
    r"EIG(?:RL|RA|R|B|C)|CMSMETH|FREQ[1-5]?|TSTEP(?:NL|1)?|NLPARM|NLSTEP|BCTSET|BCTABLE"
    r"|DOPTPRM|DTPL|DSIZE|PARAM"
)
# Once the limit of solids has been checked for midside nodes, this many of each chunk are.
_SOLIDS_SAMPLED = 12
_LONGEST_CARD = 2**20

_NAME_LETTERS = (string.ascii_letters + string.digits + "=").encode()
_NAME_BYTES = bytes(byte if byte in _NAME_LETTERS else 0 for byte in range(256)).upper()
_LOW_BITS, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_INDENTED_NAME = re.compile(r"\n( {1,7})([A-Za-z=][A-Za-z0-9()]*\*?)")
_REPEAT = re.compile(r"= *\(? *(\d{1,18})")


class Bulk:
    """The bulk data: `counts` of every card, and the fields of the solution's own `cards`."""

    def __init__(self, source: Source) -> None:
        self.counts: Counter[str] = Counter()
        self.cards: dict[str, list[list[str]]] = defaultdict(list)
        self._source = source
        self._quadratic: Counter[str] = Counter()
        self._replicated = 0
        self._last_card = ""

    def read(self, stream: Iterable[str]) -> None:
        unfinished = ""
        for text in stream:
            unfinished = self._read_chunk(unfinished + text)[:_LONGEST_CARD]
        self._read_chunk(unfinished + "\nENDDATA")

    @property
    def mesh(self) -> MeshCount:
        return mesh_of(self.counts, self._quadratic)

    def _read_chunk(self, text: str) -> str:
        """Count a chunk's cards, and return the last unread, since it may go on in the next."""
        text, starts, codes = _find_cards(text)
        if len(starts) == 0:
            return ""
        codes = codes[:-1]
        replicas = (codes & np.uint64(0xFF)) == ord("=")
        distinct, counts = np.unique(codes[~replicas], return_counts=True)
        for code, count in zip(distinct, counts.tolist(), strict=True):
            name = _name(int(code))
            if name in EITHER_ORDER:
                self._check_order(name, text, starts, np.flatnonzero(codes == code))
            elif _PARSED.fullmatch(name):
                which = np.flatnonzero(codes == code)
                self.cards[name] += (fields(text[starts[n] : starts[n + 1]]) for n in which)
                self._source.check_room(self.cards[name], f"{name} cards")
            self.counts[name] += count
        self._source.check_room(self.counts, "kinds of card")
        self._replicate(text, starts, codes, replicas)
        return text[starts[-1] - 1 :]

    def _check_order(
        self, name: str, text: str, starts: NDArray[np.intp], which: NDArray[np.intp]
    ) -> None:
        room = max(MAX_CHECKED_SOLIDS - self.counts[name], _SOLIDS_SAMPLED)
        sample = which[:: -(-len(which) // room)]
        first_midside = 2 + ELEMENTS[name].shape.corners
        cards = (fields(text[starts[n] : starts[n + 1]]) for n in sample)
        quadratic = sum(
            any(node.strip("0").isdigit() for node in card[first_midside:]) for card in cards
        )
        self._quadratic[name] += round(quadratic * len(which) / len(sample))

    def _replicate(
        self,
        text: str,
        starts: NDArray[np.intp],
        codes: NDArray[np.uint64],
        replicas: NDArray[np.bool_],
    ) -> None:
        """Count replicas: `=` makes one more card like the last, and `=(8)` makes eight."""
        for n in np.flatnonzero(replicas):
            if n and not replicas[n - 1]:
                self._last_card = _name(int(codes[n - 1]))
            repeat = _REPEAT.match(text, starts[n], starts[n + 1])
            # In fixed format, a number from the ninth column on is the next field.
            copies = int(repeat[1]) if repeat and repeat.start(1) - starts[n] < 8 else 1
            self._replicated += copies
            self._source.check_generated(self._replicated, f"replication of {self._last_card}")
            if 2 * self._quadratic[self._last_card] > self.counts[self._last_card]:
                self._quadratic[self._last_card] += copies
            self.counts[self._last_card] += copies
        if len(codes) and not replicas[-1]:
            self._last_card = _name(int(codes[-1]))


def _find_cards(text: str) -> tuple[str, NDArray[np.intp], NDArray[np.uint64]]:
    """The text with its card names unindented, where each card starts, and its name as a code."""
    starts, heads, letters = _line_heads(text)
    if (((heads & np.uint64(0xFF)) == ord(" ")) & (letters != 0)).any():
        text = _INDENTED_NAME.sub(r"\n\2\1", text)
        starts, heads, letters = _line_heads(text)
    first = letters & np.uint64(0xFF)
    is_card = first >= ord("=")
    starts, letters = starts[is_card], letters[is_card]
    # A name stops at its first zero byte: flag the zero bytes, and keep all below the lowest.
    zeros = (letters - _LOW_BITS) & ~letters & _HIGH_BITS
    below_lowest = ((zeros & (~zeros + np.uint64(1))) >> np.uint64(7)) - np.uint64(1)
    return text, starts, letters & below_lowest


def _line_heads(text: str) -> tuple[NDArray[np.intp], NDArray[np.uint64], NDArray[np.uint64]]:
    """Each line's start and first eight bytes: as written, then with only names' letters left."""
    data = text.encode("latin-1") + bytes(8)
    starts = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    heads: NDArray[np.uint64] = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))[starts]
    return starts, heads, np.frombuffer(heads.tobytes().translate(_NAME_BYTES), "<u8")


def _name(code: int) -> str:
    return code.to_bytes(8, "little").rstrip(b"\0").decode()
