import datetime
import io
import json

import pandas as pd
import pytest
from openpyxl import Workbook

from hierrun.errors import InputError
from hierrun.files.export import table_bytes
from hierrun.jobs.table import COLUMNS, NUMBER
from tests.history.helpers import GB, read, utc, values, warned


@pytest.mark.parametrize(
    ("heading", "cells", "seconds"),
    [
        ("Run time [h]", ["1,1", "2"], [3960, 7200]),
        ("RUNTIME_MINUTES", ["1.5"], [90]),
        ("elapsedSec", ["1.234,5", "1.500"], [1234.5, 1500]),
        ("Duration in hours", ["1:30"], [5400]),
        ("Duration (mm:ss)", ["1:30"], [90]),
        ("Runtime", ["2h 30m", "1 day, 0:00:01", "45 min", "n/a"], [9000, 86_401, 2700, None]),
        ("Durée (s)", ["1\u202f234,5", "1e3"], [1234.5, 1000]),
        ("runtime_s", ["1,234.5", "1,500", "-1"], [1234.5, 1500, None]),
    ],
)
def test_durations(heading, cells, seconds):
    text = f"User;{heading}\n" + "".join(f"eva;{cell}\n" for cell in cells)
    assert values(read(text), "runtime_s") == seconds


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("25/03/2025 14:30", "2025-03-25 13:30"),
        ("3/25/25 2:30 PM", "2025-03-25 13:30"),
        ("05.03.2025 14:30:05", "2025-03-05 13:30:05"),
        ("2025/03/05", "2025-03-04 23:00"),
        ("5 Mar 2025 14:30", "2025-03-05 13:30"),
        ("05-Mar-25 14:30", "2025-03-05 13:30"),
        ("March 5, 2025 12:30 AM", "2025-03-04 23:30"),
        ("2025-03-05T14:30:00+0530", "2025-03-05 09:00"),
        ("2025-03-05 14:30:00.5Z", "2025-03-05 14:30:00.5"),
        ("Wed Mar  5 14:30:00 EST 2025", "2025-03-05 19:30"),
        ("5. März 2025 14:30 GMT+02", "2025-03-05 12:30"),
        ("5 Mar 2025 24:00", "2025-03-05 23:00"),
        ("20250305143000", "2025-03-05 13:30"),
        ("5 3 2025 14:30 cet", "2025-03-05 13:30"),
        ("05/Mar/2025:14:30:05 +0000", "2025-03-05 14:30:05"),
        ("Weds 5 Mar 2025-14:30:05", "2025-03-05 13:30:05"),
        ("5 Mar 2025 2:30 p.m.", "2025-03-05 13:30"),
        ("45721,5", "2025-03-05 11:00"),
        ("1741185000000", "2025-03-05 14:30"),
    ],
)
def test_times(cell, expected):
    reading = read(f"Submitted;runtime_s\n{cell};1\n", timezone="Europe/Rome")
    assert values(reading, "submit_time") == [utc(expected)]


@pytest.mark.parametrize(
    ("text", "asked", "option", "column", "expected"),
    [
        (
            "User,Runtime\na,90\n",
            "--unit Runtime=",
            {"units": {"runtime": "min"}},
            "runtime_s",
            5400,
        ),
        ("User,Runtime\na,1:30\n", "--unit", {"units": {"Runtime": "h"}}, "runtime_s", 5400),
        ("User;runtime_s\na;1.500\n", "--decimal", {"decimal": "comma"}, "runtime_s", 1500),
        ("User,Took (h)\na,2\n", "--map", {"columns": {"runtime": "took"}}, "runtime_s", 7200),
        (
            "Start,runtime_s\n03/04/2025,1\n",
            "line 2.*--date-order",
            {"date_order": "mdy"},
            "start_time",
            utc("2025-03-04"),
        ),
    ],
)
def test_what_is_ambiguous_is_asked_for_by_name(text, asked, option, column, expected):
    with pytest.raises(InputError, match=asked):
        read(text)
    assert values(read(text, **option), column) == [expected]


def test_an_optional_column_without_a_unit_waits_for_one():
    reading = read("runtime_s,Memory\n5,16\n")
    assert values(reading, "requested_memory_bytes", "Memory") == [(None, 16)]
    assert "--unit Memory=" in warned(reading)


def test_times_show_the_unit():
    reading = read("Start,End,Runtime\n2025-01-01 08:00:00,2025-01-01 08:30:20,30\n")
    assert values(reading, "runtime_s") == [1820]
    assert "'Runtime' is in min" in warned(reading)


def test_a_unit_does_not_make_another_column_look_known():
    reading = read("runtime_s,CPU hours,user_s\n5,16,3\n")
    assert values(reading, "cpus", "user", "CPU hours") == [(None, None, 16)]


