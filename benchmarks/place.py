"""Times `place` beside scikit-learn's weighted KMeans with its own seeding, and then on Europe.

KMeans gets only the populated cells. Both costs are computed here, from the facilities and the cells.
"""

import time
from pathlib import Path

from program import Array, fastest, gaussian, parser_for, print_header, print_row, run

# isort: split
import numpy as np
from scipy.spatial import KDTree
from sklearn.cluster import KMeans


def sites_of(program: Path, words: list[str]) -> Array:
    columns = run(program, [*words, "place.outlines=false"], ("facilities.csv:x", "facilities.csv:y")).fields
    return np.column_stack(list(columns.values()))


def mean_square(sites: Array, places: Array, weights: Array) -> float:
    return float(np.average(KDTree(sites).query(places)[0] ** 2, weights=weights))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--data", type=Path, help="the folder with rasters/")
    options = parser.parse_args()
    inputs = {"Gaussian, 1024²": gaussian(1024)[0]}
    if options.data:
        inputs["GHS-POP, 1000²"] = [f"density.file={next((options.data / 'rasters').glob('GHS_POP*.tif'))}"]

    print_header("density", "k", "means s", "KMeans s", "ratio", "cost over KMeans's", "medians s")
    for name, keys in inputs.items():
        for count in (50, 1000):
            words = ["place", *keys, f"place.count={count}", "place.outlines=false"]
            means = fastest(options, [*words, "place.power=2"], ("density", "x", "y"))
            medians = fastest(options, words)
            is_populated = means.fields["density"] > 0
            places = np.stack(np.meshgrid(means.fields["x"], means.fields["y"]), -1)[is_populated]
            weights = means.fields["density"][is_populated]
            start = time.process_time()
            peer = KMeans(count, n_init=1, random_state=0).fit(places, sample_weight=weights / weights.mean())
            seconds = time.process_time() - start
            ours = mean_square(sites_of(options.program, [*words, "place.power=2"]), places, weights)
            print_row(
                name,
                count,
                f"{means.seconds:.3f}",
                f"{seconds:.1f}",
                f"{seconds / means.seconds:.0f}",
                f"{ours / mean_square(peer.cluster_centers_, places, weights):.3f}",
                f"{medians.seconds:.3f}",
            )
    if not options.data:
        return

    print()
    print_header("Europe, k = 100,000", "ranks", "solve s", "total s", "mean distance, m", "peak MiB")
    europe = options.data / "rasters" / "eurostat_census2021_pop_1km_3035.tif"
    for power, ranks in ((1, 1), (1, 2), (2, 1)):
        keys = [f"density.file={europe}", "density.nodata=zero", "place.count=100000", f"place.power={power}"]
        outcome = run(options.program, ["place", *keys], ranks=ranks)
        print_row(
            "medians" if power == 1 else "means",
            ranks,
            f"{outcome.seconds:.1f}",
            f"{outcome.summary['seconds']['total']:.1f}",
            f"{outcome.summary['mean_distance']:.3f}",
            outcome.peak_bytes // 2**20,
        )


if __name__ == "__main__":
    main()
