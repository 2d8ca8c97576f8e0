"""The runtime predictor, and its advice on what to request."""
