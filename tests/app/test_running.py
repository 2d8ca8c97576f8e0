from tests.progress.logs import abaqus_explicit

# 40 rows of 100, a minute apart: an hour to go.
LOG = {"job.sta": abaqus_explicit(40)["job.sta"]}


def answer(visitor, label, text):
    visitor.labelled(label).set_value(text)
    return visitor.run()


def test_a_log_and_a_limit_say_whether_the_job_will_be_killed(visit):
    visitor = visit("running").upload(LOG)
    assert "Fill in the simulated time" in visitor.said("warning")
    assert "40% done" in answer(visitor, "Simulated time at the end", "2").said("info")
    assert "within its limit" in answer(visitor, "Walltime limit", "4h").said("info")
    assert "It will be killed" in answer(visitor, "Walltime limit", "1h").said("error")
    assert '"Limit"' in visitor.page.get("plotly_chart")[0].proto.spec
    assert "Add a unit" in answer(visitor, "Walltime limit", "1").said("error")


def test_a_log_cannot_have_the_server_read_a_deck(visit, tmp_path):
    (tmp_path / "steps.inp").write_text(abaqus_explicit(0)["job.inp"])
    both = f"*INCLUDE, INPUT={tmp_path / 'steps.inp'}\n{LOG['job.sta']}"
    assert "The time left is unknown" in visit("running").upload({"job.inp": both}).said("info")


def test_another_file_gets_a_sentence(visit):
    assert "is no solver's log" in visit("running").upload({"a.txt": "hello"}).said("error")
