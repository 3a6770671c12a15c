"""Times `fit` beside scikit-learn, and its reading of the table beside pandas.

Features are correlated, and on different scales. The peer gets them standardised and in the memory order that
it likes, which is not timed; equipart's time includes standardising. Each peer runs at the loosest of its
settings that brings the cost within --match of equipart's. `excess` is the share by which its cost is higher.
"""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from program import Array, parser_for, print_header, print_row, run

# isort: split
import numpy as np
import pandas as pd
from sklearn.linear_model import ElasticNet, LogisticRegression, SGDClassifier
from sklearn.svm import LinearSVC

TOLERANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)


class Model(Protocol):
    coef_: Array
    intercept_: Array


@dataclass
class Job:
    loss: str
    l1: float
    l2: float

    def cost(self, x: Array, y: Array, model: Model) -> float:
        w = np.ravel(model.coef_)
        f = x @ w + model.intercept_
        if self.loss == "squared":
            losses = (y - f) ** 2 / 2
        else:
            losses = np.maximum(1 - y * f, 0) if self.loss == "hinge" else np.logaddexp(0, -y * f)
        return float(losses.mean() + self.l1 * np.abs(w).sum() + self.l2 * w @ w / 2)

    def peers(self, x: Array, y: Array) -> Iterator[tuple[str, Callable[[float], Model]]]:
        """Each fits at a tolerance."""
        if self.loss == "squared":
            net = {"alpha": self.l1 + self.l2, "l1_ratio": self.l1 / (self.l1 + self.l2), "max_iter": 10**5}
            columns, centred = np.asfortranarray(x), y - y.mean()

            def bare(tolerance: float) -> Model:
                model = ElasticNet(**net, tol=tolerance, precompute=True, fit_intercept=False, copy_X=False)
                fitted: Model = model.fit(columns, centred, check_input=False)
                fitted.intercept_ = np.array(y.mean())
                return fitted

            yield "ElasticNet, Gram", lambda tol: ElasticNet(**net, tol=tol, precompute=True).fit(columns, y)
            yield "the same, without intercept, copy or checks", bare
            return
        c = 1 / (self.l2 * len(y))
        if self.loss == "logistic":
            yield "lbfgs", lambda tol: LogisticRegression(C=c, tol=tol).fit(x, y)
            yield (
                "newton-cholesky",
                lambda tol: LogisticRegression(C=c, tol=tol, solver="newton-cholesky").fit(x, y),
            )
            return
        yield "LinearSVC", lambda tol: LinearSVC(C=c, loss="hinge", tol=10 * tol, max_iter=10**5).fit(x, y)
        yield (
            "SGDClassifier, averaged",
            lambda tol: SGDClassifier(
                alpha=self.l2, average=len(y) // 2, tol=None, max_iter=2 ** TOLERANCES.index(tol)
            ).fit(x, y),
        )


JOBS = {
    "elastic net": Job("squared", 0.01, 0.01),
    "SVM": Job("hinge", 0, 0.01),
    "logistic": Job("logistic", 0, 1e-4),
}


def make_table(rows: int, features: int) -> Array:
    """The features, a number that depends on a third of them, and its sign."""
    random = np.random.default_rng(0)
    x = random.standard_normal((rows, features))
    x[:, 1:] += 0.7 * x[:, :-1]
    y = x[:, ::3] @ random.standard_normal(len(range(0, features, 3)))
    y = y / y.std() + 0.5 * random.standard_normal(rows) + 0.3
    return np.column_stack([x * random.uniform(1, 20, features) + 3, y, np.where(y > 0, 1, -1)]).round(5)


def write_table(path: Path, table: Array) -> None:
    features = table.shape[1] - 2
    with path.open("w") as file:
        file.write("".join(f"x{j}," for j in range(features)) + "y,class\n")
        for part in np.array_split(table, 200):
            file.write((("%.5f," * (features + 1) + "%d\n") * len(part)) % tuple(part.ravel().tolist()))


def timed(work: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def summary_of(program: Path, keys: dict[str, object]) -> dict[str, Any]:
    return run(program, ["fit", *(f"fit.{key}={value}" for key, value in keys.items())]).summary


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=10**6)
    parser.add_argument("--features", type=int, default=100)
    parser.add_argument("--match", type=float, default=1e-5)
    parser.add_argument("--jobs", nargs="+", choices=list(JOBS), default=list(JOBS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    table = make_table(options.rows, options.features)
    x = (table[:, :-2] - table[:, :-2].mean(axis=0)) / table[:, :-2].std(axis=0)

    print_header("job", "s", "peer", "peer s", "excess", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write_table(path, table)
        for name in options.jobs:
            job = JOBS[name]
            target, other, y = (
                ("y", "class", table[:, -2]) if job.loss == "squared" else ("class", "y", table[:, -1])
            )
            keys = {"data": path, "target": target, "ignore": other, **vars(job)}
            runs = [summary_of(options.program, keys) for _ in range(options.repeats)]
            ours = min(one["seconds"]["solve"] for one in runs)
            for peer, fit in job.peers(x, y.copy()):
                for tolerance in TOLERANCES:
                    seconds, model = timed(fit, tolerance)
                    if (excess := job.cost(x, y, model) / runs[0]["cost"] - 1) <= options.match:
                        break
                if seconds < 5:
                    seconds = min(timed(fit, tolerance)[0] for _ in range(options.repeats))
                print_row(
                    name,
                    f"{ours:.3f}",
                    peer,
                    f"{seconds:.2f}",
                    f"{excess:.0e}",
                    f"{seconds / ours:.1f}",
                )
        read, pandas = min(one["seconds"]["read"] for one in runs), timed(pd.read_csv, path)[0]
        print_row(
            f"reading {path.stat().st_size / 1e6:.0f} MB",
            f"{read:.2f}",
            "pandas",
            f"{pandas:.2f}",
            "",
            f"{pandas / read:.1f}",
        )


if __name__ == "__main__":
    main()
