import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.traffic.reading import Selection, read_table

VALUES = [1500.25 if n % 8 < 3 else 10.5 + n % 2 for n in range(40)]
TIMES = [n / 2 for n in range(40)]


def csv_text(times=TIMES, values=VALUES, header="t_s,sent"):
    return f"{header}\n" + "".join(f"{t},{v}\n" for t, v in zip(times, values, strict=True))


CLEAN = csv_text()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("reading") / "series.csv"

    def run(content, **selection):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, name="series.csv").series(Selection(**selection))

    return run


SAME_SERIES = {
    "clean": CLEAN,
    "utf-16 and crlf": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "bom": "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "    "),
    "title and comments": "Run 7, node 3\n\n# made by hand\n" + CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "units row": csv_text([t * 1000 for t in TIMES], header="time,sent\nms,bytes"),
    "recording": "# hierrun traffic 1 source=mpi_t state=running\n" + CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "numbered node": CLEAN.replace("sent", "17"),
    "milliseconds": csv_text([t * 1000 for t in TIMES], header="Time (ms),sent"),
    "unix milliseconds": csv_text([1_700_000_000_000 + 500 * n for n in range(40)], VALUES, "ts,x"),
    "dates": csv_text([f"2025-03-25 14:30:{t:06.3f}" for t in TIMES], header="timestamp,sent"),
    "spreadsheet days": csv_text([45_741.5 + t / 86_400 for t in TIMES], header="time,sent"),
    "clock": csv_text([f"14:30:{t:04.1f}" for t in TIMES], header="time,sent"),
    "clock past midnight": csv_text(
        [f"{'23:59' if t < 10 else '00:00'}:{(t + 50) % 60:04.1f}" for t in TIMES], VALUES, "time,x"
    ),
    "microseconds": csv_text([int(t * 1e6) for t in TIMES], header="time_usec,sent"),
    "mostly text": csv_text(values=[f"a,b,c,{v}" for v in VALUES], header="t_s,host,nic,job,sent"),
    "newest first": csv_text(TIMES[::-1], VALUES[::-1]),
    "host column": CLEAN.replace("\n", ",node7\n"),
    "parquet": pd.DataFrame({"t_s": TIMES, "sent": VALUES}).to_parquet(),
}


@pytest.mark.parametrize("form", SAME_SERIES)
def test_files_as_people_save_them(read, form):
    series = read(SAME_SERIES[form])
    assert (series.values.tolist(), series.interval_s) == (VALUES, 0.5)


def test_a_bare_column_is_a_sample_a_second_and_says_so(read):
    series = read("\n".join(map(str, VALUES)))
    assert (series.values.tolist(), series.interval_s) == (VALUES, 1)
    assert "no column of times" in series.notes[0]


def test_the_busiest_column_is_the_default(read):
    text = csv_text(values=[f"1,{value}" for value in VALUES], header="t_s,idle,busy")
    assert read(text).notes == ["busy is the busiest of 2 columns. Choose another with --column."]
    assert read(text, column="idle").values.tolist() == [1] * 40


def test_a_column_that_is_not_read_is_named(read):
    text = csv_text(values=[f"{value} MB,7" for value in VALUES], header="t_s,sent,ranks")
    assert read(text).notes == ["Not plain numbers, so not taken as traffic: sent."]


def test_a_recorded_node_may_be_named_like_a_time(read):
    banner = "# hierrun traffic 1 source=mpi_t state=finished\n"
    assert read(banner + csv_text(header="t_s,t-rex")).values.tolist() == VALUES


def test_between_includes_both_ends(read):
    series = read(CLEAN, between_s=(2, 18))
    assert (series.start_s, series.values.tolist()) == (2, VALUES[4:37])


def test_gaps_bad_cells_and_bad_rows_are_missing_and_reported(read):
    lines = CLEAN.splitlines()
    lines[3], lines[4], lines[5], lines[6] = "1.0,", "1.5,oops", "2.0,1,2", "soon,5"
    del lines[11:13]
    series = read("\n".join(lines))
    assert np.flatnonzero(np.isnan(series.values)).tolist() == [2, 3, 4, 5, 10, 11]
    assert series.values[12:].tolist() == VALUES[12:]
    notes = " ".join(series.notes)
    assert all(part in notes for part in ("line 5", "line 6", "line 7", "6 samples of 40"))


def test_empty_cells_at_the_ends_are_reported(read):
    series = read(csv_text(values=["", *VALUES[1:-1], ""]))
    assert (series.start_s, series.values.tolist()) == (0.5, VALUES[1:-1])
    assert series.notes == ["Left out at the start or end, for having no value: 2 rows."]


