import numpy as np
import pytest


@pytest.fixture
def bursts():
    """Make traffic that is busy for the first third of each period, with a little noise."""

    def make(period=20, cycles=15, noise=0.1, seed=0):
        samples = np.arange(period * cycles)
        jitter = noise * np.random.default_rng(seed).random(len(samples))
        return 1000 * ((samples % period < period / 3) + jitter)

    return make
