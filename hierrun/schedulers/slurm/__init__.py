"""Slurm. Each of its listings becomes a grid of text under sacct's headings, read by `fields`."""
