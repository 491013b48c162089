from dataclasses import replace

import numpy as np
import pytest
from drawn import Eye
from drawn_discs import draw_disc, marks_of

from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.record import Finding
from napari_retina.viewer.papilledema_layers import ROLES
from napari_retina.viewer.session import Session

EYE = Eye(400, 60).spokes([4, 4, 4], [6, 6, 6])


@pytest.fixture(scope="module")
def result():
    """A drawn eye whose disc is soft on the picture's left, and is said to be swollen."""
    base, marks = EYE.analyze(), marks_of(draw_disc(blur=(8, 1)))
    values = marks.features()
    finding = Finding(
        probability=0.93,
        pseudo_probability=0.04,
        swollen=True,
        features={f.key: float(value) for f, value in zip(FEATURES, values, strict=True)},
        centre=base.disc.centre,
        diameter=base.disc.diameter,
        region=marks.region.rgb,
        vessels=marks.vessels,
        ellipse=marks.ellipse,
        profile=marks.profile,
        sectors=np.repeat([[0.0], [9.0]], 3, axis=1),
        spread=values[:, None, None] + np.arange(10).reshape(2, 5),
        rank_sums=np.where(np.arange(26) == 17, -9.0, 1.0),
    )
    return replace(base, finding=finding)


@pytest.fixture
def shown(viewer, dock, result):
    session = Session.of(viewer)
    session.show(result, EYE.photo)
    return session, dock("Papilledema")


def test_the_finding_and_its_most_telling_feature(shown):
    _, widget = shown
    assert widget.value.text() == "Disc swelling"
    assert widget.detail.text() == "Probability of swelling 93%, of pseudopapilledema 4%."
    feature, value, _ = widget.spreads.rows()[0]
    assert (feature.key, value) == ("F18", 4)
    assert "Number of pieces" in widget.spreads.explain(widget.spreads.step)

    # The scale's dark end lies on the soft margin, and its yellow end on the sharp one.
    picture = widget.region.grab().toImage()
    side = picture.height()
    places = np.argwhere(np.ones((side, side)))
    names = np.array([picture.pixelColor(int(x), int(y)).name() for y, x in places])
    for colour, across in (("#440154", 0.275), ("#fde725", 0.725)):
        assert places[names == colour].mean(axis=0) / side == pytest.approx((0.5, across), abs=0.04)


def test_no_finding_gives_the_reason(shown):
    session, widget = shown
    session.edit(lambda result: replace(result, finding=Finding(reason="It is washed out.")))
    assert (widget.value.text(), widget.detail.text()) == ("No finding", "It is washed out.")
    assert widget.region.isHidden()


def test_marks_lie_on_the_disc_and_follow_the_eye(shown, viewer):
    session, widget = shown
    widget.as_layers.click()
    vessels, margin, points = (session.case.drawing.layers[role] for role in ROLES)
    assert np.hypot(*(points.data - EYE.centre).T) == pytest.approx([30] * 8, abs=1.5)
    assert vessels.data[tuple(np.rint(EYE.at(0.75, 62)).astype(int))] == 1
    assert vessels.data[tuple(np.rint(EYE.at(0.75, 0)).astype(int))] == 0

    for eye, on_the_left in (("left", "central nasal"), ("right", "central temporal")):
        session.edit(lambda result, eye=eye: result.with_eye(eye))
        index = list(margin.features["mark"]).index(on_the_left)
        assert margin.data[index].mean(axis=0) == pytest.approx(EYE.at(0.5, 180), abs=2)

    widget.as_layers.click()
    assert margin not in viewer.layers and session.case is not None


def test_closing_the_dock_takes_its_layers(shown, viewer):
    _, widget = shown
    before = len(viewer.layers)
    widget.as_layers.click()
    assert len(viewer.layers) == before + 3
    viewer.window.remove_dock_widget(widget)
    assert len(viewer.layers) == before


def test_masked_grading_shows_nothing_of_the_finding(shown):
    session, widget = shown
    widget.as_layers.click()
    session.hide_finding = True
    assert widget.value.text() == "Hidden" and "93" not in widget.detail.text()
    assert widget.spreads.isHidden() and session.case.drawing.layers["disc margin"].nshapes == 0
    session.edit(lambda result: result.with_swelling(False))
    assert widget.value.text() == "No swelling seen"
    session.hide_finding = False
    assert widget.detail.text().startswith("Set by hand. Probability of swelling 93%")
