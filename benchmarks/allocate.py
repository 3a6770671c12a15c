"""Times `allocate` beside Newton's method in NumPy: power laws, with both bounds and two budgets in force."""

import time

from program import Array, fastest, gaussian, parser_for, print_header, print_row

# isort: split
import numpy as np

LOWER, UPPER = 0.05, 4.0


def respond(pull: Array, price: Array, gamma: float) -> tuple[Array, Array]:
    """Each cell's optimum S at a price, and -dS/dprice."""
    wanted = np.sqrt(pull / price) if gamma == 1 else (pull / price) ** (1 / (gamma + 1))
    resource = np.clip(wanted, LOWER, UPPER)
    return resource, np.where(resource == wanted, resource / price, 0) / (gamma + 1)


def newton(pull: Array, east: Array, gamma: float, budgets: Array) -> Array:
    multipliers = np.array([0.05, 0.1])
    for _ in range(50):
        resource, give = respond(pull, multipliers[0] + multipliers[1] * east, gamma)
        miss = np.array([resource.sum(), resource @ east]) / east.size - budgets
        if np.abs(miss / budgets).max() < 1e-10:
            return resource
        weighted = give * east
        across = weighted.sum()
        step = np.linalg.solve([[give.sum(), across], [across, weighted @ east]], miss * east.size)
        while min((multipliers + step) @ [1, end] for end in (0.5, 1.5)) <= 0:
            step /= 2
        multipliers += step
    raise RuntimeError("NumPy's Newton method did not converge")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cells", type=int, default=2048)
    options = parser.parse_args()
    keys, density = gaussian(options.cells)
    east = np.tile(0.5 + (np.arange(options.cells) + 0.5) / options.cells, options.cells)

    print_header("loss", "s", "NumPy s", "largest difference", "ratio")
    for gamma in (1, 0.5, 2):
        pull = gamma * density.ravel()
        known = respond(pull, 0.17 + 0.17 * east, gamma)[0]  # so that both multipliers are positive
        budgets = np.array([known.mean(), (known * east).mean()])
        seconds = np.inf
        for _ in range(options.repeats):
            start = time.perf_counter()
            theirs = newton(pull, east, gamma, budgets)
            seconds = min(seconds, time.perf_counter() - start)

        model = [
            f"model.loss=S^-{gamma}",
            f"model.constraints=[integral(S) <= {budgets[0]}, integral((0.5 + x) * S) <= {budgets[1]}]",
            f"model.lower={LOWER}",
            f"model.upper={UPPER}",
        ]
        ours = fastest(options, ["allocate", *keys, *model], ("resource",))
        apart = np.abs(ours.fields["resource"].ravel() / theirs - 1).max()
        ratio = seconds / ours.seconds
        print_row(f"S^-{gamma}", f"{ours.seconds:.4f}", f"{seconds:.3f}", f"{apart:.0e}", f"{ratio:.1f}")


if __name__ == "__main__":
    main()
