"""Nextflow traces, Snakemake benchmarks and plain tables in, tasks out."""

from hierrun.workflow.reading.history import ReadOptions, read_tasks

__all__ = ["ReadOptions", "read_tasks"]
