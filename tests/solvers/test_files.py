"""Includes, confinement, encodings, and files that are not decks."""

import gzip
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.solvers import chunks, find_main_deck, limits, read_deck

EXAMPLES = Path(__file__).parents[2] / "hierrun" / "samples" / "decks"
# For each language: a main deck that includes {}, and a file that holds one node.
LANGUAGES = {
    "nastran": ("SOL 101\nCEND\nBEGIN BULK\nGRID,1\nINCLUDE '{}'\nENDDATA\n", "GRID,2"),
    "abaqus": ("*NODE\n1,0\n*INCLUDE, INPUT={}\n*STEP\n*STATIC\n", "*NODE\n2,0"),
    "radioss": ("/BEGIN\n/NODE\n         1\n#include {}\n/END\n", "/NODE\n         2"),
}
each_language = pytest.mark.parametrize(("main", "node"), LANGUAGES.values(), ids=LANGUAGES)


@each_language
@pytest.mark.parametrize("name", ["sub/mésh.inc", "sub\\mésh.inc", "sub/MéSH.INC"])
def test_includes_are_followed(check, main, node, name):
    check({"main": main.format(name), "sub/mésh.inc": node}, mesh_nodes=2)


def test_includes_are_sought_beside_the_including_file_first(check):
    files = {
        "main": "BEGIN BULK\nINCLUDE 'sub/\n   a.inc'\nENDDATA",
        "sub/a.inc": "include b.inc $ here\nINCLUDE 'c.inc'",
        "sub/b.inc": "GRID,1",
        "b.inc": "GRID,1\n" * 10,
        "c.inc": "GRID,2",
    }
    check(files, mesh_nodes=2)


@each_language
def test_a_missing_include_makes_the_counts_unknown(check, main, node):
    deck = check(main.format("gone.inc"), mesh_nodes=None, elements=None, contacts=None)
    assert "gone.inc" in deck.warnings[0]


@each_language
def test_an_include_loop_is_refused(write, main, node):
    path = write({"a": main.format("b"), "b": main.format("./a")})
    with pytest.raises(InputError, match="Include loop: a -> b -> a"):
        read_deck(path)


def test_includes_have_limits(write, monkeypatch):
    chain = {f"{n}": f"INCLUDE '{n + 1}'" for n in range(40)}
    with pytest.raises(InputError, match="nest over 32 deep"):
        read_deck(write(chain))
    monkeypatch.setattr(limits, "MAX_INCLUDES", 100)
    with pytest.raises(InputError, match="over 100 includes"):
        read_deck(write({f"f{n}": f"INCLUDE 'f{n + 1}'\n" * 10 for n in range(9)} | {"f9": ""}))


