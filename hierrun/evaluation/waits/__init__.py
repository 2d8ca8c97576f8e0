"""The wait predictor, replayed on a history, and beside the published methods."""
