import json
import zipfile

import pandas as pd
import pyarrow.parquet as pq
import pytest

import hierrun
from hierrun.storage import archive
from tests.histories import site_history


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def test_saving_and_loading_changes_no_prediction(tmp_path):
    jobs = site_history(80).drop(columns=["user", "requested_walltime_s"])
    model = hierrun.train(jobs[:60])
    model.save(tmp_path / "first")
    loaded = hierrun.load(tmp_path / "first")
    pd.testing.assert_frame_equal(loaded.predict(jobs), model.predict(jobs), check_exact=True)
    hierrun.train(jobs[:60].sample(frac=1, random_state=0)).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_bundle_holds_no_pickle_and_no_readable_name(site_bundle):
    with zipfile.ZipFile(site_bundle) as file:
        for name in file.namelist():
            assert name.endswith((".json", ".ubj", ".parquet"))
            for secret in (b"analyst_", b"bracket", b"secret_project"):
                assert secret not in file.read(name)
        schema = pq.read_schema(file.open("history.parquet"))
    assert {str(column) for column in schema.types} == {"double"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda name, content: None if name == "boosters/0.ubj" else content,
        lambda name, content: content[:-50] if name == "boosters/1.ubj" else content,
        lambda name, content: b"" if name == "boosters/1.ubj" else content,
        lambda name, content: content[:100] if name == "history.parquet" else content,
        lambda name, content: content.replace(b'"views"', b'"viws"'),
    ],
)
def test_a_damaged_member_is_refused(site_bundle, tmp_path, damage):
    with pytest.raises(hierrun.InputError, match="bad is damaged"):
        hierrun.load(rewritten(site_bundle, tmp_path / "bad", damage))


@pytest.mark.parametrize("length", [0, 10, 50_000])
def test_a_cut_off_copy_is_refused(site_bundle, tmp_path, length):
    (tmp_path / "bad").write_bytes(site_bundle.read_bytes()[:length])
    with pytest.raises(hierrun.InputError, match="bad is damaged"):
        hierrun.load(tmp_path / "bad")


def test_a_newer_bundle_asks_for_an_upgrade(site_bundle, tmp_path):
    def newer(name, content):
        is_manifest = name == "manifest.json"
        return json.dumps(json.loads(content) | {"format_version": 99}) if is_manifest else content

    with pytest.raises(hierrun.InputError, match=r"version 99.*Upgrade"):
        hierrun.load(rewritten(site_bundle, tmp_path / "new", newer))


def test_an_oversized_bundle_is_refused(site_bundle, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(hierrun.InputError, match="the limit for a model"):
        hierrun.load(site_bundle)
