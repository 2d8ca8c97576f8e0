"""The fields that a comparison of encodings may use: those known when a job is submitted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hierrun.baselines.encodings.encoders import Encoding, as_texts
from hierrun.features.facts import SCHEDULER_NUMBERS, Facts
from hierrun.jobs.config import Parameter
from hierrun.models.arrays import Floats, Mask

# What users write freely, and what they pick from a site's short lists.
FREE_TEXT = ("name", "workdir", "command", "deck")
_LISTED_TEXT = ("user", "group", "account", "queue", "cluster", "application", "solver")


@dataclass(frozen=True)
class Fields:
    """A row for each finished job. A field that is the same for all of them is left out."""

    numbers: pd.DataFrame
    texts: pd.DataFrame
    runtimes: Floats

    @classmethod
    def of(cls, jobs: pd.DataFrame, facts: Facts, parameters: Mapping[str, Parameter]) -> Self:
        categories = [name for name, each in parameters.items() if each.type == "category"]
        amounts = [name for name in parameters if name not in categories]
        numbers = pd.DataFrame(
            {name: facts[name] for name in (*SCHEDULER_NUMBERS, "submit_time", *amounts)}
        )
        named = [name for name in (*FREE_TEXT, *_LISTED_TEXT, *categories) if name in jobs]
        texts = pd.DataFrame({name: as_texts(jobs[name]) for name in named})
        return cls(
            _varying(numbers.where(np.isfinite(numbers))),
            _varying(texts.reset_index(drop=True)),
            facts["runtime_s"],
        )

    @property
    def names(self) -> list[str]:
        return [*self.numbers.columns, *self.texts.columns]

    def encoded(self, names: Collection[str], encoding: Encoding, train: Mask) -> dict[str, Floats]:
        """The columns of each named field. An unknown number becomes the training median."""
        numbers = self.numbers.fillna(self.numbers[train].median()).fillna(0)
        return {
            name: encoding(self.texts[name], train)
            if name in self.texts
            else numbers[[name]].to_numpy()
            for name in names
        }


def _varying(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, table.nunique(dropna=False) > 1]
