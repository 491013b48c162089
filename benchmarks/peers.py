"""Time napari-retina beside VascX and PVBM, in one run, on the same files and one thread each.

    python benchmarks/peers.py [PHOTOGRAPH...]

With no photographs, it uses the sample and its mirror image. Each is cut to its field at 1,024
pixels square, which is VascX's working size, and every tool gets our networks' masks for it.
The peers are installed into an environment of their own on the first run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from statistics import median

import numpy as np
import skimage.data
from PIL import Image

import napari_retina as nr
from napari_retina.photo.frame import FRAME_SIZE, Frame
from napari_retina.photo.read import read_photo
from napari_retina.study.workers import ONE_THREAD

HERE = Path(__file__).parent
PEERS = ("retinalysis-vascx==2.1.0", "retinalysis-enface==2.0.0", "pvbm==3.0.1.8")
NEEDS = (
    "numpy<3", "pandas<3", "Pillow<12", "opencv-python-headless<5", "click", "joblib", "matplotlib",
    "networkx", "numba", "pydicom", "scikit-image", "scikit-learn", "sortedcontainers", "tqdm",
    "typing_extensions",
)  # fmt: skip
"""What the peers need to measure. Their networks would bring gigabytes more."""
TOOLS = {
    "masks": "napari-retina, from masks",
    "photograph": "napari-retina, from the photograph",
    "vascx": "VascX `full_v3`, from masks",
    "pvbm": "PVBM, from masks",
}


def peers_python(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    for packages in (("--no-warn-conflicts", *NEEDS), ("--no-deps", *PEERS)):
        subprocess.run([python, "-m", "pip", "install", "-qq", *packages], check=True)
    return python


def prepare(rgb: np.ndarray, folder: Path) -> bool:
    """Write a photograph's files, unless it lacks the disc or fovea that the peers need."""
    frame = Frame.of(rgb)
    margins = [((FRAME_SIZE - side) // 2, (FRAME_SIZE - side + 1) // 2) for side in frame.shape]
    square = np.pad(frame.take(rgb), [*margins, (0, 0)])
    result = nr.analyze(square)
    said = result.measurements
    if said["avr"] is None or said["fovea_x"] is None:
        return False
    folder.mkdir()
    (folder / "fovea.json").write_text(json.dumps([said["fovea_x"], said["fovea_y"]]))
    masks = {
        "disc": result.disc_mask,
        "vessels": result.vessel_mask,
        "field": np.pad(frame.field, margins),
    }
    images = {name: mask * np.uint8(255) for name, mask in masks.items()}
    for name, image in (images | {"photo": square, "artery_vein": result.artery_vein}).items():
        Image.fromarray(image).save(folder / f"{name}.png")
    return True


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photographs", type=Path, nargs="*")
    parser.add_argument("--environment", type=Path, default=HERE.parent / ".peers")
    options = parser.parse_args()
    python = peers_python(options.environment)
    sample = skimage.data.retina()
    photos = [read_photo(path).rgb for path in options.photographs] or [sample, sample[:, ::-1]]
    folders = [scratch / str(i) for i, rgb in enumerate(photos) if prepare(rgb, scratch / str(i))]
    if not folders:
        sys.exit("No photograph shows both its disc and its fovea.")

    times, counts = {}, {}
    for tool in TOOLS:
        interpreter = python if tool in ("vascx", "pvbm") else sys.executable
        command = [interpreter, HERE / "peer_tools.py", tool, *folders]
        output = subprocess.check_output(command, env=os.environ | ONE_THREAD)
        times[tool], counts[tool] = map(median, zip(*json.loads(output), strict=True))
    faster = min(times["vascx"], times["pvbm"])
    print(f"Medians over {len(folders)} of {len(photos)} photographs.\n")
    print("| Tool | Values given | Seconds | Speed, as a multiple of the faster peer's |")
    print("|---|---|---|---|")
    for tool, name in TOOLS.items():
        print(f"| {name} | {counts[tool]:.0f} | {times[tool]:.2f} | {faster / times[tool]:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
