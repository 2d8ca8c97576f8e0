"""Turn bytes into text. This is the only place that knows of encodings."""

import codecs
import math

# Where the bytes are text in several encodings, the lowest number wins. Judged by looks alone,
# one UTF-8 file in twenty would pass for cp1252, and the names in it would change.
_ENCODINGS = {"utf_8": 0, "utf_16": 0, "cp1252": 1, "utf_16_le": 2, "utf_16_be": 2}
# charset-normalizer scores text at about 4 when every other character is a NUL.
_GIBBERISH = 3
# cp1252 leaves five bytes undefined. With neighbours in their place it fits every file, so one
# that mixes encodings loses an accent at worst.
_WITHOUT_GAPS = bytes.maketrans(b"\x81\x8d\x8f\x90\x9d", b"\x82\x8c\x8e\x91\x9c")


def encoding_of(data: bytes) -> str:
    """The codec of text that was saved as UTF-8, UTF-16 or cp1252. Give it whole characters."""
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data.translate(_WITHOUT_GAPS),
        cp_isolation=list(_ENCODINGS),
        steps=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    # One match may stand for several encodings, even where their texts differ.
    chaos = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    return min(chaos, key=lambda name: (chaos[name] > _GIBBERISH, _ENCODINGS[name]))


def decode(data: bytes) -> str:
    """The text in a file's bytes, without its byte order mark."""
    return data.removeprefix(codecs.BOM_UTF8).decode(encoding_of(data), "replace")


def start_of(data: bytes, size: int) -> bytes:
    """At most an even `size` of bytes, ending neither within a UTF-8 letter nor a UTF-16 unit."""
    while 0 < size < len(data) and 0x80 <= data[size] < 0xC0:
        size -= 2
    return data[:size]


def as_utf8(data: bytes) -> bytes:
    """Text as any system saved it, in UTF-8 with Unix line ends."""
    if not data.isascii() or b"\0" in data:  # Spares a gigabyte of plain ASCII three copies.
        # Files that were joined end to end each bring their mark.
        data = decode(data).encode().replace(b"\n" + codecs.BOM_UTF8, b"\n")
    data = data.removesuffix(b"\x1a")
    if b"\r" not in data:
        return data
    # Where the first line ends the Unix way, a carriage return in quotes is part of the text.
    if 0 <= data.find(b"\n") < data.find(b"\r") and b'"' in data:
        return data
    for line_end in (b"\r\r\n", b"\r\n", b"\r"):
        data = data.replace(line_end, b"\n")
    return data
