import pytest
from streamlit.testing.v1 import AppTest

from tests.app.visitors import zipped
from tests.workflow import made_up


@pytest.fixture
def page():
    script = "from hierrun.app.views.workflow import render\nrender()"
    return AppTest.from_string(script, default_timeout=120).run()


def upload(page, name, content):
    page.file_uploader[0].set_value([(name, content, "text/plain")]).run()
    assert not page.exception


def test_from_upload_to_request_and_prediction(tmp_path, page):
    tasks = made_up.solver_tasks(40)
    tasks[3].usage["runtime"] *= 50
    upload(page, "trace.txt", made_up.write_trace(tmp_path / "trace.txt", tasks).read_bytes())
    assert "withName: 'SOLVE'" in page.code[0].value
    assert page.tabs[2].dataframe[0].value["Task"].tolist() == ["SOLVE (3)"]

    page.radio[0].set_value("snakemake")
    page.text_input("workflow input elements").set_value("1e6")
    page.selectbox("workflow input solver").set_value("direct").run()
    assert "set-resources" in page.code[0].value
    assert page.tabs[0].dataframe[0].value["Predicted"][0] in ("19 h", "20 h", "21 h")

    page.text_input("workflow input elements").set_value("many").run()
    assert "elements is a number" in page.error[0].value


def test_bad_input_is_shown_as_text_without_a_server_path(page):
    upload(page, "runs.csv", b"process,runtime_s\nsolve,**[a](b)**\n")
    assert page.error[0].value.startswith(r"runs\.csv\, line 2\: runtime\_s is \'\*\*\[a\]\(b\)")


def test_an_upload_cannot_have_the_server_read_a_work_folder(tmp_path, page):
    (tmp_path / ".command.log").write_text("#TRACE private=1\n")
    trace = f"process\texit\trealtime\tworkdir\nsolve\t0\t1000\t{tmp_path}\n"
    upload(page, "trace.txt", trace.encode())
    _, study = page.session_state["workflow_study"]
    assert study.history.tasks[0].inputs == {}


def test_the_table_and_the_config_follow_the_inputs_unless_they_are_impossible(tmp_path, page):
    trace = made_up.write_trace(tmp_path / "trace.txt", made_up.solver_tasks(40))
    upload(page, "trace.txt", trace.read_bytes())
    before = page.code[0].value
    page.text_input("workflow input elements").set_value("1e6").run()
    assert page.code[0].value != before
    for request in page.dataframe[0].value["Request"]:
        assert f"{{ {request.replace(',', '').replace(' ', '.')} * " in page.code[0].value
    for impossible in ("-5", "0", "1e12"):
        page.text_input("workflow input elements").set_value(impossible).run()
        assert "unlike any past task" in page.warning[-1].value
        assert not page.code


def test_a_zip_keeps_the_folders_that_name_snakemakes_rules(page):
    benchmarks = {
        f"benchmarks/{rule}/{sample}.tsv": f"s\tmax_rss\n{len(rule + sample)}\t100\n"
        for rule in ("align", "sort")
        for sample in ("a", "bb")
    }
    upload(page, "run.zip", zipped(benchmarks))
    assert set(page.dataframe[0].value["Process"]) == {"align", "sort"}


def test_a_zip_brings_the_trace_lines_of_its_work_folders(page):
    trace = "process\texit\trealtime\tworkdir\nsolve\t0\t1000\t/scratch/work/ab/123456ff\n"
    run = {"run/trace.txt": trace, "run/work/ab/123456ff/.command.log": "#TRACE steps=20\n"}
    upload(page, "run.zip", zipped(run))
    _, study = page.session_state["workflow_study"]
    assert study.history.tasks[0].inputs == {"steps": "20"}
