import asyncio
import json
import shutil
import socket
import sys
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hierrun.files.export import write_table
from hierrun.jobs.table import COLUMNS
from tests import needs
from tests.server.servers import live_model, serving

JOB = {"solver": "nastran", "user": "analyst_1", "cpus": 4, "dofs": 2e5, "walltime": "10h"}
JSON_PARTS = [b"e308", b"-", b"null", b"NaN", b"[", b"{}", b'"', b"\\ud800", b"9" * 5000]
TOKEN = "0123456789abcdef"


def client_of(*inputs, token=None, **more):
    needs.module("fastapi")
    from fastapi.testclient import TestClient

    from hierrun.server.app import make_app

    live = live_model(*inputs, **more)
    client = TestClient(make_app(live, token))
    client.live = live
    return client


@pytest.fixture(scope="module")
def client(site_bundle):
    with client_of(site_bundle) as started:
        yield started


@pytest.fixture
def bundle(site_bundle, tmp_path):
    return shutil.copy(site_bundle, tmp_path / "live.hierrun")


def predict(client, document):
    return client.post("/v1/predict", content=json.dumps(document))


def test_an_answer_is_the_models_own(client, site_model):
    job = JOB | {"submit_time": "2025-01-20T10:00:00Z", "job_id": 7}
    answer, expected = predict(client, job).json(), site_model.predict(job).iloc[0].dropna()
    assert {name: answer[name] for name in expected.index} == pytest.approx(dict(expected))
    assert answer["job_id"] == "7"
    assert answer["summary"].startswith("Most likely")


def test_every_field_of_an_answer_is_described(client):
    described = client.get("/openapi.json").json()["components"]["schemas"]["Prediction"]
    fields = {name for name in predict(client, JOB).json() if not name.startswith("p_class_")}
    assert fields == set(described["properties"])


def test_a_job_with_an_error_has_every_field_but_the_chances(site_model):
    from hierrun.server.questions import _reply

    facts = site_model.facts_of([JOB, JOB]).having(dofs=np.array([2e5, 1e30]))
    columns = site_model.answer(facts, user=None, at=None, risk=0.1)
    sound, refused = (_reply({}, columns, row) for row in (0, 1))
    assert refused.keys() == {name for name in sound if not name.startswith("p_class_")}
    assert [name for name, value in refused.items() if value is not None] == ["error"]


def test_a_list_gets_a_list_in_order(client):
    small, large = predict(client, [JOB | {"dofs": 2e3}, JOB | {"dofs": 8e5}]).json()
    assert small["predicted_runtime_s"] * 10 < large["predicted_runtime_s"]
    assert predict(client, []).json() == []


def test_requests_that_arrive_together_get_their_own_answers(site_model):
    from hierrun.server.batching import Batcher
    from hierrun.server.questions import answers, checked_job

    job = checked_job({"solver": "nastran", "submit_time": "2025-01-20T10:00:00Z"}, site_model)
    asked = [(job | {"dofs": 10.0**n}, risk) for n in (3, 4, 5) for risk in (0.01, 0.4)]

    async def burst():
        batcher = Batcher()
        calls = [batcher.answer(site_model, *each) for each in [({"dofs": "x"}, 0.01), *asked * 2]]
        return await asyncio.gather(*calls, return_exceptions=True)

    failed, *results = asyncio.run(burst())
    assert isinstance(failed, ValueError)
    alone = [answers(site_model, [job], risk)[0] for job, risk in asked]
    pd.testing.assert_frame_equal(pd.DataFrame(results), pd.DataFrame(alone * 2), rtol=1e-4)


def test_a_smaller_risk_asks_for_more(client):
    job = {"solver": "nastran", "dofs": 5e5}
    careful, bold = (client.post(f"/v1/predict?risk={r}", json=job).json() for r in (0.01, 0.4))
    assert careful["recommended_walltime_s"] > bold["recommended_walltime_s"]
    refused = client.post("/v1/predict?risk=nan", json=job)
    assert (refused.status_code, refused.json()["detail"][0]["loc"]) == (422, ["query", "risk"])


