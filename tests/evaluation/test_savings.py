import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from hierrun.evaluation.savings.backfilling import Policy, Workload, start_times
from hierrun.evaluation.savings.choosing import Contest
from hierrun.evaluation.savings.pools import pools_of
from hierrun.evaluation.savings.wording import waste_tables
from hierrun.features.facts import Facts
from hierrun.files.export import write_table
from hierrun.jobs.frames import conform
from hierrun.predictor.soft import CANDIDATES
from tests.histories import START, site_history

POLICIES = [{"outlived": "request"}, {"outlived": "extend"}, {"are_limits": True}]


def workload(capacity, *jobs):
    """Each job is its submission, cores, runtime and request."""
    return Workload(capacity, *np.array(jobs, dtype=float).T)


def random_workload(seed, count=150, capacity=16):
    rng = np.random.default_rng(seed)
    runtime = rng.integers(1, 3000, count)
    submit, cores = rng.integers(0, 500 * count, count), rng.integers(1, capacity + 1, count)
    request = runtime * rng.integers(1, 9, count)
    return workload(capacity, *zip(np.sort(submit), cores, runtime, request, strict=True))


def history_of(jobs, **columns):
    """The job table of a cluster that planned with the requests."""
    start = start_times(jobs, Policy(jobs.request))
    moments = {"submit_time": jobs.submit, "start_time": start}
    times = {name: START + pd.to_timedelta(each, unit="s") for name, each in moments.items()}
    sizes = {"cpus": jobs.cores, "runtime_s": jobs.runtime, "requested_walltime_s": jobs.request}
    return conform(pd.DataFrame(times | sizes | columns))


@pytest.mark.parametrize("options", POLICIES)
def test_no_replay_uses_more_cores_than_exist_or_starts_a_job_early(options):
    for seed in range(20):
        jobs = random_workload(seed)
        estimates = jobs.runtime * np.random.default_rng(seed).lognormal(0, 1, len(jobs.runtime))
        start = start_times(jobs, Policy(estimates, **options))
        running = (start <= start[:, None]) & (start[:, None] < start + jobs.runtime)
        assert (running @ jobs.cores).max() <= jobs.capacity
        assert (start >= jobs.submit).all()


def test_a_job_is_backfilled_only_if_its_estimate_ends_before_the_reservation():
    jobs = workload(4, (0, 3, 100, 100), (1, 4, 10, 10), (2, 1, 50, 500))
    assert start_times(jobs, Policy(jobs.request)).tolist() == [0, 100, 110]
    assert start_times(jobs, Policy(jobs.runtime)).tolist() == [0, 100, 2]


def test_an_outlived_estimate_becomes_the_request_or_creeps_up():
    jobs = workload(4, (0, 3, 100, 1000), (1, 4, 10, 10), (2, 1, 50, 500))
    estimates = np.array([10.0, 10, 50])
    assert start_times(jobs, Policy(estimates, "request")).tolist() == [0, 100, 10]
    assert start_times(jobs, Policy(estimates, "extend")).tolist() == [0, 100, 110]


def test_a_job_that_its_limit_kills_queues_again():
    jobs = workload(1, (0, 1, 100, 200), (1, 1, 30, 30))
    assert start_times(jobs, Policy(np.array([40.0, 30]), are_limits=True)).tolist() == [70, 40]


def test_only_queues_that_share_no_cores_are_pools_of_their_own():
    def capacities(jobs):
        pools = pools_of(jobs, Facts.of(jobs, {}), np.ones(len(jobs), dtype=bool))
        return sorted(pool.capacity for pool in pools)

    small = history_of(random_workload(1, 300, capacity=8), queue="small")
    large = history_of(random_workload(2, 300), queue="large")
    assert capacities(pd.concat([small, large], ignore_index=True)) == [8, 16]
    assert capacities(large.assign(queue=["day", "night"] * 150)) == [16]


def test_a_rule_that_harms_the_sites_past_is_not_chosen():
    jobs = history_of(random_workload(3, 4000))
    facts, everything = Facts.of(jobs, {}), np.ones(len(jobs), dtype=bool)
    contest = Contest.of(jobs, facts, everything, np.arange(3000, 4000), seed=0)
    runtime = contest.queue.runtime
    predictions = pd.DataFrame({"predicted_runtime_s": runtime, "runtime_high_s": runtime})
    # Beside requests that gave a tenth of these waits, every estimate does harm.
    better_served = replace(contest, by_requests=contest.by_requests / 10)
    assert better_served.winner(predictions, "request").basis == "request"
    worse_served = replace(contest, by_requests=contest.by_requests * 10)
    assert worse_served.winner(predictions, "extend").basis != "request"


@pytest.mark.parametrize("rule", [*CANDIDATES["request"], *CANDIDATES["extend"]])
def test_a_soft_walltime_lies_between_the_time_so_far_and_the_request(rule):
    fields = {
        "predicted_runtime_s": np.array([0.01, 900, 900, 900]),
        "runtime_high_s": np.array([0.1, 5000, 5000, 950]),
    }
    request, elapsed = np.array([30, 400, np.nan, 3600]), np.array([np.nan] * 3 + [2000])
    soft = rule.walltimes(fields, request, elapsed)
    assert (soft > 0).all()
    assert not (soft > request).any()
    assert soft[3] >= 2000


def test_savings_gives_every_policy_and_a_report(hierrun, tmp_path):
    write_table(site_history(60).assign(account="<b>crash</b>"), tmp_path / "jobs.csv")
    report = tmp_path / "savings.html"
    run = hierrun(
        "savings", tmp_path / "jobs.csv", "--cpus", 8, "--jobs", 1, "--report", report, "--json"
    )
    found = json.loads(run.out)
    assert list(found["policies"]) == ["requests", "last_two", "soft", "advice", "truth"]
    assert all(each["slowdown"] >= 1 for each in found["policies"].values())
    assert (found["jobs"], found["cpus"], found["cpus_from"]) == (18, 8, "given")
    assert "model of the scheduler" in report.read_text()
    assert "<b>crash</b>" not in report.read_text()


@pytest.mark.parametrize("column", ["cpus", "requested_walltime_s"])
def test_savings_names_a_missing_column(hierrun, tmp_path, column):
    write_table(site_history(60).assign(**{column: np.nan}), tmp_path / "jobs.csv")
    run = hierrun("savings", tmp_path / "jobs.csv")
    assert run.status == 2
    assert f"has no {column}" in run.err


def test_only_accounts_with_something_to_save_are_listed_as_such():
    idle = [(f"a{number}", 0, 0) for number in range(9)]
    rows = [*idle, ("short", 0, -(2**30)), ("vast", 0, 5 * 2**30), ("killed", 7, np.nan)]
    waste = pd.DataFrame(rows, columns=["account", "warned_core_hours", "freed_memory_byte_hours"])
    waste = waste.assign(solver="unknown", timeouts=1)
    listed = waste_tables(SimpleNamespace(waste=waste))["account"].rows
    assert [row[0] for row in listed] == ["killed", "vast"]
    assert not waste_tables(SimpleNamespace(waste=waste[:10]))
