"""A study's pixel size and metadata, which can change without analysing anything again."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari_retina.photo.read import Photo
from napari_retina.photo.scale import check_pixel_size
from napari_retina.study.calibration import Calibration
from napari_retina.study.columns import Columns
from napari_retina.study.home import Home, located, place
from napari_retina.study.inputs import Inputs
from napari_retina.study.metadata import Metadata, join_metadata
from napari_retina.study.reviews import StudyError
from napari_retina.study.roster import NUMBERS, Roster
from napari_retina.study.settings import Settings, digest
from napari_retina.study.task import Scale

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

_OURS = ("given", "metadata")
"""The sources of a scale that `choose` can take away again."""
_PATHS = ("metadata", "calibration", "weights", "classifier")


class Scales:
    """The last run's settings, with what a person has chosen since."""

    KEY = "scale"

    def __init__(
        self, home: Home, names: list[str], run: dict[str, Any], chosen: dict[str, Any] | None
    ) -> None:
        self._folder, self._inputs = home.folder, Inputs(home.photographs, names)
        self._run = digest([run.get("settings")])
        self.settings = Settings.of_run(run) if run else Settings()
        for name in _PATHS:  # They may have moved with the study.
            if path := getattr(self.settings, name):
                there: dict[str, Any] = {name: located(place(path, run["output"]), home.folder)}
                self.settings = replace(self.settings, **there)
        self.chosen = bool(chosen and chosen["after_run"] == self._run)
        if chosen and self.chosen:
            table = chosen["metadata"] and located(chosen["metadata"], home.folder)
            self.settings = self._with(chosen["pixel_size_um"], table)
        self.metadata, self.known = Metadata(), True
        """`known` is False if a table cannot be read, which leaves every scale as it was."""
        try:
            self.metadata = self._join(self.settings)
            self._calibration = Calibration.read(self.settings.calibration)
            self.notes = self.metadata.notes
        except ValueError as error:
            self.known, self.notes = False, [str(error)]
        self.copied = Columns(self.metadata.columns).copied

    def choose(self, pixel_size_um: float | None, metadata: str | Path | None) -> dict[str, Any]:
        """Check a choice, and return it as it is to be stored."""
        check_pixel_size(pixel_size_um, StudyError)
        self._join(settings := self._with(pixel_size_um, metadata))
        return {
            "pixel_size_um": settings.pixel_size_um,
            "metadata": settings.metadata and place(settings.metadata, self._folder),
            "after_run": self._run,
        }

    def row(self, name: str) -> dict[str, Any]:
        """Return what the lab's table says of a photograph."""
        if not self.known:
            raise StudyError(self.notes[0])
        return self.metadata.rows.get(name, {})

    def fits(self, name: str, row: Mapping[str, Any]) -> bool:
        """Whether a row was measured with the scale and the eye that it is to have."""
        if not self.known:
            return True
        asked, wanted = row["asked"], self.row(name)
        scale = Scale.offered(self.settings, wanted, {})
        same = (scale.size_um, scale.source) == (asked["pixel_size_um"], asked["scale_source"])
        same = same if scale.size_um else asked["scale_source"] not in _OURS
        return same and wanted.get("eye", asked["eye"]) == asked["eye"]

    def applied(self, name: str, result: "Analysis", photo: Photo) -> "Analysis":
        if self.fits(name, {"asked": vars(result.settings)}):
            return result
        row = self.row(name)
        size, source = Scale.offered(self.settings, row, self._calibration.sizes(row)).choose(photo)
        eye = row.get("eye") or photo.eye
        asked = replace(result.settings, pixel_size_um=size, scale_source=source, eye=eye)
        return result.changed(settings=asked)

    def copy_to(self, roster: Roster) -> None:
        for name in roster.names if self.copied else ():
            cells = map(self.row(name).get, self.metadata.columns)
            roster.put(name, dict(zip(self.copied, cells, strict=True)))

    def outdated(self, roster: Roster) -> set[str]:
        """Return the rows of a run that have another scale, and empty their µm cells."""
        keys = ("pixel_size_um", "scale_source", "eye")
        names = {
            name
            for name in roster.names
            if roster.get(name, "sha256")
            and not self.fits(name, {"asked": {key: roster.get(name, key) for key in keys}})
        }
        rows = [roster.index[name] for name in names]
        for column in NUMBERS:
            if column.removesuffix("_automatic").endswith("_um"):
                roster[column][rows] = float("nan")
        return names

    def _with(self, pixel_size_um: float | None, metadata: Any) -> Settings:
        same = bool(metadata) and Path(metadata) == self.settings.metadata
        keep = self.settings.keep if same else ()
        return replace(
            self.settings, pixel_size_um=pixel_size_um, metadata=metadata or None, keep=keep
        )

    def _join(self, settings: Settings) -> Metadata:
        if settings.metadata is None:
            return Metadata()
        return join_metadata(settings.metadata, self._inputs, settings.keep)
