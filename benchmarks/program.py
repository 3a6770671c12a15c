"""Runs equipart, and reads what it wrote."""

import argparse
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Set before NumPy loads, so that each peer has one core, as one rank does.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import h5py  # noqa: E402
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

Array = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Outcome:
    summary: dict[str, Any]
    fields: dict[str, Array]
    peak_bytes: int  # of the largest rank
    checkpoint_bytes: int

    @property
    def seconds(self) -> float:
        return float(self.summary["seconds"]["solve"])


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "equipart")
    parser.add_argument("--repeats", type=int, default=3, help="short runs report the best of this many")
    return parser


def mpi_environment() -> dict[str, str]:
    settings = (ROOT / "scripts" / "mpi.env").read_text().splitlines()
    return os.environ | dict(line.split("=", 1) for line in settings if not line.startswith("#"))


def read_field(folder: Path, name: str) -> Array:
    """A dataset of result.h5, or TABLE.csv:COLUMN."""
    if ":" in name:
        table, column = name.split(":")
        return np.asarray(np.genfromtxt(folder / table, delimiter=",", names=True)[column])
    with h5py.File(folder / "result.h5") as result:
        return np.asarray(result[name][()])


def run(
    program: Path,
    words: list[str],
    fields: tuple[str, ...] = (),
    ranks: int = 1,
    petsc: tuple[str, ...] = (),
    folder: Path | None = None,
) -> Outcome:
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    with tempfile.TemporaryDirectory() as scratch:
        peak, folder = Path(scratch, "peak"), folder or Path(scratch)
        measured = ["/usr/bin/time", "-f", "%M", "-a", "-o", str(peak), str(program.resolve())]
        options = ["--quiet", "-o", str(folder), "--", *petsc]
        subprocess.run(
            [*launcher, *measured, "output.plots=false", "checkpoint.at_end=false", *words, *options],
            env=mpi_environment(),
            check=True,
        )
        values = {name: read_field(Path(folder), name) for name in fields}
        summary = json.loads(Path(folder, "summary.json").read_text())
        saved = sum(file.stat().st_size for file in Path(folder).glob("checkpoint.h5"))
        return Outcome(summary, values, 1024 * max(map(int, peak.read_text().split())), saved)


def fastest(
    options: argparse.Namespace, words: list[str], fields: tuple[str, ...] = (), ranks: int = 1
) -> Outcome:
    outcomes = (run(options.program, words, fields, ranks) for _ in range(options.repeats))
    return min(outcomes, key=lambda outcome: outcome.seconds)


def gaussian(cells: int, decades: float = 8) -> tuple[list[str], Array]:
    """A Gaussian on the unit square that spans `decades` from corner to corner: as keys, and as values."""
    rate = decades * np.log(10) / 2
    profile = np.exp(-rate * ((np.arange(cells) + 0.5) / cells) ** 2)
    density = np.outer(profile, profile)
    keys = [f"grid.cells=[{cells},{cells}]", f"density.formula=exp(-{rate} * (x^2 + y^2))"]
    return keys, density / density.mean()


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
