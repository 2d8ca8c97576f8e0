"""Train the part of a model that knows of queue waits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.bundle.queues import Queue, busiest_queues
from hierrun.evaluation.waits.backtest import held_out_wait_scores
from hierrun.evaluation.waits.scores import WaitScores
from hierrun.features.facts import Facts
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.runtime.predictor import POOLED
from hierrun.runtime.training import Settings
from hierrun.wait import DEFAULT_EDGES
from hierrun.wait.census import Census
from hierrun.wait.lesson import WaitLesson
from hierrun.wait.predictor import WaitPredictor
from hierrun.wait.training import fit_waits


@dataclass(frozen=True)
class Waits:
    """`scores` are from the latest jobs, with a listing at each submission. None if too few."""

    predictor: WaitPredictor
    jobs: int
    queues: list[Queue]
    scores: WaitScores | None


def train_waits(
    jobs: pd.DataFrame, facts: Facts, census: Census, settings: Settings, workers: Workers
) -> Waits:
    """`jobs` are in order of submission."""
    for sentence in census.sentences():
        workers.warn(sentence)
    hierarchy = Hierarchy.from_edges(DEFAULT_EDGES)
    lesson = WaitLesson.of(facts, np.inf, settings.parameters_of(POOLED), settings.seed)
    scores = held_out_wait_scores(facts, settings, hierarchy)
    return Waits(fit_waits(lesson, hierarchy), census.known, busiest_queues(jobs), scores)
