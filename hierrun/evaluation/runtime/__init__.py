"""The runtime predictor, replayed on a history beside simpler methods."""
