"""What a real Slurm and the real recorder have just written goes through its page."""

import os
import subprocess
import sys

import pytest

from tests import needs
from tests.slurm import slurm, wait_for  # noqa: F401

LISTINGS = [("squeue", "--all", "--json"), ("scontrol", "--all", "show", "job")]
# A network of two adapters wired to each other, which nothing else uses and nothing can leave.
OWN_NETWORK = """mount -t sysfs sysfs /sys
ip link add near type veth peer name far
ip address add 192.0.2.1/24 dev near
ip link set near up
ip link set far up
exec "$@"
"""
BUSY_FOR_A_THIRD_OF_EACH_SECOND = """import socket, time
sender = socket.socket(type=socket.SOCK_DGRAM)
sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
start = time.monotonic()
for step in range(12 * 30):
    time.sleep(max(0, start + step / 30 - time.monotonic()))
    if step % 30 < 10:
        sender.sendto(bytes(1000), ("192.0.2.255", 9))
"""


def test_a_listing_from_slurm_is_scored(visit, slurm):  # noqa: F811
    def submit(*options):
        return slurm.run("sbatch", "--parsable", "--output=/dev/null", *options, "--wrap=sleep 300")

    running = submit("--job-name=door", "--ntasks=8", "--time=10").stdout.strip()
    queued = submit("--job-name=roof", "--ntasks=2", "--time=120").stdout.strip()
    try:
        wait_for(lambda: slurm.run("squeue", "-hj", running, "-o%T").stdout.strip() == "RUNNING")
        listings = [slurm.run(*command).stdout for command in LISTINGS]
    finally:
        slurm.run("scancel", running, queued)

    for listing in listings:
        visitor = visit("score", at=None).upload({"queue.txt": listing})
        assert "0 could not be scored" in visitor.card
        jobs = visitor.page.dataframe[0].value.set_index("job_id").loc[[running, queued]]
        assert jobs["name"].tolist() == ["door", "roof"]
        assert jobs["state"].tolist() == ["running", "queued"]
        assert jobs["requested_walltime_s"].tolist() == [600, 7200]
        assert (jobs["time_to_finish_s"] > 0).all()
        assert jobs["p_hit_limit"].between(0, 100).all()


def test_a_recording_of_the_adapters_shows_the_jobs_period(visit, tmp_path):
    needs.require(os.geteuid() == 0, "root, to make a network")
    needs.program("ip")
    recording = tmp_path / "traffic.csv"
    isolated = [needs.program("unshare"), "--net", "--mount", "sh", "-ec", OWN_NETWORK, "sh"]
    record = [sys.executable, "-m", "hierrun", "traffic", "record", "--source", "interface"]
    job = [sys.executable, "-c", BUSY_FOR_A_THIRD_OF_EACH_SECOND]
    options = ["--interval", "0.1", "--out", recording]
    subprocess.run([*isolated, *record, *options, "--", *job], check=True, timeout=120)

    visitor = visit("traffic").upload({"traffic.csv": recording.read_bytes()})
    figures = {metric.label: metric.value for metric in visitor.page.metric}
    assert float(figures["Period"].removesuffix(" s")) == pytest.approx(1, abs=0.15)
    assert int(figures["Quiet windows ahead"]) >= 1
