import socket

import pytest

from hierrun.cli.serve import read_token
from hierrun.errors import InputError
from tests import needs


@pytest.fixture(autouse=True)
def _extra():
    needs.module("fastapi")


def test_there_is_no_falling_back_to_the_sample(hierrun, tmp_path):
    for arguments in ([], ["--model", tmp_path / "missing.hierrun"]):
        run = hierrun("serve", *arguments)
        assert run.status == 2
        assert "model" in run.err


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "10.0.0.5", "head"])
def test_other_addresses_need_a_token(hierrun, host, tmp_path):
    run = hierrun("serve", "--model", tmp_path / "missing.hierrun", "--host", host)
    assert run.status == 2
    assert "--token-file" in run.err


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "localhost"])
def test_loopback_needs_none(host):
    assert read_token(host, None) is None


@pytest.mark.parametrize("text", ["", "short\n", "two words of sixteen characters"])
def test_a_weak_token_is_refused(text, tmp_path):
    (tmp_path / "token").write_text(text)
    with pytest.raises(InputError, match="openssl rand"):
        read_token("127.0.0.1", tmp_path / "token")


def test_a_port_in_use_is_reported(hierrun, site_bundle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = hierrun("serve", "--model", site_bundle, "--port", taken.getsockname()[1])
    assert run.status == 2
    assert "--port" in run.err


@pytest.mark.parametrize("token_file", ["gone", "."])
def test_a_token_that_cannot_be_read_is_bad_input(hierrun, site_bundle, token_file):
    run = hierrun("serve", "--model", site_bundle, "--token-file", token_file)
    assert (run.status, "openssl rand" in run.err) == (2, True)