CLEAN = "Job,User,Cores,Runtime (min),Memory (GB)\n007,Zoë,8,1.5,2\n8,NA,16,20,4\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ë", "e\u0308"),
        CLEAN.replace(",", " \t ").upper().replace("ZOË", "Zoë"),
        "\ufeffsep=;\r\nRuns; March\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",") + ";;;;\n",
        "\n".join(", ".join(f'"{c}"' for c in line.split(",")) for line in CLEAN.split("\n")[:3]),
        CLEAN.replace("(min),Memory (GB)", ",Memory\n,,-,[min],GB"),
        CLEAN + "Total,,24,21.5,6\n",
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_files_as_people_save_them(saved):
    assert values(read(saved), "job_id", "user", "cpus", "runtime_s", "requested_memory_bytes") == [
        ("007", "Zoë", 8, 90, 2 * GB),
        ("8", "NA", 16, 1200, 4 * GB),
    ]


def test_a_stray_quote_spoils_no_other_line():
    reading = read('name,runtime_s\n"two\nlines",1\n"12 inch,2\nb,3\nc,oops\n"d, e",5\n')
    assert values(reading, "name") == ["two\nlines", '"12 inch', "b", "d, e"]
    assert "line 6: runtime_s is not a duration" in warned(reading)


def test_parameters_get_their_declared_types():
    reading = read(
        "Solver;NODES;Elements;analysis TYPE;Large displacements;Solid share;Note;Runtime (s)\n"
        "Abaqus 2024;1.250.000;120k;Nonlinear Static;Yes;25%;007;5\n"
    )
    columns = ("solver", "mesh_nodes", "nodes", "elements", "analysis", "nlgeom", "solid_share")
    assert values(reading, *columns, "Note") == [
        ("abaqus", 1_250_000, None, 120_000, "nonlinear_static", 1, 0.25, "007")
    ]


def test_every_row_comes_back_for_scoring():
    reading = read("job_id,cpus,Walltime\n1,4,2h\n1,4,2h\n2,many,1h\n3\n", keep_bad_rows=True)
    rows = values(reading, "job_id", "cpus", "requested_walltime_s")
    assert rows == [("1", 4, 7200), ("1", 4, 7200), ("2", None, 3600), ("3", None, None)]
    assert values(reading, "error")[:3] == [None, None, "cpus is not a number: 'many'"]
    assert "fewer fields" in values(reading, "error")[3]


def test_workbook():
    book = Workbook()
    book.active.append(["Ask the user about these"])
    for month, runtime in (
        ("March", datetime.time(2, 30)),
        ("April", datetime.timedelta(hours=26)),
    ):
        sheet = book.create_sheet(month)
        for row in ([month], [], [None, "Job ID", "Start", "Runtime"]):
            sheet.append(row)
        sheet.append([None, float(len(book.worksheets)), datetime.date(2025, 3, 4), runtime])
    sheet.append([None, 9, "#REF!", "1h"])
    book.save(file := io.BytesIO())
    reading = read(file.getvalue())
    assert values(reading, "job_id", "runtime_s") == [("2", 9000), ("3", 93_600)]
    assert "row April!5: Start is not a time" in warned(reading)
    assert "sheet 'Sheet' is not a table" in warned(reading)


FRAME = pd.DataFrame({"Job": [1, 2], "runtime_s": [1.234, None], "End": [utc("2025-03-04")] * 2})


@pytest.mark.parametrize(
    "saved",
    [
        *(FRAME.to_json(orient=way, date_format="iso") for way in ("records", "columns", "split")),
        FRAME.to_json(orient="records", lines=True, date_format="iso"),
        "// runs\n" + FRAME.to_json(orient="records", indent=1, date_format="iso"),
        json.dumps({"jobs": FRAME.astype(str).to_dict("records")}, indent=1),
        FRAME.to_parquet(),
    ],
)
def test_json_and_parquet(saved):
    day = utc("2025-03-04")
    assert values(read(saved), "job_id", "runtime_s", "end_time") == [
        ("1", 1.234, day),
        ("2", None, day),
    ]


def test_a_damaged_json_line():
    reading = read('{"runtime_s": 1\n{"runtime_s": 2}\n{"runtime_s": 3}\n')
    assert values(reading, "runtime_s") == [2, 3]
    assert "line 1: not a JSON object" in warned(reading)


def test_json_that_is_not_qstats_is_not_repaired():
    with pytest.raises(InputError, match=r"JSON is damaged .*line 2"):
        read('[\n{"runtime_s": 1,}\n]')


@pytest.mark.parametrize(
    "cell", ["March 2025", "32 Mar 25", "5 March", "14:30", "5 Mar 2025 14:30 IST"]
)
def test_no_part_of_a_time_is_made_up(cell):
    reading = read(f"Start,runtime_s\n2025-03-05,1\n{cell},2\n")
    assert values(reading, "runtime_s") == [1]
    assert "line 3: Start is not a time" in warned(reading)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_job_table_is_still_hierruns_own_once_there_are_more_columns(monkeypatch, suffix):
    # In an analyst's sheet, this row would be one of totals.
    jobs = read("name,runtime_s\nhood,60\n").jobs.assign(name="Total", job_id="12.0")
    stored = table_bytes(jobs, suffix)
    monkeypatch.setitem(COLUMNS, "added_later", NUMBER)
    reading = read(stored)
    assert values(reading, "job_id", "name", "added_later") == [("12.0", "Total", None)]
    assert not reading.warnings()
