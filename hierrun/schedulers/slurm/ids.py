"""What is one job: `12.batch` is a step of job 12, and `12_[4-9]` stands for six jobs."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hierrun.jobs.reading.source import Source
from hierrun.schedulers.limits import MAX_ARRAY_TASKS

_RANGE = r"\d{1,9}(?:-\d{1,9}(?::[1-9]\d{0,8})?)?"
_GROUP = re.compile(rf"(\d+)_\[({_RANGE}(?:,{_RANGE})*)(?:%\d+)?\]")


def owners(ids: pd.Series, is_step: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each row, the position of its job's row, or -1. Steps follow their job as a rule."""
    owner = np.maximum.accumulate(np.where(is_step, -1, np.arange(len(ids))))
    steps = np.flatnonzero(is_step)
    text = pa.array(ids)
    wanted = pc.list_element(pc.split_pattern(text.take(steps), ".", max_splits=1), 0)
    follows = pc.equal(wanted, text.take(owner[steps].clip(0))).fill_null(False)
    if len(strays := np.flatnonzero(~np.asarray(follows))):
        found = pc.index_in(wanted.take(strays), text)
        owner[steps[strays]] = found.fill_null(-1).to_numpy()
    return owner


def expand_arrays(jobs: pd.DataFrame, source: Source) -> pd.DataFrame:
    is_group = jobs["job_id"].str.contains("[", regex=False).to_numpy()
    if not is_group.any():
        return jobs
    groups = [(text, _ranges(text)) for text in jobs["job_id"][is_group]]
    if not all(ranges for _, ranges in groups):
        source.assume("an array whose list of tasks is cut short counts as one job.")
    if sum(len(each) for _, ranges in groups for each in ranges) > MAX_ARRAY_TASKS:
        raise source.refusal(
            f"its arrays stand for over {MAX_ARRAY_TASKS:,} tasks, the limit. Remove the largest."
        )
    copies = np.ones(len(jobs), dtype=int)
    copies[is_group] = [sum(map(len, ranges)) or 1 for _, ranges in groups]
    texts = (column for name, column in jobs.items() if column.dtype == "str" and name != "job_id")
    letters = sum(np.nansum(text.str.len() * copies) for text in texts)
    source.check_size(rows=int(copies.sum()), columns=len(jobs.columns) - 1, text_bytes=letters)
    ids = [
        [f"{text.partition('_')[0]}_{task}" for each in ranges for task in each] or [text]
        for text, ranges in groups
    ]
    jobs = jobs.take(np.repeat(np.arange(len(jobs)), copies))
    column = jobs["job_id"].array.copy()
    column[np.repeat(is_group, copies)] = [task for tasks in ids for task in tasks]
    return jobs.assign(job_id=column)


def _ranges(job_id: str) -> list[range]:
    group = _GROUP.fullmatch(job_id)
    parts = re.findall(r"(\d+)(?:-(\d+)(?::(\d+))?)?", group[2]) if group else []
    return [range(int(low), int(high or low) + 1, int(step or 1)) for low, high, step in parts]
