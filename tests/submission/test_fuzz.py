"""Whatever a user, a scheduler or a server says, the job goes in or is refused in a sentence."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.cli.submit import command
from hierrun.errors import InputError
from hierrun.schedulers import registered
from hierrun.submission import client
from hierrun.submission.handover import Submission
from tests.server.servers import ESTIMATE

pytestmark = pytest.mark.filterwarnings("error")

SCHEDULERS = registered()
REPLIES = {
    "slurm": ["Submitted batch job 41", "Submitted batch job 41 on cluster west", "41;west", "41"],
    "pbs": ["41.head.lan", "41[].head", "41"],
    "lsf": ["Job <41> is submitted to default queue <normal>."],
    "gridengine": ['Your job 41 ("x") has been submitted', "41.1-9:1", "41"],
}
NOTICES = ["2 options were changed", "7 of 9 licences are free", "Job <9> not found", "2025-03-25"]
OPTIONS = ["-p", "long", "-t5", "--time=1:00", "-J", "a b", "-h", "-l", "x=1,y=2", "-", ":", ""]
# No program can be given a NUL.
TEXT = st.text(st.characters(exclude_characters="\0", codec="utf-8"), max_size=12)
WORDS = st.sampled_from(OPTIONS) | TEXT | TEXT.map("-{}".format) | TEXT.map("--x{}".format)


def mutated(seed):
    def splice(at, length, inserted):
        return seed[:at] + inserted + seed[at + length :]

    return st.builds(splice, st.integers(0, len(seed)), st.integers(0, 8), st.binary(max_size=6))


@pytest.mark.parametrize("name", SCHEDULERS)
@given(data=st.data())
def test_the_id_is_found_among_notices(name, data):
    notices = data.draw(st.lists(st.sampled_from(NOTICES), max_size=3))
    output = "\n".join([*notices, data.draw(st.sampled_from(REPLIES[name])), ""]).encode()
    submission = Submission(SCHEDULERS[name], Path("job.sh"))
    assert re.match(r"41\b", submission._id_in(output))
    job_id = submission._id_in(data.draw(mutated(output)))
    assert job_id is None or re.match(r"[0-9]+($|[.\[])", job_id)


OWN_WORDS = {"--", "--help", *(flag for each in command.params for flag in each.opts)}
OPTIONS = st.lists(WORDS.filter(lambda word: word.partition("=")[0] not in OWN_WORDS))


@given(st.sampled_from(list(SCHEDULERS)), OPTIONS, st.lists(WORDS))
def test_arguments_reach_the_scheduler_as_they_were_typed(name, options, after):
    options = ["-V", *options]
    given = command.make_context("submit", ["job.sh", *options, "--", *after]).params
    assert (list(given["arguments"]), given["script_arguments"]) == (options, after)
    with suppress(InputError):
        submission = Submission(SCHEDULERS[name], Path(os.devnull), options, after)
        script = [] if name == "lsf" else [os.devnull]
        assert submission._command([])[1:] == [*options, *script, *after]
        assert submission.mentions_limit() or name != "slurm" or "-t5" not in options


@given(mutated(b"HTTP/1.1 200 OK\r\nServer: x\r\n\r\n" + json.dumps(ESTIMATE).encode()))
def test_a_servers_reply_is_an_estimate_or_none(reply):
    with mock.patch.object(client, "_post", return_value=reply), suppress(client.NoEstimate):
        answer = client.ask("http://127.0.0.1", {}, 1)
        assert 0 < answer["runtime_low_s"] <= answer["runtime_high_s"] < 1e10
