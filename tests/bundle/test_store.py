import contextlib
import dataclasses
import functools
import json
import operator
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hierrun
from hierrun.bundle import manifest as schema
from hierrun.bundle import store
from hierrun.files import archive
from tests.histories import site_history

STORED = Path(__file__).parents[1] / "stored" / "bundle-v1.hierrun"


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
        lambda name, content: None if name.endswith(".ubj") else content,
        lambda name, content: content[:-50] if name.endswith(".ubj") else content,
        lambda name, content: b"" if name.endswith(".ubj") else content,
        lambda name, content: content[:100] if name == "history.parquet" else content,
        lambda name, content: content.replace(b'"encoder"', b'"encodr"'),
    ],
)
def test_a_damaged_member_is_refused(site_bundle, tmp_path, damage):
    with pytest.raises(hierrun.InputError, match="bad is damaged"):
        hierrun.load(rewritten(site_bundle, tmp_path / "bad", damage))


def places(document, path=()):
    items = enumerate(document[:2]) if isinstance(document, list) else ()
    for key, value in document.items() if isinstance(document, dict) else items:
        yield (*path, key)
        yield from places(value, (*path, key))


@given(st.integers(0, 10**6), st.sampled_from([None, -1, 1e308, "?", [[]], {"?": 0}]))
def test_an_edited_manifest_is_refused(tmp_path, number, value):
    with zipfile.ZipFile(STORED) as file:
        manifest = json.loads(file.read("manifest.json"))
    *path, last = (found := list(places(manifest)))[number % len(found)]
    parent = functools.reduce(operator.getitem, path, manifest)
    parent[last] = "?" if parent[last] == value else value
    edited = {"manifest.json": json.dumps(manifest)}
    with pytest.raises(hierrun.InputError):
        hierrun.load(rewritten(STORED, tmp_path / "bad", edited.get))


@given(st.integers(-9000, 9000), st.binary(min_size=1, max_size=4))
def test_changed_bytes_are_refused_or_change_nothing(tmp_path, place, junk):
    """Both ends of the file: the manifest comes first, and the zip's own directory last."""
    content = bytearray(STORED.read_bytes())
    content[place : place + len(junk)] = junk
    (tmp_path / "bad").write_bytes(content)
    with contextlib.suppress(hierrun.InputError):
        assert store.read(tmp_path / "bad")[0].about == store.read(STORED)[0].about


def test_a_bundle_may_be_unpacked_and_zipped_again(tmp_path):
    shutil.unpack_archive(STORED, tmp_path / "parts", "zip")
    (tmp_path / "parts" / ".DS_Store").write_text("litter")
    again = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "parts")
    assert hierrun.load(again).predict({"cpus": 1}).at[0, "predicted_runtime_s"] > 0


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


def test_the_schema_stores_every_field_of_the_live_classes():
    """A field with a default would otherwise be lost in silence."""
    sections = [each for each in vars(schema).values() if getattr(each, "live", None)]
    assert len(sections) > 10
    for section in sections:
        assert {each.name for each in dataclasses.fields(section.live)} == {*section.model_fields}
