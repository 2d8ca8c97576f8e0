from hierrun.bundle.model import SiteModel
from hierrun.files.export import table_bytes
from tests.app.visitors import AT, DECKS, LISTING, USER
from tests.histories import site_history


def test_the_queue_is_scored_as_the_command_scores_it(visit, hierrun, site_bundle, tmp_path):
    (listing := tmp_path / "queue.csv").write_text(LISTING)
    asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat()
    expected = hierrun("score", listing, *asker, "--json").out
    visitor = visit("score").upload({"queue.csv": LISTING})
    _, (scored, _) = visitor.page.session_state["scored"]
    assert table_bytes(scored, ".json").decode().strip() == expected.strip()
    assert "2 scored" in visitor.card
    assert "1 could not be scored" in visitor.card
    assert "Job 2 of the listing: " in visitor.said("warning")


def test_the_queue_is_sorted_and_filtered(visit):
    visitor = visit("score").upload({"queue.csv": LISTING})

    def shown():
        return visitor.run().page.dataframe[0].value["job_id"].tolist()

    next(box for box in visitor.page.selectbox if box.label == "First").set_value("Longest")
    assert shown() == ["3", "1", "2"]
    next(box for box in visitor.page.text_input if box.label == "Filter").set_value("ANALYST_2 **")
    assert shown() == ["2"]


def test_a_job_at_the_end_of_its_time_is_likely_to_hit_its_limit(visit):
    listing = "job_id,state,runtime_s,requested_walltime_s,solver,dofs\n"
    listing += "1,running,35900,36000,nastran,5000\n2,running,5,36000,nastran,5000\n"
    visitor = visit("score").upload({"queue.csv": listing})
    assert "1 likely to hit their limit" in visitor.card
    visitor.page.toggle[0].set_value(True)
    assert visitor.run().page.dataframe[0].value["job_id"].tolist() == ["1"]


def test_a_listing_cannot_have_the_server_read_a_deck(visit):
    listing = f"job_id,state,solver,deck\n1,queued,nastran,{DECKS / 'plate.bdf'}\n"
    table = visit("score").upload({"queue.csv": listing}).page.dataframe[0].value
    assert "Nothing is known of the model" in table["notes"][0]


def test_a_wrong_listing_gets_a_sentence(visit):
    assert visit("score").upload({"q.txt": "hello"}).said("error").startswith("q.txt: it is no job")


def test_accuracy_stands_beside_the_users_requests(visit, site_model):
    methods = site_model.contents.about.scores.methods
    card = visit("accuracy").card
    assert f"{methods['hierrun']['accuracy']:.0%} of jobs" in card
    assert f"users' requests: {methods['user_request']['accuracy']:.0%}" in card


def test_a_visitors_model_reaches_nobody_else(visit, tmp_path):
    jobs = site_history(30)[["job_id", "runtime_s", "cpus"]]
    history = table_bytes(jobs, ".csv") + b"98,soon,1\n99,60,2000000000\n"
    trainer = visit("train").upload({"past.csv": history})
    assert "Read 31 jobs" in trainer.said("markdown")
    assert "past.csv: skipped 1 damaged record" in trainer.said("warning")
    assert "Left out 1 job with cpus outside" in trainer.said("warning")

    trainer.click("Train a model").click("Use it on the other pages")
    (tmp_path / "model").write_bytes(trainer.page.session_state["trained"].bundle)
    assert SiteModel.load(tmp_path / "model").contents.about.jobs_by_solver == {"generic": 30}
    assert "only 30 jobs" in trainer.go("estimate").card
    other = visit()
    assert "only 30 jobs" not in other.card
    assert not other.go("train").page.success


def test_too_short_a_history_gets_a_sentence(visit):
    visitor = visit("train").upload({"past.csv": "job_id,runtime_s\n1,60\n"})
    assert "Too few finished jobs" in visitor.click("Train a model").said("error")


def test_a_tables_columns_can_be_named(visit):
    visitor = visit("train").upload({"past.csv": "Nr,Wielange\n1,5\n2,7\n"})
    assert "--map" in visitor.said("error")
    boxes = {box.label: box for box in visitor.page.text_input}
    boxes["Columns (`--map`)"].set_value("runtime_s=Wielange; job_id=Nr")
    boxes["Units (`--unit`)"].set_value("runtime=min")
    assert "Read 2 jobs" in visitor.run().said("markdown")
