#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "equipart/transform/flatness.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using Point = std::array<double, 3>;

Grid masked(const Comm& comm, const Geometry& geometry, std::string_view mask) {
  const Grid whole(comm, geometry);
  return whole.masked(sample(whole, mask));
}

Transform with_walls(const Grid& grid, std::string_view density) {
  return transform(grid, sample(grid, density), {.outside = Outside::wall});
}

struct Distances {
  double largest = 0, mean = 0;
};

/// Of distance(corner, its place before, its place after), over the corners for which it gives one. NaN
/// counts as infinite.
template <class Distance>
Distances measure(const Grid& grid, const Transform& result, const Distance& distance) {
  double most = 0, sum = 0, count = 0;
  const Box box = result.map[0].box();
  for_each_row(box, [&](int j, int k) {
    for (Triple corner{box[0].begin, j, k}; corner[0] < box[0].end; ++corner[0]) {
      Point before{}, after{};
      for (int axis = 0; axis < grid.dimension(); ++axis) {
        before[axis] = grid.geometry().corner(axis, corner[axis]);
        after[axis] = *result.map[axis].at(corner[0], j, k);
      }
      const std::optional<double> value = distance(corner, before, after);
      if (!value) continue;
      most = std::isnan(*value) ? INFINITY : std::max(most, *value);
      sum += *value;
      ++count;
    }
  });
  return {grid.comm().max(most), grid.comm().sum(sum) / grid.comm().sum(count)};
}

/// In cells. `other` holds at least this rank's corners.
Distances difference(const Grid& grid, const Transform& result, const CornerMap& other) {
  return measure(grid, result, [&](const Triple& corner, const Point&, const Point& after) {
    double sum = 0;
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      const double place = *other[axis].at(corner[0], corner[1], corner[2]);
      sum += std::pow((after[axis] - place) / grid.geometry().spacing(axis), 2);
    }
    return std::sqrt(sum);
  });
}

TEST(Walls, OnAFullBoxAgreeWithTheLadder) {
  Geometry globe = test::box({70, 50});
  for (int j = 0; j < 50; ++j) globe.row_areas.push_back(std::cos(1.3 * globe.centre(1, j)));
  for (const Geometry& geometry : {test::box({90}), test::box({97, 83}), test::box({150, 31}), globe,
                                   test::box({25, 31, 22}, {1, 1, 0.5})}) {
    const Grid grid(test::comm(), geometry);
    const std::string bump = std::array{"x", "x + y", "x + y - z"}[geometry.dimension - 1];
    const std::string density = "1 + 5 * exp(-20 * (x - 0.3)^2 - 10 * (" + bump + " - 0.6)^2)";
    const Transform walls = with_walls(grid, density), ladder = transform(grid, sample(grid, density));

    const double move =
        measure(grid, ladder,
                [](const Triple&, const Point& from, const Point& to) { return std::abs(to[0] - from[0]); })
            .largest /
        geometry.spacing(0);
    EXPECT_LT(difference(grid, walls, ladder.map).largest, 0.01 * move) << geometry.describe();
    EXPECT_LT(walls.quality.cell_error, 0.01) << geometry.describe();
    EXPECT_EQ(walls.quality.folded_cells, 0);
  }
}

/// Between the radii a and b, the density r^2 takes r to R, where R^D - a^D grows as r^(D+2) - a^(D+2).
TEST(Walls, OnAnAnnulusAndAShellFollowTheRadialClosedForm) {
  constexpr double a = 0.3, b = 0.95;
  for (const auto& [dimension, cells] : {std::pair{2, 150}, std::pair{3, 40}}) {
    Geometry geometry = unit_box(dimension, cells);
    std::fill_n(geometry.lower.begin(), dimension, -1);
    const std::string square = dimension == 2 ? "(x^2 + y^2)" : "(x^2 + y^2 + z^2)";
    const Grid grid =
        masked(test::comm(), geometry, fmt::format("({0} > {1}) * ({0} < {2})", square, a * a, b * b));
    const Transform result = with_walls(grid, square);

    const double h = geometry.spacing(0), d = dimension;
    const auto growth = [](double r, double power) { return std::pow(r, power) - std::pow(a, power); };
    const auto error = [&](const Triple&, const Point& from, const Point& to) -> std::optional<double> {
      const double r = std::hypot(from[0], from[1], from[2]);
      if (r < a || r > b) return std::nullopt;
      const double scale =
          std::pow(std::pow(a, d) + growth(b, d) * growth(r, d + 2) / growth(b, d + 2), 1 / d) / r;
      return std::hypot(to[0] - scale * from[0], to[1] - scale * from[1], to[2] - scale * from[2]);
    };
    // The mask is a staircase, up to half a cell's diagonal from the circle, and the closed form stretches
    // that distance by up to dR/dr at the outer wall.
    const double stretch = (d + 2) / d * b * b * growth(b, d) / growth(b, d + 2);
    const Distances errors = measure(grid, result, error);
    EXPECT_LT(errors.largest / h, stretch * std::sqrt(d) / 2) << dimension;
    EXPECT_LT(errors.mean / h, 0.1) << dimension;
  }
}

