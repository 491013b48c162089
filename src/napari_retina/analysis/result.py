"""The result of an analysis. Layers, docks, tables and files are all views of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from napari_retina.analysis import measuring, tables
from napari_retina.analysis.inputs import Maps, Overrides, Settings, Source
from napari_retina.analysis.masks import Canvas
from napari_retina.graph.model import VesselGraph
from napari_retina.measures import avr
from napari_retina.measures.catalogue import CATALOGUE, HEADLINES
from napari_retina.measures.ring import RingVessel, ring_vessels
from napari_retina.measures.sheet import Sheet
from napari_retina.measures.zones import Zones
from napari_retina.papilledema.finding import Finding
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import Frame

SURE_DIRECTION = 0.15
"""How long the network's temporal vector must be, sideways, to name the eye."""


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """One photograph, measured. Immutable; each view is computed when first asked for.

    The fields are in the working frame. `measurements`, the tables, `graph` and the masks are in
    the pixels of the photograph as given.
    """

    source: Source
    settings: Settings
    frame: Frame
    rgb: np.ndarray
    maps: Maps
    vessels: VesselGraph
    finding: Finding | None
    overrides: Overrides = field(default_factory=Overrides)
    shared_canvas: Canvas | None = None

    def changed(self, **fields: Any) -> "Analysis":
        """Return a result with other fields, keeping whatever drawing can be shared."""
        return replace(self, shared_canvas=self.canvas, **fields)

    def __repr__(self) -> str:
        said = {name: self.measurements[name] for name in HEADLINES}
        shown = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in said.items())
        return f"<Analysis: {self.reason if self.status != 'ok' else ', '.join(shown)}>"

    @cached_property
    def _sheet(self) -> Sheet:
        return measuring.measure(self)

    @cached_property
    def measurements(self) -> dict[str, Any]:
        """Every measurement of the catalogue; None where `reasons` says why there is none."""
        return {name: self._sheet.values[name] for name in CATALOGUE}

    @cached_property
    def reasons(self) -> dict[str, str]:
        """A sentence for each measurement that is None, and for `gradable` when it is False."""
        stop = measuring.obstacle(self)
        return self._sheet.reasons | ({"gradable": stop} if stop else {})

    @property
    def status(self) -> str:
        """ "ok", or "ungradable" where what this framing is for could not be measured."""
        stop = measuring.obstacle(self)
        return (
            "ok"
            if stop is None or (stop == measuring.CLOSE_UP and self.swollen is not None)
            else "ungradable"
        )

    @property
    def reason(self) -> str:
        """Why the main measurement is missing, or "" if it is there."""
        return self.reasons.get("swelling" if self.maps.close_up else "avr", "")

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row a centreline point: `x`, `y`, `width_px`, `kind`, `segment`."""
        return tables.nodes(self)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """A row a segment that is not ignored."""
        return tables.segments(self)

    @cached_property
    def graph(self) -> nx.MultiDiGraph:
        """Forks and ends as nodes, and segments as edges that point away from the disc."""
        return tables.graph(self)

    @cached_property
    def canvas(self) -> Canvas:
        if self.shared_canvas and self.shared_canvas.fits(self.vessels, self.maps.likelihood):
            return self.shared_canvas
        return Canvas(self.frame, self.maps.likelihood, self.vessels, self.maps.given_labels)

    @cached_property
    def artery_vein(self) -> np.ndarray:
        """uint8: 0 none, 1 artery, 2 vein, 3 crossing, 4 uncertain."""
        return self.canvas.labels(self.vessels)

    @cached_property
    def vessel_mask(self) -> np.ndarray:
        return self.artery_vein > 0

    @cached_property
    def disc_mask(self) -> np.ndarray:
        return self.frame.put(self.disc_map) > 127

    @property
    def disc_map(self) -> np.ndarray:
        return self.maps.landmarks.disc if self.overrides.disc is None else self.overrides.disc

    @cached_property
    def disc(self) -> Disc | None:
        return Disc.of(self.disc_map)

    @cached_property
    def fovea(self) -> np.ndarray | None:
        return self.maps.landmarks.fovea if self.overrides.fovea is None else self.overrides.fovea

    @cached_property
    def temporal(self) -> np.ndarray | None:
        """The direction from the disc toward the fovea."""
        if self.fovea is not None and self.disc and self.disc.radii(self.fovea) > 0.5:
            return self.fovea - self.disc.centre
        if said := self.overrides.eye or self.settings.eye:
            return np.array([0.0, 1.0 if said == "left" else -1.0])
        found = self.maps.landmarks.temporal
        return found if found is not None and np.hypot(*found) > SURE_DIRECTION else None

    @property
    def eye(self) -> str | None:
        if said := self.overrides.eye or self.settings.eye:
            return said
        if (
            self.temporal is None
            or self.maps.close_up
            or abs(self.temporal[1]) < abs(self.temporal[0])
        ):
            return None
        return "left" if self.temporal[1] > 0 else "right"

    @property
    def swollen(self) -> bool | None:
        said = self.overrides.swelling
        return self.finding.swollen if said is None and self.finding else said

    @cached_property
    def zones(self) -> Zones | None:
        zone = measuring.zone_disc(self)
        return zone and Zones(zone[0], self.frame.field, self.temporal)

    @cached_property
    def ring(self) -> list[RingVessel]:
        """Every vessel that runs through zone B, the widest first."""
        return ring_vessels(self.vessels, self.zones, "zone_b") if self.zones else []

    @cached_property
    def avr_vessels(self) -> list[RingVessel]:
        """The arteries, then the veins, that went into the AVR."""
        calibre = avr.Calibre.of(self.ring)
        counted = calibre.count >= avr.FEWEST and measuring.obstacle(self) is None
        return [*calibre.arteries, *calibre.veins] if counted else []

    @cached_property
    def doubts(self) -> list[tuple[RingVessel, float]]:
        """Ring vessels whose kind is in doubt, with the AVR change to expect; the largest first."""
        return avr.doubts(self.ring)
