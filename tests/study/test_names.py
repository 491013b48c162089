from pathlib import Path

import pytest

from napari_retina.study.names import match_names

ROOT = Path("/data/study")
NAMES = [
    *("eye.1.png", "eye.2.png", "eye.1.jpg", "b/eye.1.png", "b/only.TIFF", "Mu\u0308ller L.png"),
    *("007.jpg", "v1/left.png", "v2/left.png", "Twin.png", "twin.png", "1.2.840.5"),
]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("eye.1.png", "eye.1.png"),
        (' "EYE.2.PNG" ', "eye.2.png"),
        ("eye.2", "eye.2.png"),
        ("eye.1.jpeg", "eye.1.jpg"),
        ("b\\eye.1", "b/eye.1.png"),
        ("./B/Eye.1.png", "b/eye.1.png"),
        ("only", "b/only.TIFF"),
        ("only.tif", "b/only.TIFF"),
        ("müller l", "Mu\u0308ller L.png"),
        ("Müller\xa0 L.png", "Mu\u0308ller L.png"),
        ("7", "007.jpg"),
        ("study/v1/left.png", "v1/left.png"),
        ("/data/study/eye.1.png", "eye.1.png"),
        ("D:\\Fundus\\v2\\left.png", "v2/left.png"),
        ("D:\\Fundus\\b\\eye.1.png", "b/eye.1.png"),
        ("Twin", "Twin.png"),
        ("1.2.840.5", "1.2.840.5"),
    ],
)
def test_a_name_as_typed(typed, name):
    assert match_names({2: typed}, NAMES, ROOT).rows == {name: [2]}


def test_nothing_is_guessed():
    typed = ["left.png", "eye.1", "TWIN.png", "v3/left.png", "c/eye.2.png", "eye.2.jpg", "eye", ""]
    matches = match_names(dict(enumerate(typed)), NAMES, ROOT)
    assert (matches.rows, matches.ambiguous, matches.unmatched) == ({}, [0, 1, 2], [3, 4, 5, 6, 7])


@pytest.mark.parametrize("upper", ["", "E:/old/"])
def test_a_table_of_every_visit_and_the_folder_of_one(upper):
    typed = {row: f"{upper}v{row}/left.png" for row in (1, 2, 3)}
    matches = match_names(typed, ["left.png"], ROOT / "v2")
    assert (matches.rows, matches.unmatched) == ({"left.png": [2]}, [1, 3])
