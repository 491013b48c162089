import contextlib
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from drawn import ARTERY, VEIN, Eye
from edited import assert_same, eight_spokes, xy
from PIL import Image

import napari_retina as nr
from napari_retina.analysis import saved
from napari_retina.analysis.edit_log import EditError
from napari_retina.measures import avr

VERSION_1 = Path(__file__).parent / "version-1.retina"


@pytest.fixture(scope="module")
def eye():
    eye = eight_spokes()
    eye.stroke([eye.at(2, 7), eye.at(2.8, 25)], 5, ARTERY)
    return eye.stroke([eye.at(2.4, 80), eye.at(2.4, 115)], 6, VEIN)


@pytest.fixture(scope="module")
def result(eye):
    shade = np.where(eye.labels[..., None], [120, 60, 30], [170, 90, 40]).astype(np.uint8)
    shade[Eye().spoke(210, 6, VEIN).labels > 0] = 70
    return nr.analyze(shade, disc=eye.disc, artery_vein=eye.labels)


@pytest.fixture
def study(tmp_path, eye):
    """A folder with a photograph and, below it, an edited result."""
    (folder := tmp_path / "study").mkdir()
    Image.fromarray(eye.photo + 3).save(folder / "eye.png")
    result = nr.analyze(folder / "eye.png", disc=eye.disc, artery_vein=eye.labels)
    result.relabel(0, "uncertain").save(folder / "results/eye")
    return folder


def random_edit(result, eye, rng):
    def segment():
        return rng.choice(list(result.vessels.by_id))

    def place():
        return eye.at(rng.uniform(0.6, 3), rng.choice([210, 7, rng.uniform(0, 360)]))

    def stroke():
        drawn = Eye().stroke([place(), place()], rng.uniform(3, 14), ARTERY).labels
        return np.where(drawn, rng.integers(0, 5), result.artery_vein)

    kind, flag = str(rng.choice(["artery", "vein", "uncertain"])), bool(rng.integers(2))
    edits = [
        lambda: result.relabel(segment(), kind, beyond=flag),
        lambda: result.ignore(segment(), beyond=flag),
        lambda: result.split(segment(), *xy(place())),
        lambda: result.join(segment(), segment()),
        lambda: result.trace(*xy(place()), *xy(place()), kind if flag else None),
        lambda: result.with_width(segment(), rng.uniform(2, 20)),
        lambda: result.paint(stroke()),
        lambda: result.with_disc(*rng.uniform(380, 420, 2), rng.uniform(90, 140), judge=False),
        lambda: result.with_fovea(*xy(place())),
        lambda: result.with_eye("left").with_swelling(flag),
        lambda: result.with_gradable(flag or None).with_pixel_size(rng.uniform(3, 9)),
    ]
    with contextlib.suppress(EditError):
        return edits[rng.integers(len(edits))]()
    return result


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_save_load_replay_and_undo(result, eye, tmp_path, seed):
    rng, edited = np.random.default_rng(seed), result
    for _ in range(8):
        edited = random_edit(edited, eye, rng)
    loaded = nr.load(edited.save(tmp_path / "a"))
    assert_same(loaded, edited)
    assert_same(loaded.changed(), edited)  # Not only what was stored, but what it is made from.
    assert_same(loaded.automatic.replay(loaded.edits, judge=False), edited)
    going_on = [random_edit(r, eye, np.random.default_rng(seed + 99)) for r in (loaded, edited)]
    assert going_on[0].measurements == going_on[1].measurements
    while loaded.edits:
        loaded = loaded.undo(judge=False)
    assert_same(loaded, result)


def test_loading_imports_no_torch(study):
    script = "import sys, napari_retina as nr; r = nr.load(sys.argv[1]); r.ignore(1).measurements"
    script += "; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, study / "results/eye.retina"], check=True)


def test_a_study_can_move(study):
    moved = Path(shutil.move(study, study.with_name("moved")))
    loaded = nr.load(moved / "results/eye.retina")
    assert loaded.source.path == moved / "eye.png" and not loaded.notes
    assert (loaded.rgb == 3).all()


def test_without_its_photograph_a_result_opens_and_still_knows_it(study):
    away = (study / "eye.png").rename(study / "away.png")
    loaded = nr.load(study / "results/eye.retina")
    assert "not found" in loaded.notes[0] and loaded.measurements["avr"]
    assert nr.load(study / "results/eye.retina", photo=away).source.path == away
    again = loaded.ignore(1).save(study / "again")
    away.rename(study / "eye.png")
    assert nr.load(again).source.path == study / "eye.png"


