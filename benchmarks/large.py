"""Runs 100 million cells on two ranks, and times a checkpoint beside dd with fsync of as many bytes.

The runs are written under TMPDIR, which needs 8 GB.
"""

import subprocess
import tempfile
import time

from evolve import CASES, words_for
from program import parser_for, print_header, print_row, run
from scaling import ROUGH


def dd_seconds(size: int) -> float:
    with tempfile.NamedTemporaryFile() as file:
        start = time.perf_counter()
        subprocess.run(
            [
                "dd",
                "if=/dev/zero",
                f"of={file.name}",
                "bs=4M",
                f"count={size >> 22}",
                "conv=fsync",
                "status=none",
            ],
            check=True,
        )
        return time.perf_counter() - start


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("grids", nargs="*", default=["10000,10000", "464,464,464"])
    options = parser.parse_args()

    print_header("job", "cells", "solve s", "GiB in all", "checkpoint GiB", "s", "dd s")
    for grid in options.grids:
        shape = [int(count) for count in grid.split(",")]
        jobs = {
            "transform": [
                "transform",
                f"grid.cells={shape}",
                f"grid.upper={shape}",
                f"density.formula={ROUGH[len(shape)]}",
            ]
        }
        for name in ("gradient, 8 decades", "hamiltonian, smooth"):
            jobs[name] = [*words_for(CASES[name], shape, 1e-3), "evolve.times=0.1", "checkpoint.at_end=true"]
        for name, words in jobs.items():
            outcome = run(options.program, words, ranks=options.ranks)
            size, seconds = outcome.checkpoint_bytes, outcome.summary["seconds"]["checkpoint"]
            saving = (
                [f"{size / 2**30:.1f}", f"{seconds:.1f}", f"{dd_seconds(size):.1f}"] if size > 0 else [""] * 3
            )
            print_row(
                name,
                grid.replace(",", " x "),
                f"{outcome.seconds:.1f}",
                f"{options.ranks * outcome.peak_bytes / 2**30:.1f}",
                *saving,
            )


if __name__ == "__main__":
    main()
