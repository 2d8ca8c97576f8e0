import sys

import numpy as np
import pytest

from hierrun.errors import InputError
from hierrun.traffic.replay import Replay
from tests import needs


@pytest.fixture
def seq2seq():
    needs.module("torch")
    from hierrun.traffic import seq2seq

    return seq2seq


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_it_learns_a_pattern_and_later_updates_stop_early(seq2seq, bursts, cell):
    values, network = bursts(6, 6), seq2seq.OnlineSeq2Seq(cell)
    assert network.update(values[:24], 6) == seq2seq.MAX_PASSES
    assert 5 < network.update(values[:30], 6) < seq2seq.MAX_PASSES
    assert np.mean((network.forecast(values[:30], 6) - values[30:]) ** 2) < 0.05 * values.var()


@pytest.mark.parametrize(
    ("losses", "stops"),
    [
        ([5, 4, 3, 2, 1], False),
        ([6, 5, 4, 3, 2, 1], True),
        ([6, 1, 4, 3, 2, 1.5], False),
        ([1, 6, 5, 4, 3, 2, 1.5], True),
        ([1] * 99, False),
        ([1] * 100, True),
    ],
)
def test_the_papers_convergence_rule(seq2seq, losses, stops):
    assert seq2seq.has_converged(losses) == stops


def test_the_seed_fixes_the_result(seq2seq, bursts, monkeypatch):
    monkeypatch.setattr(seq2seq, "MAX_PASSES", 2)

    def forecast(seed):
        network = seq2seq.OnlineSeq2Seq("gru", seed)
        network.update(bursts(100, 3), 100)
        return network.forecast(bursts(100, 3), 100).tolist()

    assert len(forecast(1)) == 100
    assert forecast(1) == forecast(1) != forecast(2)


def test_an_idle_start_neither_trains_nor_breaks_it(seq2seq):
    network = seq2seq.OnlineSeq2Seq("lstm")
    assert network.update(np.zeros(20), 10) == 0
    assert not network.forecast(np.zeros(20), 10).any()


def test_without_pytorch_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install '\.\[neural\]'"):
        Replay(networks=["lstm"])
