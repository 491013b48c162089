import cv2
import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye, true_avr
from edited import ARTERIES, VEINS, at, eight_spokes, spoke_at, xy
from scipy import ndimage

import napari_retina as nr
from napari_retina.analysis.edit_log import EditError
from napari_retina.analysis.painting import Paint


@pytest.fixture(scope="module")
def eye():
    return eight_spokes()


@pytest.fixture(scope="module")
def result(eye):
    return eye.analyze()


def brush(result, eye, degrees, width, label, inner=0.55, outer=3.0):
    labels = result.artery_vein.copy()
    labels[Eye().spoke(degrees, width, ARTERY, inner, outer).labels > 0] = label
    return labels


def kinds(result):
    return dict(zip(result.segments["segment"], result.segments["kind"], strict=True))


def test_relabelling_changes_one_segment_and_the_avr(result, eye, monkeypatch):
    monkeypatch.setenv("NAPARI_RETINA_USER", "Ada")
    segment = spoke_at(result, eye, 0)
    edited = result.relabel(segment, "vein")
    assert kinds(edited) == kinds(result) | {segment: "vein"}
    expected = true_avr(ARTERIES[1:], [*VEINS, ARTERIES[0]])
    assert edited.measurements["avr"] == pytest.approx(expected, abs=0.02)
    assert edited.vessels.by_id[segment].artery_chance == 0
    assert (edited.artery_vein != result.artery_vein).sum() == pytest.approx(7 * 294, rel=0.1)
    assert edited.automatic is result and not result.edits
    (edit,) = edited.edits
    assert (edit.who, edit.summary) == ("Ada", "relabel a segment as vein")


def test_beyond_takes_the_branches_but_not_the_trunk_or_a_vessel_that_crosses():
    eye = Eye().spoke(0, 10, ARTERY, outer=1.2)
    eye.stroke([eye.at(1.2, 0), eye.at(2, 20)], 7, ARTERY).stroke(
        [eye.at(1.2, 0), eye.at(3, -25)], 7, ARTERY
    )
    for degrees in (10, 40):
        eye.stroke([eye.at(2, 20), eye.at(3, degrees)], 5, ARTERY)
    eye.stroke([eye.at(2.4, 45), eye.at(2.4, -45)], 8, VEIN)
    result = eye.analyze()
    branch = result.segment_at(*xy(0.6 * eye.at(1.2, 0) + 0.4 * eye.at(2, 20)))
    edited = result.relabel(branch, "uncertain", beyond=True)
    assert sorted(edited.segments["kind"]) == ["artery"] * 2 + ["uncertain"] * 3 + ["vein"]
    assert len(result.ignore(branch, beyond=True).segments) == 3


def test_an_ignored_segment_leaves_everything_and_comes_back(result, eye):
    segment = spoke_at(result, eye, 1)
    without = result.ignore(segment)
    assert segment not in kinds(without) and without.measurements["avr_vessels"] == 3
    assert not without.vessel_mask[tuple(eye.at(2, 52).astype(int))]
    back = without.relabel(spoke_at(without, eye, 1), "vein")
    assert back.measurements["avr"] == result.measurements["avr"]
    assert (back.artery_vein == result.artery_vein).all()


def test_splitting_moves_no_number_and_joining_undoes_it(result, eye):
    segment = spoke_at(result, eye, 2)
    split = result.split(segment, *at(eye, 2, 2.0))
    inner, outer = (split.segment_at(*at(eye, 2, radius)) for radius in (1.9, 2.1))
    assert (inner, outer) == (segment, max(split.vessels.by_id))
    assert split.measurements["avr"] == result.measurements["avr"]
    joined = split.join(outer, inner)
    assert len(joined.segments) == 8
    assert np.allclose(joined.vessels.by_id[outer].points, result.vessels.by_id[segment].points)


def test_joining_across_a_gap_brings_a_vessel_into_the_avr():
    eye = eight_spokes()
    eye.labels[Eye().spoke(7, 12, ARTERY, 1.1, 1.4).labels > 0] = 0
    broken = eye.analyze()
    assert broken.measurements["avr_vessels"] == 3
    joined = broken.join(*(broken.segment_at(*at(eye, 0, radius)) for radius in (2, 0.8)))
    assert len(joined.segments) == 8
    assert joined.measurements["avr"] == pytest.approx(true_avr(ARTERIES, VEINS), abs=0.02)
    pieces = (ndimage.label(r.artery_vein == ARTERY, np.ones((3, 3)))[1] for r in (broken, joined))
    assert tuple(pieces) == (5, 4)


