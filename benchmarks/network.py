"""Times `network` beside igraph's edge betweenness and CVXPY, and on a million nodes.

Lengths are the roads' own, and uniform on (0.5, 5) elsewhere.
Errors are the largest relative difference from the peer.
"""

import argparse
import tempfile
import time
from pathlib import Path

from program import Array, fastest, parser_for, print_header, print_row

# isort: split
import cvxpy as cp
import igraph
import numpy as np
from scipy.spatial import Delaunay

random = np.random.default_rng(0)


def roads(nodes: int) -> tuple[igraph.Graph, Array]:
    """Random points, joined by their shortest spanning tree and a fifth of the other Delaunay edges."""
    points = random.random((nodes, 2))
    corners = Delaunay(points).simplices
    ends = np.unique(np.sort(np.r_[corners[:, :2], corners[:, 1:], corners[:, ::2]], 1), axis=0)
    lengths = np.hypot(*(points[ends[:, 0]] - points[ends[:, 1]]).T) * nodes**0.5
    kept = (random.random(len(ends)) < 0.22) & (lengths < 3)
    kept[igraph.Graph(nodes, ends.tolist()).spanning_tree(weights=lengths, return_tree=False)] = True
    return igraph.Graph(nodes, ends[kept].tolist()), lengths[kept]


def listed(folder: Path, graph: igraph.Graph, lengths: Array) -> list[str]:
    path = folder / "graph.csv"
    np.savetxt(
        path, np.c_[graph.get_edgelist(), lengths], "%d,%d,%.17g", header="source,target,length", comments=""
    )
    return ["network", f"network.file={path}"]


def against_igraph(
    options: argparse.Namespace, name: str, words: list[str], graph: igraph.Graph, lengths: Array | None
) -> None:
    words = [*words, "network.model=subgraph", *(["network.length=1"] if lengths is None else [])]
    start = time.process_time()
    theirs = np.array(graph.edge_betweenness(weights=lengths))
    seconds = time.process_time() - start
    ours = fastest(options, [*words, "network.decay=inf"], ("edges.csv:weight",))
    found = ours.fields["edges.csv:weight"] * graph.vcount() / 2
    print_row(
        name,
        "hops" if lengths is None else "lengths",
        f"{ours.seconds:.3f}",
        f"{seconds:.2f}",
        f"{seconds / ours.seconds:.0f}",
        f"{np.max(np.abs(found - theirs) / np.maximum(theirs, 1)):.0e}",
        f"{fastest(options, words).seconds:.3f}",
        f"{ours.seconds / fastest(options, [*words, 'network.decay=inf'], ranks=2).seconds:.2f}",
    )


def against_cvxpy(options: argparse.Namespace, folder: Path, graph: igraph.Graph) -> None:
    """In log S, which is the convex form, and much quicker for CVXPY than its geometric programming."""
    count, gamma = graph.vcount(), random.uniform(0.5, 2.5, graph.vcount())
    np.savetxt(folder / "nodes.csv", np.c_[range(count), gamma], "%d,%.17g", header="node,gamma", comments="")
    words = [
        *listed(folder, graph, np.ones(graph.ecount())),
        "network.model=nodes",
        f"network.nodes={folder}/nodes.csv",
    ]
    ours = fastest(options, words)
    i, j = np.array(graph.get_edgelist()).T
    start = time.process_time()
    log = cp.Variable(count)
    weakness = cp.multiply(-gamma, log)
    problem = cp.Problem(
        cp.Minimize(cp.sum(cp.exp(weakness[i] + weakness[j]))), [cp.sum(cp.exp(log)) <= count]
    )
    problem.solve(solver=cp.CLARABEL)
    seconds = time.process_time() - start
    error = abs(problem.value / graph.ecount() / ours.summary["cost"] - 1)
    print_header("nodes on the power grid: s", "CVXPY s", "ratio", "error in the cost")
    print_row(f"{ours.seconds:.4f}", f"{seconds:.2f}", f"{seconds / ours.seconds:.0f}", f"{error:.0e}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds graphs/power.gml and graphs/wiki-Vote.txt"
    )
    parser.add_argument("--roads", type=int, default=50000, help="igraph takes a quarter of an hour on 50000")
    options = parser.parse_args()
    power = igraph.read(str(options.data / "graphs/power.gml"))
    votes = igraph.Graph.TupleList(
        np.loadtxt(options.data / "graphs/wiki-Vote.txt", dtype=str).tolist()
    ).simplify()
    graphs = {
        name: (graph, random.uniform(0.5, 5, graph.ecount()))
        for name, graph in (("power grid", power), ("wiki-Vote", votes))
    }
    with tempfile.TemporaryDirectory() as folder:
        against_cvxpy(options, Path(folder), power)
        print_header("nodes", "s", "whole run s", "MiB")
        for nodes in (10**4, 10**5, 10**6):
            words = [
                "network",
                "network.generator=scale-free",
                f"network.size={nodes}",
                "network.model=nodes",
            ]
            ours = fastest(options, [*words, "network.gamma=0.5+2*random"])
            print_row(
                nodes, f"{ours.seconds:.3f}", f"{ours.summary['seconds']['total']:.2f}", ours.peak_bytes >> 20
            )
        print_header(
            "graph", "distance", "s", "igraph s", "ratio", "error", "s with decay", "speed-up on 2 ranks"
        )
        for name, (graph, lengths) in (graphs | {"roads": roads(options.roads)}).items():
            for given in (None, lengths):
                against_igraph(options, name, listed(Path(folder), graph, lengths), graph, given)


if __name__ == "__main__":
    main()
