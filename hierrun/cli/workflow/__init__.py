"""`hierrun workflow`: runtime, memory and disk for the tasks of a workflow."""

import click

from hierrun.cli.workflow import config, eval, predict, train


@click.group("workflow", commands=[eval.command, train.command, predict.command, config.command])
def command() -> None:
    """Predict runtime, memory and disk for workflow tasks.

    A TRACE is a Nextflow trace, a Snakemake benchmark file, a table of tasks, or a folder of them.
    """
