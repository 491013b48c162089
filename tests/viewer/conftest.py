import pytest
from drawn import Eye
from hands import Hands

from napari_retina.viewer.session import Session


@pytest.fixture(scope="session")
def drawn():
    """Eight spokes at 7°, 52°, ...: arteries 7, 8, 9 and 6 wide between veins 10, 12, 11 and 9."""
    return Eye().spokes([7, 8, 9, 6], [10, 12, 11, 9]).analyze()


@pytest.fixture
def session(viewer):
    return Session.of(viewer)


@pytest.fixture
def hands(viewer):
    return Hands(viewer)
