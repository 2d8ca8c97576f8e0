"""A recording of `programs/pulse.c 10 1000` on two ranks. The file is never rewritten."""

from pathlib import Path

import pytest

from hierrun.traffic.outlook import forecast_series
from hierrun.traffic.reading import Selection, read_table

STORED = Path(__file__).parents[1] / "stored" / "traffic-v1.csv"


def test_a_version_1_recording_is_read_whole():
    table = read_table(STORED)
    assert (table.source, table.is_finished, table.notes) == ("mpi_t", True, [])
    assert table.times_s.tolist() == pytest.approx([tick / 10 for tick in range(1, 100)])
    # Each rank sends 10 cycles of 8 messages of 2,000 bytes, and the first broadcasts one more.
    for node, sent_bytes in {"node0": 162_000, "node1": 160_000}.items():
        series = table.series(Selection(node))
        assert (len(series.values), series.values.sum(), series.notes) == (99, sent_bytes, [])
    assert forecast_series(table.series(Selection())).period_s == 1
