"""An outlook in words, the same for the terminal, the report and the app."""

import numpy as np

from hierrun.display import Table, counted, score
from hierrun.traffic.outlook import Outlook
from hierrun.traffic.period import CLEAR_CORRELATION
from hierrun.traffic.series import stretched

_BARS, _MOST_BARS = "▁▂▃▄▅▆▇█", 70
_PREFIXES = [(1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")]


def period_sentence(outlook: Outlook) -> str:
    series, period = outlook.series, outlook.ahead.period
    if period is None:
        if np.nanmax(series.values) == np.nanmin(series.values):
            level = _amount(np.nanmax(series.values))
            return f"{series.name} is flat at {level} a sample, so it has no period."
        return f"{series.name} shows no period at present, so the forecast is only a rough guide."
    every = f"every {outlook.period_s:g} s"
    if np.isnan(period.correlation):
        return f"{series.name} is taken to repeat {every}."
    verb = "repeats" if period.correlation >= CLEAR_CORRELATION else "repeats only weakly,"
    return f"{series.name} {verb} {every} (autocorrelation {period.correlation:.2f})."


def sparkline(outlook: Outlook) -> str:
    ahead = outlook.ahead.default
    heights = stretched(ahead, min(len(ahead), _MOST_BARS)) / (ahead.max() or 1)
    bars = "".join(_BARS[round(height * (len(_BARS) - 1))] for height in heights)
    return f"Forecast  {bars}  {_amount(ahead.min())} to {_amount(ahead.max())} a sample"


def quiet_sentence(outlook: Outlook) -> str:
    ahead = outlook.ahead
    windows = counted(len(outlook.quiet_windows_s), "quiet window")
    return (
        f"Expect {windows if outlook.quiet_windows_s else 'no quiet window'} in the next "
        f"{outlook.series.seconds(len(ahead.default)):g} s. "
        f"Quiet means at most {_amount(ahead.quiet_level)} a sample."
    )


def record_sentence(outlook: Outlook) -> str:
    record = outlook.quiet_record
    if not record.predicted:
        return "No earlier forecast had a quiet window to check."
    return (
        f"Of {counted(record.predicted, 'quiet window')} predicted earlier, "
        f"{record.really_quiet / record.predicted:.0%} were quiet throughout. "
        f"They were quiet {record.time_share:.0%} of the time, and the network as a whole "
        f"{record.chance:.0%}."
    )


def scores_sentence(outlook: Outlook) -> str:
    if not outlook.scored:
        return "No forecast can be scored yet."
    first_s = outlook.series.time_s(outlook.scored[0].start)
    return (
        f"Errors of {counted(len(outlook.scored), 'forecast')} from t = {first_s:.12g} s on, "
        "each made from the past alone. Lower is better."
    )


def windows_table(outlook: Outlook) -> Table:
    now_s = outlook.series.time_s(outlook.ahead.start - 1)
    rows = [
        [f"{round(start - now_s, 6):g} s", f"{round(end - start, 6):g} s", f"{start:.12g} s"]
        for start, end in outlook.quiet_windows_s
    ]
    return Table(["Starts in", "Lasts", "At t"], rows, text_columns=0)


def scores_table(outlook: Outlook) -> Table:
    baseline = outlook.mse["last_period"] or np.nan
    rows = [
        [method, score(mse, ".3g"), score(mse / baseline), score(outlook.dtw[method], ".3g")]
        for method, mse in outlook.mse.items()
    ]
    return Table(["Method", "MSE", "MSE / last_period's", "DTW distance"], rows)


def _amount(value: float) -> str:
    """`1.25 G`. The unit is the column's own, which only the user knows."""
    factor, prefix = next((pair for pair in _PREFIXES if value >= 0.9995 * pair[0]), (1, ""))
    return f"{value / factor:.3g}{prefix}"
