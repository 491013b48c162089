"""The result of an analysis. Layers, docks, tables and files are all views of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from napari_retina.analysis import measuring, tables
from napari_retina.analysis.edit_log import Edit
from napari_retina.analysis.editing import Editing
from napari_retina.analysis.inputs import Maps, Overrides, Settings, Source
from napari_retina.analysis.masks import Canvas
from napari_retina.analysis.painting import Paint
from napari_retina.analysis.recorded import Recorded
from napari_retina.analysis.versions import versions
from napari_retina.graph.model import VesselGraph
from napari_retina.graph.tracing import Scene
from napari_retina.measures import avr
from napari_retina.measures.catalogue import CATALOGUE, HEADLINES
from napari_retina.measures.ring import Ring, RingVessel
from napari_retina.measures.sheet import Sheet
from napari_retina.measures.zones import Zones
from napari_retina.papilledema.record import Finding
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import Frame
from napari_retina.photo.read import read_photo

if TYPE_CHECKING:
    import networkx as nx

SURE_DIRECTION = 0.4
"""How long the network's temporal vector must be to name the eye."""


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Editing):
    """One photograph, measured. Immutable; each view is computed when first asked for.

    The fields are in the working frame. `measurements`, the tables, `graph` and the masks are in
    the pixels of the photograph as given. The methods that correct it are in `Editing`.
    """

    source: Source
    settings: Settings
    frame: Frame
    rgb: np.ndarray
    maps: Maps
    vessels: VesselGraph
    finding: Finding | None
    overrides: Overrides = field(default_factory=Overrides)
    placed_disc: Disc | None = None
    """The circle that a person gave, which may reach past the frame."""
    painted: Paint = field(default_factory=Paint)
    edits: tuple[Edit, ...] = ()
    original: "Analysis | None" = None
    """The result before any edit; None if this is it."""
    versions: dict[str, str] = field(default_factory=dict)
    """The release that analysed the photograph, and the hash of each of its weights files."""
    recorded: Recorded | None = None
    """What a file held. It stands in for the formulas until something is changed."""
    lost_photograph: Path | None = None
    """Where a loaded result's photograph should be and is not. `rgb` is then black."""
    shared_canvas: Canvas | None = None

    def __post_init__(self) -> None:
        if not self.versions:
            self.versions.update(versions(self.settings.weights, self.settings.classifier))

    def changed(self, **fields: Any) -> "Analysis":
        """Return a result with other fields, keeping whatever drawing can be shared."""
        return replace(self, shared_canvas=self.canvas, recorded=None, **fields)

    def __repr__(self) -> str:
        said = {name: self.measurements[name] for name in HEADLINES}
        shown = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in said.items())
        return f"<Analysis: {self.reason if self.status != 'ok' else ', '.join(shown)}>"

    @cached_property
    def _sheet(self) -> Sheet:
        return self.recorded.sheet() if self.recorded else measuring.measure(self)

    @property
    def automatic(self) -> "Analysis":
        """The result before any edit."""
        return self.original or self

    @cached_property
    def drift(self) -> dict[str, Any]:
        """The saved value of each measurement that this release's formulas would give otherwise."""
        return self.recorded.differing(self.changed().measurements) if self.recorded else {}

    @property
    def notes(self) -> list[str]:
        """What a person should be told about this result, beside its numbers."""
        notes = [
            f"“{edit.summary}” ({edit.who}) no longer applies as made. {edit.problem}"
            for edit in self.edits
            if edit.problem
        ]
        if self.lost_photograph:
            notes.append(f"The photograph was not found at {self.lost_photograph}.")
        if self.recorded and self.drift:
            notes.append(
                f"These are the numbers as napari-retina {self.recorded.release} saved them. "
                f"Today's formulas change {len(self.drift)}, and take over at the next edit."
            )
        return notes

    def save(self, path: str | Path) -> Path:
        """Write a `.retina` file for `load`, adding that suffix if need be, and return its path."""
        from napari_retina.analysis import saved

        return saved.save(self, path)

    def export(self, folder: str | Path, stem: str | None = None) -> list[Path]:
        """Write the masks as PNG, the graph as GraphML and the tables as CSV."""
        from napari_retina.analysis import exports

        return exports.export(self, folder, stem)

    def photograph(self) -> np.ndarray:
        """Return the full-size picture: the file's, or else the working frame enlarged."""
        if (
            self.source.path
            and (photo := read_photo(self.source.path)).sha256 == self.source.sha256
        ):
            return photo.rgb
        return np.dstack([self.frame.put(self.rgb[..., channel]) for channel in range(3)])

    def scene(self) -> Scene:
        return Scene(self.maps.likelihood, self.maps.artery_logit, self.rgb[..., 1])

    @cached_property
    def measurements(self) -> dict[str, Any]:
        """Every measurement of the catalogue; None where `reasons` says why there is none."""
        return {name: self._sheet.values[name] for name in CATALOGUE} | self._sheet.values

    @cached_property
    def reasons(self) -> dict[str, str]:
        """A sentence for each measurement that is None, and for `gradable` when it is False."""
        stop = None if self.recorded else measuring.obstacle(self)
        return self._sheet.reasons | ({"gradable": stop} if stop else {})

    @property
    def status(self) -> str:
        """ "ok", or "ungradable" where what this framing is for could not be measured."""
        if self.recorded:
            return self.recorded.status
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
        return self.recorded.table() if self.recorded else tables.segments(self)

    @cached_property
    def graph(self) -> "nx.MultiDiGraph":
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
        if self.recorded and self.recorded.artery_vein:
            return self.recorded.artery_vein.pixels()
        return self.painted.over(self.canvas.labels(self.vessels))

    @cached_property
    def vessel_mask(self) -> np.ndarray:
        return self.artery_vein > 0

    @cached_property
    def disc_mask(self) -> np.ndarray:
        if self.recorded and self.recorded.disc_mask:
            return self.recorded.disc_mask.pixels() > 0
        return self.frame.put(self.disc_map) > 127

    @property
    def disc_map(self) -> np.ndarray:
        return self.maps.landmarks.disc if self.overrides.disc is None else self.overrides.disc

    @cached_property
    def disc(self) -> Disc | None:
        return self.placed_disc or Disc.of(self.disc_map)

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
        return self._zone_b.vessels(self._circle) if self.zones else []

    @cached_property
    def _zone_b(self) -> Ring:
        assert self.zones is not None
        return Ring(self.vessels, self.zones, "zone_b")

    @cached_property
    def _circle(self) -> float:
        """Where they are counted. It is chosen before any edit, so that none is outvoted."""
        assert self.zones is not None
        automatic = self.automatic
        if self.original is None:
            return avr.typical_circle(self._zone_b)
        if automatic.zones and automatic.zones.disc.equals(self.zones.disc):
            return automatic._circle
        return avr.typical_circle(Ring(automatic.vessels, self.zones, "zone_b"))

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
