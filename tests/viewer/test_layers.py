import gc
import weakref

import numpy as np
import pytest
from drawn import Eye
from napari.components import ViewerModel
from napari.layers import Image, Labels, Points, Shapes

import napari_retina as nr
from napari_retina.viewer.session import Session


@pytest.fixture
def model(qapp):
    """A viewer without a window, which is much quicker."""
    return ViewerModel()


def other_eye():
    eye = Eye().spokes([9, 9, 9], [10, 10, 10], turn=30)
    photo = eye.photo + np.uint8(3)
    return photo, nr.analyze(photo, disc=eye.disc, artery_vein=eye.labels)


def test_the_layers_hold_the_result_with_arteries_red_and_veins_blue(model, drawn):
    disc, vessels, graph, nodes, rings, _ = layers = nr.show(drawn, model)
    assert [type(x) for x in model.layers] == [Image, *map(type, layers)]
    assert [type(x) for x in layers[:5]] == [Labels, Labels, Shapes, Points, Shapes]
    assert np.array_equal(vessels.data, drawn.artery_vein)
    assert not np.shares_memory(vessels.data, drawn.artery_vein)
    assert np.array_equal(disc.data, drawn.disc_mask)
    assert [vessels.get_color(label)[:3].argmax() for label in (1, 2)] == [0, 2]
    for layer, colours in ((graph, graph.edge_color), (nodes, nodes.face_color)):
        assert list(colours[:, :3].argmax(axis=1)) == list(
            layer.features.kind.map({"artery": 0, "vein": 2})
        )
    under = drawn.artery_vein[tuple(np.rint(nodes.data).astype(int).T)]
    assert (under == nodes.features.kind.map({"artery": 1, "vein": 2})).mean() > 0.98
    assert [np.ptp(box[:, 0]) / 2 for box in rings.data] == pytest.approx([120, 180, 300], rel=0.01)
    assert not any(layer.editable for layer in (disc, graph, nodes, rings))


def test_layers_follow_the_image_wherever_it_goes(model, drawn):
    image = model.add_image(Eye().photo, scale=(0.5, 0.5), translate=(30, -70), rotate=20)
    layers = nr.show(drawn, model)
    for change in ({}, {"scale": (3, 3)}, {"translate": (5, 6)}, {"affine": np.diag([2, 1, 1])}):
        for name, value in change.items():
            setattr(image, name, value)
        for layer in layers:
            assert np.allclose(layer.scale, image.scale)
            assert np.allclose(layer.data_to_world((70, 11)), image.data_to_world((70, 11)))
    image.name = "left"
    assert layers[1].name == "vessels (left)"


def test_showing_again_updates_the_layers_and_can_be_undone(model, drawn):
    before = nr.show(drawn, model)
    edited = drawn.relabel(drawn.avr_vessels[0].segment.id, "vein")
    assert nr.show(edited, model) == before
    assert len(model.layers) == len(before) + 1
    assert nr.shown(model) is edited
    assert np.array_equal(before[1].data, edited.artery_vein)
    Session.of(model).undo()
    assert np.array_equal(before[1].data, drawn.artery_vein)


def test_old_undo_steps_keep_no_full_size_masks(model, drawn):
    session, canvases = Session.of(model), []
    case = session.show(drawn)
    for width in range(3, 12):
        session.edit(lambda result, width=width: result.with_width(0, width))
        canvases.append(weakref.ref(case.result.canvas))
    gc.collect()
    assert canvases[0]() is None and canvases[-1]() is not None
    for width in range(10, 2, -1):
        session.undo()
        assert case.drawing.graph.features.width_px[0] == width
    session.undo()
    assert case.result is drawn


def test_two_photographs_keep_their_results_apart(model, drawn):
    photo, second = other_eye()
    images = model.add_image(Eye().photo, name="a"), model.add_image(photo, name="b")
    first_layers, second_layers = nr.show(drawn, model), nr.show(second, model)
    assert list(model.layers) == [images[0], *first_layers, images[1], *second_layers]
    assert np.array_equal(first_layers[1].data, drawn.artery_vein)
    assert not first_layers[1].visible
    model.layers.selection.active = images[0]
    assert nr.shown(model) is drawn
    assert first_layers[1].visible
    assert not (images[1].visible or second_layers[1].visible or first_layers[3].visible)
    model.layers.selection.active = model.add_image(photo + np.uint8(1))
    assert nr.shown(model) is None


@pytest.mark.parametrize("multiscale", [False, True])
def test_a_stack_has_a_result_for_each_slice(model, drawn, multiscale):
    photo, second = other_eye()
    stack = np.stack([Eye().photo, photo + np.uint8(9), photo])
    data = [stack, stack[:, ::2, ::2]] if multiscale else stack
    image = model.add_image(data, rgb=True, scale=(5, 2, 2), translate=(10, 0, 0))
    eye = Eye().spokes([9, 9, 9], [10, 10, 10], turn=30)
    model.dims.set_current_step(0, 2)
    result = nr.analyze(image, disc=eye.disc, artery_vein=eye.labels)
    assert result.source.sha256 == second.source.sha256
    vessels = nr.show(result, model)[1]
    model.dims.set_current_step(0, 0)
    assert nr.shown(model) is None
    nr.show(drawn, model)
    on_vein = 2 * eye.at(1.5, 90)
    for step, shown, label in ((2, result, 2), (1, None, None), (0, drawn, None)):
        model.dims.set_current_step(0, step)
        assert nr.shown(model) is shown
        assert (vessels.get_value((model.dims.point[0], *on_vein), world=True) or None) == label
    model.dims.ndisplay = 3
    with pytest.raises(nr.UnreadablePhoto, match="2D"):
        nr.analyze(image)


def test_the_next_photograph_takes_over_the_layers(model, drawn):
    session = Session.of(model)
    first = session.show(drawn, name="a")
    session.edit(lambda result: result.ignore(0))
    small = Eye(500, 70).spokes([5, 5, 5], [7, 7, 7]).analyze()
    layers = list(model.layers)
    second = session.show(small, name="b", replace=first)
    assert list(model.layers) == layers
    assert second.image.data.shape == (500, 500, 3)
    assert np.array_equal(second.drawing.vessels.data, small.artery_vein)
    assert second.drawing.graph.nshapes == 6
    assert not (second.can_undo or second.outdated)


def test_a_result_goes_with_its_photograph_and_says_when_the_pixels_changed(model, drawn, qtbot):
    nr.show(drawn, model)
    image = model.layers[0]
    image.data = image.data + np.uint8(1)
    assert "analyse it again" in Session.of(model).case.notes[0]
    model.layers.remove(image)
    assert nr.shown(model) is None
    qtbot.waitUntil(lambda: not model.layers)


def test_a_layer_of_another_size_is_refused(model, drawn):
    with pytest.raises(ValueError, match="shape"):
        nr.show(drawn, model, model.add_image(np.zeros((50, 60, 3), np.uint8)))
