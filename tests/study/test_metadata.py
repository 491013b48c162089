from pathlib import Path

import pytest

from napari_retina.study.inputs import Inputs
from napari_retina.study.metadata import join_metadata
from napari_retina.study.tables import UnreadableTable


@pytest.fixture
def join(tmp_path):
    def join(text, keep=()):
        (path := tmp_path / "lab.csv").write_text(text, encoding="utf-8")
        return join_metadata(path, Inputs(Path("photos"), ["a.png", "b.png"]), keep)

    return join


@pytest.mark.parametrize(
    "text",
    [
        "file,pixel_size_um,eye,participant,visit\na.png,6.2,left,007,V1",
        "File Name;Pixel size (µm);Eye;Subject ID;Visit no.\nA.PNG;6,2;OS;007;V1",
        "Timepoint,Patient_ID,Laterality,um/px,Image\nV1,007,L,6.2,a",
        "photo,Pixel spacing [mm],side,participant,session\na,0.0062,o.s.,007,V1",
        "file,pixel size,eye,participant,visit\na,6.2 μm/px,Left eye,007,V1",
        "file,pixel size,eye,participant,visit\na,6.2e-3 mm,LE,007,\na.png,,L,007,V1",
    ],
)
def test_headings_and_values_as_people_type_them(text, join):
    expected = {"pixel_size_um": 6.2, "eye": "left", "participant": "007", "visit": "V1"}
    assert join(text).rows == {"a.png": expected}


def test_all_that_is_not_joined_is_reported(join):
    metadata = join("file,eye,Name,Age\na.png,n/a,Quill,61\nc.png,R,Vane,40\n", keep=["age"])
    assert metadata.rows == {"a.png": {"Age": "61"}}
    assert metadata.notes == [
        "Rows of lab.csv that match no photograph (1): row 3 (c.png).",
        "Photographs with no row in lab.csv (1): b.png.",
        "Columns of lab.csv left out (--keep copies one): Name.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,eye\na.png,L", "no column of file names"),
        ("file,eye\nc.png,L", "No row .* named like a.png"),
        ("file,eye\na.png,1", 'Row 2 .* "1" for the eye'),
        ("file,eye\na.png,L\nA,R", 'Rows 2, 3 .* differ in "eye"'),
        ("file,pixel size\na.png,0.0062", "Row 2 .* micrometres"),
        ("file,pixel size\na.png,6 inches", "Row 2 .* micrometres"),
        ("file,pixel size\na.png,-6", "Row 2 .* micrometres"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_row(text, cause, join):
    with pytest.raises(UnreadableTable, match=cause):
        join(text)
