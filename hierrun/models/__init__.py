"""Estimators over `X` and a positive `y`. They know nothing of jobs."""
