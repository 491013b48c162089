"""The manual's examples run, its links lead somewhere, and its tables match the catalogue."""

import re
import shutil
from pathlib import Path

import pytest
import skimage.data
import tabulate_measurements
from PIL import Image

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(
        r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture(scope="module")
def sample_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    Image.fromarray(skimage.data.retina()).save(folder / "eye.png", compress_level=1)
    (folder / "photos").mkdir()
    for name in ("first.png", "second.png"):
        shutil.copy(folder / "eye.png", folder / "photos" / name)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, sample_folder, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(sample_folder, tmp_path / "work"))
    code = "\n".join(examples(page))
    names = {"__name__": "__main__"}
    if re.search(r"\bviewer\b", code):
        names["viewer"] = request.getfixturevalue("viewer")
    exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_measurement_tables_are_current():
    assert tabulate_measurements.PAGE.read_text(encoding="utf-8") == tabulate_measurements.page()