def test_a_timers_jitter_is_not_uneven_sampling(read):
    series = read(csv_text(TIMES + np.random.default_rng(0).uniform(-0.02, 0.02, 40)))
    assert (series.values.tolist(), series.interval_s, series.notes) == (VALUES, 0.5, [])


@pytest.mark.parametrize("kind", ["amount", "rate", "total"])
def test_uneven_sampling_of_steady_traffic_comes_out_steady(read, kind):
    steps = np.random.default_rng(0).uniform(0.5, 1.5, 80)
    values = {"amount": 100 * steps, "rate": np.full(80, 100), "total": 100 * steps.cumsum()}[kind]
    series = read(csv_text(steps.cumsum(), values))
    expected = 100 if kind == "rate" else 100 * series.interval_s
    np.testing.assert_allclose(series.values[1:], expected)
    assert "Sampling is uneven" in series.notes[-1]


def test_a_counter_is_differenced_and_a_reset_is_unknown(read):
    totals = np.cumsum(VALUES)
    totals[20:] -= totals[19]
    series = read(csv_text(values=totals))
    np.testing.assert_equal(series.values, [*VALUES[1:20], np.nan, *VALUES[21:]])
    assert "1 counter reset" in series.notes[1]
    assert read(csv_text(values=totals), counter=False).values.tolist() == totals.tolist()


def test_a_counter_that_wraps_at_32_bits(read):
    series = read(csv_text(range(200), np.arange(200) * 10**8 % 2**32))
    assert set(series.values[~np.isnan(series.values)]) == {1e8}


@pytest.mark.parametrize("shape", [lambda n: n % 25, lambda n: 9 * (n % 50 < 30)])
def test_ramps_and_plateaus_are_not_counters(read, shape):
    assert read(csv_text(range(200), shape(np.arange(200)))).notes == []


def test_a_negative_sample_is_unknown(read):
    series = read(csv_text(values=[*VALUES[:9], -4e9, *VALUES[10:]]))
    assert np.isnan(series.values[9])
    assert "1 negative value" in series.notes[0]


def test_the_half_written_last_line_of_a_running_recording_is_left(read):
    banner = "# hierrun traffic 1 source=mpi_t state=running\n"
    assert read(banner + CLEAN + "20.0,15").values.tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("t_s,sent\n", "no rows"),
        (csv_text(TIMES[:9], VALUES[:9]), "sent is too short: it has 9 samples"),
        (csv_text(values=["high"] * 40), "no column of traffic"),
        (csv_text([n // 2 for n in range(40)]), "20 of 40 rows repeat an earlier time"),
        (csv_text([*TIMES[:-1], 1e9]), "Look for a wrong time"),
        (csv_text(values=[*VALUES[:-1], 1e200]), "line 41 has 1e\\+200"),
        (csv_text(header="t_s,sent,more"), "most rows cannot be read"),
        (csv_text([f"01/02/2025 10:{n:02}" for n in range(40)]), "dates like 2025-03-25"),
        ("# hierrun traffic 2\n" + CLEAN, "newer hierrun"),
        (b"\x89PNG\0\0\0\x0dIHDR", "not CSV or Parquet"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "binary",
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"^series.csv.*{message}"):
        read(content)


_DAMAGE = st.binary(max_size=3) | st.sampled_from(
    [b",", b";", b'"', b"\n", b"\r", b"#", b"-", b"e99", b" ", b"nan", b"inf", b"time", b":"]
)


@pytest.mark.filterwarnings("error")
@given(
    st.sampled_from(list(SAME_SERIES)),
    st.lists(
        st.tuples(st.integers(0, 40) | st.integers(0, 2000), st.integers(0, 9), _DAMAGE), max_size=5
    ),
)
def test_damaged_files_give_a_series_or_an_input_error(read, form, edits):
    content = SAME_SERIES[form]
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for position, removed, inserted in edits:
        at = position % len(data)
        # Parquet's offsets must hold for anything of it to be read.
        data[at : at + (len(inserted) if form == "parquet" else removed)] = inserted
    try:
        series = read(bytes(data))
    except InputError:
        return
    assert series.interval_s > 0
    assert 0 <= np.nanmin(series.values) <= np.nanmax(series.values) < np.inf
    # An edit spoils two rows at most, and the loss of any more must be reported.
    assert series.notes or np.isfinite(series.values).sum() >= len(VALUES) - 2 * len(edits)
