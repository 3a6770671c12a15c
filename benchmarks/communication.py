"""Counts what the busiest rank sends, on oversubscribed ranks, and from that models a cluster.

Each rank holds 256 x 256 cells. The counts of evolve are for one step, as the difference between a run of
30 steps and one of 10. Those of transform are for the whole run.

The model keeps the counts of the most ranks, and takes the time of a step as
    cells on a rank x time for a cell + (messages + reductions x log2(ranks)) x latency + bytes / bandwidth.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from evolve import CASES, words_for
from program import Array, mpi_environment, parser_for, print_header, print_row, run
from scaling import ROUGH

# isort: split
import numpy as np

SIDE, LATENCY, BANDWIDTH = 256, 2e-6, 1e9  # cells, s, and bytes a second for each rank
GRIDS = {1: (1, 1), 2: (1, 2), 4: (1, 4), 8: (2, 4), 16: (4, 4)}
JOBS = ["transform", "gradient, 8 decades", "hamiltonian, smooth", "gradient, moving", "hamiltonian, moving"]


def words_of(job: str, shape: list[int]) -> list[str]:
    if job == "transform":
        return ["transform", f"grid.cells={shape}", f"grid.upper={shape}", f"density.formula={ROUGH[2]}"]
    return words_for(CASES[job], shape, 1e-5)


def count(program: Path, words: list[str], ranks: int, steps: int) -> tuple[Array, int]:
    """The messages, bytes and reductions, and the steps that were tried."""
    preload = f"LD_PRELOAD={program.resolve().parent / 'libcount_messages.so'}"
    with tempfile.TemporaryDirectory() as folder:
        options = ["output.plots=false", "--quiet", "-o", folder, "--", "-ts_max_steps", str(steps)]
        command = ["mpirun", "-n", str(ranks), "env", preload, str(program.resolve()), *words, *options]
        lines = subprocess.run(
            command, env=mpi_environment(), capture_output=True, text=True
        ).stdout.splitlines()
        summary = json.loads(Path(folder, "summary.json").read_text())
    counts = np.array([line.split()[1:] for line in lines if line.startswith("counts")], dtype=float)
    return counts.max(axis=0), summary.get("steps", 1) + summary.get("rejected_steps", 0)


def counts_for_a_step(program: Path, job: str, ranks: int) -> Array:
    words = words_of(job, [SIDE * parts for parts in GRIDS[ranks]])
    late, late_steps = count(program, words, ranks, 30)
    if job == "transform":
        return late
    early, early_steps = count(program, words, ranks, 10)
    return (late - early) / (late_steps - early_steps)


def seconds_for_a_cell(program: Path, job: str) -> float:
    outcome = run(program, words_of(job, [1024, 1024]))
    steps: int = outcome.summary.get("steps", 1) + outcome.summary.get("rejected_steps", 0)
    return outcome.seconds / steps / 1024**2


def main() -> None:
    program = parser_for(__doc__).parse_args().program
    print_header("messages, kB, reductions", *(f"{ranks} ranks" for ranks in GRIDS if ranks > 1))
    widest = {}
    for job in JOBS:
        rows = [counts_for_a_step(program, job, ranks) for ranks in GRIDS if ranks > 1]
        print_row(job, *(f"{row[0]:.0f}, {row[1] / 1e3:.0f}, {row[2]:.0f}" for row in rows))
        widest[job] = rows[-1]

    print()
    all_ranks = [16, 256, 1024, 4096]
    print_header(
        "modelled efficiency on 16384 x 16384", "ns a cell", *(f"{ranks} ranks" for ranks in all_ranks)
    )
    for job, (messages, size, reductions) in widest.items():
        cell = seconds_for_a_cell(program, job)
        shares = []
        for ranks in all_ranks:
            side = 16384 / np.sqrt(ranks)
            talk = LATENCY * (messages + reductions * np.log2(ranks)) + size * side / SIDE / BANDWIDTH
            shares.append(f"{cell * side**2 / (cell * side**2 + talk):.0%}")
        print_row(job, f"{1e9 * cell:.0f}", *shares)


if __name__ == "__main__":
    main()
