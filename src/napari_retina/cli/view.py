"""`napari-retina view`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from napari_retina.cli import options
from napari_retina.cli.options import refusing, say

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

SAMPLE_FOLDER, OVERLAY_FOLDER = Path("napari-retina-sample"), Path("napari-retina-overlays")
PRINTED = (
    *("gradable", "eye", "avr", "avr_low", "avr_high", "crae_px", "crve_px", "crae_um", "crve_um"),
    *("tortuosity", "swelling", "swelling_probability"),
)


def view(
    file: Annotated[
        Path | None,
        typer.Argument(
            readable=False, help="A photograph or a .retina file. By default the sample."
        ),
    ] = None,
    pixel_size: Annotated[
        float | None, typer.Option("--pixel-size", metavar="UM", help="Micrometres a pixel.")
    ] = None,
    weights: options.Weights = None,
    device: options.Device = None,
) -> None:
    """Analyse one photograph and open napari on it. With no display, write an overlay."""
    from skimage.data import retina

    import napari_retina as nr
    from napari_retina.analysis.saved import SUFFIX

    saved = file is not None and file.suffix.lower() == SUFFIX
    sample = None if file else retina()
    with refusing(ValueError):
        if saved and weights:
            raise ValueError("A saved result keeps its networks: give the photograph instead.")
        if saved:
            result = nr.load(file)
            result = result if pixel_size is None else result.with_pixel_size(pixel_size)
        else:
            say(f"Analysing {file or 'the sample photograph'}...", err=True)
            photo = file or sample
            result = nr.analyze(photo, pixel_size_um=pixel_size, device=device, weights=weights)
    _print(result)
    if obstacle := _no_window():
        with refusing():
            say(f"{obstacle} The overlay is {_write_overlay(result, file)}")
        return

    import napari
    from qtpy.QtCore import QTimer

    from napari_retina.viewer.contributions import SAMPLE_NAME
    from napari_retina.viewer.docks import fill_screen, open_docks
    from napari_retina.viewer.session import Session

    viewer = napari.Viewer(title="napari-retina")
    fill_screen(viewer)
    session = Session.of(viewer)
    open_docks(viewer, result.maps.close_up)
    case = session.show(result, sample, None if file else SAMPLE_NAME)
    case.file = file if saved else None
    QTimer.singleShot(0, session.look_at_all)  # Once the docks have taken their room.
    napari.run()


def _print(result: "Analysis") -> None:
    from napari_retina.measures.catalogue import CATALOGUE

    for name in PRINTED:
        if (value := result.measurements[name]) is not None:
            shown = f"{value:.3f}" if isinstance(value, float) else str(value)
            say(f"{name:<22}{shown:>8}  {CATALOGUE[name].meaning}")
    withheld = (result.reasons.get(name) for name in ("avr", "tortuosity", "swelling"))
    for sentence in dict.fromkeys(filter(None, (*withheld, *result.notes))):
        say(sentence)


def _no_window() -> str | None:
    """Return why napari cannot open here, if it cannot."""
    screens = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    windowless = os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal")
    if windowless or (sys.platform not in ("darwin", "win32") and not screens):
        return "There is no display to open napari on."
    try:
        import qtpy.QtWidgets  # noqa: F401
    except ImportError as error:
        return f'napari needs Qt, which comes with "napari-retina[all]" ({error}).'
    return None


def _write_overlay(result: "Analysis", file: Path | None) -> Path:
    from napari_retina.atomic import replacing
    from napari_retina.study.inputs import mark_as_output
    from napari_retina.study.overlay import overlay_jpeg

    path = OVERLAY_FOLDER / f"{file.name}.jpg" if file else SAMPLE_FOLDER / "overlay.jpg"
    path.parent.mkdir(exist_ok=True)
    mark_as_output(path.parent)
    with replacing(path) as stream:
        stream.write(overlay_jpeg(result))
    return path.absolute()
