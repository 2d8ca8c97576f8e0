"""How the wait predictor did on later jobs: the sections of the backtest's report."""

from collections.abc import Iterator

from hierrun import display
from hierrun.evaluation.waits import text as wait_text
from hierrun.evaluation.waits.scores import WaitScores
from hierrun.plots import classes
from hierrun.plots.page import Headlines, Section, render_page


def wait_report(scores: WaitScores) -> str:
    introduction = (
        f"The latest {scores.tested:,} jobs of the history were replayed in order. Each wait was "
        "predicted only from what was known when the job was submitted."
    )
    return render_page("Queue wait prediction: backtest", [introduction], wait_sections(scores))


def wait_sections(scores: WaitScores) -> Iterator[Section]:
    headlines = [
        (f"{scores.methods['hierrun'].accuracy:.0%}", "of waits got the right class"),
        (f"{scores.wait.coverage:.0%}", "of jobs started inside the 90% range"),
        (f"{scores.total.coverage:.0%}", "of results arrived inside the 90% range"),
    ]
    yield Section("Waits in short", " ".join(wait_text.sentences(scores)), Headlines(headlines))
    yield Section(
        "Beside a rule of thumb",
        "Macro-F1 runs from 0 to 1, and counts short and long waits alike. MTAE is the mean "
        "distance from the actual wait to the predicted class.",
        wait_text.methods_table(scores),
    )
    yield Section(
        "Where waits go wrong",
        "Jobs by actual and predicted wait. Those on the diagonal were predicted right.",
        classes.confusion(scores.confusion, display.class_names(scores.edges_s)),
    )
