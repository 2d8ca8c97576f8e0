import json
import subprocess
import sys

import pytest

from tests import needs

BURSTS = [900 + n * 7 % 13 if n % 10 < 4 else n * 5 % 11 for n in range(100)]


@pytest.fixture
def forecast(hierrun, tmp_path):
    def run(*options, values=BURSTS, column="node0"):
        rows = "".join(f"{tick},{sent}\n" for tick, sent in enumerate(values, start=1))
        banner = "# hierrun traffic 1 source=mpi_t state=finished"
        (tmp_path / "traffic.csv").write_text(f"{banner}\nt_s,{column}\n{rows}")
        return hierrun("traffic", "forecast", tmp_path / "traffic.csv", *options)

    return run


@pytest.mark.parametrize("mode", [[], ["--follow"]])
def test_json_has_the_period_the_errors_and_the_quiet_windows(forecast, mode):
    result = forecast("--json", *mode)
    answer = json.loads(result.out)
    assert (result.status, result.err, answer["period_s"]) == (0, "", 10)
    assert list(answer["mse"]) == list(answer["dtw"]) == ["default", "arima", "last_period"]
    assert answer["mse"]["default"] < answer["mse"]["arima"]
    assert answer["forecast"]["t_s"] == list(range(101, 111))
    assert answer["forecast"]["last_period"] == pytest.approx(BURSTS[-10:])
    assert answer["quiet_windows"] == [{"start_s": 104, "end_s": 110}]


def test_the_text_says_the_same(forecast):
    out = forecast().out
    assert "node0 repeats every 10 s" in out
    assert "████▁▁▁▁▁▁" in out
    assert "Expect 1 quiet window in the next 10 s" in out


def test_a_given_period_and_quiet_level_are_used(forecast):
    answer = json.loads(forecast("--period", 20, "--quiet-below", 5000, "--json").out)
    assert answer["period_s"] == 20
    assert answer["quiet_windows"] == [{"start_s": 100, "end_s": 120}]


def test_networks_are_scored_when_asked_for(forecast):
    needs.module("torch")
    answer = json.loads(forecast("--network", "gru", "--period", 10, "--json").out)
    assert answer["mse"]["gru"] < 0.3 * answer["mse"]["arima"]


@pytest.mark.parametrize(("level", "windows"), [(0, 1), (500, 0)])
def test_a_flat_series_has_no_period_and_is_forecast_flat(forecast, level, windows):
    assert f"node0 is flat at {level} a sample" in forecast(values=[level] * 50).out
    answer = json.loads(forecast("--json", values=[level] * 50).out)
    assert (answer["period_s"], len(answer["quiet_windows"])) == (None, windows)
    assert answer["forecast"]["default"] == pytest.approx([level] * 10)


def test_the_report_is_one_file_and_keeps_names_as_text(forecast, tmp_path):
    assert forecast("--report", tmp_path / "out.html", column="<img src=x>").status == 0
    page = (tmp_path / "out.html").read_text()
    assert "&lt;img src=x&gt; repeats every 10 s" in page
    assert "<img src=x>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "node"], "Did you mean 'node0'?"),
        (["--between", 1, 20], "it has 20 samples, and a forecast needs 32"),
        (["--between", 500, 600], "Its times run from 1 to 100 s"),
        (["--period", 50], "3 periods of 50 s take 150"),
        (["--period", "nan"], "the period must be from 2 to 4096 s"),
        (["--quiet-below", "inf"], "not a finite number"),
    ],
)
def test_bad_options(forecast, options, message):
    result = forecast(*options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_the_report_may_not_replace_the_series(forecast, tmp_path):
    assert "would overwrite" in forecast("--report", tmp_path / "traffic.csv").err


def test_a_missing_file(hierrun, tmp_path):
    result = hierrun("traffic", "forecast", tmp_path / "absent.csv")
    assert result.status == 2
    assert "absent.csv: cannot read it" in result.err


def test_recording_imports_nothing_heavy_and_forecasting_no_pytorch():
    script = (
        "import sys, hierrun.cli.traffic, hierrun.traffic.recorder.session\n"
        "assert 'numpy' not in sys.modules\n"
        "import hierrun.traffic.replay\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
