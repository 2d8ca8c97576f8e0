"""Text fields as numbers, and Pearson selection among fields (Bhardwaj, Wagner and León).

Whatever is fitted here is fitted on the training jobs alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OrdinalEncoder

from hierrun.display import printable
from hierrun.errors import InputError, import_extra, unknown_name
from hierrun.models.arrays import Floats, Mask

SBERT_VARIANTS = (
    "all-MiniLM-L6-v2",
    "all-MiniLM-L12-v1",
    "all-mpnet-base-v2",
    "xlm-r-base-en-ko-nli-ststb",
)
COMPONENTS = 32
_LEAST_CORRELATION = 0.1

_MOST_CATEGORIES = 500
_MOST_NGRAMS = 2000
_MOST_CHARACTERS = 1000

# Gives a row of numbers for each text. It learns only from those that the mask marks.
Encoding = Callable[[pd.Series, Mask], Floats]


def labels(texts: pd.Series, train: Mask) -> Floats:
    """A text's place in the alphabet among those seen in training; -1 for any other."""
    column = texts.to_frame()
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    codes: Floats = encoder.fit(column[train]).transform(column)
    return codes


def one_hot(texts: pd.Series, train: Mask) -> Floats:
    """A column for each of the commonest texts seen in training."""
    commonest = texts[train].value_counts().index[:_MOST_CATEGORIES]
    codes = commonest.get_indexer(pd.Index(texts))
    return np.asarray(codes[:, None] == np.arange(len(commonest)), dtype=np.float32)


def ngrams(texts: pd.Series, train: Mask) -> Floats:
    """Runs of two to four characters, so that `door_v12` lies near `Door_v13`."""
    if not texts[train].str.strip().any():
        return np.zeros((len(texts), 1))
    counter = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 4), max_features=_MOST_NGRAMS, dtype=np.float32
    )
    positions, distinct = pd.factorize(texts)
    vectors = counter.fit(texts[train].unique()).transform(distinct).toarray()
    return _principal_components(vectors[positions], train, COMPONENTS)


def sentence_bert(model: Any, every_text: Iterable[str], components: int | None) -> Encoding:
    """Embeddings made beforehand, which every fold shares: the model learns nothing from jobs.

    `components` of None keeps the model's full width.
    """
    distinct = sorted(set(every_text))
    embeddings = pd.DataFrame(model.encode(distinct, show_progress_bar=False), distinct)

    def encode(texts: pd.Series, train: Mask) -> Floats:
        vectors = embeddings.loc[texts].to_numpy()
        return vectors if components is None else _principal_components(vectors, train, components)

    return encode


PLAIN_ENCODINGS: dict[str, Encoding] = {"label": labels, "one-hot": one_hot, "ngrams": ngrams}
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
    texts: pd.DataFrame,
    *,
    full_width: bool,
    warn: Callable[[str], None],
) -> tuple[dict[str, Encoding], Encoding | None]:
    """The encodings to compare, and the one to select with.

    A model that was asked for must load. The default one is left out if it does not.
    """

    def embedded(name: str) -> Encoding:
        components = None if full_width else COMPONENTS
        return sentence_bert(load_sentence_bert(name), texts.to_numpy().ravel(), components)

    def prepare(names: Iterable[str]) -> dict[str, Encoding]:
        return {name: PLAIN_ENCODINGS.get(name) or embedded(name) for name in dict.fromkeys(names)}

    compared = list(wanted or PLAIN_ENCODINGS)
    ready = prepare([*compared, selector] if selector else compared)
    if not wanted:
        try:
            ready |= prepare({_DEFAULT_MODEL} - set(ready))
            compared.append(_DEFAULT_MODEL)
        except InputError as error:
            warn(f"Sentence-BERT is left out. {error}")
    return {name: ready[name] for name in compared}, ready[selector] if selector else None


def load_sentence_bert(name: str) -> Any:
    """One of `SBERT_VARIANTS`, from Hugging Face or its cache, or else the model in that folder."""
    library = import_extra("sentence_transformers", "text")
    import_extra("transformers.utils.logging", "text").disable_progress_bar()
    by_name = name in SBERT_VARIANTS
    source = f"sentence-transformers/{name}" if by_name else str(Path(name).resolve())
    try:
        return library.SentenceTransformer(source, device="cpu")
    # The hub's client, the tokenizer and the readers of weights share no class of error.
    except Exception as error:
        reason = printable(str(error).strip().partition("\n")[0][:200]).rstrip(". ")
        problem = (
            f"Could not fetch the model {source} from Hugging Face ({reason}). On a machine "
            "without internet access, copy the model into a folder and give --encoding FOLDER."
            if by_name
            else f"{name} holds no Sentence-BERT model that can be loaded ({reason}). "
            "Give the folder that has the model's config.json."
        )
        raise InputError(problem) from error


def as_texts(column: pd.Series) -> pd.Series:
    """A column as text. A missing value becomes empty, and a very long one is cut."""
    return column.astype("str").fillna("").str[:_MOST_CHARACTERS]


def _principal_components(vectors: Floats, train: Mask, most: int) -> Floats:
    """Up to `most` directions in which the training rows vary."""
    learnt = vectors[train]
    if (learnt == learnt[0]).all():
        return np.zeros((len(vectors), 1))
    analysis = PCA(min(most, *learnt.shape), svd_solver="randomized", random_state=0).fit(learnt)
    # The other directions hold only rounding errors, which scaling would blow up.
    real = analysis.explained_variance_ratio_ > 1e-7
    components: Floats = analysis.transform(vectors)[:, real]
    return components


def correlations(encoded: Mapping[str, Floats], runtimes: Floats, train: Mask) -> dict[str, float]:
    """Each field's Pearson r with runtime. A wide field is judged by its first component."""
    return {
        name: _pearson(_one_column(columns, train)[train], runtimes[train])
        for name, columns in encoded.items()
    }


def correlated_fields(encoded: Mapping[str, Floats], runtimes: Floats, train: Mask) -> list[str]:
    """The fields that correlate with runtime, either way: a label's sign is arbitrary."""
    found = correlations(encoded, runtimes, train)
    return [name for name, r in found.items() if abs(r) > _LEAST_CORRELATION]


def _one_column(columns: Floats, train: Mask) -> Floats:
    return (columns if columns.shape[1] == 1 else _principal_components(columns, train, 1))[:, 0]


def _pearson(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if np.ptp(x) > 0 and np.ptp(y) > 0 else 0.0
