"""Times `evolve` beside py-pde, for L = 1/S under one budget, on the unit square or cube.

py-pde takes fixed steps, and its compilation is left out. We take the loosest tolerance whose error is no
larger than py-pde's. Errors are root mean squares of the relative error, against a run at 1e-9;
if the coordinates move, against the solution along their paths, at every 16th cell.

Where py-pde would need more than --limit seconds, its time is scaled up from that many seconds of steps and
marked with ~. Unless the coordinates move, the errors do not depend on the grid, so they come from a coarse
one.
"""

import time
from dataclasses import dataclass, field
from pathlib import Path

from program import Array, fastest, parser_for, print_header, print_row, run

# isort: split
import numpy as np
import pde
from scipy.integrate import solve_ivp

TOLERANCES = [1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7]
SMOOTH = "1 + 0.8 * cos(pi * x) * cos(pi * y)"
VORTEX = ["0.5 * sin(pi * x) * cos(pi * y)", "-0.5 * cos(pi * x) * sin(pi * y)", "0"]
PULL = "p / S**2 - integral(p / S**2)"
NET = "p / S**2 - 0.5 * P * abs(P)"
SWING = {"S": "P", "P": f"{PULL} - 0.5 * P"}
FIELD = ["evolve.kind=hamiltonian", "evolve.friction=0.5"]


@dataclass
class Case:
    density: str  # in which r2 is the mean of the squared coordinates
    end: float
    equations: dict[str, str]
    solver: str
    step: float  # of py-pde: just stable, or for an error near 1e-5. In cells, if the coordinates move
    keys: list[str] = field(default_factory=list)
    momentum: str = "0"
    moves: bool = False

    def formula(self, dimension: int) -> str:
        return self.density.replace("r2", "(x^2 + y^2) / 2" if dimension == 2 else "(x^2 + y^2 + z^2) / 3")


CASES = {
    "gradient, 8 decades": Case("exp(-18.42 * r2)", 5, {"S": PULL}, "euler", 1e-3),
    "hamiltonian, smooth": Case(SMOOTH, 10, SWING, "runge-kutta", 0.125, FIELD),
    "hamiltonian, 4 decades": Case("exp(-9.21 * r2)", 10, SWING, "runge-kutta", 0.004, FIELD),
    "hamiltonian, alpha 1.5": Case(
        SMOOTH,
        10,
        {
            "S": "P * abs(P)",
            "P": f"{NET} - integral(abs(P) * ({NET})) / integral(abs(P))",
        },
        "runge-kutta",
        0.02,
        [*FIELD, "evolve.alpha=1.5"],
        momentum="0.3 * cos(pi * x)",
    ),
    "gradient, moving": Case(
        SMOOTH, 0.5, {"S": f"{PULL} - u * d_dx(S) - v * d_dy(S)"}, "runge-kutta", 5, moves=True
    ),
    "hamiltonian, moving": Case(
        SMOOTH,
        0.5,
        {"S": "P - u * d_dx(S) - v * d_dy(S)", "P": f"{SWING['P']} - u * d_dx(P) - v * d_dy(P)"},  # div g = 0
        "runge-kutta",
        5,
        FIELD,
        moves=True,
    ),
}


