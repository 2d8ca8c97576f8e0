import json

import pytest

from tests.progress.logs import AS_OF


@pytest.fixture
def watch(hierrun):
    """The jobs that `hierrun watch --json` gives, as of the made-up logs' time."""

    def run(*arguments):
        done = hierrun("watch", *arguments, *AS_OF, "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)["jobs"]

    return run
