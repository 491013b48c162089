from napari_retina.study.progress import Clock, Progress


def test_the_time_left_follows_this_runs_pace():
    clock = Clock()
    assert clock.describe(Progress(900, 1000), 0) == "900 of 1000"
    said = [clock.describe(Progress(901 + n, 1000, {}), 10 + 2 * n) for n in range(100)]
    assert said[39] == "940 of 1000, 0:02:00 left"
    assert said[-1] == "1000 of 1000"
