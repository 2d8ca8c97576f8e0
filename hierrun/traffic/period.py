"""Find how often a series repeats: the FFT proposes, and the autocorrelation decides.

The highest spectral peak is often a harmonic, or a fast beat inside the true cycle. So every lag
that is a multiple of a strong peak's period is a candidate, and must then prove that it repeats.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from hierrun.traffic.limits import MAX_PERIOD_SAMPLES, MIN_SAMPLES
from hierrun.traffic.series import Values

MIN_CYCLES = 3
# Older cycles say nothing of the phase that the job is in now.
_MAX_CYCLES = 64
_SPECTRAL_PEAKS = _CANDIDATES = 8
# A fast beat soon slips out of step. A true short period still matches itself at this lag.
_SHORT_PERIOD_REACH = 24
_MIN_CORRELATION, CLEAR_CORRELATION, _UNMISTAKABLE_CORRELATION = 0.25, 0.45, 0.7
_CHANCE_MARGIN = 1.0
_MIN_AGREEMENTS = 5
_NEW_PHASE_MARGIN = 0.3
_BLURS_IN_TAIL = 100
_SPIKES_FROM = 0.95  # A quantile.


@dataclass(frozen=True)
class Period:
    samples: int
    correlation: float


@dataclass(frozen=True)
class _Match:
    """How well a series matches itself, `lag` samples later."""

    lag: int
    correlation: Values  # At every lag, once changes slower than `lag` are taken out.
    lasting: float  # Its mean at one, two or more cycles.
    is_significant: bool


def current_period(values: Values) -> Period | None:
    """The period at the end of `values`, or None. NaN is a missing sample.

    Ever shorter tails are tried, so that a new phase is noticed while it is still young.
    """
    values = values[-4 * MAX_PERIOD_SAMPLES :]
    if np.isnan(values).all():
        return None
    # Narrow bursts that come a little early or late line up only when they are blurred.
    if period := _period_of_tails(values, blurred=False) or _period_of_tails(values, blurred=True):
        return period
    # If they wander further still, they may hide a broader rhythm. Each new look is another chance
    # to be fooled, so this last one must be the most convincing.
    period = _period_of_tails(values.clip(max=np.nanquantile(values, _SPIKES_FROM)), blurred=True)
    return period if period and period.correlation >= _UNMISTAKABLE_CORRELATION else None


def _period_of_tails(values: Values, *, blurred: bool) -> Period | None:
    period: Period | None = None
    length = len(values)
    while length >= (2 * _BLURS_IN_TAIL if blurred else MIN_SAMPLES):
        wave = _tamed(values[-length:])
        found = _best_match(wave, length // _BLURS_IN_TAIL if blurred else 1)
        if found and (period is None or _replaces(found, period.samples, wave)):
            period = Period(found.lag, min(float(found.correlation[found.lag]), 1.0))
        length = length * 2 // 3
    return period


def _replaces(found: _Match, period: int, wave: Values) -> bool:
    # A tail that is too short to show the old period cannot speak against it.
    if found.lag == period or len(wave) < MIN_CYCLES * period:
        return False
    old = _match(wave, period)
    return found.lasting > old.lasting + _NEW_PHASE_MARGIN or _divides(found, old)


def _tamed(values: Values) -> Values:
    """Square roots keep one huge burst from drowning the rhythm."""
    roots = np.sqrt(values.clip(0))
    known = roots[~np.isnan(roots)]
    if not len(known) or np.ptp(known) <= 1e-9 * known.max():
        return np.zeros(len(values))
    return np.asarray(np.nan_to_num((roots - known.mean()) / known.std()))


def _best_match(wave: Values, blur: int = 1) -> _Match | None:
    if not wave.any():
        return None
    wave = ndimage.uniform_filter1d(wave, blur)
    lags = sorted(lag for lag in _candidates(wave).tolist() if blur == 1 or lag >= 4 * blur)
    matches = [match for lag in lags if (match := _match(wave, lag, blur)).is_significant]
    if not matches:
        return None
    best = max(matches, key=lambda match: match.lasting)
    best = next((match for match in matches if _divides(match, best)), best)
    return best if len(wave) <= _MAX_CYCLES * best.lag else None


def _candidates(wave: Values) -> NDArray[np.intp]:
    """The autocorrelation's highest hills, of those that the spectrum supports."""
    power = _power(wave)
    correlation = fft.irfft(power)[: min(len(wave) // MIN_CYCLES, MAX_PERIOD_SAMPLES) + 2]
    lags = _peaks(correlation)
    # Ripples on a hill's side are not hills.
    tops = [correlation[lag - lag // 6 : lag + lag // 6 + 1].max() for lag in lags]
    lags = lags[(correlation[lags] >= tops) & (lags >= 2)]

    frequencies = fft.rfftfreq(2 * (len(power) - 1))
    peaks = _peaks(np.append(power, 0))
    peaks = peaks[frequencies[peaks] * len(wave) >= MIN_CYCLES - 1]
    strong = frequencies[peaks[np.argsort(-power[peaks])[:_SPECTRAL_PEAKS]]]
    turns = np.outer(lags, strong)
    lags = lags[(np.abs(turns - turns.round().clip(1)) <= 0.25).any(axis=1)]

    heights = correlation[lags] - np.cumsum(correlation)[lags] / (lags + 1)
    return np.asarray(lags[np.argsort(-heights)[:_CANDIDATES]])


def _match(wave: Values, lag: int, blur: int = 1) -> _Match:
    # Without its slow changes of level, which would match at any lag.
    wave = wave - ndimage.uniform_filter1d(wave, lag)
    energy = np.cumsum(wave**2)
    products = fft.irfft(_power(wave))[: len(wave)]
    overlap = np.sqrt(energy[::-1] * (energy[-1] - np.append(0, energy[:-1])))
    # The floor keeps a stretch that is nearly flat from matching by its rounding errors.
    correlation = products / np.maximum(overlap, 0.2 * energy[-1] + 1e-9)

    cycles = max(2, min(_SHORT_PERIOD_REACH, len(wave) // 2) // lag)
    slack = lag // 8
    later = [correlation[k * lag - slack : k * lag + slack + 1].max() for k in range(2, cycles + 1)]
    first, lasting = correlation[lag], np.mean([correlation[lag], *later])
    weakest = min(first, lasting, 3 * later[0])
    # The fewer cycles there are to see, the better they must match.
    needed = max(_MIN_CORRELATION if blur == 1 else CLEAR_CORRELATION, math.sqrt(lag / len(wave)))
    is_significant = (
        first >= needed
        and _beats_chance(weakest, (len(wave) - lag) / _redundancy(correlation[: max(lag // 2, 2)]))
        and (
            weakest >= _UNMISTAKABLE_CORRELATION or _agreements(wave, lag) >= blur * _MIN_AGREEMENTS
        )
    )
    return _Match(lag, correlation, float(lasting), bool(is_significant))


def _redundancy(correlation: Values) -> float:
    """Bartlett's formula for how many samples of a smooth series are worth one independent one."""
    measured = 1 + 2 * np.sum(correlation[1:] ** 2)
    as_red_noise = (1 + correlation[1] ** 2) / max(1 - correlation[1] ** 2, 1e-9)
    return float(min(measured, as_red_noise))


def _beats_chance(correlation: float, independent: float) -> bool:
    """Fisher's test, against the best that as many tries at random would reach."""
    standard_errors = math.atanh(np.clip(correlation, 0, 0.999)) * math.sqrt(independent)
    return standard_errors >= math.sqrt(2 * math.log(independent + 1)) + _CHANCE_MARGIN


def _agreements(wave: Values, lag: int) -> float:
    """Among a few lone spikes, two or three line up by luck, and carry the whole correlation."""
    products = wave[lag:] * wave[:-lag]
    return float(products.sum() ** 2 / np.sum(products**2))


def _divides(short: _Match, long: _Match) -> bool:
    """Whether `long` is only several of `short`, which match about as well one by one."""
    times = round(long.lag / short.lag)
    if times < 2 or short.lasting < long.lasting / 2:
        return False
    offset = abs(long.lag / times - short.lag)
    # A period that is no whole number of samples is bound to match less well.
    rounding = min(offset, 0.5) * (1 - max(long.correlation[1], 0))
    short_misfit, long_misfit = 1 - long.correlation[[short.lag, long.lag]]
    fits = short_misfit <= 1.5 * long_misfit + rounding + 0.05
    return bool(offset <= max(0.75, 0.05 * short.lag) and fits)


def _power(wave: Values) -> Values:
    power: Values = np.abs(fft.rfft(wave, 2 * fft.next_fast_len(len(wave), real=True))) ** 2
    return power


def _peaks(curve: Values) -> NDArray[np.intp]:
    return np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
