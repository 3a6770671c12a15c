#include "equipart/transform/warp.hpp"

#include "equipart/io/layer.hpp"
#include "equipart/numerics/random.hpp"
#include "equipart/transform/refine.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using Direction = Warp::Direction;

constexpr const char* bump = "0.05 + exp(-20 * (x - 0.3)^2) * (1 + 0.9 * sin(9 * x))";

Warp warp_of(const Grid& grid, const std::string& formula, Direction direction, double share = 1) {
  return {grid, transform(grid, test::density(grid, formula)).map, direction, share};
}

std::vector<double> flat(const std::vector<Position>& points) {
  std::vector<double> all;
  for (const Position& point : points) all.append_range(point);
  return all;
}

/// A density that jumps by up to e^spread from cell to cell, the same on any ranks.
Field noise(const Grid& grid, double spread) {
  Field field(grid.measure());
  for (const CellRun& run : grid.runs()) {
    for (int n = 0; n < run.i.size(); ++n)
      field[run.first_site + n] = std::exp(spread * Random(run.j + 999 * run.k, run.i.begin + n).uniform());
  }
  return field;
}

TEST(Refine, MeetsItsToleranceWithoutFoldsOnAnyRanks) {
  for (const auto& cells : std::vector<std::vector<int>>{{61, 45}, {150, 9}, {13, 11, 12}}) {
    // Refinement magnifies the rounding by which ranks' diffusion maps differ, so all start from one.
    const Grid alone(MPI_COMM_SELF, test::box(cells, {cells.begin(), cells.end()}));
    const Transform start = transform(alone, noise(alone, 4));
    const auto refined = [&](const Comm& comm) {
      const Grid grid(comm, alone.geometry());
      Transform result = transform(grid, noise(grid, 4));
      for (int axis = 0; axis < grid.dimension(); ++axis)
        copy(start.map[axis], result.map[axis].box(), result.map[axis]);
      result.mean_density = start.mean_density;
      result.quality = start.quality;
      EXPECT_GT(result.quality.cell_error, 0.1);
      EXPECT_TRUE(refine(grid, result, 2e-3).converged());
      const MapQuality quality = assess(grid, result.map, result.density, result.mean_density);
      EXPECT_LE(quality.cell_error, 2e-3);
      EXPECT_EQ(quality.folded_cells, 0);
      const Block<double> x = test::gathered(grid.partition().corners(), result.map[0]);
      EXPECT_EQ(*x.at(cells[0], 3), cells[0]);
      return std::vector(x.data(), x.data() + x.box().count());
    };
    EXPECT_TRUE(test::all_close(refined(test::comm()), refined(MPI_COMM_SELF), 0, 1e-12));
  }
}

TEST(Refine, SaysHowFarItGot) {
  const Grid grid(test::comm(), unit_box(2, 8));
  Transform result = transform(grid, noise(grid, 2));
  EXPECT_THAT(refine(grid, result, 1e-30).shortfall, testing::HasSubstr("the cell error came down to"));
}

TEST(Warp, ForwardThenInverseReturnsEveryPoint) {
  for (const auto& cells : std::vector<std::vector<int>>{{40}, {33, 27}, {9, 10, 8}}) {
    const Grid grid(test::comm(), test::box(cells));
    const std::string formula = cells.size() == 1 ? bump : fmt::format("({}) * (1.2 + sin(5 * x * y))", bump);
    for (const double share : {1.0, 0.4}) {
      std::vector<Position> points(500);
      for (Random random(3); Position& point : points) {
        for (std::size_t axis = 0; axis < cells.size(); ++axis)
          point[axis] = random.below(9) == 0 ? random.below(2) : 1.2 * random.uniform() - 0.1;
      }
      std::vector<Position> moved = points;
      EXPECT_EQ(warp_of(grid, formula, Direction::forward, share).carry(moved), 0);
      EXPECT_NE(moved, points);
      EXPECT_EQ(warp_of(grid, formula, Direction::inverse, share).carry(moved), 0);
      EXPECT_TRUE(test::all_close(flat(moved), flat(points), 0, 1e-11));
    }
  }
}

// For p = 2 x the map is x^2.
TEST(Warp, CarriesPointsPartWayAndRastersByTheClosedForm) {
  const Grid grid(test::comm(), test::box({128, 16}));
  std::vector<Position> points{{0.6, 0.3, 0}};
  warp_of(grid, "x", Direction::forward, 0.5).carry(points);
  EXPECT_TRUE(test::all_close({points[0][0], points[0][1]}, {0.48, 0.3}, 0, 1e-3));

  const Geometry source = test::box({500, 3});
  const auto read = [&](const Box& window) {
    Block<double> values(window);
    for_each_row(window, [&](int j, int /*k*/) {
      for (int i = window[0].begin; i < window[0].end; ++i) *values.at(i, j) = source.centre(0, i);
    });
    return values;
  };
  const Grid target(test::comm(), test::box({20, 7}));
  for (const auto& [direction, formula] :
       {std::pair{Direction::forward, "sqrt(x)"}, std::pair{Direction::inverse, "x^2"}})
    EXPECT_LT(test::max_difference(target.to_field(warp_of(grid, "x", direction).carry(source, read, target)),
                                   sample(target, formula)),
              3e-3);
}

TEST(Warp, APolygonGetsTheAreaOfItsMassAndComesBack) {
  const Grid grid(test::comm(), test::box({30, 30}, {30, 30}));
  const Field density = noise(grid, 3);
  const auto warp = [&](Direction direction) {
    Transform result = transform(grid, density);
    refine(grid, result, 1e-4);
    return Warp(grid, std::move(result.map), direction);
  };
  Shape box{.parts = {{{{0, 0}, {10, 0}, {10, 30}, {0, 30}, {0, 0}}}}},
      lower{.parts = {{{{11, 1}, {29, 2}, {28.5, 27}, {11, 1}}}}},
      upper{.parts = {{{{11, 1}, {28.5, 27}, {12, 29}, {11, 1}}}}};
  const double before = area(lower);
  warp(Direction::forward).carry(std::array{&box, &lower, &upper});
  Field left = sample(grid, "x < 10");
  std::ranges::transform(left, density, left.begin(), std::multiplies());
  EXPECT_NEAR(area(box) / 900, integral(left) / integral(density), 1e-4);
  EXPECT_EQ(flaw_in(lower) + flaw_in(upper), "");
  const Shape joined = mended({.parts = {lower.parts[0], upper.parts[0]}});
  EXPECT_NEAR(area(joined), area(lower) + area(upper), 1e-10);
  EXPECT_THAT(joined.parts, testing::ElementsAre(testing::SizeIs(1)));

  warp(Direction::inverse).carry(std::array{&lower});
  EXPECT_NEAR(area(lower), before, 1e-3);
}

}  // namespace
}  // namespace equipart
