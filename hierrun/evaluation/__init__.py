"""How good the predictions are: one backtest for every quantity, and the paper's own test."""
