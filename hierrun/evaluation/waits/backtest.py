from hierrun.evaluation.backtest import held_out_wait_scores

__all__ = ["held_out_wait_scores"]
