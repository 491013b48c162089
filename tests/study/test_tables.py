import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_retina.study.names import is_file_heading
from napari_retina.study.tables import (
    UnreadableTable,
    parse_number,
    parse_numbers,
    read_table,
    write_table,
)

CLEAN = "file,size (µm),note\nMüller.png,6.2,a\nb.png,7,\n"
ROWS = [
    {"file": "Müller.png", "size (µm)": "6.2", "note": "a"},
    {"file": "b.png", "size (µm)": "7", "note": ""},
]
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "a separator hint": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "padding": CLEAN.replace(",", " , ").encode(),
    "a title": f"Study 4, first visit\n\n{CLEAN}".encode(),
    "a padded title": f"Study 4,,\nExported,2025-01-01,\n,,\n{CLEAN}".encode(),
    "a title with commas": ("One, two, three\n" + CLEAN.replace(",", ";")).encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()).encode(),
    "short rows": CLEAN.replace("7,", "7").encode(),
    "a repeated header": CLEAN.replace("b.png", "file,size (µm),note\nb.png").encode(),
}


@pytest.mark.parametrize("heading", [None, is_file_heading])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it(form, heading, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(SAVED[form])
    assert read_table(path, heading).to_dict("records") == ROWS


def test_a_workbook_reads_as_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in"])
    sheet = book.create_sheet()
    for row in (["Study"], [], ["File", "id", "visit", "size"]):
        sheet.append(row)
    sheet.append(["a.png", 7, datetime.datetime(2025, 2, 1), 6.0])
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "table.XLSX")
    assert read_table(tmp_path / "table.XLSX", is_file_heading).to_dict("index") == {
        4: {"File": "a.png", "id": "007", "visit": "2025-02-01", "size": "6"}
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n,,\n", "empty"),
        (b"PK\3\4 half a workbook", "damaged"),
        (b"\xd0\xcf\x11\xe0 old", "save it as XLSX"),
        (b"\x89PNG\0\0\1", "not a table"),
        (b'file,size\n"a.png,6\nb.png,7\n', "never closes"),
        (b"file,size\na.png,6\nb.png,6,2\nc.png,7\n", "Row 3 .* more cells"),
        (b"file,size\na.png,6,1\nb.png,6,2\nc.png,7,5\n", "Row 2 .* more cells"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(content, cause, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(UnreadableTable, match=cause):
        read_table(path, is_file_heading)


def test_numbers():
    typed = {"6.2": 6.2, "6,2": 6.2, "−1e-3": -0.001, "1.234,5": 1234.5, "1,234.5": 1234.5}
    typed |= {".5": 0.5, "2\xa0000": 2000, "\uff16.2": 6.2, "N/A": None, "": None}
    assert {text: parse_number(text) for text in typed} == typed
    for text in ("six", "1_0", "inf", "1,2,3", "1e999"):
        with pytest.raises(ValueError):
            parse_number(text)


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    assert parse_numbers(pd.Series(["1,234", "0,987"]), tmp_path) == {0: 1.234, 1: 0.987}
    with pytest.raises(UnreadableTable, match="thousands"):
        parse_numbers(pd.Series(["1,234", "987"]), tmp_path)


def test_text_is_never_a_formula(tmp_path):
    frame = pd.DataFrame({"=A1": ["=1+1.png", "@x", "-2+3", "bell\a"], "n": [-1.5, None, 2, 3]})
    write_table(frame, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[:4] == ["'=A1,n", "'=1+1.png,-1.5", "'@x,", "'-2+3,2.0"]
    write_table(frame, tmp_path / "a.xlsx")
    text, numbers = openpyxl.load_workbook(tmp_path / "a.xlsx").active.columns
    assert {cell.data_type for cell in text} == {"s"}
    assert [cell.value for cell in numbers] == ["n", -1.5, None, 2, 3]


TEXT = st.text("=+-@'\",;|\t\n aé眼1", max_size=8).map(str.strip)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(notes=st.lists(TEXT, min_size=1, max_size=4), suffix=st.sampled_from([".csv", ".xlsx"]))
def test_what_is_written_reads_back(notes, suffix, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"table{suffix}"
    write_table(pd.DataFrame({"file": "a.png", "note": notes}), path)
    assert list(read_table(path)["note"]) == notes


def test_a_failed_write_leaves_the_old_table(tmp_path):
    class Unprintable:
        def __str__(self):
            raise OSError

    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(OSError):
        write_table(pd.DataFrame({"a": [1, Unprintable()]}), path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
