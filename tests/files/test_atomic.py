import errno
import os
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
    assert len(list(old.parent.iterdir())) == 2
    write_text(old, "new")
    assert list(old.parent.iterdir()) == [old]


def test_only_abandoned_scratch_files_are_removed(old):
    names = [".partial-0123456789ab.csv", ".partial-0123456789ab-00000000-1.csv", ".partial-mine"]
    for name in names:
        old.with_name(name).touch()
    with written_whole(old.with_name("other.csv")) as busy:
        busy.write_text("busy")
        write_text(old, "new")
        assert len(list(old.parent.glob(".partial-*"))) == 4
    for name in names:
        os.utime(old.with_name(name), (0, 0))
    write_text(old, "newer")
    assert [path.name for path in old.parent.glob(".partial-*")] == [".partial-mine"]


def test_links_and_permissions_survive(old):
    old.chmod(0o640)
    link = old.with_name("latest.csv")
    link.symlink_to(old)
    write_text(link, "new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no folder .*absent"):
        write_text(tmp_path / "absent" / "jobs.csv", "")
