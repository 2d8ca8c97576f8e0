"""The HTML report of `hierrun eval`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hierrun.display import score
from hierrun.evaluation.tree.result import Evaluation
from hierrun.evaluation.tree.wording import end_to_end_table, grid_tables, later_sentence
from hierrun.plots import classes
from hierrun.plots.page import Headlines, Section, render_page

_MOST_INPUTS = 10


def evaluation_report(evaluations: Sequence[Evaluation]) -> str:
    labels = [evaluation.experiment.study.config.label for evaluation in evaluations]
    sections = [
        replace(section, title=f"{label}: {section.title}") if len(evaluations) > 1 else section
        for label, evaluation in zip(labels, evaluations, strict=True)
        for section in _sections(evaluation)
    ]
    introduction = (
        "Before a job is submitted, hierrun places it in a class of runtime. This report tests "
        "that on past jobs: each was predicted by a model that had not seen it."
    )
    return render_page(f"Runtime prediction: {', '.join(labels)}", [introduction], sections)


def _sections(evaluation: Evaluation) -> Iterator[Section]:
    experiment = evaluation.experiment
    summary = [f"Tested by {experiment.validation.description}.", evaluation.notice or ""]
    yield Section("In short", " ".join(summary), _headlines(evaluation))
    yield Section(
        "How long jobs run",
        f"The dashed lines are the edges between classes. {evaluation.cleaning_sentence()}",
        classes.density(experiment.runtimes, experiment.hierarchy.edges),
    )
    yield Section(
        "Scores",
        "F1 runs from 0 to 1, and is high when a class is both found and rarely claimed wrongly. "
        + (later_sentence(evaluation.later) if evaluation.later else ""),
        end_to_end_table(evaluation),
    )
    if experiment.scored.any():
        yield from _figures(evaluation)
    for title, table in grid_tables(evaluation.grid) if evaluation.grid else ():
        yield Section(title, "As in Bethaz et al. (2022), on this history.", table)
    if notes := evaluation.notes():
        yield Section("Notes", " ".join(notes))


def _headlines(evaluation: Evaluation) -> Headlines:
    experiment = evaluation.experiment
    scores = experiment.score(evaluation.tree).classes
    cells = np.array(scores.confusion)
    near = sum(np.trace(cells, offset) for offset in (-1, 0, 1)) / max(cells.sum(), 1)
    caption = "macro-F1"
    if evaluation.flat:
        flat = experiment.score(evaluation.flat).classes.macro_f1
        caption += f"; {evaluation.flat_name} gets {score(flat)}"
    return Headlines(
        [
            (score(scores.accuracy, ".0%"), f"of {cells.sum():,} jobs got the right class"),
            (score(near, ".0%"), "were right or one class off"),
            (score(scores.macro_f1), caption),
        ]
    )


def _figures(evaluation: Evaluation) -> Iterator[Section]:
    experiment, tree = evaluation.experiment, evaluation.tree
    actual, routing = experiment.runtimes[experiment.scored], experiment.routing
    counts = np.bincount(routing.classify(actual), minlength=routing.class_count)
    yield Section(
        "The tree",
        "Each question is one XGBoost classifier. Its F1, for no and for yes, counts only the jobs "
        "that truly belong to it, so it is higher than the end-to-end scores above.",
        classes.tree_diagram(
            routing,
            [f"F1 {score(node.f1[0])} / {score(node.f1[1])}" for node in evaluation.nodes],
            [f"{count:,} jobs" for count in counts],
        ),
    )
    yield Section(
        "Where it goes wrong",
        "Jobs by actual and predicted class. Those on the diagonal were predicted right.",
        classes.confusion(experiment.score(tree).classes.confusion, evaluation.class_names),
    )
    if tree.seconds is None:
        explanation = "Each dot is a job. Those inside a shaded box were predicted right."
        predicted = tree.classes[experiment.scored].tolist()
        figure = classes.actual_by_predicted_class(actual, predicted, experiment.hierarchy.edges)
    else:
        explanation = "Each dot is a job. The nearer to the line, the better."
        figure = classes.predicted_against_actual(actual, tree.seconds[experiment.scored])
    yield Section("Predicted against actual", explanation, figure)
    ranked = sorted(experiment.importances().items(), key=lambda item: -item[1])[:_MOST_INPUTS]
    if shares := {experiment.study.parameters[name].label: x for name, x in ranked if x > 0}:
        yield Section(
            "What drives the prediction",
            "How much each input helped the classifiers. Related inputs share the credit.",
            classes.share_bars(shares, "Share of the gain"),
        )
