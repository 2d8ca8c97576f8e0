import errno
import signal
import subprocess
import sys

import pytest

from hierrun.errors import InputError
from hierrun.files.atomic import write_text, written_whole

KILLED_MIDWAY = """
import os, signal, sys
from pathlib import Path
from hierrun.files.atomic import written_whole
with written_whole(Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "jobs.csv"
    path.write_text("old")
    return path


def test_a_full_disk_leaves_the_old_file_and_no_litter(old):
    def fill_the_disk():
        with written_whole(old) as scratch:
            scratch.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match=r"jobs\.csv: No space left"):
        fill_the_disk()
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_a_kill_leaves_the_old_file(old):
    run = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, old], check=False)
    assert run.returncode == -signal.SIGKILL
    assert old.read_text() == "old"


def test_links_and_permissions_survive(old):
    old.chmod(0o640)
    link = old.with_name("latest.csv")
    link.symlink_to(old)
    write_text(link, "new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no folder .*absent"):
        write_text(tmp_path / "absent" / "jobs.csv", "")
