from hierrun.evaluation.backtest import backtest, held_out_scores

__all__ = ["backtest", "held_out_scores"]
