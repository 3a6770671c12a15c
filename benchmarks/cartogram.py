"""Times `cartogram` beside cartogram-cpp, each as a whole process with its default outputs.

Each input is MAP.geojson,TABLE.csv, with the values in the table's second column. A map whose name begins
with "world" is given to the peer with --world.
"""

import csv
import json
import subprocess
import tempfile
import time
from pathlib import Path

from program import parser_for, print_header, print_row


def seconds(words: list[str], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(words, cwd=folder, capture_output=True, check=False)
    return time.perf_counter() - start


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("inputs", nargs="+")
    options = parser.parse_args()

    print_header("map", "regions", "s", "largest error", "mean error", "peer s", "ratio")
    for pair in options.inputs:
        shapes, table = (Path(name).resolve() for name in pair.split(","))
        with table.open(errors="replace") as file:
            column = next(csv.reader(file))[1]
        keys = [f"cartogram.map={shapes}", f"cartogram.values={table}", f"cartogram.column={column}"]
        ours = [str(options.program.resolve()), "cartogram", *keys, "--force"]
        theirs = [
            str(options.peer.resolve()),
            *["--world"] * shapes.name.startswith("world"),
            str(shapes),
            str(table),
        ]
        with tempfile.TemporaryDirectory() as folder:
            times = [(seconds(ours, folder), seconds(theirs, folder)) for _ in range(options.repeats)]
            summary = json.loads(Path(folder, "output", "summary.json").read_text())
        own, peer = map(min, zip(*times, strict=True))
        errors = [f"{summary[name]:.0e}" for name in ("max_error", "mean_error")]
        print_row(shapes.stem, summary["regions"], f"{own:.2f}", *errors, f"{peer:.2f}", f"{peer / own:.1f}")


if __name__ == "__main__":
    main()