@pytest.mark.parametrize(
    ("job", "solver"),
    [
        ({"solver": "MSC Nastran 2023"}, "nastran"),
        ({"application": "Abaqus"}, "abaqus"),
        ({"command": "srun /opt/bin/abaqus job=x"}, "abaqus"),
        ({"deck": "a.inp"}, "abaqus"),
        ({"name": "wing"}, None),
    ],
)
def test_the_solver_is_recognised_as_in_a_history(client, job, solver):
    assert predict(client, job).json()["solver"] == solver


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("cpus", "many"),
        ("cpus", -1),
        ("cpus", True),
        ("cpus", 10**400),
        ("cpus", float("nan")),
        ("cpus", [4]),
        ("dofs", float("inf")),
        ("walltime", "soon"),
        ("nlgeom", "perhaps"),
        ("name", {"a": 1}),
        ("name", "x" * 9000),
        ("state", "asleep"),
        ("submit_time", "yesterday"),
        ("dofz", 1),
        ("\ud800", 1),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_malformed_field_is_named(client, name, value):
    for document, place in (
        (JOB | {name: value}, ["body", name]),
        ([JOB, JOB | {name: value}], ["body", 1, name]),
    ):
        response = predict(client, document)
        assert (response.status_code, response.json()["detail"][0]["loc"]) == (422, place)


@pytest.mark.parametrize("body", [b"", b"{", b"7", b"[7]", b"\xff\xfe\xfd", b"[" * 99_999], ids=len)
def test_a_malformed_body_is_refused(client, body):
    assert client.post("/v1/predict", content=body).status_code == 422


def test_too_much_is_refused(client):
    assert predict(client, [{}] * 1001).status_code == 413
    chunks = (b" " * 2**20 for _ in range(5))
    assert client.post("/v1/predict", content=chunks).status_code == 413


def test_a_long_body_is_refused_before_it_is_sent(site_bundle):
    needs.module("uvicorn")
    with serving(site_bundle) as url:
        address = ("127.0.0.1", int(url.rpartition(":")[2]))
        with socket.create_connection(address, timeout=30) as peer:
            peer.sendall(b"POST /v1/predict HTTP/1.1\r\nHost: x\r\nContent-Length: 5000000\r\n\r\n")
            assert peer.recv(100).startswith(b"HTTP/1.1 413")


def test_no_path_in_a_request_is_opened(client, tmp_path):
    deck, opened = tmp_path / "secret.inp", []
    deck.write_text("*NODE\n1,0,0,0\n")
    sys.addaudithook(lambda event, args: event == "open" and args[0] in paths and opened.append(1))
    paths = (deck, str(deck))
    job = dict.fromkeys(("deck", "workdir", "command", "name"), str(deck))
    assert predict(client, job).status_code == 200
    assert not opened
    deck.read_text()
    assert opened


def test_awkward_text_stays_text(client):
    text = "a\"b' $(reboot)\n`x`\ud800"
    assert predict(client, {"name": text, "job_id": text}).json()["job_id"] == text


@pytest.mark.filterwarnings("error")
@given(st.data())
def test_no_job_breaks_the_server(client, data):
    names = ["walltime", *COLUMNS, *client.live.model.parameters]
    extremes = [0, 5e-324, 1e9, 1e18, 1e308, "running", "0001-01-01", "9999-12-31", "abaqus"]
    extremes += ["queued", "held", "\ud800", "\0", 10**30]
    values = st.sampled_from(extremes) | st.floats() | st.text(max_size=8) | st.booleans()
    job = data.draw(st.dictionaries(st.sampled_from(names), values, max_size=3))
    assert predict(client, JOB | job).status_code in (200, 422)


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 200), st.integers(0, 8), st.binary(max_size=4) | st.sampled_from(JSON_PARTS))
def test_a_mutated_body_is_answered_or_refused(client, at, length, inserted):
    body = json.dumps([JOB, {"submit_time": "2025-01-20T10:00:00Z", "memory": "2GB"}]).encode()
    response = client.post("/v1/predict", content=body[:at] + inserted + body[at + length :])
    assert response.status_code in (200, 422)


def test_schemathesis_finds_no_fault(site_bundle):
    needs.module("schemathesis")
    import schemathesis
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    wanted = [not_a_server_error, checks.status_code_conformance]
    wanted += [checks.response_schema_conformance, checks.content_type_conformance]
    statuses = set()
    with serving(site_bundle) as url:
        api = schemathesis.openapi.from_url(f"{url}/openapi.json")
        cases = [
            operation.ok().as_strategy(generation_mode=mode)
            for operation in api.get_all_operations()
            for mode in schemathesis.GenerationMode
        ]

        @settings(max_examples=min(500, 2 * settings().max_examples))
        @given(st.one_of(cases))
        def check(case):
            statuses.add((case.path, case.call_and_validate(checks=wanted).status_code))

        check()
    assert statuses >= {("/v1/predict", 200), ("/v1/predict", 422), ("/v1/health", 200)}