def run_py_pde(case: Case, shape: list[int], limit: float) -> tuple[float, Array | None]:
    """Its seconds, and S if it came to the end."""
    grid = pde.CartesianGrid([[0, 1]] * len(shape), shape)

    def sample(formula: str) -> pde.ScalarField:
        return pde.ScalarField.from_expression(grid, formula.replace("^", "**"))

    density = sample(case.formula(len(shape)))
    constants = {"p": density / density.integral} | (
        {"u": sample(VORTEX[0]), "v": sample(VORTEX[1])} if case.moves else {}
    )
    state = (
        pde.FieldCollection([sample("1"), sample(case.momentum)]) if "P" in case.equations else sample("1")
    )
    steps = int(np.ceil(case.end / (case.step / shape[0] if case.moves else case.step)))
    step = case.end / steps
    solver = pde.solvers.base.SolverBase.from_name(
        case.solver, pde.PDE(case.equations, consts=constants), backend="numba", adaptive=False
    )
    stepper = solver.make_stepper(state, dt=step)
    stepper(state.copy(), 0.0, step)

    start, done = time.perf_counter(), 0
    while done < steps and time.perf_counter() - start < limit:
        count = min(1 + done // 4, steps - done)
        stepper(state, 0.0, count * step)
        done += count
    resource = (state.data[0] if "P" in case.equations else state.data).T
    return (time.perf_counter() - start) * steps / done, resource if done == steps else None


def words_for(case: Case, shape: list[int], tolerance: float, loss: str = "1/S") -> list[str]:
    words = ["evolve", f"grid.cells={shape}", f"density.formula={case.formula(len(shape))}", *case.keys]
    words += [f"model.loss={loss}", "model.constraints=integral(S) = 1"]
    words += [f"evolve.times={case.end}", f"evolve.tolerance={tolerance}"]
    words += [f"evolve.momentum={case.momentum}"] if case.momentum != "0" else []
    return words + ([f"evolve.velocity={VORTEX[: len(shape)]}"] if case.moves else [])


def along_paths(case: Case, cells: int) -> Array:
    """S at the end, at every 16th cell. The vortex keeps areas, so Gauss points carry the integrals."""

    def velocity(x: Array, y: Array) -> list[Array]:
        return [0.5 * np.sin(np.pi * x) * np.cos(np.pi * y), -0.5 * np.cos(np.pi * x) * np.sin(np.pi * y)]

    def rates(_time: float, state: Array) -> Array:
        x, y, resource, momentum = state.reshape(4, -1)
        pull = (1 + 0.8 * np.cos(np.pi * x) * np.cos(np.pi * y)) / resource**2
        pull -= pull[: weights.size] @ weights
        moves = [momentum, pull - 0.5 * momentum] if "P" in case.equations else [pull, 0 * pull]
        return np.concatenate(velocity(x, y) + moves)

    def follow(function: object, end: float, start: Array) -> Array:
        final: Array = solve_ivp(function, (0, end), start.ravel(), "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
        return final.reshape(start.shape)

    nodes, line_weights = np.polynomial.legendre.leggauss(48)
    weights = np.outer(line_weights, line_weights).ravel() / 4
    centres = (np.arange(8, cells, 16) + 0.5) / cells
    ends = np.reshape(np.meshgrid(centres, centres), (2, -1))
    origins = follow(lambda _time, points: np.concatenate(velocity(*points.reshape(2, -1))), -case.end, ends)
    points = np.hstack([np.reshape(np.meshgrid(nodes, nodes), (2, -1)) / 2 + 0.5, origins])
    start = np.vstack([points, np.ones_like(points[0]), np.zeros_like(points[0])])
    return follow(rates, case.end, start)[2, weights.size :].reshape(centres.size, -1)


def match_error(program: Path, case: Case, shape: list[int], theirs: Array) -> tuple[float, float, float]:
    """Our tolerance, our error and py-pde's."""

    def solve(tolerance: float) -> Array:
        resource: Array = run(program, words_for(case, shape, tolerance), ("resource",)).fields["resource"][
            -1
        ]
        return resource

    exact = along_paths(case, shape[0]) if case.moves else solve(1e-9)

    def error_of(resource: Array) -> float:
        return float(
            np.sqrt(np.mean(((resource[..., 8::16, 8::16] if case.moves else resource) / exact - 1) ** 2))
        )

    their_error = error_of(theirs)
    for tolerance in TOLERANCES:
        error = error_of(solve(tolerance))
        if error <= their_error:
            break
    return tolerance, error, their_error


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cells", default="1024,1024")
    parser.add_argument("--limit", type=float, default=60)
    parser.add_argument(
        "--typed", action="store_true", help="also time a loss that is not seen as a power law"
    )
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of: {list(CASES)}")
    options = parser.parse_args()
    shape = [int(count) for count in options.cells.split(",")]

    print_header(
        "case", "cells", "tolerance", "error", "s", "py-pde error", "py-pde s", "ratio", "typed formula"
    )
    for name in options.cases:
        case = CASES[name]
        seconds, theirs = run_py_pde(case, shape, np.inf if case.moves else options.limit)
        mark = "~" if theirs is None else ""
        scored_on = shape if case.moves else [128 if len(shape) == 2 else 24] * len(shape)
        theirs = theirs if case.moves else run_py_pde(case, scored_on, np.inf)[1]
        assert theirs is not None
        tolerance, error, their_error = match_error(options.program, case, scored_on, theirs)
        ours = fastest(options, words_for(case, shape, tolerance)).seconds
        # Adding a constant changes no slope, but hides the power law.
        typed = (
            f"{fastest(options, words_for(case, shape, tolerance, '1/S + 1')).seconds / ours:.1f}"
            if options.typed
            else ""
        )
        print_row(
            name,
            " x ".join(map(str, shape)),
            f"{tolerance:.0e}",
            f"{error:.0e}",
            f"{ours:.2f}",
            f"{their_error:.0e}",
            f"{mark}{seconds:.1f}",
            f"{mark}{seconds / ours:.1f}",
            typed,
        )


if __name__ == "__main__":
    main()
