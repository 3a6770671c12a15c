"""How the time and memory of `transform` go with the size of the grid and the number of ranks.

The density has the same detail from cell to cell at every size, so that every level has work.
"""

from program import fastest, parser_for, print_header, print_row

ROUGH = {
    2: "exp(2 * sin(0.7 * x + 3 * sin(0.05 * y)) * sin(0.9 * y) + sin(0.01 * x) * cos(0.013 * y))",
    3: "exp(2 * sin(0.7 * x + 3 * sin(0.05 * z)) * sin(0.9 * y) + sin(0.03 * x) * cos(0.04 * z))",
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("grids", nargs="*", default=["1024,1024", "2048,2048", "8192,8192", "256,256,256"])
    options = parser.parse_args()

    print_header("cells", "s", "ns a cell", "bytes a cell", f"s on {options.ranks} ranks", "speed-up")
    for grid in options.grids:
        formula = ROUGH[grid.count(",") + 1]
        words = ["transform", f"grid.cells=[{grid}]", f"grid.upper=[{grid}]", f"density.formula={formula}"]
        one, several = fastest(options, words), fastest(options, words, ranks=options.ranks)
        cells = one.summary["cells_inside"]
        print_row(
            grid.replace(",", " x "),
            f"{one.seconds:.3f}",
            f"{1e9 * one.seconds / cells:.0f}",
            f"{one.peak_bytes / cells:.0f}",
            f"{several.seconds:.3f}",
            f"{one.seconds / several.seconds:.2f}",
        )


if __name__ == "__main__":
    main()
