import numpy as np
from drawn import Eye

from napari_retina.photo.frame import Frame
from napari_retina.study.overlay import caption, draw_overlay


def test_arteries_are_red_and_veins_blue_where_they_lie():
    result = Eye().spokes([7, 8, 9, 6], [10, 12, 11, 9]).analyze()
    picture = draw_overlay(result).astype(int)
    left = (picture.shape[1] - result.rgb.shape[1]) // 2
    assert {segment.kind for segment in result.vessels.active} == {"artery", "vein"}
    for segment in result.vessels.active:
        rows, columns = np.rint(segment.points).astype(int).T
        red, _, blue = np.median(picture[rows, columns + left], axis=0)
        assert (red - blue) * (1 if segment.kind == "artery" else -1) > 150
    assert f"AVR {result.measurements['avr']:.2f}" in caption(result)[0]


def test_text_printed_outside_the_field_is_left_out():
    result = Eye().spokes([7, 8, 9], [10, 12, 11]).analyze()
    printed = result.rgb.copy()
    printed[10:30, 10:120] = 255
    height, width = result.frame.photo_shape
    diamond = np.array([[0, 0.5], [0.5, 1], [1, 0.5], [0.5, 0]]) * (height - 1, width - 1)
    cornered = result.changed(rgb=printed, frame=Frame((height, width), diamond))
    assert not draw_overlay(cornered)[10:30, 10:120].any()


def test_a_withheld_ratio_is_explained():
    result = Eye().spokes([7, 8], [10, 12]).analyze()
    said = " ".join(caption(result))
    assert result.reasons["avr"] in said
    assert "CRAE" not in said.replace(result.reasons["avr"], "")
