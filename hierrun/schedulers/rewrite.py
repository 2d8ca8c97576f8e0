"""Put the advised time and memory into the user's own script, and keep every other byte."""

import codecs
import difflib
import math
import re
from dataclasses import dataclass

from hierrun.files.text import as_utf8, encoding_of
from hierrun.jobs.reading.source import ReadOptions, Source
from hierrun.schedulers import registered
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.scripts import addressed, request_in, text_of

_MARKS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}
_OWN_MEMORY = re.compile(r"^[^#\n]*\s(mem(?:ory)?=\S+)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Rewrite:
    data: bytes
    # A unified diff to show. Empty if nothing changed.
    diff: str
    notes: tuple[str, ...] = ()


def rewrite_script(
    data: bytes, name: str, walltime_s: float | None, memory_bytes: float | None
) -> Rewrite:
    """The script with this time limit and this total memory, rounded up. None changes nothing."""
    options = ReadOptions(solvers={})  # The request alone is read.
    source = Source(name, as_utf8(data), options)
    before = text_of(source)
    if not (scheduler := addressed(before)):
        raise source.refusal(
            "it has no directives, so its scheduler is not known. Add one, such as "
            "#SBATCH --ntasks=1 or #PBS -l select=1."
        )
    target = registered()[scheduler]
    dialect, asked = target.dialect(), request_in(before, target, (), source)
    if not (dialect.set_time and dialect.set_memory):
        raise source.refusal(f"hierrun cannot edit the directives of {target.title}.")

    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    codec = _MARKS.get(mark) or encoding_of(data)
    errors = "surrogatepass" if "16" in codec else "surrogateescape"
    try:
        text = data.removeprefix(mark).decode(codec, errors)
    except UnicodeDecodeError:
        raise source.refusal("it ends within a letter. Save it again.") from None
    if "\0" in text:
        raise source.refusal("it holds a NUL character, which no scheduler takes. Remove it.")
    directives = Directives(text, target, source)
    limit_s = math.ceil((walltime_s or 0) / 60) * 60
    if limit_s and limit_s != asked.get("requested_walltime_s"):
        dialect.set_time(directives, limit_s)
    if memory_bytes:
        dialect.set_memory(directives, memory_bytes, source)
        if own := _OWN_MEMORY.search(before):
            directives.notes.append(f"The script also says {own[1]}. Keep that within the request.")
    edited = mark + directives.text().encode(codec, errors)

    result = Source(name, as_utf8(edited), options)
    after = text_of(result)
    given = request_in(after, target, (), result)
    # Less than was advised would kill the job, so an edit that did not take is never handed on.
    for column, least in (
        ("requested_walltime_s", limit_s),
        ("requested_memory_bytes", memory_bytes),
    ):
        if least and (given.get(column) or math.inf) < least:
            raise source.refusal("its directives could not be edited safely. Change them by hand.")
    diff = difflib.unified_diff(before.splitlines(), after.splitlines(), name, name, lineterm="")
    assumed = [f"{name}: {what}" for what in source.report.assumed]
    return Rewrite(edited, "\n".join(diff), (*directives.notes, *assumed))
