#include <cmath>
#include <numbers>
#include <random>

#include "equipart/allocation/allocate.hpp"
#include "equipart/transform/flatness.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

std::vector<double> whole_map(const Grid& grid, const Transform& result, int axis) {
  const Block<double> map = test::gathered(grid.partition().corners(), result.map[axis]);
  return {map.data(), map.data() + map.box().count()};
}

/// A product of densities 1 + 0.8 cos(pi u) maps each u to its own distribution function, u + 0.8 sin(pi u) /
/// pi. Returns the largest error over the side of the box.
double error_on_product(const Geometry& geometry) {
  const Grid grid(test::comm(), geometry);
  std::string formula = "1";
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    formula += fmt::format(" * (1 + 0.8 * cos(pi * {} / {}))", axis_names()[axis], geometry.upper[axis]);
  }
  const Transform result = transform(grid, sample(grid, formula));
  double largest = 0;
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    const Box box = result.map[axis].box();
    for_each_row(box, [&](int j, int k) {
      for (int i = box[0].begin; i < box[0].end; ++i) {
        const double u = 1.0 * Triple{i, j, k}[axis] / geometry.cells[axis];
        const double expected = u + 0.8 * std::sin(std::numbers::pi * u) / std::numbers::pi;
        largest =
            std::max(largest, std::abs(*result.map[axis].at(i, j, k) / geometry.upper[axis] - expected));
      }
    });
  }
  return test::comm().max(largest);
}

TEST(Transform, ConvergesAtSecondOrder) {
  for (const int dimension : {1, 2, 3}) {
    const int cells = dimension == 3 ? 12 : 24;
    const double coarse = error_on_product(unit_box(dimension, cells)),
                 fine = error_on_product(unit_box(dimension, 4 * cells));
    EXPECT_GT(std::log(coarse / fine) / std::log(4), 1.8) << dimension << ": " << coarse << ", " << fine;
  }
}

TEST(Transform, TakesAnySizeAndAnyShapeOfCell) {
  EXPECT_LT(error_on_product(test::box({97, 131})), 1e-4);
  EXPECT_LT(error_on_product(test::box({100, 90}, {1, 50})), 1e-4);
  EXPECT_LT(error_on_product(test::box({1700, 37}, {100, 1})), 3e-4);
  EXPECT_LT(error_on_product(test::box({31, 45, 37}, {3, 1, 0.2})), 5e-4);
}

TEST(Transform, AnAxisOfOneCellChangesNothing) {
  const Grid line(test::comm(), test::box({200})), sheet(test::comm(), test::box({200, 1}));
  const std::vector<double> exact = whole_map(line, transform(line, sample(line, "2 + sin(9 * x)")), 0);
  std::vector<double> both_rows = exact;
  both_rows.append_range(exact);
  EXPECT_TRUE(test::all_close(whole_map(sheet, transform(sheet, sample(sheet, "2 + sin(9 * x)")), 0),
                              both_rows, 0, 1e-4));
}

TEST(Transform, AUniformDensityStaysPut) {
  const Grid grid(test::comm(), test::box({37, 21}, {2, 5}));
  const Transform result = transform(grid, sample(grid, "3"));
  EXPECT_LT(result.quality.cell_error, 1e-13);
  EXPECT_DOUBLE_EQ(whole_map(grid, result, 0)[5], 10.0 / 37);
}

TEST(Transform, DoesNotDependOnTheRankCount) {
  const char* rough =
      "exp(5 * sin(40 * x * y) * cos(55 * y)) * (x < 0.6) + 1 + 1e4 * (hypot(x - 0.5, y - 0.5) < 0.03)";
  for (const Geometry& geometry :
       {test::box({301, 283}), test::box({41, 37, 45}), test::box({2000, 9}, {1, 0.01}), test::box({9, 8})}) {
    const Grid split(test::comm(), geometry), alone(MPI_COMM_SELF, geometry);
    const Transform ours = transform(split, sample(split, rough)),
                    serial = transform(alone, sample(alone, rough));
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      EXPECT_TRUE(test::all_close(whole_map(split, ours, axis), whole_map(alone, serial, axis), 0,
                                  1e-4 * geometry.spacing(axis)))
          << geometry.describe();
    }
  }
}

