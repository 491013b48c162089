import numpy as np
import pytest
from made_up_discs import made_up
from sklearn.svm import SVC

from napari_retina.papilledema.classifier import load
from napari_retina.training import swelling


def test_the_stored_machine_decides_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    rows, fresh = rng.uniform(-1, 1, (2, 80, 26)) * np.arange(1, 27) + 50
    positive = rows[:, 3] > 50
    machine = swelling.fit_machine(rows, positive, swelling.Recipe(0, gamma=0.7, cost=2))
    mean, scale = rows.mean(axis=0), rows.std(axis=0)
    svm = SVC(C=2, gamma=0.7 / 26, class_weight="balanced").fit((rows - mean) / scale, positive)
    expected = svm.decision_function((fresh - mean) / scale)
    assert machine.decide(fresh) == pytest.approx(expected, abs=0.01)


def test_selection_keeps_the_features_that_differ():
    discs = made_up({"swollen": {4: 3, 17: -3}})
    machine = swelling.fit_machine(
        discs.features, discs.states == "swollen", swelling.Recipe(0, top=2)
    )
    assert set(np.flatnonzero(machine.projection.any(axis=1))) == {4, 17}


@pytest.mark.parametrize("paper", [False, True])
def test_a_saved_classifier_tells_three_classes_apart(tmp_path, paper):
    first = 3 if paper else 26
    signal = {
        "swollen": dict.fromkeys(range(first, first + 5), 4),
        "pseudo": dict.fromkeys(range(first + 5, first + 10), 4),
    }
    states = ("normal", "pseudo", "swollen")
    swelling.train(made_up(signal, states), paper).save(tmp_path / "own.safetensors")
    machines, fresh = load(tmp_path / "own.safetensors").machines, made_up(signal, states, seed=1)
    for name, discs in (("swollen", fresh), ("pseudo", fresh[fresh.states != "swollen"])):
        chances = np.array([machines[name].chance(sample.plain) for sample in discs.samples])
        assert ((chances >= 0.5) == (discs.states == name)).mean() > 0.92


def test_without_a_signal_the_probability_stays_near_a_half():
    machine = swelling.train(made_up({}, eyes=60)).machines["swollen"]
    chances = [machine.chance(sample.plain) for sample in made_up({}, seed=1).samples]
    assert np.percentile(chances, [5, 95]) == pytest.approx([0.5, 0.5], abs=0.2)
