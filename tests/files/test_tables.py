import csv
import io
import json

import pandas as pd
import pytest
from openpyxl import load_workbook

from hierrun.errors import InputError
from hierrun.files.export import table_bytes, unguarded, write_table

TEXTS = ["=1+1", "+cmd", "-x", "@SUM(A1)", "\t=1", "'=kept", "a;=b", 'say "hi"\nthere', "-5", "ok"]


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".TSV", "\t")])
def test_text_is_no_formula_and_reads_back(suffix, delimiter):
    text = table_bytes(pd.DataFrame({"=name": TEXTS}), suffix).decode()
    cells = [cell for (cell,) in csv.reader(io.StringIO(text), delimiter=delimiter)]
    assert [cell for cell in cells if cell[0] in "=+-@\t"] == ["-5"]
    assert unguarded(pd.Series(cells)).tolist() == ["=name", *TEXTS]


def test_excel_holds_text_as_text():
    frame = pd.DataFrame({"name": ["=1+1", "#N/A", "bell\a"], "cpus": [1.0, 2.5, None]})
    sheet = load_workbook(io.BytesIO(table_bytes(frame, ".xlsx"))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet[2]] == ["=1+1", 1]


def test_times_numbers_and_unknowns():
    time = pd.to_datetime(["2025-03-04 09:00+01:00", None])
    frame = pd.DataFrame({"at": time, "bytes": [2.0**40, None]})
    assert table_bytes(frame, ".csv") == b"at,bytes\n2025-03-04T08:00:00Z,1099511627776\n,\n"
    assert json.loads(table_bytes(frame, ".json"))[1] == {"at": None, "bytes": None}
    assert table_bytes(frame[:0], ".csv") == b"at,bytes\n"


@pytest.mark.parametrize(("name", "reason"), [("a.xlsx", "too long"), ("a.doc", r"\.parquet")])
def test_a_refusal_leaves_the_old_file(tmp_path, name, reason):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=reason):
        write_table(pd.DataFrame({"name": ["x" * 40_000]}), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
