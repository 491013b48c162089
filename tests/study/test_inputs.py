import os

import numpy as np
import pytest
from dicom_files import write_dicom

from napari_retina.study.inputs import find_inputs, mark_as_output


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_folder_gives_its_photographs_and_nothing_else(tmp_path):
    photographs = ["A.JPG", "b/c d/眼.1.TiFf", "b/eye.1.png", "eye.1.jpg", "eye.1.png"]
    touch(tmp_path, *photographs, "Thumbs.db", "._eye.1.png", "b/.DS_Store", "DICOMDIR", "lab.csv")
    touch(tmp_path, "__MACOSX/a.png", ".git/a.png", "out/overlays/b/a.jpg", "a.CR2", "b/b.cr2")
    mark_as_output(tmp_path / "out/overlays")
    write_dicom(tmp_path / "1.2.840.5", np.zeros((4, 4, 3), np.uint8))
    found = find_inputs(tmp_path)
    assert (found.root, found.names) == (tmp_path, ["1.2.840.5", *photographs])
    assert found.passed_over == {".cr2": 2}


def test_names_start_below_the_common_folder_and_repeat_nothing(tmp_path, monkeypatch):
    touch(tmp_path, "s/a/eye.png", "s/b/eye.png", "s/b/notes.txt", "s/b/Thumbs.db")
    monkeypatch.chdir(tmp_path)
    assert find_inputs("s/a/eye.png").names == ["eye.png"]
    given = ["s/b", tmp_path / "s/a", "s/b/../a/eye.png", "s/b/notes.txt", "s/b/Thumbs.db"]
    assert find_inputs(given).names == ["a/eye.png", "b/eye.png", "b/notes.txt"]
    assert find_inputs([]).names == []


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_links_are_followed_once(tmp_path):
    touch(tmp_path, "study/real/a.png", "archive/b.png")
    for link, target in {"alias": "study/real", "old": "archive", "real/up": "."}.items():
        (tmp_path / "study" / link).symlink_to(tmp_path / target)
    assert find_inputs(tmp_path / "study").names == ["old/b.png", "real/a.png"]


def test_a_folder_that_cannot_be_listed_is_not_silently_dropped(tmp_path, monkeypatch):
    touch(tmp_path, "a.png", "locked/b.png")

    def scandir(path, scandir=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert find_inputs(tmp_path).names == ["a.png", "locked"]