def test_a_pipe_is_not_opened(check, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    check(LANGUAGES["nastran"][0].format("pipe"), mesh_nodes=None)


@each_language
@pytest.mark.parametrize("name", ["../secret", "{outside}", "link", "linked/secret", "LINK"])
def test_an_upload_includes_nothing_outside_itself(write, tmp_path, main, node, name):
    name = name.format(outside=tmp_path / "secret")
    path = write({"upload/main": main.format(name), "secret": node})
    (path.parent / "link").symlink_to(tmp_path / "secret")
    (path.parent / "linked").symlink_to(tmp_path)
    assert read_deck(path).parameters["mesh_nodes"] == 2
    deck = read_deck(path, confined_to=path.parent)
    assert deck.parameters["mesh_nodes"] is None
    assert "not in the upload" in deck.warnings[0]


@pytest.mark.parametrize(
    ("inside", "outside", "unknown"),
    [
        ("impact_0000.rad", "impact_0001.rad", "simulated_time"),
        ("impact_0001.rad", "impact_0000.rad", "mesh_nodes"),
        ("chain.adm", "chain.acf", "simulated_time"),
        ("chain.acf", "chain.adm", "parts"),
    ],
)
def test_companion_files_are_confined_too(write, tmp_path, inside, outside, unknown):
    path = write({inside: (EXAMPLES / inside).read_bytes()})
    (tmp_path / outside).symlink_to(EXAMPLES / outside)
    assert read_deck(path).parameters[unknown]
    assert read_deck(path, confined_to=tmp_path).parameters[unknown] is None
    with pytest.raises(InputError, match="outside the upload"):
        read_deck(tmp_path / outside, confined_to=tmp_path)


def test_an_upload_has_lost_its_folders(write, tmp_path):
    path = write({"main": LANGUAGES["nastran"][0].format("mesh/a.inc"), "a.inc": "GRID,2"})
    deck = read_deck(path, confined_to=tmp_path)
    assert deck.parameters["mesh_nodes"] == 2
    assert "in its place" in deck.warnings[0]


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "crlf and ctrl-z": lambda text: text.replace("\n", "\r\n").encode() + b"\x1a",
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "lower case": lambda text: text.lower().encode(),
    "latin-1": lambda text: text.replace("teel", "t\xe9\x85l").encode("latin-1"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_read_the_same_however_they_were_saved(write, tmp_path, save):
    names = [path.name for path in EXAMPLES.iterdir()]
    write({name: save((EXAMPLES / name).read_text()) for name in names})
    for name in names:
        assert read_deck(tmp_path / name) == read_deck(EXAMPLES / name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x04\0\0\0\x03\0\0\0GRID,1", "binary"),
        (gzip.compress(b"GRID,1"), "Unpack it"),
        (b"", "not a deck"),
        (b"job_id,runtime_s\n1,2\n", "not a deck"),
        (b"1   MAY 1, 2024  MSC Nastran  PAGE 1\n   SOL 101\n   CEND\n", "result file"),
        (b"1\n  Abaqus 2024    Date 01-May-2024   Time 10:00:00\n *Heading\n", "result file"),
        (b"GRID,1\n" + b"1" * (2**20 + 1), "line of over"),
    ],
    ids=range(7),
)
def test_what_is_not_a_deck_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_deck(write({"model.dat": content}))


@pytest.mark.parametrize(
    ("names", "main"),
    [("impact_0000.rad impact_0001.rad", "impact_0000.rad"), ("chain.adm chain.acf", "chain.acf")],
)
def test_the_main_deck_among_companions(write, tmp_path, names, main):
    write({name: (EXAMPLES / name).read_bytes() for name in names.split()} | {"notes.txt": "hi"})
    assert find_main_deck(tmp_path) == tmp_path / main


@each_language
def test_the_main_deck_is_the_one_that_includes_the_others(write, tmp_path, main, node):
    path = write({"z": main.format("a"), "a": node})
    assert find_main_deck(tmp_path) == path


def test_an_upload_needs_exactly_one_main_deck(write, tmp_path):
    with pytest.raises(InputError, match="None of the files"):
        find_main_deck(tmp_path)
    write(dict.fromkeys(["a.bdf", "b.bdf"], "SOL 101\nCEND\n"))
    with pytest.raises(InputError, match=r"several main decks: a\.bdf, b\.bdf"):
        find_main_deck(tmp_path)


def test_a_name_in_utf_8_may_hold_the_bytes_of_blanks(check):
    check({"main": "BEGIN BULK\nINCLUDE voilà.inc\nENDDATA", "voilà.inc": "GRID,1"}, mesh_nodes=1)


def test_too_many_listed_numbers_leave_a_generated_mesh_unknown(check, monkeypatch):
    text = "*NODE\n1,0\n2,0\n9,0\n*NGEN\n2,9\n"
    check(text, mesh_nodes=9)
    monkeypatch.setattr(limits, "MAX_HELD_IDS", 2)
    assert "over 2 listed numbers" in check(text, mesh_nodes=None).warnings[-1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be"])
@given(
    lines=st.lists(st.text("GRID 1,ä月", max_size=4), max_size=20),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_chunks_are_whole_lines_with_a_column_for_each_byte(
    write, monkeypatch, encoding, lines, newline
):
    monkeypatch.setattr(chunks, "MAX_LINE_BYTES", 12)
    lines = ["$ a heading", "BEGIN BULK", *lines]
    path = write({"deck": "".join(line + newline for line in lines).encode(encoding)})
    read = list(chunks.chunks(path))
    assert all(chunk.startswith("\n") for chunk in read)
    assert "".join(read).encode("latin-1").decode().split("\n")[1:] == lines


@pytest.mark.parametrize("ending", [b"", b"\n", b"\nGRID,2\n"])
def test_a_line_may_be_just_as_long_as_the_limit(check, ending):
    deck = b"GRID,1\n" + b"$" * limits.MAX_LINE_BYTES
    check({"deck": deck + ending}, mesh_nodes=1 + ending.count(b"GRID"))
    with pytest.raises(InputError, match="line of over"):
        check({"deck": deck + b"$" + ending})