def test_a_changed_photograph_is_refused(study, eye):
    Image.fromarray(eye.photo + 4).save(study / "eye.png")
    with pytest.raises(nr.UnreadableResult, match=r"eye\.png has changed"):
        nr.load(study / "results/eye.retina")
    with pytest.raises(nr.UnreadableResult, match="not the photograph"):
        nr.load(study / "results/eye.retina", photo=study / "eye.png")
    assert len(nr.load(study / "results/eye.retina", check=False).edits) == 1


def test_saving_cannot_replace_the_photograph(study):
    before = (study / "eye.png").read_bytes()
    path = nr.load(study / "results/eye.retina").save(study / "eye.png")
    assert path.name == "eye.png.retina" and (study / "eye.png").read_bytes() == before


def test_damage_anywhere_gets_a_sentence_or_does_no_harm(tmp_path):
    content, rng = VERSION_1.read_bytes(), np.random.default_rng(0)
    whole, path = nr.load(VERSION_1), tmp_path / "x.retina"
    for broken in (b"", b"text", content[: len(content) // 2]):
        path.write_bytes(broken)
        with pytest.raises(nr.UnreadableResult, match="damaged"):
            nr.load(path)
    for place in [
        *rng.integers(len(content), size=20),
        *range(len(content) - 400, len(content), 9),
    ]:
        path.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        with contextlib.suppress(nr.UnreadableResult):
            assert_same(nr.load(path), whole)
    with pytest.raises(nr.UnreadableResult, match="cannot be opened"):
        nr.load(tmp_path / "none.retina")


def test_a_newer_format_is_named(result, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(saved, "VERSION", saved.VERSION + 1)
        path = result.save(tmp_path / "a")
    with pytest.raises(nr.UnreadableResult, match=r"newer format.*Upgrade"):
        nr.load(path)


def test_other_formulas_never_change_saved_numbers_silently(result, tmp_path, monkeypatch):
    path, before = result.save(tmp_path / "a"), result.measurements["avr"]
    monkeypatch.setattr(avr.Calibre, "ratio", 0.5)
    loaded = nr.load(path)
    assert_same(nr.load(loaded.save(tmp_path / "b")), result)
    assert loaded.drift["avr"] == before and "formulas" in loaded.notes[0]
    edited = loaded.with_eye("left")
    assert [edit.action for edit in edited.edits] == ["remeasure", "eye"]
    assert (edited.measurements["avr"], edited.automatic.measurements["avr"]) == (0.5, before)
    assert edited.undo().measurements["avr"] == before


def test_a_file_of_version_1_opens_whole():
    with zipfile.ZipFile(VERSION_1) as file:
        stored = json.loads(file.read("analysis.json"))
    loaded = nr.load(VERSION_1)
    assert stored["format_version"] == 1
    for result, key in ((loaded, "result"), (loaded.automatic, "automatic")):
        assert stored[key]["recorded"]["measurements"].items() <= result.measurements.items()
        assert len(result.vessels.segments) == len(stored[key]["vessels"]["segments"])
    actions = (
        "relabel ignore split join trace width paint disc fovea eye gradable swelling pixel_size"
    )
    assert [edit.action for edit in loaded.edits] == actions.split()
    assert {edit.who for edit in loaded.edits} == {"Ada"}
    assert set(np.unique(loaded.artery_vein)) >= {0, 1, 2} and loaded.disc_mask[400, 400]
    assert not any(edit.problem for edit in loaded.automatic.replay(loaded.edits, False).edits)
    assert loaded.with_pixel_size(2).measurements["avr"] == pytest.approx(
        loaded.measurements["avr"], abs=0.05
    )


def test_exports_read_back(result, tmp_path):
    edited = result.relabel(result.avr_vessels[0].segment.id, "vein")
    assert set(edited.export(tmp_path, "a")) == set(tmp_path.iterdir())
    for name, mask in (("artery_vein",) * 2, ("vessels", "vessel_mask"), ("disc", "disc_mask")):
        assert np.array_equal(Image.open(tmp_path / f"a-{name}.png"), getattr(edited, mask))
    graph = nx.read_graphml(tmp_path / "a-graph.graphml")
    assert sorted(kind for *_, kind in graph.edges(data="kind")) == sorted(edited.segments["kind"])
    numbers = pd.read_csv(tmp_path / "a-measurements.csv", index_col="measurement").loc["avr"]
    assert float(numbers["value"]) == edited.measurements["avr"]
    assert float(numbers["automatic"]) == result.measurements["avr"] != edited.measurements["avr"]
    assert len(pd.read_csv(tmp_path / "a-nodes.csv")) == len(edited.nodes)
