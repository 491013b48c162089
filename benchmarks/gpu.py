"""On a machine with a GPU: the pace of a batch, and whether its AVRs are the CPU's.

    python benchmarks/gpu.py

It exits with 1 if an AVR differs by more than 0.005.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from cohort import COMMAND, VIEWS, pace, watch, write_cohort

TOLERANCE = 0.005


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--count", type=int, default=1000)
    options = parser.parse_args()
    ratios = []
    for name, device, count in (("gpu", options.device, options.count), ("cpu", "cpu", VIEWS)):
        photos, out = scratch / name, scratch / f"{name}-out"
        write_cohort(photos, count, None, ".jpg", 0)
        seconds, *_ = watch([*COMMAND, str(photos), "--out", str(out), "--device", device])
        print(
            f"{device} with {os.cpu_count()} cores: {count / seconds:.1f} photographs a second, "
            f"start included. A minute, in the first and last quarter: {pace(out)}"
        )
        ratios.append(pd.read_csv(out / "results.csv", index_col="file")["avr"][:VIEWS])
    worst = (ratios[0] - ratios[1]).abs().max(skipna=False)
    print(f"The largest difference in AVR is {worst:.4f}.")
    sys.exit(not worst <= TOLERANCE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
