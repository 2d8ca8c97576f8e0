"""The ways of writing options that several schedulers share."""

import re
from collections.abc import Callable, Iterator, Sequence

from hierrun.jobs.reading.fields import Job
from hierrun.schedulers.editing import Directives
from hierrun.schedulers.scheduler import Options


def letter_options(
    words: Sequence[str], switches: str, *, long_names: bool = False
) -> Iterator[tuple[str, str]]:
    """Options as getopt takes them: `-t 5`, `-t5`, `--time=5`. `switches` have no value."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if long_names and word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            yield name, value if equals else following
        elif word.startswith("-") and (rest := word[1:].lstrip(switches)):
            yield rest[0], rest[1:] or following


def word_options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Options whose names are words after one dash: `-app nastran`, `-n8`, `-pe smp 8`."""
    for position, word in enumerate(words):
        if joined := re.fullmatch(r"-([nWM])(\d.*)", word):
            yield joined[1], joined[2]
        elif word.startswith("-"):
            at = position + (2 if word == "-pe" else 1)
            yield word[1:], "".join(words[at : at + 1])


def named(given: dict[str, str], **names: str) -> Job:
    """The values of the options that are given, each under the column that it fills."""
    return {column: given[name] for column, name in names.items() if name in given}


def resource_list(options: Options) -> dict[str, str]:
    """Everything asked for with `-l`. Torque also takes `nodes=1:ppn=4:walltime=1:00:00`."""
    lists = ",".join(value for name, value in options if name == "l")
    pairs = (item.partition("=") for item in lists.replace(":walltime=", ",walltime=").split(","))
    return {name.strip().lower(): value.strip() for name, _, value in pairs if value}


def change_resource(script: Directives, name: str, new: Callable[[str], str]) -> None:
    """Give a new value, made from the old, to a resource wherever `-l` asks for it."""
    start = "[,:]" if name == "walltime" else ","
    item = re.compile(rf"((?:^|{start})\s*{name}\s*=\s*)((?:(?!:walltime=)[^,])+)", re.IGNORECASE)
    script.change("l", lambda items: item.sub(lambda old: old[1] + new(old[2]), items))
