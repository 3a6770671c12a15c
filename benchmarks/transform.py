"""Times `transform` beside Newman's cart, and scores both maps against the input.

--cart is a shared library that exports cart's functions with C linkage. Its time leaves out FFTW's planning.
Each input also runs with a tolerance of a tenth of cart's cell error.
Each input is an HDF5 file with a dataset `density`, to which sea and floor have been applied.
"""

import ctypes
import multiprocessing
import time
from multiprocessing.connection import Connection
from pathlib import Path

from program import Array, fastest, parser_for, print_header, print_row

# isort: split
import h5py
import numpy as np


def cart_map(library: Path, density: Array, reply: Connection) -> None:
    cart = ctypes.CDLL(str(library.resolve()))
    rows, columns = density.shape
    by_column = np.ascontiguousarray(density.T)
    table = ctypes.c_void_p(by_column.ctypes.data)  # cart reads only the first pointer of its table of rows
    x, y = np.meshgrid(np.arange(columns + 1.0), np.arange(rows + 1.0))
    cart.cart_makews(columns, rows)
    start = time.perf_counter()
    cart.cart_transform(ctypes.byref(table), columns, rows)
    points = [ctypes.c_void_p(axis.ctypes.data) for axis in (x, y)]
    cart.cart_makecart(*points, x.size, columns, rows, ctypes.c_double(0), False)
    reply.send((time.perf_counter() - start, x + 1j * y))


def run_cart(library: Path, density: Array, limit: float) -> tuple[float, Array] | None:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=cart_map, args=(library, density, theirs))
    process.start()
    theirs.close()
    answer = ours.recv() if ours.poll(limit) else None
    process.kill()
    process.join()
    return answer


def quality(density: Array, corners: Array) -> tuple[float, int]:
    """The cell error and the folded cells of a map whose corners are complex numbers."""
    ring = [corners[:-1, :-1], corners[:-1, 1:], corners[1:, 1:], corners[1:, :-1]]
    turn = [((ring[(n + 1) % 4] - ring[n]).conj() * (ring[n - 1] - ring[n])).imag for n in range(4)]
    area = turn[0] + turn[2]
    folded = np.maximum(np.minimum(turn[0], turn[2]), np.minimum(turn[1], turn[3])) <= 0
    return float(np.abs(area / area.sum() - density / density.sum()).sum()), int(folded.sum())


def score(density: Array, corners: Array) -> str:
    return "{:.3g} | {}".format(*quality(density, corners))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cart", type=Path, required=True)
    parser.add_argument("--limit", type=float, default=600, help="seconds that cart is given for one input")
    parser.add_argument("inputs", type=Path, nargs="+")
    options = parser.parse_args()

    print_header("input", "cells", "s", "error", "folds", "cart s", "error", "folds", "rms apart", "ratio")
    for path in options.inputs:
        with h5py.File(path) as file:
            density = file["density"][()]
        peer = run_cart(options.cart, density, options.limit)
        words = ["transform", f"density.file={path}", "transform.floor=0"]
        ours = fastest(options, words, ("map_x", "map_y"))
        corners = ours.fields["map_x"] + 1j * ours.fields["map_y"]
        row = [path.stem, "{1} x {0}".format(*density.shape), f"{ours.seconds:.3f}", score(density, corners)]
        if peer is None:
            print_row(*row, f"over {options.limit:.0f}", "", "", "", "")
            continue
        seconds, theirs = peer
        apart = np.sqrt(np.mean(np.abs(corners - theirs) ** 2))
        print_row(
            *row, f"{seconds:.1f}", score(density, theirs), f"{apart:.2f}", f"{seconds / ours.seconds:.0f}"
        )
        tolerance = f"transform.tolerance={quality(density, theirs)[0] / 10}"
        fine = fastest(options, [*words, tolerance], ("map_x", "map_y"))
        refined = score(density, fine.fields["map_x"] + 1j * fine.fields["map_y"])
        print_row(
            "refined", "", f"{fine.seconds:.3f}", refined, "", "", "", "", f"{seconds / fine.seconds:.0f}"
        )


if __name__ == "__main__":
    main()
