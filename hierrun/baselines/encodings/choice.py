"""From the names that a user gives to encodings that are ready for a history's texts."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from hierrun.baselines.encodings.encoders import (
    COMPONENTS,
    PLAIN_ENCODINGS,
    SBERT_VARIANTS,
    Encoding,
    SentenceBert,
    load_sentence_bert,
)
from hierrun.baselines.encodings.fields import Fields
from hierrun.errors import InputError, unknown_name

_DEFAULT_MODEL = SBERT_VARIANTS[0]
_BY_FOLDED_NAME = {name.casefold(): name for name in (*PLAIN_ENCODINGS, *SBERT_VARIANTS)}


def encoding_name(given: str) -> str:
    """A known name in its own spelling, or a folder as an absolute path, unlike any name."""
    if given.casefold() in _BY_FOLDED_NAME:
        return _BY_FOLDED_NAME[given.casefold()]
    if given and Path(given).is_dir():
        return str(Path(given).absolute())
    error = unknown_name("encoding", given, _BY_FOLDED_NAME.values())
    raise InputError(f"{error} Or give a folder that holds a Sentence-BERT model.")


def prepare_encodings(
    wanted: Sequence[str],
    selector: str | None,
    fields: Fields,
    *,
    full_width: bool,
    warn: Callable[[str], None],
) -> tuple[dict[str, Encoding], Encoding | None]:
    """The encodings to compare, and the one to select with.

    A model that was asked for must load. The default one is left out if it does not.
    """

    def prepare(names: Iterable[str]) -> dict[str, Encoding]:
        return {
            name: PLAIN_ENCODINGS.get(name) or _embedded(name, fields, full_width)
            for name in dict.fromkeys(names)
        }

    compared = list(wanted or PLAIN_ENCODINGS)
    ready = prepare([*compared, selector] if selector else compared)
    if not wanted:
        try:
            ready |= prepare({_DEFAULT_MODEL} - set(ready))
            compared.append(_DEFAULT_MODEL)
        except InputError as error:
            warn(f"Sentence-BERT is left out. {error}")
    return {name: ready[name] for name in compared}, ready[selector] if selector else None


def _embedded(name: str, fields: Fields, full_width: bool) -> SentenceBert:
    texts = fields.texts.to_numpy().ravel()
    return SentenceBert.of(load_sentence_bert(name), texts, None if full_width else COMPONENTS)