TEST(Walls, EachPieceEvensOutAtItsOwnMean) {
  // One column of cells parts the halves. On each, a density 1 + 0.8 cos(pi u) has a known map.
  const Grid grid = masked(test::comm(), test::box({81, 60}, {2.025, 1}), "abs(x - 1.0125) > 0.01");
  const Field density =
      sample(grid, "(x < 1) * (1 + 0.8 * cos(pi * x)) + (x > 1) * 50 * (1 + 0.8 * cos(pi * y))");
  const Transform result = transform(grid, density, {.outside = Outside::wall});

  const auto mapped = [](double u) { return u + 0.8 * std::sin(std::numbers::pi * u) / std::numbers::pi; };
  const auto error = [&](const Triple& corner, const Point& from, const Point& to) {
    return corner[0] <= 40 ? std::hypot(to[0] - mapped(from[0]), to[1] - from[1])
                           : std::hypot(to[0] - from[0], to[1] - mapped(from[1]));
  };
  EXPECT_LT(measure(grid, result, error).largest, 1e-3);
  EXPECT_LT(result.quality.cell_error, 2e-3);
  EXPECT_EQ(result.quality.folded_cells, 0);
  EXPECT_EQ(result.sea_mass, 0);
  EXPECT_LT(flatness_after(grid, result, density).error, 2e-3);

  const Block<double> wanted = test::gathered(grid.partition(), wanted_expansion(grid, result));
  EXPECT_NEAR(*wanted.at(0, 0), 1.8, 1e-3);
  EXPECT_NEAR(*wanted.at(80, 59), 0.2, 1e-3);
  EXPECT_TRUE(std::isnan(*wanted.at(40, 7)));
  EXPECT_TRUE(std::isnan(*test::gathered(grid.partition(), result.density).at(40, 7)));
}

TEST(Walls, APieceWithNoMassStaysPut) {
  const Grid grid = masked(test::comm(), unit_box(2, 20), "abs(x - 0.5) > 0.1");
  const Transform result = transform(grid, sample(grid, "x < 0.5"), {.floor = 0, .outside = Outside::wall});
  EXPECT_LT(result.quality.cell_error, 1e-12);
}

TEST(Walls, OneUnevenIslandAmongEvenOnesIsEvenedOut) {
  const Grid grid = masked(test::comm(), test::box({40000}, {40000}), "abs(x - 2.5) > 0.5");
  const Transform result = with_walls(grid, "1 + 0.01 * (x < 1)");
  const Block<double> map = test::gathered(grid.partition().corners(), result.map[0]);
  EXPECT_NEAR(*map.at(1), 2 * 1.01 / 2.01, 1e-4);
}

TEST(Walls, LongMovesLeaveNoJumpBetweenNeighbours) {
  const Grid grid(test::comm(), test::box({20000}));
  const Transform result = with_walls(grid, "1 + x");
  const Block<double> grown = test::gathered(grid.partition(), expansion(grid, result.map));
  const Block<double> wanted = test::gathered(grid.partition(), wanted_expansion(grid, result));
  EXPECT_TRUE(
      test::all_close({grown.data(), grown.data() + 20000}, {wanted.data(), wanted.data() + 20000}, 0.05));
}

