"""Times this build against another, such as the last release, on one job for each solver.

The two alternate, and each figure is the shortest of the repeats. A ratio over 1 is a slowdown.
"""

import tempfile
from pathlib import Path

from commands import MODEL, grid, jobs
from program import parser_for, print_header, print_row, run

VORTEX = "evolve.velocity=['sin(pi*x)*cos(pi*y)', '-cos(pi*x)*sin(pi*y)']"
ROADS = ["network", "network.generator=roads", "network.model=subgraph", "network.decay=20"]


def list_solver_jobs(size: int) -> dict[str, list[str]]:
    """Those that commands.py leaves out."""
    evolve = ["evolve", *grid(size // 4), *MODEL]
    return {
        "allocate, formula": ["allocate", *grid(size), MODEL[1], "model.loss=1/S+exp(-S)"],
        "transform, walls": ["transform", *grid(size // 8), "grid.mask=x<y+0.5", "transform.outside=wall"],
        "transform, tolerance": ["transform", *grid(size // 2), "transform.tolerance=1e-4"],
        "evolve, Hamiltonian": [*evolve, "evolve.kind=hamiltonian", "evolve.times=1"],
        "evolve, moving": [*evolve, VORTEX, "evolve.times=0.05"],
        "evolve, changing": [*evolve, "density.formula=1.5+sin(5*x-t)*cos(3*y)", "evolve.times=1"],
        "evolve, least-cost": [*evolve, "evolve.kind=least-cost", "evolve.times=1", "evolve.steps=8"],
        "forest, direct": ["forest", *grid(size), "forest.method=direct"],
        "forest, anneal": ["forest", *grid(4000), "forest.method=anneal", f"forest.steps={size}"],
        "network, subgraph": [*ROADS, f"network.size={[round(size**0.5 / 16)] * 2}"],
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("reference", type=Path, help="the other program")
    parser.add_argument("--size", type=int, default=2_000_000)
    parser.add_argument("--only", nargs="*", help="the names of the jobs")
    options = parser.parse_args()
    print_header("job", "solve s", "ratio", "whole run s", "ratio")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        run(options.reference, ["transform", *grid(250_000)], folder=directory / "map")
        factories, solver_jobs = jobs(directory, directory / "map/result.h5"), list_solver_jobs(options.size)
        for job in options.only or [*factories, *solver_jobs]:
            arguments = solver_jobs.get(job) or [*factories[job](options.size), "output.plots=true"]
            programs = (options.program, options.reference)
            seconds: tuple[list[dict[str, float]], ...] = ([], [])
            for repeat in range(options.repeats):
                for index in (repeat % 2, 1 - repeat % 2):  # the first of a pair meets more page faults
                    seconds[index].append(run(programs[index], arguments).summary["seconds"])
            cells = []
            for phase in ("solve", "total"):
                actual, reference = (min(times[phase] for times in runs) for runs in seconds)
                cells += [f"{actual:.3f}", f"{actual / reference:.2f}"]
            print_row(job, *cells)


if __name__ == "__main__":
    main()
