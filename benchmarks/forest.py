"""Times `forest`. With --peer, the exact greedy runs beside another program's.

The peer is called as `PEER fast FIELD CELLS`, for the fields g1, ordered and holes, and is timed as a whole.
It is told to stop at the peak on the 0/1 field, which it would otherwise take minutes to fill.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from program import fastest, parser_for, print_header, print_row, run

# isort: split
import h5py
import numpy as np

GAUSSIAN = "density.formula=exp(-(x^2 + y^2))"


def peer_seconds(peer: Path, field: str, cells: int) -> float:
    settings = os.environ | ({"STOP_AT_PEAK": "1"} if field == "holes" else {})
    start = time.perf_counter()
    subprocess.run([peer.resolve(), "fast", field, str(cells)], env=settings, check=True, capture_output=True)
    return time.perf_counter() - start


def density_of(field: str, cells: int, folder: Path) -> list[str]:
    if field != "holes":
        return [f"grid.cells=[{cells},{cells}]", GAUSSIAN if field == "g1" else "density.formula=1"]
    with h5py.File(folder / "holes.h5", "w") as file:
        file["density"] = 1.0 * (np.random.default_rng(1).random((cells, cells)) < 1 / 3)
    return [f"density.file={folder / 'holes.h5'}"]


def exponent_of(summary: dict[str, Any], name: str) -> str:
    exponent = summary[f"{name}_exponent"]
    return f"{exponent:.3f} ± {summary[f'{name}_interval'][1] - exponent:.3f}"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()

    print_header("greedy on", "cells", "yield", "s", "GiB", "peer s", "ratio")
    names = {"g1": "exp(-(x² + y²))", "ordered": "uniform", "holes": "0/1"}
    for field, cells in [(field, cells) for cells in (1024, 4096) for field in names] + [("g1", 8192)]:
        repeats = range(options.repeats if cells == 1024 else 1)
        with tempfile.TemporaryDirectory() as folder:
            words = ["forest", *density_of(field, cells, Path(folder))]
            ours = min((run(options.program, words) for _ in repeats), key=lambda outcome: outcome.seconds)
        row = [
            f"{ours.summary['yield']:.4f}",
            f"{ours.seconds:.2f}",
            f"{ours.peak_bytes / 2**30:.2f}",
            "",
            "",
        ]
        if options.peer and cells < 8192:
            theirs = min(peer_seconds(options.peer, field, cells) for _ in repeats)
            row[-2:] = [f"{theirs:.2f}", f"{theirs / ours.seconds:.1f}"]
        print_row(names[field], f"{cells}²", *row)

    print_header("direct on", "cells", "yield", "s", "s on 2 ranks", "tail exponent", "break exponent")
    for side, cells in ((1, 128), (1, 1024), (3, 1024), (3, 8192)):
        words = [
            "forest",
            "forest.method=direct",
            f"grid.cells=[{cells},{cells}]",
            f"grid.upper=[{side},{side}]",
            GAUSSIAN,
        ]
        one, two = (fastest(options, words, ranks=ranks) for ranks in (1, 2))
        fits = [exponent_of(one.summary, name) if side > 1 else "" for name in ("tail", "break")]
        print_row(
            f"[0, {side}]²",
            f"{cells}²",
            f"{one.summary['yield']:.5f}",
            f"{one.seconds:.3f}",
            f"{two.seconds:.3f}",
            *fits,
        )


if __name__ == "__main__":
    main()