def test_joining_a_branch_to_the_side_of_a_trunk_makes_a_fork():
    eye = Eye().spoke(0, 10, VEIN)
    eye.stroke([eye.at(2, 7), eye.at(2.6, 40)], 6, 4)
    result = eye.analyze()
    joined = result.join(*(result.segment_at(*xy(eye.at(*p))) for p in ((2.6, 40), (1, 0))))
    assert list(joined.segments["kind"]) == ["vein"] * 3
    assert joined.measurements["branches"] == 1


def test_tracing_follows_a_curved_vessel_that_the_masks_missed(eye):
    turns = np.linspace(0, np.pi, 60)
    curve = eye.at(np.linspace(0.6, 2.6, 60), 29 + 6 * np.sin(turns))
    dark = Eye().stroke(curve, 8, VEIN).labels > 0
    photo = cv2.GaussianBlur(
        np.where(dark[..., None], [120, 60, 30], [170, 90, 40]) * 1.0, (0, 0), 1
    )
    result = nr.analyze(photo.astype(np.uint8), disc=eye.disc, artery_vein=eye.labels)
    traced = result.trace(*xy(curve[0]), *xy(curve[-1]), kind="vein")
    (new,) = traced.vessels.by_id.keys() - result.vessels.by_id.keys()
    nodes = traced.nodes[traced.nodes["segment"] == new]
    assert dark[nodes["y"].round().astype(int), nodes["x"].round().astype(int)].all()
    assert nodes["width_px"].median() == pytest.approx(8, abs=0.7)
    assert len(traced.ring) == 9
    with pytest.raises(EditError, match="traced already"):
        traced.trace(*xy(curve[5]), *xy(curve[-5]))


def test_tracing_where_nothing_shows_invents_no_width(result, eye):
    with pytest.raises(EditError, match="No vessel shows"):
        result.trace(*xy(eye.at(0.8, 29)), *xy(eye.at(2.5, 29)))


def test_a_width_set_by_hand_is_the_one_in_the_avr(result, eye):
    segment = spoke_at(result, eye, 0)
    edited = result.with_width(segment, 14)
    assert edited.segments.set_index("segment").loc[segment, "avr_width_px"] == pytest.approx(14)
    assert edited.measurements["avr"] == pytest.approx(true_avr([14, 8, 9, 6], VEINS), abs=0.02)
    assert np.hypot(*np.subtract(*edited.edges(segment)).T) == pytest.approx(14)


def test_painting_a_new_vessel_measures_it(result, eye):
    labels = brush(result, eye, 29, 13, ARTERY)
    painted = result.paint(labels)
    assert (painted.artery_vein == labels).all()
    assert len(painted.segments) == 9
    assert painted.measurements["avr"] == pytest.approx(true_avr([13, *ARTERIES], VEINS), abs=0.02)
    new = painted.segment_at(*xy(eye.at(2, 29)))
    assert (painted.relabel(new, "vein").artery_vein == brush(result, eye, 29, 13, VEIN)).all()
    assert (painted.ignore(new).artery_vein == result.artery_vein).all()
    assert (painted.ignore(new).relabel(new, "artery").artery_vein == labels).all()


def test_painting_along_a_vessel_relabels_widens_or_erases_it(result, eye):
    segment = spoke_at(result, eye, 0)
    recoloured = result.paint(brush(result, eye, 7, 3, VEIN))
    assert recoloured.measurements["avr"] == result.relabel(segment, "vein").measurements["avr"]
    widened = result.paint(brush(result, eye, 7, 11, ARTERY))
    assert kinds(widened) == kinds(result)
    assert widened.segments.set_index("segment")["width_px"][segment] == pytest.approx(11, abs=0.5)
    erased = result.paint(brush(result, eye, 7, 12, 0))
    assert kinds(erased) == kinds(result.ignore(segment))
    assert (erased.relabel(segment, "artery").artery_vein == result.artery_vein).all()


@pytest.mark.parametrize("neighbour", [ARTERY, VEIN])
@pytest.mark.parametrize("length", [12, 70, 240])
def test_paint_that_closes_a_gap_adds_only_its_own_breadth(neighbour, length):
    eye = Eye().stroke([(395, 480), (395, 760)], 7, ARTERY)
    result = eye.stroke([(404, 480), (404, 760)], 7, neighbour).analyze()
    labels = result.artery_vein.copy()
    labels[399:401, 500 : 500 + length] = ARTERY
    nodes = result.paint(labels).nodes
    upper, lower = (nodes.width_px[side] for side in (nodes.y < 400, nodes.y > 400))
    # A dab that joins two arteries is passed over, as any blob on a vessel is.
    grown = 7 if (neighbour, length) == (ARTERY, 12) else 9
    assert upper.max() == pytest.approx(grown, abs=0.5)
    assert lower.max() == pytest.approx(grown if neighbour == ARTERY else 7, abs=0.5)


