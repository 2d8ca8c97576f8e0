"""What timeouts and oversized memory requests cost, and how much of it the advice would meet."""

import numpy as np
import pandas as pd

from hierrun.evaluation.scores import timed_out
from hierrun.features.facts import REQUEST, Facts
from hierrun.jobs.quantities import MEMORY

_HOUR_S = 3600


def waste_of(jobs: pd.DataFrame, facts: Facts, predictions: pd.DataFrame) -> pd.DataFrame:
    """A row of amounts for each tested job, which add up by its `solver` or `account`.

    A timeout counts as warned of only if a longer limit was advised. That leaves out the jobs that
    run to their limit on purpose, and lose nothing.
    """
    hours, killed = facts["runtime_s"] / _HOUR_S, timed_out(facts)
    warned = killed & (predictions["recommended_walltime_s"].to_numpy() > facts[REQUEST])
    tokens = jobs["licence_tokens"].to_numpy(dtype=float)
    advised = predictions.reindex(columns=[MEMORY.recommended]).to_numpy(dtype=float)[:, 0]
    asked = np.where(np.isnan(advised), np.nan, facts[MEMORY.request])
    return pd.DataFrame(
        {
            "solver": jobs["solver"].fillna("unknown").to_numpy(),
            "account": jobs["account"].fillna(jobs["group"]).fillna("unknown").to_numpy(),
            "timeouts": killed,
            "warned_timeouts": warned,
            "timeout_core_hours": killed * hours * facts["cpus"],
            "warned_core_hours": warned * hours * facts["cpus"],
            "warned_token_hours": warned * hours * tokens,
            "requested_memory_byte_hours": asked * hours,
            "freed_memory_byte_hours": (asked - advised) * hours,
        }
    )


def total(waste: pd.DataFrame) -> dict[str, float]:
    """The sum of each amount. One that no job states stays unknown."""
    amounts = waste.drop(columns=["solver", "account"])
    return {str(name): float(column.sum(min_count=1)) for name, column in amounts.items()}


def totals_by(waste: pd.DataFrame, column: str) -> dict[str, dict[str, float]]:
    """The sums for each solver or account, with the most to save first: cores, then memory."""
    totals = {str(name): total(group) for name, group in waste.groupby(column)}
    return dict(sorted(totals.items(), key=lambda item: to_save(item[1]), reverse=True))


def to_save(sums: dict[str, float]) -> list[float]:
    """The core-hours and the memory that the advice would save, or 0."""
    return [sums[n] if sums[n] > 0 else 0 for n in ("warned_core_hours", "freed_memory_byte_hours")]
