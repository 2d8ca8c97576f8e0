import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hierrun.baselines.waits.features import busiest_queues, paper_features
from hierrun.errors import InputError
from hierrun.features.facts import Facts
from hierrun.features.past import Past
from hierrun.features.queue.cluster import PHASES, QUEUED, RUNNING, Cluster, waits
from hierrun.features.queue.encoder import QUEUED_SINCE, Sources, WaitEncoder
from hierrun.features.queue.spans import Ledger, Spans
from hierrun.predictor.wait.census import Census
from hierrun.predictor.wait.listing import Listing
from tests.wait.helpers import CORES, at, crowded_history, finished_by, listing_at, table

HISTORY = crowded_history(200)
FATES = table(
    {"state": "completed", "submit_time": 0, "start_time": 10, "end_time": 100, "cpus": 1},
    {
        "state": "completed",
        "submit_time": 0,
        "eligible_time": 40,
        "start_time": 70,
        "end_time": 80,
        "cpus": 2,
    },
    {"state": "cancelled", "submit_time": 5, "end_time": 30, "cpus": 4},
    {"state": "held", "submit_time": 5, "cpus": 8},
    {"state": "queued", "submit_time": 50, "cpus": 16},
    {"state": "completed", "submit_time": 200, "start_time": 190, "end_time": 300, "cpus": 32},
    {"state": "completed", "submit_time": 400, "runtime_s": 5, "cpus": 64},
)


def asked_at(*seconds):
    return Facts(len(seconds), {"submit_time": np.array([at(s).timestamp() for s in seconds])})


def test_held_and_cancelled_jobs_are_queued_only_while_they_could_start():
    cluster, jobs = Cluster(Facts.of(FATES, {})), asked_at(0, 10, 11, 31, 41, 60, 71, 101)
    assert cluster.load(QUEUED, jobs)["cores"].tolist() == [0, 5, 4, 0, 2, 18, 16, 16]
    assert cluster.load(RUNNING, jobs)["cores"].tolist() == [0, 0, 1, 1, 1, 1, 3, 0]
    assert cluster.load(QUEUED, asked_at(60))["age"] == 20 + 10


def test_the_wait_counts_from_eligibility_and_every_job_is_accounted_for():
    facts = Facts.of(FATES, {})
    np.testing.assert_array_equal(waits(facts), [10, 30, *[np.nan] * 5])
    census = Census.of(FATES, facts)
    assert census == Census(
        known=2, waited=2, released=1, negative=1, held=1, queued=1, cancelled_in_queue=1, unknown=1
    )
    assert "1 job with a negative wait: not learnt from." in census.sentences()
    assert "2 queue waits" in census.shortfall()


@given(
    st.lists(st.tuples(*[st.integers(0, 12)] * 2, st.integers(0, 2)), max_size=25),
    st.lists(st.tuples(st.integers(-1, 13), st.integers(0, 3)), min_size=1, max_size=8),
)
def test_look_ups_agree_with_looking_at_every_span(spans, questions):
    begin, end, keys = np.array(spans, dtype=float).reshape(-1, 3).T
    moments, wanted = np.array(questions, dtype=float).T
    end, keys = np.where(end == 12, np.inf, end), np.where(keys == 2, np.nan, keys)
    indexed, amounts = Spans.of(begin, end, []), 2 ** np.arange(len(spans))
    inside = (begin < moments[:, None]) & (moments[:, None] <= end) & (keys == wanted[:, None])
    assert (Ledger(indexed, keys, [amounts]).at(wanted, moments) == inside @ amounts).all()
    for found, mask in zip(indexed.members(moments, 3, keys=(wanted, keys)), inside, strict=True):
        latest = sorted(np.flatnonzero(mask), key=lambda row: (begin[row], row), reverse=True)
        assert found.tolist() == [*latest, -1, -1, -1][:3]


@settings(max_examples=25)
@given(
    st.integers(1, 199),
    st.sampled_from(["submit_time", "start_time", "end_time"]),
    st.integers(0, 1),
)
def test_features_from_a_listing_equal_those_rebuilt_from_the_history(row, event, delay):
    moment = HISTORY[event].fillna(HISTORY["end_time"])[row] + pd.Timedelta(seconds=delay)
    job = Facts.of(HISTORY.iloc[[row]], {}).having(
        submit_time=np.array([moment.timestamp()]),
        **{QUEUED_SINCE: np.array([moment.timestamp() - 500])},
    )
    whole, shown = Facts.of(HISTORY, {}), listing_at(HISTORY, moment).iloc[::-1]
    listing = Listing.of(shown, moment.timestamp(), received=0)
    rebuilt = Sources(Past(whole), Cluster(whole))
    live = Sources(Past(Facts.of(finished_by(HISTORY, moment), {})), listing.cluster)
    encoder, thresholds = WaitEncoder("user", CORES, already_queued=True), np.log([[5, 500, 5000]])
    features = [
        np.append(
            encoder.evidence(job, sources).questions(thresholds),
            paper_features(job, sources.cluster, busiest_queues(whole)),
        )
        for sources in (rebuilt, live)
    ]
    np.testing.assert_array_equal(*features)


def test_a_listing_tells_its_own_time_where_it_can():
    running = {"state": "running", "submit_time": 0, "start_time": 10}
    queued, soon, later = {"state": "queued", "submit_time": 50}, at(900), at(10**6)

    def taken(received, *jobs):
        return Listing.of(table(*jobs), None, received.timestamp()).time

    assert taken(later, running | {"runtime_s": 600}, queued) == at(610).timestamp()
    assert taken(soon, {"state": "running", "submit_time": 0, "runtime_s": 9}) == soon.timestamp()
    assert taken(soon, running, queued) == soon.timestamp()
    assert taken(later, running, queued) == at(51).timestamp()


def test_a_listing_without_times_still_fills_the_cluster():
    jobs = table({"state": "running", "runtime_s": 60, "cpus": 4}, {"state": "queued", "nodes": 2})
    cluster = Listing.of(jobs, None, at(0).timestamp()).cluster
    assert [cluster.load(phase, asked_at(0))["cores"] for phase in PHASES] == [2, 4]
    assert cluster.load(RUNNING, asked_at(0))["age"] == 60
    assert np.isnan(waits(cluster.facts)).all()


def test_a_history_is_not_taken_for_an_empty_queue():
    with pytest.raises(InputError, match="looks like a history"):
        Listing.of(HISTORY, None, 0)
