import gzip
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hierrun.app import uploads
from hierrun.app.job_files import read_job
from hierrun.errors import InputError
from hierrun.jobs.solvers import shipped_solvers
from tests.app.visitors import DECKS, zipped

PLATE = (DECKS / "plate.bdf").read_bytes()
SOLVERS = shipped_solvers()
GRIDS = b"GRID,1,,0.,0.,0.\nGRID,2,,1.,0.,0.\n"
SCRIPT = b"#!/bin/sh\n#PBS -l walltime=2:00:00\nnastran %s\n"


@dataclass
class Upload:
    name: str
    content: bytes

    def getvalue(self):
        return self.content


def read(files):
    return read_job([Upload(*each) for each in files.items()], SOLVERS)


def including(name):
    return f"SOL 101\nCEND\nBEGIN BULK\nINCLUDE '{name}'\nENDDATA\n".encode()


@pytest.mark.parametrize(
    "files",
    [
        {"main.bdf": including("mesh/grids.bdf"), "grids.bdf": GRIDS},
        {"a.zip": zipped({"a/main.bdf": including("mesh/g.bdf"), "a/mesh/g.bdf": GRIDS})},
        {"a.zip": zipped({"a\\main.bdf": including("mesh\\g.bdf"), "a\\mesh\\g.bdf": GRIDS})},
        {"main.bdf.gz": gzip.compress(including("g.bdf")), "g.bdf": GRIDS},
    ],
)
def test_a_deck_is_read_with_its_includes(files):
    found = read(files)
    assert (found.sources, found.job["mesh_nodes"]) == (["main.bdf"], 2)


def test_a_script_picks_its_deck_out_of_a_folder():
    run = {"job.pbs": SCRIPT % b"b.bdf", "tidy.sh": "#!/bin/sh\n", "a.bdf": PLATE, "b.bdf": PLATE}
    found = read({"run.zip": zipped(run | {"archive/b.bdf": GRIDS})})
    assert (found.sources, found.job["mesh_nodes"]) == (["job.pbs", "b.bdf"], 425)
    assert found.job["requested_walltime_s"] == 7200
    assert not {"workdir", "deck", "command"} & found.job.keys()


def test_includes_that_were_all_found_give_no_warning():
    assert read({"main.bdf": including("mesh/grids.bdf"), "grids.bdf": GRIDS}).warnings == []


def test_a_deck_beside_the_scripts_own_is_named():
    found = read({"job.pbs": SCRIPT % b"b.bdf", "a.bdf": PLATE, "b.bdf": PLATE})
    assert found.warnings == ["Not used, since b.bdf does not include it: a.bdf."]


@pytest.mark.parametrize(
    "names", [("impact_0000.rad", "impact_0001.rad"), ("chain.acf", "chain.adm")]
)
def test_a_decks_own_parts_are_not_called_spare(names):
    found = read({name: (DECKS / name).read_bytes() for name in names})
    assert not [each for each in found.warnings if "Not used" in each]


def test_a_script_is_not_paired_with_a_deck_that_it_does_not_name():
    found = read({"job.pbs": SCRIPT % b"wing.bdf", "plate.bdf": PLATE})
    assert found.sources == ["job.pbs"]
    assert "job.pbs runs wing.bdf, so plate.bdf was not used" in found.warnings[0]


@pytest.mark.parametrize("name", ["README", "README.md", "notes.txt"])
@pytest.mark.parametrize("job", [{"job.pbs": SCRIPT % b"a.bdf"}, {"a.bdf": PLATE}])
def test_a_readme_gets_no_file_refused(name, job):
    prose = b"# Door\n#PBS -l walltime=1:00:00\n" if name.endswith("md") else b"Ask Ann.\n"
    assert read(job | {name: prose}).sources == list(job)


def test_an_include_outside_the_upload_is_not_read(tmp_path):
    (tmp_path / "g.bdf").write_bytes(GRIDS)
    found = read({"main.bdf": including(tmp_path / "g.bdf")})
    assert "mesh_nodes" not in found.job
    assert "not in the upload" in found.warnings[0]


def test_a_scripts_deck_outside_the_upload_is_not_read(tmp_path):
    script = {"job.pbs": SCRIPT % bytes(tmp_path / "plate.bdf")}
    absent = read(script)
    (tmp_path / "plate.bdf").write_bytes(PLATE)
    assert read(script) == absent
    assert "mesh_nodes" not in absent.job


def test_zip_members_cannot_land_outside_their_folder(tmp_path, monkeypatch):
    (root := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.setattr(uploads, "_root", lambda: root)
    names = ["../../up", "x/../../../up", "x\\..\\..\\..\\up", str(tmp_path / "absolute")]
    archive = Upload("a.zip", zipped(dict.fromkeys(names, "text")))
    with uploads.unpacked([archive, Upload("../../loose", b"text")]) as folder:
        written = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert written
        assert all(path.is_relative_to(folder) for path in written)
    assert not list(root.iterdir())


def test_too_many_files_are_refused(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_DECK_FILES", 2)
    with pytest.raises(InputError, match="over 2 files"):
        read({"a.zip": zipped(dict.fromkeys("abc", ""))})


@given(st.text(max_size=300), st.integers(0, 400), st.binary(max_size=4))
@example("a" * 300, 0, b"")
@example("a\0b", 0, b"")
def test_any_name_and_any_damage_give_a_job_or_a_sentence(name, place, noise):
    packed = zipped({"job.pbs": SCRIPT % b"a.bdf", "a.bdf": including("g.bdf")})
    with suppress(InputError):
        damaged = packed[:place] + noise + packed[place + len(noise) :]
        assert read({"a.zip": damaged, name: GRIDS}).sources