def test_a_token_guards_predictions_and_metrics(site_bundle):
    client = client_of(site_bundle, token=TOKEN)
    for given_token, status in ((None, 401), ("wrong", 401), ("é", 401), (TOKEN, 200)):
        headers = {"Authorization": f"Bearer {given_token}".encode()} if given_token else {}
        assert client.post("/v1/predict", json=JOB, headers=headers).status_code == status
        assert client.get("/metrics", headers=headers).status_code == status
    assert client.get("/v1/health").status_code == 200
    assert "token" in client.get("/openapi.json").json()["components"]["securitySchemes"]


def test_metrics_count_requests_and_jobs(site_bundle):
    client = client_of(site_bundle)
    predict(client, [JOB, JOB])
    predict(client, {"cpus": "x"})
    lines = client.get("/metrics").text.splitlines()
    assert {'hierrun_requests_total{status="422"} 1.0', "hierrun_jobs_total 2.0"} <= set(lines)


def test_a_bad_bundle_is_passed_over_and_a_good_one_taken(bundle, site_bundle):
    client = client_of(bundle)
    old = client.live.model
    for spoil in (lambda: bundle.write_bytes(site_bundle.read_bytes()[:5000]), bundle.unlink):
        spoil()
        client.live.refresh()
        assert client.live.model is old
        assert client.get("/v1/health").json()["stale"] == ["model"]
    with client:
        shutil.copy(site_bundle, bundle)
        deadline = time.monotonic() + 60
        while client.get("/v1/health").json()["stale"] and time.monotonic() < deadline:
            assert predict(client, JOB).status_code == 200
            time.sleep(0.1)
    assert client.live.model is not old


def test_the_sample_never_replaces_a_sites_model(bundle, site_model):
    from dataclasses import replace

    client, contents = client_of(bundle), site_model.contents
    marked = replace(contents, about=replace(contents.about, sample=True))
    replace(site_model, contents=marked).save(bundle)
    client.live.refresh()
    assert predict(client, JOB).json()["sample"] is False


def test_a_fresh_queue_is_taken_in(bundle, site_jobs, tmp_path):
    queue, now = tmp_path / "queue.csv", pd.Timestamp.now("UTC").floor("s")
    asked = site_jobs[["job_id", "user", "queue", "cpus", "requested_walltime_s"]]
    waiting = asked.assign(state="queued", submit_time=now - pd.Timedelta(hours=5))
    write_table(waiting.head(1), queue)
    client, job = client_of(bundle, queue=queue), JOB | {"queue": "long"}
    old = client.live.model
    write_table(waiting, queue)
    client.live.refresh()
    expected = old.with_listing(waiting, None, now).predict(job)["predicted_wait_s"].item()
    assert predict(client, job).json()["predicted_wait_s"] == pytest.approx(expected, rel=0.05)
    assert client.live.model is not old
    assert client.live.model.past is old.past


def test_fresh_history_is_taken_in_and_outlives_a_bad_export(bundle, site_jobs, tmp_path):
    history, later = tmp_path / "recent.csv", site_jobs.tail(5).copy()
    write_table(later, history)
    client = client_of(bundle, [history])
    assert "over a week" in predict(client, JOB).json()["notes"]

    shift = pd.Timestamp.now("UTC").floor("s") - later["end_time"].max()
    later[["submit_time", "start_time", "end_time"]] += shift
    write_table(later, history)
    client.live.refresh()
    history.write_bytes(b"\0" * 100)
    bundle.touch()
    client.live.refresh()
    assert "over a week" not in (predict(client, JOB).json()["notes"] or "")
    assert client.get("/v1/health").json()["stale"] == ["history"]


def test_a_listing_that_comes_every_minute_does_not_flood_the_log(bundle, tmp_path):
    queue, log = tmp_path / "queue.csv", []
    listing = "job_id,state,submit_time\n1,queued,2025-01-20 10:00\n"
    queue.write_text(listing)
    live = live_model(bundle, queue=queue, warn=log.append)
    for text in (listing + "\n", "hello", "hello\n", listing):
        queue.write_text(text)
        live.refresh()
    assumed, kept, loaded = log
    assert "UTC" in assumed
    assert kept.startswith(f"Kept the old queue. {queue}")
    assert loaded == "Loaded the new queue."
