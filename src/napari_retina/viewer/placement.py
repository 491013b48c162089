"""Where a photograph lies in the viewer: one slice of an Image layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.layers import Image, Layer

from napari_retina.photo.layer import Index, shown_index
from napari_retina.photo.read import UnreadablePhoto

TRANSFORMS = ("scale", "translate", "rotate", "shear", "affine", "units")


def bare(thing: Any) -> Any:
    """Return the viewer or layer behind the proxy that napari hands to plugins."""
    return getattr(thing, "__wrapped__", thing)


@dataclass(frozen=True)
class Placement:
    """Points are (row, column) in the photograph. Our layers are one slice thick."""

    image: Image
    index: Index

    @classmethod
    def of(cls, image: Image) -> "Placement":
        return cls(bare(image), shown_index(image))

    @property
    def name(self) -> str:
        slices = [place for place in self.index if isinstance(place, int)]
        return f"{self.image.name} {slices}" if slices else self.image.name

    @property
    def on_screen(self) -> bool:
        try:
            return shown_index(self.image) == self.index
        except UnreadablePhoto:
            return False

    @property
    def _axes(self) -> list[int]:
        return [axis for axis, place in enumerate(self.index) if isinstance(place, slice)]

    @property
    def _origin(self) -> np.ndarray:
        return np.array([0 if isinstance(place, slice) else place for place in self.index], float)

    @property
    def pixel(self) -> float:
        """The size of a pixel in world units."""
        return (
            float(np.hypot.reduce(self.to_world(np.ones(2)) - self.to_world(np.zeros(2)))) / 2**0.5
        )

    def align(self, layer: Layer) -> None:
        """Give a layer the image's transform, moved to the slice."""
        image = self.image
        for name in ("scale", "rotate", "shear", "units"):
            if not np.array_equal(getattr(layer, name), getattr(image, name)):
                setattr(layer, name, getattr(image, name))
        if not np.array_equal(layer.affine.affine_matrix, image.affine.affine_matrix):
            layer.affine = image.affine.affine_matrix
        translate = image.affine.inverse(image.data_to_world(self._origin))
        if not np.allclose(layer.translate, translate):
            layer.translate = translate

    def lift(self, points: np.ndarray) -> np.ndarray:
        """Return points in the data coordinates of an aligned layer."""
        lifted = np.zeros((*np.shape(points)[:-1], len(self.index)))
        lifted[..., self._axes] = points
        return lifted

    def lift_mask(self, mask: np.ndarray) -> np.ndarray:
        return mask[tuple(place if isinstance(place, slice) else None for place in self.index)]

    def to_world(self, point: np.ndarray) -> np.ndarray:
        return np.array(self.image.data_to_world(self.lift(point) + self._origin))

    def from_world(self, position: Any) -> np.ndarray:
        return np.asarray(self.image.world_to_data(position))[self._axes]

    def overlaps(self, other: "Placement") -> bool:
        """Whether one photograph would cover some of the other."""
        (low, high), (start, stop) = (p.image.extent.world[:, -2:] for p in (self, other))
        return bool(((low < stop) & (start < high)).all())
