import pytest
from streamlit.testing.v1 import AppTest


def script():
    from hierrun.app.views.traffic import render

    render()


def page_with(name, text):
    page = AppTest.from_function(script, default_timeout=120).run()
    page.file_uploader[0].set_value((name, text.encode(), "text/csv")).run()
    assert not page.exception
    return page


@pytest.fixture
def recording(bursts):
    return "t_s,idle,busy\n" + "".join(f"{t},0,{v:.0f}\n" for t, v in enumerate(bursts(10, 9)))


def test_it_forecasts_the_busiest_node_and_then_the_chosen_one(recording):
    page = page_with("traffic.csv", recording)
    assert [metric.value for metric in page.metric[:2]] == ["10 s", "1"]
    assert page.dataframe[1].value["Method"].tolist() == ["default", "arima", "last_period"]
    page.selectbox[0].select("idle").run()
    assert page.metric[0].value == "None"


def test_an_error_names_the_upload_and_keeps_its_text_as_text():
    [error] = page_with("**a**.csv", "t_s,sent\n1,2\n").error
    assert error.value.startswith(r"\*\*a\*\*\.csv\: sent is too short")


def test_a_typed_period_is_for_its_own_file(recording):
    page = page_with("traffic.csv", recording)
    assert page.number_input[0].set_value(20.0).run().metric[0].value == "20 s"
    page.file_uploader[0].set_value(("next.csv", recording.encode(), "text/csv")).run()
    assert page.metric[0].value == "10 s"


@pytest.mark.parametrize("header", ["task_id,submit,realtime", "JobID,time,cpus"])
def test_a_table_of_jobs_is_not_taken_for_traffic(header):
    rows = "".join(f"{number},{1_700_000_000 + number},4\n" for number in range(90))
    assert "lists jobs or tasks" in page_with("past.csv", f"{header}\n{rows}").error[0].value


def test_samples_may_name_their_job(bursts):
    rows = "".join(f"{t},job7,{v:.0f}\n" for t, v in enumerate(bursts(10, 9)))
    assert page_with("a.csv", f"t_s,job_id,sent\n{rows}").metric[0].value == "10 s"


def test_the_lull_between_wandering_bursts_is_a_quiet_window(public_data):
    page = page_with("ior.csv", (public_data / "network/ftio-ior-384rank-io.csv").read_text())
    _, outlook = page.session_state["traffic_outlook"]
    assert sum(end - start for start, end in outlook.quiet_windows_s) >= 5