TEST(Walls, WantedExpansionWithASeaHasOneMean) {
  const Grid grid = masked(test::comm(), unit_box(2, 20), "abs(x - 0.5) > 0.1");
  const Transform result = transform(grid, sample(grid, "1 + 2 * (x > 0.5)"));
  const Block<double> wanted = test::gathered(grid.partition(), wanted_expansion(grid, result));
  EXPECT_TRUE(
      test::all_close({*wanted.at(0, 3), *wanted.at(10, 3), *wanted.at(19, 3)}, {0.5, 1, 1.5}, 1e-14));
}

TEST(Walls, DoNotDependOnTheRankCount) {
  for (const Geometry& geometry : {test::box({61, 73}), test::box({17, 19, 21})}) {
    const auto solve = [&](const Comm& comm) {
      const Grid grid = masked(comm, geometry, "abs(x - 0.5) > 0.2 * (y < 0.6)");
      return std::pair{grid, with_walls(grid, "1 + 30 * exp(-30 * (x^2 + y^2))")};
    };
    const auto [grid, split] = solve(test::comm());
    const Transform alone = solve(MPI_COMM_SELF).second;
    // The multigrid's levels follow the cuts, so the flows differ by the solver's tolerance. That counts for
    // more in the few paths that graze the end of the wall.
    EXPECT_LT(difference(grid, split, alone.map).mean, 0.01) << geometry.describe();

    CornerMap owners;
    for (const Block<double>& places : split.map)
      owners.push_back(test::gathered(grid.partition().corners(), places));
    EXPECT_EQ(difference(grid, split, owners).largest, 0) << "a corner on a cut has two places";
  }
}

TEST(Walls, TakeFewIterationsAlongAWindingChannel) {
  for (const int cells : {51, 201}) {
    const Grid grid = masked(test::comm(), unit_box(2, cells),
                             "sin(25 * x) < 0.9 + ((y - 0.5) * cos(12.5 * x - 0.785) > 0.4)");
    const WalledRun walls = with_walls(grid, "1 + 3 * x * y").walls.value_or(WalledRun{});
    EXPECT_LT(walls.iterations, 4 * walls.steps) << cells;
  }
}

/// The pieces are told apart by their means.
TEST(Walls, KeepCornersInTheirPieceOnRandomMasks) {
  std::mt19937 random(5);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 18; ++trial) {
    Geometry geometry{.dimension = 1 + trial % 3};
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      geometry.cells[axis] = static_cast<int>(between(axis == 0 ? 8 : 1, geometry.dimension < 3 ? 50 : 14));
      geometry.upper[axis] = std::pow(10, between(-0.5, 0.5));
    }
    const std::string phase = std::array{"x", "x * (1 + y)", "(x + z) * (1 + y)"}[geometry.dimension - 1];
    const Grid grid = masked(test::comm(), geometry, fmt::format("sin(977 * {}) < {}", phase, between(0, 1)));
    const Transform result = with_walls(grid, fmt::format("exp({} * sin(99 * {}))", between(1, 10), phase));
    const Block<double> means = test::gathered(grid.partition(), result.walls.value().piece_mean);

    const auto pieces_at = [&](const Point& place) {
      Box touched = grid.partition().whole();
      for (int axis = 0; axis < geometry.dimension; ++axis) {
        const double u = place[axis] / geometry.spacing(axis);
        touched[axis] =
            touched[axis] & Range{static_cast<int>(std::floor(u - 1e-9)), static_cast<int>(u + 1e-9) + 1};
      }
      std::set<double> pieces;
      for_each_row(touched, [&](int j, int k) {
        std::copy_if(means.at(touched[0].begin, j, k), means.at(touched[0].end, j, k),
                     std::inserter(pieces, pieces.end()), [](double mean) { return !std::isnan(mean); });
      });
      return pieces;
    };
    const auto strays = [&](const Triple&, const Point& from, const Point& to) {
      const std::set<double> own = pieces_at(from);
      return (own.empty() ? from == to : std::ranges::includes(pieces_at(to), own)) ? 0.0 : 1.0;
    };
    EXPECT_EQ(measure(grid, result, strays).largest, 0) << trial;
  }
}

}  // namespace
}  // namespace equipart
