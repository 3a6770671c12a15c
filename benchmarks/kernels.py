"""Each kernel of `evolve` against the memory bandwidth of the triad a = b + s c, on one core.

Kernels are timed by PETSc's -log_view. Their bytes are those that they must read and write for each cell.
"""

import csv
import tempfile
import time
from pathlib import Path

from evolve import CASES, words_for
from program import Array, parser_for, print_header, print_row, run

# isort: split
import numba
import numpy as np

KERNELS = {  # the case that runs it, and its bytes
    "Stage": ("gradient, 8 decades", 96),
    "Appraise": ("gradient, 8 decades", 16),
    "MoveSites": ("hamiltonian, smooth", 48),
    "Project": ("hamiltonian, smooth", 32),
    "Advect": ("gradient, moving", 64),  # along two axes
}


def triad(a: Array, b: Array, c: Array) -> None:
    for i in range(a.size):
        a[i] = b[i] + 3.0 * c[i]


def triad_bandwidth() -> float:
    arrays = [np.ones(1 << 25) for _ in range(3)]
    compiled, best = numba.njit(triad), np.inf
    for _ in range(6):
        start = time.perf_counter()
        compiled(*arrays)
        best = min(best, time.perf_counter() - start)
    return 3 * arrays[0].nbytes / best


def seconds_for_a_call(program: Path, words: list[str]) -> dict[str, float]:
    with tempfile.NamedTemporaryFile("r") as log:
        run(program, words, petsc=("-log_view", f":{log.name}:ascii_csv"))
        rows = [row for row in csv.DictReader(log) if row["Event Name"] in KERNELS and int(row["Count"]) > 0]
    return {row["Event Name"]: float(row["Time"]) / int(row["Count"]) for row in rows}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cells", default="4096,4096")
    options = parser.parse_args()
    shape = [int(count) for count in options.cells.split(",")]
    bandwidth = triad_bandwidth()
    names = {name for name, _ in KERNELS.values()}
    calls = {
        name: seconds_for_a_call(options.program, [*words_for(CASES[name], shape, 1e-4), "evolve.times=0.5"])
        for name in names
    }

    print_header("kernel", "bytes a cell", "ns a cell", f"share of {bandwidth / 1e9:.1f} GB/s")
    for kernel, (name, size) in KERNELS.items():
        seconds = calls[name][kernel] / np.prod(shape)
        print_row(kernel, size, f"{1e9 * seconds:.1f}", f"{size / seconds / bandwidth:.0%}")


if __name__ == "__main__":
    main()
