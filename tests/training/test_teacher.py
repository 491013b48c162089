import numpy as np
import pytest
import torch
from drawn import Eye
from PIL import Image

from napari_retina.photo.labels import dice
from napari_retina.training import teacher
from napari_retina.training.data import Example
from napari_retina.training.feed import feed
from napari_retina.training.teacher import STYLES, TeacherTask

CPU = torch.device("cpu")


class ByColour(torch.nn.Module):
    """Reads arteries where blue is dark, and veins where red is."""

    stride = 16

    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(6.0))

    def forward(self, image):
        kinds = -self.gain * image[:, [2, 0]]
        vessel = kinds.amax(1, keepdim=True) - 2 * self.gain
        return torch.cat([vessel.expand(-1, len(STYLES), -1, -1), kinds], 1)


@pytest.fixture
def drawn(tmp_path):
    eye = Eye(700, 80).spokes([5, 6, 7, 5, 6, 7], [8, 7, 9, 8, 7, 9], turn=10)
    colours = np.array([(160, 160, 160), (160, 160, 90), (90, 160, 160), (90, 160, 90)], np.uint8)
    field = np.hypot(*np.mgrid[-350:350, -350:350]) < 340
    labels = eye.labels * field
    grain = np.random.default_rng(0).integers(0, 8, (700, 700, 3), np.uint8)
    Image.fromarray((colours[labels] + grain) * field[..., None]).save(tmp_path / "eye.png")
    Image.fromarray(labels).save(tmp_path / "labels.png")
    row = {"image": "eye.png", "artery_vein": "labels.png", "set": "chase"}
    return labels, Example(tmp_path, row)


def test_the_looks_of_a_teacher_line_up_with_the_photograph(drawn, monkeypatch):
    truth, example = drawn
    monkeypatch.setattr(teacher, "_loaded", lambda *_: ByColour())
    monkeypatch.setattr("napari_retina.quality.grading.LEAST_LENGTH", 1)
    labels = teacher.teach(example, example.root, "cpu")
    for kind in (1, 2):
        assert dice(truth == kind, labels == kind) > 0.8


def test_a_photograph_without_vessels_teaches_nothing(drawn, monkeypatch):
    _, example = drawn
    Image.new("RGB", (500, 500), (160, 90, 60)).save(example.photo)
    monkeypatch.setattr(teacher, "_loaded", lambda *_: ByColour())
    assert teacher.teach(example, example.root, "cpu") is None


def test_a_set_trains_the_output_of_its_own_style_and_the_kinds(drawn):
    task = TeacherTask()
    task.patch, task.batch = 128, 4
    sheets = [task.prepare(drawn[1])]
    images, targets = next(feed(lambda rng: task.batches(sheets, rng), [0], 0, CPU))
    logits = teacher.build_teacher()(images)
    (gradient,) = torch.autograd.grad(task.loss(logits, targets), logits)
    moved = gradient.abs().sum((0, 2, 3)).nonzero().ravel().tolist()
    assert moved == [STYLES.index("chase"), len(STYLES), len(STYLES) + 1]
