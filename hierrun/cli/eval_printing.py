"""An evaluation, printed for an engineer."""

from rich.text import Text
from rich.tree import Tree

from hierrun import display
from hierrun.cli import output
from hierrun.evaluation.tree.result import Evaluation
from hierrun.evaluation.tree.wording import end_to_end_table, grid_tables, later_sentence


def show_evaluation(evaluation: Evaluation) -> None:
    experiment = evaluation.experiment
    title = f"{experiment.study.config.label}: {experiment.validation.description}"
    output.show(
        Text(title, style="bold"),
        *([evaluation.notice] if evaluation.notice else []),
        evaluation.cleaning_sentence(),
        "",
        _tree(evaluation),
        "",
        end_to_end_table(evaluation),
        "",
        *([later_sentence(evaluation.later)] if evaluation.later else []),
        *evaluation.notes(),
    )
    for heading, table in grid_tables(evaluation.grid) if evaluation.grid else ():
        output.show("", Text(heading, style="bold"), table)
    output.show("")


def _tree(evaluation: Evaluation) -> Tree:
    routing = evaluation.experiment.routing
    names = display.class_names(routing.edges)
    by_range = {(node.split.first, node.split.stop): node for node in evaluation.nodes}
    regresses = evaluation.experiment.recipe.leaves != "classes"

    def branch(first: int, stop: int, answer: str = "") -> Tree:
        node = by_range.get((first, stop))
        if node is None:
            return Tree(f"{answer}{names[first]}{', then a regressor' if regresses else ''}")
        no, yes = map(display.score, node.f1)
        question = f"Longer than {display.duration(node.edge_s)}?"
        tree = Tree(f"{answer}{question}  F1 {no} for no, {yes} for yes, on its {node.jobs:,} jobs")
        tree.children = [
            branch(first, node.split.cut, "no: "),
            branch(node.split.cut, stop, "yes: "),
        ]
        return tree

    return branch(0, routing.class_count)
