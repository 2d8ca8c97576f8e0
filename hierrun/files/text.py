"""Turn bytes into text. This is the only place that knows of encodings."""

import codecs
import math

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_UNMARKED_UTF16 = ["utf_16_le", "utf_16_be", "cp1252"]
# cp1252 leaves five bytes undefined. With neighbours in their place it fits every file, so one
# that mixes encodings loses an accent at worst.
_WITHOUT_GAPS = bytes.maketrans(b"\x81\x8d\x8f\x90\x9d", b"\x82\x8c\x8e\x91\x9c")


def encoding_of(data: bytes) -> str:
    """The codec of text that was saved as UTF-8, UTF-16 or cp1252. Give it whole characters."""
    if data.isascii() and b"\0" not in data:
        return "utf_8"
    from charset_normalizer import from_bytes

    # Offered every file, UTF-16 without its mark would claim some that are cp1252.
    is_wide = data[:2].count(0) == 1
    return from_bytes(
        data.translate(_WITHOUT_GAPS),
        cp_isolation=_UNMARKED_UTF16 if is_wide else _ENCODINGS,
        steps=1,
        # All bytes must fit, but few are judged by looks, or some UTF-8 would pass for cp1252.
        chunk_size=512 if is_wide else 1,
        threshold=math.inf,
        preemptive_behaviour=False,
    )[0].encoding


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
