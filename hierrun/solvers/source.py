"""The files of one deck: the main file, with its includes spliced in."""

import os
import re
from collections.abc import Callable, Generator, Iterator, Sized
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from hierrun.display import size
from hierrun.errors import InputError
from hierrun.solvers import limits
from hierrun.solvers.chunks import ENCRYPTED, chunks, readable
from hierrun.solvers.confinement import is_file_within, is_within, plain_path, real_path

# A directive may run over several lines, so this much text must follow it in the chunk.
_LOOKAHEAD = 8192
# A folder that the site's settings or the environment name: PARTS:door.blk, $PARTS/door.blk.
_SYMBOL = re.compile(r"\A(?:\w{2,}:|\$\w+/|\$[{(]\w+[})]|%\w+%)/?")


@dataclass
class Reading:
    """One pass over a deck's files, which the limits on includes are counted against."""

    includes: int = 0
    repeated_bytes: int = 0
    seen: set[Path] = field(default_factory=set)


class Source:
    """Opens a deck's files, never leaves `confined_to`, and remembers what it could not find."""

    def __init__(self, main: Path, confined_to: Path | None = None) -> None:
        self.main = main
        self.warnings: list[str] = []
        self.complete = True
        self.reached_end_mark = False
        self.files = {real_path(main)}
        self.confined_to = confined_to
        # Where else the deck says that its includes lie.
        self.include_folders: list[Path] = []
        self._listings: dict[Path, dict[str, str]] = {}
        if not is_within(main, confined_to):
            raise InputError(f"{main.name} lies outside the upload. Upload the file itself.")
        if not self.has(main):
            raise InputError(f"{main} is not a file. Give the main file of a deck.")

    def names_in(self, folder: Path) -> list[str]:
        """What a folder holds, if it may be listed. A study's has too much to make paths of."""
        try:
            return sorted(os.listdir(folder)) if is_within(folder, self.confined_to) else []  # noqa: PTH208
        except OSError:
            return []

    def siblings(self, is_wanted: Callable[[str], bool]) -> list[Path]:
        """Files beside the main one, by name, where solvers look for engine and command files."""
        names = filter(is_wanted, self.names_in(self.main.parent))
        return list(filter(self.has, (self.main.parent / name for name in names)))

    def warn(self, message: str) -> None:
        if message not in self.warnings and len(self.warnings) < limits.MAX_WARNINGS:
            self.warnings.append(message)

    def lacks(self, reason: str) -> None:
        """Record that part of the model is out of sight, so that any count could be too low."""
        self.complete = False
        self.warn(f"{reason}, so the counts are unknown.")

    def expect_end_mark(self, path: Path, mark: str) -> None:
        if self.complete and not self.reached_end_mark:
            self.warn(f"{path.name} has no {mark}. If it was cut short, the counts are low.")

    def check_room(self, held: Sized, what: str) -> None:
        if len(held) > limits.MAX_DEFINITIONS:
            raise InputError(
                f"{self.main} has over {limits.MAX_DEFINITIONS:,} {what}, the limit. "
                "Give the model's parameters by hand."
            )

    def check_generated(self, count: int, by: str) -> None:
        if count > limits.MAX_GENERATED:
            raise InputError(
                f"{self.main}: {by} generates over {limits.MAX_GENERATED:,} entities, the limit. "
                "Check its counts, or export the mesh in full."
            )

    def text(self, directive: re.Pattern[str], start: Path | None = None) -> Iterator[str]:
        """Chunks of the main file, or of `start`, with each include in its place.

        The groups of `directive` say what a match means: `name` is a file to include, `keep`
        stays in the text before it, `leave` ends this file and `end` ends the deck.
        """
        self.files.add(real_path(start or self.main))
        yield from self._spliced([start or self.main], directive, Reading())

    def find(self, written: str, beside: Path) -> Path | None:
        """The file that `beside` refers to. If there is none, the deck is incomplete."""
        folders = (beside.parent, self.main.parent, *self.include_folders)
        # The name's bytes as they stand, then read as Latin-1.
        spellings = (os.fsdecode(written.encode("latin-1", "replace")), written)
        names = [name.replace("\\", "/") for name in spellings]
        places = [folder / name for folder in folders for name in names]
        if self.confined_to:  # Or else `..` could lead out of the upload and back in.
            places = [plain_path(place) for place in places]
        if found := next(filter(self.has, places), None) or self._in_any_case(places):
            return found
        shown = f"{beside.name} refers to {readable(written)}"
        if self.confined_to or PureWindowsPath(written).anchor or _SYMBOL.match(names[0]):
            # A browser uploads files without their folders, and old runs get moved.
            bare = [Path(_SYMBOL.sub("", name)).name for name in names]
            moved = [
                folder / name for folder in folders for name in bare if folder / name != beside
            ]
            found = next(filter(self.has, moved), None) or self._in_any_case(moved)
            if found and found != beside:
                self.warn(f"{shown}; the file of that name beside the deck was read in its place.")
                return found
        self.lacks(f"{shown}, which is {'not in the upload' if self.confined_to else 'missing'}")
        return None

    def has(self, path: Path) -> bool:
        return is_file_within(path, self.confined_to)

    def _in_any_case(self, places: list[Path]) -> Path | None:
        """Find a file whatever the case of its name, as decks written on Windows expect."""
        for place in dict.fromkeys(places):
            folder = place.parent
            if folder not in self._listings:
                self._listings[folder] = {name.lower(): name for name in self.names_in(folder)}
            name = self._listings[folder].get(place.name.lower())
            if name and self.has(folder / name):
                return folder / name
        return None

    def _spliced(
        self, chain: list[Path], directive: re.Pattern[str], reading: Reading
    ) -> Generator[str, None, bool]:
        """Yield the chain's last file with its includes, and return whether the deck has ended."""
        pieces = _pieces(chunks(chain[-1]), directive)
        for piece in pieces:
            if isinstance(piece, str):
                if piece.startswith(ENCRYPTED):
                    self.lacks(f"{chain[-1].name} is encrypted")
                yield piece
                continue
            if piece.get("leave") or piece.get("end"):
                self.reached_end_mark |= len(chain) == 1 or bool(piece.get("end"))
                return bool(piece.get("end"))
            if kept := piece.get("keep"):
                yield kept
            path = self.enter(_file_name(piece["name"]), chain, reading)
            if path and (yield from self._spliced([*chain, path], directive, reading)):
                if _has_input_left(pieces):
                    self.warn(
                        f"{path.name} ends the deck, so the rest of {chain[-1].name} is not "
                        "counted. If it should be, remove the ENDDATA from the include."
                    )
                return True
        return False

    def enter(self, name: str, chain: list[Path], reading: Reading) -> Path | None:
        """Find the file that the last of a chain of files includes, within the limits."""
        reading.includes += 1
        if reading.includes > limits.MAX_INCLUDES:
            raise InputError(
                f"{self.main} has over {limits.MAX_INCLUDES:,} includes, the limit. Merge some."
            )
        if (path := self.find(name, chain[-1])) is None:
            return None
        real = real_path(path)
        if real in map(real_path, chain):
            loop = " -> ".join(file.name for file in [*chain, path])
            raise InputError(f"Include loop: {loop}. Remove the include from {chain[-1]}.")
        if len(chain) > limits.MAX_INCLUDE_DEPTH:
            raise InputError(
                f"{path}: includes nest over {limits.MAX_INCLUDE_DEPTH} deep, the limit. "
                "Include the deepest files from the main deck."
            )
        reading.repeated_bytes += path.stat().st_size if real in reading.seen else 0
        if reading.repeated_bytes > limits.MAX_REPEATED_BYTES:
            raise InputError(
                f"{path} is included again and again, past the limit of "
                f"{size(limits.MAX_REPEATED_BYTES)} of repeats. Check the includes."
            )
        reading.seen.add(real)
        self.files.add(real)
        return path


def _pieces(stream: Iterator[str], directive: re.Pattern[str]) -> Iterator[str | dict[str, str]]:
    """Plain text, and between it the groups of each directive."""
    for text in stream:
        done = 0
        # Every directive has an N or an M in it, and most of a mesh has none: that is quick to see.
        worth_searching = any(letter in text for letter in "NnMm")
        while worth_searching and (match := directive.search(text, done)):
            if len(text) - match.start() < _LOOKAHEAD and (more := next(stream, "")):
                text, done = text[done:] + more, 0
                continue
            if match.start() > done:
                yield text[done : match.start()]
            yield match.groupdict("")
            done = match.end()
        if done < len(text):
            yield text[done:]


def _has_input_left(pieces: Iterator[str | dict[str, str]]) -> bool:
    for piece in pieces:
        if not isinstance(piece, str):
            return not piece.get("end")
        if re.search(r"\n[A-Za-z]", piece):
            return True
    return False


def _file_name(written: str) -> str:
    """An include's name without its quotes, and joined up if it ran over several lines."""
    return "".join(line.strip(" \t") for line in written.strip(" \t'\"").split("\n"))
