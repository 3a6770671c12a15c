"""Times `estimate` beside KDEpy's FFTKDE, and its reading of the events beside pandas.

Errors are the largest difference from the exact sum of kernels at some cells, over the peak.
"""

import tempfile
import time
from pathlib import Path

from program import Array, parser_for, print_header, print_row, run

# isort: split
import numpy as np
import pandas as pd
from KDEpy import FFTKDE

CELLS, REACH = 1024, 6.5


def exact(events: Array, bandwidth: float, x: float, y: float) -> float:
    squares = (events[:, 0] - x) ** 2 + (events[:, 1] - y) ** 2
    near = squares[squares < (8 * bandwidth) ** 2]
    return float(np.exp(-near / (2 * bandwidth**2)).sum() / (2 * np.pi * bandwidth**2 * len(events)))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--events", type=int, default=10**7)
    options = parser.parse_args()
    events = np.random.default_rng(0).standard_normal((options.events, 2)).clip(-6, 6).round(7)
    bandwidth = options.events ** (-1 / 6)
    centres = REACH * ((2 * np.arange(CELLS) + 1) / CELLS - 1)
    lattice = np.stack(np.meshgrid(centres, centres, indexing="ij"), -1).reshape(-1, 2)
    box = [
        f"grid.cells=[{CELLS},{CELLS}]",
        f"grid.lower=[-{REACH},-{REACH}]",
        f"grid.upper=[{REACH},{REACH}]",
    ]

    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.csv")
        with path.open("w") as file:
            file.write("x,y\n")
            for part in np.array_split(events, 100):
                file.write(("%.7f,%.7f\n" * len(part)) % tuple(part.ravel().tolist()))
        words = ["estimate", f"density.points={path}", f"estimate.bandwidth={bandwidth}", *box]
        for _ in range(options.repeats):
            ours = run(options.program, words, ("density",))
            start = time.perf_counter()
            pd.read_csv(path)
            middle = time.perf_counter()
            theirs = FFTKDE(bw=bandwidth).fit(events).evaluate(lattice).reshape(CELLS, CELLS).T
            rounds.append(
                (ours.seconds, time.perf_counter() - middle, ours.summary["seconds"]["read"], middle - start)
            )

    cells = np.random.default_rng(1).integers(CELLS * 3 // 8, CELLS * 5 // 8, (20, 2))
    truth = np.array([exact(events, bandwidth, centres[i], centres[j]) for j, i in cells])
    errors = [
        np.abs(found[cells[:, 0], cells[:, 1]] - truth).max() / found.max()
        for found in (ours.fields["density"], theirs)
    ]
    solve, kdepy, read, pandas = np.min(rounds, axis=0)
    print_header("job", "s", "error", "peer s", "error", "ratio")
    print_row(
        "estimate",
        f"{solve:.3f}",
        f"{errors[0]:.0e}",
        f"{kdepy:.2f}",
        f"{errors[1]:.0e}",
        f"{kdepy / solve:.1f}",
    )
    print_row("reading", f"{read:.2f}", "", f"{pandas:.2f}", "", f"{pandas / read:.1f}")
    print(f"peak memory: {ours.peak_bytes / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
