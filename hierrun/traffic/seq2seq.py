"""The paper's online sequence-to-sequence forecaster (its sections 3.3 and 3.4)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hierrun.traffic.methods import PAPER_HISTORY_PERIODS
from hierrun.traffic.series import Values, stretched

# The paper's p and q.
_LOSSES_TO_BEAT, MAX_PASSES = 5, 100
# The paper gives none of these.
_HIDDEN_UNITS, _BATCH_WINDOWS, _LEARNING_RATE = 32, 16, 0.01
# A longer period is averaged down to this, which bounds the cost of an update.
_MAX_STEPS = 64


def has_converged(losses: Sequence[float]) -> bool:
    """The paper's rule: the loss is below each of the last p, or q passes have been made."""
    earlier = losses[-_LOSSES_TO_BEAT - 1 : -1]
    is_lowest = len(earlier) == _LOSSES_TO_BEAT and losses[-1] < min(earlier)
    return is_lowest or len(losses) >= MAX_PASSES


class _EncoderDecoder(nn.Module):
    def __init__(self, cell: str) -> None:
        super().__init__()
        layer, step = {"lstm": (nn.LSTM, nn.LSTMCell), "gru": (nn.GRU, nn.GRUCell)}[cell]
        self.encoder = layer(1, _HIDDEN_UNITS, batch_first=True)
        self.decoder = step(1, _HIDDEN_UNITS)
        self.output = nn.Linear(_HIDDEN_UNITS, 1)

    def forward(self, past: Tensor) -> Tensor:
        """The next period of each row. The decoder is fed its own outputs, in training too."""
        _, thought = self.encoder(past.unsqueeze(-1))
        # An LSTM's state is a pair, of which the first is its output.
        is_pair = isinstance(thought, tuple)
        state = tuple(part[0] for part in thought) if is_pair else thought[0]
        outputs = [past[:, -1:]]
        for _ in range(past.shape[1]):
            state = self.decoder(outputs[-1], state)
            outputs.append(self.output(state[0] if is_pair else state))
        return torch.cat(outputs[1:], dim=1)


class OnlineSeq2Seq:
    """Starts untrained. Call `update` once a period, and `forecast` at any time after that."""

    def __init__(self, cell: str, seed: int = 0) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = _EncoderDecoder(cell)
        self._optimiser = torch.optim.Adam(self._network.parameters(), lr=_LEARNING_RATE)
        self._shuffler = torch.Generator().manual_seed(seed)
        self._is_trained = False

    def update(self, history: Values, period: int) -> int:
        """Learn from each window of two periods in the recent past. Returns the passes made."""
        recent, steps = _recent(history, period)
        if not np.ptp(recent):
            return 0
        windows = _standardised(recent).unfold(0, 2 * steps, 1)
        losses = [self._one_pass(windows, steps)]
        # The first training reinforces the pattern for as long as any training may.
        while not (has_converged(losses) if self._is_trained else len(losses) >= MAX_PASSES):
            losses.append(self._one_pass(windows, steps))
        self._is_trained = True
        return len(losses)

    def forecast(self, history: Values, period: int) -> Values:
        recent, steps = _recent(history, period)
        with torch.no_grad():
            ahead = self._network(_standardised(recent)[None, -steps:])
        return stretched(ahead.flatten().double().numpy() * recent.std() + recent.mean(), period)

    def _one_pass(self, windows: Tensor, steps: int) -> float:
        total = 0.0
        order = torch.randperm(len(windows), generator=self._shuffler)
        for batch in torch.split(windows[order], _BATCH_WINDOWS):
            past, future = batch[:, :steps], batch[:, steps:]
            loss = nn.functional.mse_loss(self._network(past), future)
            self._optimiser.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            self._optimiser.step()
            total += loss.item() * len(batch)
        return total / len(windows)


def _recent(history: Values, period: int) -> tuple[Values, int]:
    """The last few whole periods, and the network's steps in each."""
    periods = min(len(history) // period, PAPER_HISTORY_PERIODS)
    recent, steps = history[-periods * period :], min(period, _MAX_STEPS)
    return (recent if steps == period else stretched(recent, periods * steps)), steps


def _standardised(values: Values) -> Tensor:
    return torch.tensor((values - values.mean()) / (values.std() or 1), dtype=torch.float32)
