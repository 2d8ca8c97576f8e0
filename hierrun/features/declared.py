"""The paper's features: a config's parameters as they are, with categories numbered."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hierrun.jobs.config import Parameter
from hierrun.models.arrays import Floats, Mask


def declared_features(
    jobs: pd.DataFrame, parameters: Mapping[str, Parameter], seen: Mask
) -> Floats:
    """A column for each parameter. A category that no `seen` row has counts as unknown."""
    columns = [
        _numbered(jobs[name].astype("str"), seen)
        if parameter.type == "category"
        else jobs[name].to_numpy(dtype=float, na_value=np.nan)
        for name, parameter in parameters.items()
    ]
    # With no parameter at all the models still need a column, and learn the classes' shares.
    return np.column_stack(columns or [np.zeros(len(jobs))])


def _numbered(labels: pd.Series, seen: Mask) -> Floats:
    # Shorter first puts numeric ids in numeric order, which is often the order of arrival.
    known = sorted(labels[seen].dropna().unique(), key=lambda label: (len(label), label))
    codes = pd.Index(known, dtype="str").get_indexer(pd.Index(labels))
    return np.where(codes < 0, np.nan, codes)
