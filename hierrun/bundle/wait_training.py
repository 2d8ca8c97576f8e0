"""Train the part of a model that knows of queue waits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hierrun.evaluation.waits.backtest import held_out_wait_scores
from hierrun.evaluation.waits.scores import WaitScores
from hierrun.features.facts import Facts
from hierrun.models.hierarchy import Hierarchy
from hierrun.models.workers import Workers
from hierrun.predictor.runtime.predictor import POOLED
from hierrun.predictor.runtime.training import Settings
from hierrun.predictor.wait import DEFAULT_EDGES
from hierrun.predictor.wait.census import Census
from hierrun.predictor.wait.predictor import WaitPredictor
from hierrun.predictor.wait.queues import Queue, busiest_queues
from hierrun.predictor.wait.training import fit_waits
from hierrun.predictor.wait.training_set import WaitTrainingSet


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
    training = WaitTrainingSet.of(facts, np.inf, settings.parameters_of(POOLED), settings.seed)
    scores = held_out_wait_scores(facts, settings, hierarchy)
    return Waits(fit_waits(training, hierarchy), census.known, busiest_queues(jobs), scores)
