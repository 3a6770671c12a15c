"""Times every command, with its reading, writing and plots, on a small input and on two large ones.

`solve` is the time in the library. `growth` is that of the whole run over ten times the input.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from program import Array, parser_for, print_header, print_row, run

# isort: split
import numpy as np

random = np.random.default_rng(7)
MODEL = ["model.loss=S^-0.7", "model.constraints=integral(S)=1"]
HILLS = "0.02 + exp(-30 * ((x - 0.3)^2 + (y - 0.6)^2)) * (2 + sin(23 * x * y))"


def grid(size: int, axes: int = 2) -> list[str]:
    side = round(size ** (1 / axes))
    return [f"grid.cells={[side + 3, side - 1, side][:axes]}", f"density.formula={HILLS}"]


def table(path: Path, header: str, rows: Array) -> Path:
    np.savetxt(path, rows, "%.6g", ",", header=header, comments="")
    return path


def events(folder: Path, size: int) -> Path:
    return table(folder / "events.csv", "x,y", random.beta(2, 5, (size, 2)))


def samples(folder: Path, size: int) -> Path:
    features = random.standard_normal((size // 20, 20))
    labels = features @ random.standard_normal(20) + random.standard_normal(len(features)) > 0
    return table(
        folder / "samples.csv", ",".join([*(f"f{n}" for n in range(20)), "y"]), np.c_[features, labels]
    )


def regions(folder: Path, size: int) -> list[str]:
    """Squares on a plane, one for each 2000 of the size."""
    side = max(round((size / 2000) ** 0.5), 2)
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"r{i}_{j}"},
            "geometry": {
                "type": "Polygon",
                "coordinates": [
                    [[(i + a) / 9, (j + b) / 9] for a, b in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]
                ],
            },
        }
        for i in range(side)
        for j in range(side)
    ]
    (folder / "map.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    rows = (f"r{i}_{j},{random.lognormal()}\n" for i in range(side) for j in range(side))
    (folder / "values.csv").write_text("name,people\n" + "".join(rows))
    return [f"cartogram.map={folder}/map.geojson", f"cartogram.values={folder}/values.csv"]


def jobs(folder: Path, saved_map: Path) -> dict[str, Callable[[int], list[str]]]:
    """The size counts cells, events or table cells; a graph has a tenth as many nodes."""
    return {
        "allocate": lambda n: ["allocate", *grid(n), *MODEL],
        "transform": lambda n: ["transform", *grid(n)],
        "transform 3D": lambda n: ["transform", *grid(n, 3)],
        "evolve": lambda n: ["evolve", *grid(n), *MODEL, "evolve.times=[0.1,1]"],
        "warp": lambda n: ["warp", f"warp.map={saved_map}", f"warp.input={events(folder, n // 4)}"],
        "cartogram": lambda n: ["cartogram", *regions(folder, n)],
        "forest": lambda n: ["forest", *grid(n)],
        "place": lambda n: ["place", *grid(n), f"place.count={n // 1000}"],
        "place points": lambda n: ["place", f"density.points={events(folder, n // 4)}", "place.count=100"],
        "fit": lambda n: [
            "fit",
            f"fit.data={samples(folder, n)}",
            "fit.target=y",
            "fit.loss=logistic",
            "fit.l2=0.01",
        ],
        "estimate": lambda n: ["estimate", f"density.points={events(folder, n)}"],
        "misspecify": lambda n: ["misspecify", *grid(n), *MODEL, "misspecify.truth=1+x"],
        "infer": lambda n: [
            "infer",
            *grid(n)[:1],
            *MODEL,
            "infer.observed=sqrt(1+x)",
            "infer.densities=['1+x', '1+y']",
        ],
        "network": lambda n: [
            "network",
            "network.generator=random",
            f"network.size={n // 10}",
            "network.model=nodes",
        ],
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--large", type=int, default=4_000_000)
    parser.add_argument("names", nargs="*", help="of the jobs; all if there are none")
    options = parser.parse_args()
    print_header("job", "small s", "tenth s", "large s", "read", "solve", "write", "growth", "MiB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(options.program, ["transform", *grid(250_000)], folder=folder / "map")
        for job, words_for in jobs(folder, folder / "map/result.h5").items():
            if options.names and job not in options.names:
                continue
            walls = []
            for size in (4000, options.large // 10, options.large):
                words, times = [*words_for(size), "output.plots=true"], []
                for _ in range(1 if size == options.large else options.repeats):
                    start = time.perf_counter()
                    outcome = run(options.program, words)
                    times.append(time.perf_counter() - start)
                walls.append(min(times))
            phases = [outcome.summary["seconds"][phase] for phase in ("read", "solve", "write")]
            print_row(
                job,
                *(f"{seconds:.2f}" for seconds in walls + phases),
                f"{walls[2] / walls[1]:.1f}",
                outcome.peak_bytes >> 20,
            )


if __name__ == "__main__":
    main()
