"""Set up a checkout in .venv, then use it.

python run.py view [FILE]   analyse the sample, or FILE, and open napari on it
python run.py test [ARGS]   run the tests; ARGS go to pytest
python run.py setup         only install what the tests need
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LINUX = sys.platform == "linux"
QT_LIBRARIES = [
    "libgl1-mesa-dri", "libglx-mesa0", "libgl1", "libegl1", "libxkbcommon-x11-0",
    "libxcb-cursor0", "libxcb-icccm4", "libxcb-keysyms1", "libxcb-shape0", "libxcb-xinerama0",
    "libxcb-image0", "libxcb-render-util0", "libdbus-1-3", "libfontconfig1",
]  # fmt: skip


def call(*command: str | Path) -> None:
    if code := subprocess.call(command):
        sys.exit(code)


def install_python(extra: str) -> None:
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing napari-retina into {VENV}. This takes a few minutes, once.", flush=True)
    if not shutil.which("pip", path=BIN):
        venv.create(VENV, with_pip=True)
    pip = (BIN / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    call(*pip, "--editable", f"{ROOT}[{extra}]")
    stamp.write_text(wanted)


def install_debian(packages: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    if subprocess.run(["dpkg", "--status", *packages], capture_output=True).returncode:
        print("Installing the system libraries that Qt needs:", *packages, flush=True)
        apt = (*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "-qq")
        call(*apt, "update")
        call(*apt, "install", "--yes", *packages)


def main(action: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 14):  # noqa: UP036
        sys.exit("napari-retina needs Python 3.14 or later.")
    if action == "view":
        install_python("all")
        if LINUX and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            install_debian(QT_LIBRARIES)
        call(BIN / "napari-retina", "view", *arguments)
    elif action in ("test", "setup"):
        install_python("dev")
        if LINUX:
            install_debian([*QT_LIBRARIES, "xvfb", "xauth"])
        if action == "test":
            os.chdir(ROOT)
            screen = ("xvfb-run", "-a", "-s", "-screen 0 1920x1200x24") if LINUX else ()
            call(*screen, BIN / "python", "-m", "pytest", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
