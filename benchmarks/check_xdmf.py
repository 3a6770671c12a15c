"""Checks that VTK's XDMF reader loads every array of result.xdmf, in 1, 2 and 3 dimensions.

It needs VTK and h5py, as from: micromamba create -n vtk -c conda-forge vtk-base h5py
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

CELLS, LOWER, UPPER = [7, 5, 3], [1, 10, 100], [2, 12, 103]
MODEL = ["model.loss=1/S", "model.constraints=integral(S)=1"]
COMMANDS = {"allocate": MODEL, "transform": [], "evolve": [*MODEL, "evolve.times=[0.1,0.2]"]}


def check_result(directory: Path, dimension: int) -> int:
    """Compares each array at each time with result.h5, and returns the number of comparisons."""
    reader = vtkXdmfReader()
    reader.SetFileName(str(directory / "result.xdmf"))
    count = 0
    with h5py.File(directory / "result.h5") as file:
        fields = {name: dataset for name, dataset in file.items() if "DIMENSION_LIST" in dataset.attrs}
        for index, time in enumerate(file["time"][:] if "time" in file else [0.0]):
            reader.UpdateTimeStep(time)
            mesh = reader.GetOutputDataObject(0)
            bounds = np.reshape(mesh.GetBounds(), (3, 2))[:dimension]
            np.testing.assert_allclose(bounds, np.transpose([LOWER, UPPER])[:dimension])
            for name, dataset in fields.items():
                expected = (dataset[index] if dataset.ndim > dimension else dataset[:]).ravel()
                on_corners = dataset.shape[-1] > CELLS[0]
                array = (mesh.GetPointData() if on_corners else mesh.GetCellData()).GetArray(name)
                if array is None:
                    raise AssertionError(f"{directory.name}: VTK did not load {name}")
                copies = 2 ** (3 - dimension) if on_corners else 1
                np.testing.assert_array_equal(vtk_to_numpy(array).ravel(), np.tile(expected, copies), name)
                count += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/equipart")
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as scratch:
        for dimension in (1, 2, 3):
            grid = [
                f"grid.{key}={values[:dimension]}"
                for key, values in {"cells": CELLS, "lower": LOWER, "upper": UPPER}.items()
            ]
            density = "density.formula=" + "*".join(["x", "(y-9)", "(z-99)"][:dimension])
            for command, keys in COMMANDS.items():
                directory = Path(scratch) / f"{command}_{dimension}d"
                arguments = [command, *grid, density, *keys, "output.plots=false", "-q", "-o", str(directory)]
                subprocess.run([program, *arguments], check=True)
                print(f"{directory.name}: {check_result(directory, dimension)} arrays match")


if __name__ == "__main__":
    main()