TEST(Transform, KeepsCornersInsideOnRandomGridsAndDensities) {
  std::mt19937 random(3);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 40; ++trial) {
    Geometry geometry{.dimension = 2 + trial % 2};
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      geometry.cells[axis] = static_cast<int>(between(axis == 1 ? 3 : 1, trial % 2 == 0 ? 90 : 20));
      geometry.upper[axis] = std::pow(10, between(-1, 1));
    }
    const Grid grid(test::comm(), geometry);
    const std::string formula = fmt::format("exp({} * sin(99 * x + 77 * y^2)) * (y < {})", between(0, 20),
                                            between(0.5, 1.5) * geometry.upper[1]);

    const Transform result = transform(grid, sample(grid, formula), {.floor = 0});

    for (int axis = 0; axis < geometry.dimension; ++axis) {
      EXPECT_THAT(whole_map(grid, result, axis),
                  testing::Each(testing::AllOf(testing::Ge(0), testing::Le(geometry.upper[axis]))))
          << trial;
    }
  }
}

TEST(Transform, ReportsTheFloorAndTheSea) {
  const Grid whole(test::comm(), unit_box(2, 40));
  const Grid island = whole.masked(sample(whole, "x < 0.25"));
  const Field half_empty = sample(island, "y < 0.5");

  const Transform automatic = transform(island, half_empty);
  EXPECT_EQ(automatic.floor, 1e-3);
  EXPECT_NEAR(automatic.floor_mass, 0.5e-3, 1e-15);
  EXPECT_DOUBLE_EQ(automatic.sea_mass, 3);
  const Block<double> used = test::gathered(island.partition(), automatic.density);
  EXPECT_TRUE(test::all_close({*used.at(0, 0), *used.at(0, 39), *used.at(39, 0)}, {1, 0.5e-3, 0.5}, 1e-14));

  EXPECT_NEAR(transform(island, half_empty, {.floor = 0.5}).floor_mass, 0.25, 1e-14);
  EXPECT_EQ(transform(island, sample(island, "1e-6 + (y < 0.5)")).floor, 0);
  EXPECT_THAT(test::refusal([&] { (void)transform(island, half_empty, {.floor = -1}); }),
              testing::HasSubstr("floor"));
}

TEST(Transform, GivesAreaInProportionToMassWhereCellsDifferInArea) {
  Geometry geometry = unit_box(2, 64);
  for (int j = 0; j < 64; ++j) geometry.row_areas.push_back(1 + geometry.centre(1, j));
  const Grid grid(test::comm(), geometry);
  // Half way up lies the share (1/2 + 1/8) / (1 + 1/2) of the mass.
  EXPECT_NEAR(whole_map(grid, transform(grid, sample(grid, "1")), 1)[std::size_t{32} * 65], 5.0 / 12, 1e-4);
}

TEST(Transform, CountsFoldsAndErrorsOfAGivenMap) {
  for (const int dimension : {2, 3}) {
    const Grid grid(MPI_COMM_SELF, unit_box(dimension, 5));
    Transform identity = transform(grid, sample(grid, "1"));
    // Moving a whole layer of corners 1.5 cells turns the next layer of cells inside out.
    for_each_row(identity.map[0].box(), [&](int j, int k) { *identity.map[0].at(2, j, k) += 0.3; });

    const MapQuality quality = assess(grid, identity.map, identity.density, 1);

    EXPECT_EQ(quality.folded_cells, dimension == 2 ? 5 : 25);
    EXPECT_NEAR(quality.cell_error, 0.6, 1e-12);
  }
}

TEST(Transform, MakesTheInvariantFlatButNotTheResource) {
  const Grid grid(test::comm(), test::box({128, 128}, {2, 2}));
  const Field density = test::density(grid, "exp(-x^2 - y^2 - x*y/2)");
  Model model("exp(-S) + 1/S", {"integral(S) = 4", "integral(S^2) <= 5"});
  model.upper = 2;
  const Allocation best = allocate(density, model);
  const Transform map = transform(grid, density);

  EXPECT_GT(best.appraisal.sites_at_upper, 0);
  EXPECT_LT(flatness_after(grid, map, invariant(model, best.resource, best.multipliers)).error, 2e-3);
  Field resource = best.resource.clone();
  normalize(resource);
  EXPECT_GT(flatness_after(grid, map, resource).error, 0.3);
}

}  // namespace
}  // namespace equipart
