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