def test_painting_across_a_vessel_leaves_its_kind_and_width(result, eye):
    labels = result.artery_vein.copy()
    labels[Eye().stroke([eye.at(2.2, -10), eye.at(2.2, 24)], 6, VEIN).labels > 0] = VEIN
    painted = result.paint(labels)
    assert kinds(painted) == kinds(result) | {8: "vein"}
    assert painted.measurements["crossings"] == 1
    assert painted.measurements["avr"] == result.measurements["avr"]


def test_paint_survives_its_encoding():
    rng = np.random.default_rng(0)
    pixels = np.flatnonzero(rng.random(35) < 0.8)
    paint = Paint(pixels, rng.integers(0, 2, len(pixels)).astype(np.uint8))
    again = Paint.of_runs(paint.runs((5, 7)), (5, 7))
    assert (again.pixels == paint.pixels).all() and (again.labels == paint.labels).all()


def test_a_placed_disc_is_exact_even_at_the_edge(result):
    moved = result.with_disc(20.5, 400, 110)
    said = [moved.measurements[name] for name in ("disc_x", "disc_y", "disc_diameter_px")]
    assert said == pytest.approx([20.5, 400, 110])


def test_the_finding_follows_only_the_disc_that_it_was_made_for(monkeypatch):
    from napari_retina.analysis import pipeline
    from napari_retina.papilledema.record import Finding

    eye = eight_spokes().analyze()
    eye = eye.changed(maps=eye.maps.__class__(**vars(eye.maps) | {"refusal": None}))
    monkeypatch.setattr(pipeline, "judge_disc", lambda _: Finding(probability=0.9, swollen=True))
    moved = eye.with_disc(400, 400, 130, judge=False)
    assert moved.unjudged and "moved" in moved.reasons["swelling"]
    judged = moved.judged()
    assert moved.with_eye("left").with_finding_of(judged).measurements["swelling"] is True
    assert moved.with_disc(390, 400, 130, judge=False).with_finding_of(judged).unjudged


def test_overrides_and_taking_them_back(result):
    said = result.with_eye("left").with_swelling(True).with_pixel_size(5).with_fovea(700, 410)
    numbers = said.measurements
    assert (numbers["eye"], numbers["swelling"], numbers["scale_source"]) == ("left", True, "given")
    assert numbers["crae_um"] == pytest.approx(5 * numbers["crae_px"])
    assert (numbers["fovea_x"], numbers["fovea_y"]) == pytest.approx((700, 410))
    assert said.with_pixel_size(None).measurements["crae_um"] is None
    refused = result.with_gradable(False)
    assert (refused.status, refused.measurements["avr"]) == ("ungradable", None)
    assert refused.with_gradable(None).measurements == result.measurements


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda r: r.relabel(99, "vein"), "no segment 99"),
        (lambda r: r.relabel(0, "red"), "not 'red'"),
        (lambda r: r.join(0, 0), "different"),
        (lambda r: r.split(0, *xy(r.frame.to_photo(r.vessels.by_id[0].points[0]))), "too near"),
        (lambda r: r.with_width(0, float("nan")), "A width"),
        (lambda r: r.with_width(0, 0), "A width"),
        (lambda r: r.with_disc(-50, 10, 100), "outside"),
        (lambda r: r.with_disc(400, 400, 0), "diameter"),
        (lambda r: r.with_fovea(float("nan"), 3), "outside"),
        (lambda r: r.with_eye("OS"), "left"),
        (lambda r: r.with_gradable("no"), "True"),
        (lambda r: r.with_pixel_size(-1), "pixel size"),
        (lambda r: r.with_pixel_size(0.009), "micrometres"),
        (lambda r: r.trace(400, 400, 400, 400), "too close"),
        (lambda r: r.paint(r.artery_vein[1:]), "shape"),
        (lambda r: r.paint(r.artery_vein * 7), "Paint with"),
        (lambda r: r.paint(np.ones_like(r.artery_vein)), "fill too much"),
    ],
)
def test_a_bad_request_gets_a_sentence(result, edit, words):
    with pytest.raises(EditError, match=words):
        edit(result)
