"""How good the predictions are: splits, metrics, leave-one-out and backtests."""
