from hierrun.plots.backtest_report import score_sections as wait_sections

__all__ = ["wait_sections"]
