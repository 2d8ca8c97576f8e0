"""Measure the sample history: generate varied models, run open solvers, record the outcome."""
