import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.files.text import decode, start_of
from tests.history.helpers import read, values

NAMES = st.lists(st.sampled_from(["Tür", "José", "°C", "€", "ÄÖÜ", "hood", "$$", "\n"]), max_size=9)


@given(st.text(st.characters(exclude_categories=["C"])))
def test_utf8_is_never_taken_for_anything_else(name):
    text = f"name,runtime_s\n{name},60\n"
    assert decode(text.encode()) == text


@given(NAMES, st.sampled_from(["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]))
def test_text_comes_back_as_it_was_saved(names, encoding):
    text = "name,runtime_s\n" + ",".join(names) + ",60\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["", "é", "Tür\n", "étés"])
def test_a_few_letters_of_cp1252_are_not_utf16(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_start_of_a_file_reads_like_the_whole(encoding):
    text = "Durée (s),name\n60,解析 Tür\n" * 3
    for size in range(8, 70, 2):
        assert text.startswith(decode(start_of(text.encode(encoding), size)))


@given(st.binary(max_size=40))
def test_any_bytes_give_text_that_can_be_stored(data):
    text = decode(data)
    assert text.encode().decode() == text


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("name", ["Zoë", "Álvaro", "解析”"])
def test_a_file_that_mixes_encodings_loses_no_job(mark, name):
    data = mark + f"job_id,user,runtime_s\n1,{name},60\n".encode() + b"2,J\xfcrgen,70\n"
    assert values(read(data), "job_id", "runtime_s") == [("1", 60), ("2", 70)]
