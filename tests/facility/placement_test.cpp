#include <numbers>

#include "equipart/facility/service_areas.hpp"
#include "facility/facility_fixture.hpp"

namespace equipart::facility {
namespace {

using testing::Each, testing::ElementsAre, testing::Gt, testing::HasSubstr;

constexpr double radians = std::numbers::pi / 180;

Surface globe_over(const Geometry& box) {
  return {
      box,
      {{box.lower[0] * radians, box.upper[0] * radians}, {box.lower[1] * radians, box.upper[1] * radians}}};
}

const Geometry world{.dimension = 2, .cells = {72, 36, 1}, .lower = {-180, -90, 0}, .upper = {180, 90, 1}};

/// By the haversine formula on a globe.
double distance(const Surface& surface, const Place& a, const Place& b) {
  if (!surface.is_globe()) return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  const auto haversine = [](double degrees) { return std::pow(std::sin(degrees * radians / 2), 2); };
  return 2 * 6371.0088 *
         std::asin(std::sqrt(haversine(a[1] - b[1]) +
                             std::cos(a[1] * radians) * std::cos(b[1] * radians) * haversine(a[0] - b[0])));
}

std::size_t nearest(const Surface& surface, const std::vector<Place>& sites, const Place& place) {
  std::vector<double> distances(sites.size());
  for (std::size_t n = 0; n < sites.size(); ++n) distances[n] = distance(surface, sites[n], place);
  return std::ranges::min_element(distances) - distances.begin();
}

Plan by_brute_force(const Surface& surface, const Events& points, const std::vector<Place>& sites,
                    int power) {
  const std::vector<double> zeros(sites.size());
  Plan plan{sites, zeros, zeros, zeros};
  double total = 0;
  for (std::size_t n = 0; n < points.size(); ++n) {
    const std::size_t site = nearest(surface, sites, place_in(points, n));
    const double weight = points.weight(n), way = distance(surface, sites[site], place_in(points, n));
    plan.populations[site] += weight;
    plan.mean_distances[site] += weight * way;
    if (weight > 0) plan.max_distances[site] = std::max(plan.max_distances[site], way);
    plan.cost += weight * std::pow(way, power);
    total += weight;
  }
  for (std::size_t n = 0; n < sites.size(); ++n) plan.mean_distances[n] /= plan.populations[n];
  plan.cost /= total;
  return plan;
}

void expect_true_figures(const Surface& surface, const Events& points, const Plan& plan, int power) {
  const Plan truth = by_brute_force(surface, points, plan.sites, power);
  EXPECT_NEAR(plan.cost / truth.cost, 1, 1e-10);
  EXPECT_TRUE(test::all_close(plan.populations, truth.populations, 1e-10));
  EXPECT_TRUE(test::all_close(plan.mean_distances, truth.mean_distances, 1e-9, 1e-9));
  EXPECT_TRUE(test::all_close(plan.max_distances, truth.max_distances, 1e-9, 1e-9));
}

std::vector<Surface> surfaces() {
  return {Surface(test::box({900}, {7})), Surface(test::box({47, 31}, {3, 1})), Surface(unit_box(3, 13)),
          globe_over(world)};
}

TEST(Facilities, PointsGetTrueFiguresAndALocalMinimum) {
  for (std::uint64_t seed = 0; const Surface& surface : surfaces()) {
    const Grid grid(test::comm(), surface.geometry());
    for (const int power : {1, 2}) {
      const Events points = clumps(grid.geometry(), 600, ++seed);
      const Plan plan = plan_for(grid, surface, points,
                                 {.count = 7, .power = power, .is_confined = false, .tolerance = 1e-12});
      EXPECT_TRUE(plan.report.converged());
      expect_true_figures(surface, points, plan, power);
      Random random(seed);
      for (int trial = 0; trial < 21; ++trial) {
        std::vector<Place> nudged = plan.sites;
        for (int axis = 0; axis < grid.dimension(); ++axis)
          nudged[trial % 7][axis] += 1e-5 * grid.geometry().upper[axis] * random.normal();
        EXPECT_GT(by_brute_force(surface, points, nudged, power).cost, plan.cost * (1 - 1e-9)) << seed;
      }
    }
  }
}

TEST(Facilities, ManyPointsGetTheSamePlanOnAnyRanks) {
  for (std::uint64_t seed = 0; const Surface& surface : surfaces()) {
    const Events points = clumps(surface.geometry(), 15000, ++seed);
    const Options options{.count = 45, .power = 1 + static_cast<int>(seed % 2)};
    const Plan plan = plan_for(Grid(test::comm(), surface.geometry()), surface, points, options),
               alone = plan_for(Grid(MPI_COMM_SELF, surface.geometry()), surface, points, options);
    EXPECT_TRUE(test::all_close(flattened(plan.sites), flattened(alone.sites), 1e-12));
    expect_true_figures(surface, points, plan, options.power);
  }
}

TEST(Facilities, CellsGetTrueFiguresAndTheSamePlanOnAnyRanks) {
  // The larger grids are summed in blocks, which the ranks cut.
  Geometry fine_world = world;
  fine_world.cells = {451, 251, 1};
  for (const Surface& surface :
       {Surface(test::box({61, 45})), Surface(test::box({90001})), Surface(test::box({403, 331})),
        Surface(test::box({67, 59, 61})), globe_over(fine_world)}) {
    const Geometry& box = surface.geometry();
    const char* formula = box.dimension == 1 ? "(1 + x) * (sin(40 * x) < 0.9)"
                                             : "(2 + sin(3 * x + 5 * y)) * (sin(40 * x) < 0.9)";
    const auto grid_on = [&](const Comm& comm) {
      const Grid whole(comm, box);
      return whole.masked(sample(whole, "abs(x - 0.4) > 0.03"));
    };
    const Grid grid = grid_on(test::comm()), alone = grid_on(MPI_COMM_SELF);
    const Field density = test::density(alone, formula);
    Events cells;
    for (std::size_t site = 0; site < density.size(); ++site) {
      for (int axis = 0; axis < box.dimension; ++axis)
        cells.places[axis].push_back(density.measure().coordinate(axis, site));
      cells.weights.push_back(density[site] * box.plane_volume());
    }
    for (const int power : {1, 2}) {
      const Options options{.count = 6, .power = power};
      const Plan plan = finished({grid, surface, test::density(grid, formula), options});
      EXPECT_TRUE(test::all_close(flattened(plan.sites),
                                  flattened(finished({alone, surface, density, options}).sites), 1e-8));
      EXPECT_NEAR(plan.cost / by_brute_force(surface, cells, plan.sites, power).cost, 1, 1e-10);
    }
  }
}

TEST(Facilities, ServiceAreasAreTheNearestCells) {
  for (const Surface& surface : surfaces()) {
    const Grid whole(test::comm(), surface.geometry()),
        grid = whole.masked(sample(whole, "sin(9 * x) < 0.7"));
    const Events points = clumps(grid.geometry(), 60, 5);
    std::vector<Place> sites(points.size());
    for (std::size_t n = 0; n < sites.size(); ++n) sites[n] = place_in(points, n);
    const ServiceAreas served = service_areas(grid, surface, sites);
    const Block<double> found = test::gathered(grid.partition(), served.nearest);
    std::vector<double> areas(sites.size());
    for_each_tile(found.box(), {1, 1, 1}, [&](const Box& cell) {
      Place centre{};
      for (int axis = 0; axis < grid.dimension(); ++axis)
        centre[axis] = grid.geometry().centre(axis, cell[axis].begin);
      const double label = *found.at(cell[0].begin, cell[1].begin, cell[2].begin);
      if (std::sin(9 * centre[0]) >= 0.7) {
        EXPECT_TRUE(std::isnan(label));
        return;
      }
      EXPECT_EQ(label, nearest(surface, sites, centre));
      areas[nearest(surface, sites, centre)] += grid.geometry().plane_volume();
    });
    EXPECT_TRUE(test::all_close(served.areas, areas, 1e-10));
  }
}

TEST(Facilities, StayInsideAMask) {
  for (const int dimension : {1, 2, 3}) {
    const Grid whole(test::comm(), unit_box(dimension, 40));
    const std::string square =
        std::array{"(x-0.5)^2", "(x-0.5)^2 + (y-0.5)^2", "(x-0.5)^2 + (y-0.5)^2 + (z-0.5)^2"}[dimension - 1];
    const Grid shell = whole.masked(sample(whole, fmt::format("{0} > 0.16 and {0} < 0.25", square)));
    for (const int count : {1, 3}) {
      for (const Place& site : plan_for(shell, "1", {.count = count, .power = 2}).sites) {
        double radius = 0;  // of its cell's centre
        for (int axis = 0; axis < dimension; ++axis)
          radius = std::hypot(radius, (std::floor(40 * site[axis]) - 19.5) / 40);
        EXPECT_NEAR(radius, count == 1 ? 0.4075 : 0.45, count == 1 ? 0.0075 : 0.05);
      }
    }
  }
}

TEST(Facilities, ExistingOnesStayAndAreBuiltAround) {
  const Grid line(test::comm(), unit_box(1, 7000));
  for (const int power : {1, 2}) {
    const Plan plan = plan_for(line, "1", {.count = 3, .power = power, .existing = {{0, 0, 0}, {9, 0, 0}}});
    EXPECT_TRUE(test::all_close(flattened(plan.sites),
                                {0, 0, 0, 9, 0, 0, 2.0 / 7, 0, 0, 4.0 / 7, 0, 0, 6.0 / 7, 0, 0}, 0, 0.002));
    EXPECT_EQ(plan.sites[0][0], 0);
    EXPECT_EQ(plan.populations[1], 0);
  }
}

TEST(Facilities, AMedianSitsOnAHeavyPointOrAtFermatsPoint) {
  const Grid grid(test::comm(), unit_box(2, 8));
  const Surface plane(grid.geometry());
  Events triangle{{{{0.1, 0.9, 0.5}, {0.1, 0.1, 0.9}}}, {1, 1, 1}};
  EXPECT_TRUE(test::all_close(flattened(plan_for(grid, plane, triangle, {}).sites),
                              {0.5, 0.1 + 0.4 / std::sqrt(3.0), 0}, 1e-3));
  triangle.weights[1] = 1.8;
  EXPECT_THAT(plan_for(grid, plane, triangle, {}).sites, ElementsAre(Place{0.9, 0.1, 0}));
}

TEST(Facilities, AMeanOnTheGlobeCrossesTheAntimeridian) {
  const Events islands{{{{170, -160}, {0, 0}}}, {2, 1}};
  const Plan plan = plan_for(Grid(test::comm(), world), globe_over(world), islands, {.power = 2});
  EXPECT_NEAR(std::abs(plan.sites[0][0]), 180, 1e-3);
  EXPECT_NEAR(plan.max_distances[0], 20 * 111.195, 0.2);
}

TEST(Facilities, EachTownGetsOneHoweverSmall) {
  const Grid grid(test::comm(), test::box({8, 8}, {100, 100}));
  Events points;
  Random random(3);
  for (int n = 0; n < 5000; ++n) {
    const int town = n % 25, row = town / 5;
    points.places[0].push_back(10 + 20 * (town % 5) + 0.01 * random.uniform());
    points.places[1].push_back(10 + 20 * row + 0.01 * random.uniform());
    points.weights.push_back(town < 3 ? 200 : 1);
  }
  for (const int power : {1, 2})
    EXPECT_LT(plan_for(grid, Surface(grid.geometry()), points, {.count = 25, .power = power}).mean_distance,
              0.01);
}

TEST(Facilities, ThereMayBeOneForEachPopulatedCellButNoMore) {
  const Grid grid(test::comm(), unit_box(2, 20));
  for (const int power : {1, 2}) {
    EXPECT_NEAR(plan_for(grid, "x < 0.25", {.count = 100, .power = power}).cost, 0, 1e-15);
    EXPECT_THAT(plan_for(grid, "x < 0.25", {.count = 93, .power = power}).populations, Each(Gt(0)));
  }
  EXPECT_THAT(test::refusal([&] { plan_for(grid, "x < 0.25", {.count = 101}); }),
              HasSubstr("only 100 populated cells"));
  const Events twice{{{{0.5, 0.5, 0.2, 0.9}, {0.5, 0.5, 0.2, 0.9}}}, {1, 1, 1, 0}};
  EXPECT_THAT(test::refusal([&] { plan_for(grid, Surface(grid.geometry()), twice, {.count = 3}); }),
              HasSubstr("only 2 populated"));
  EXPECT_THAT(test::refusal([&] { plan_for(grid, "1", {.power = 3}); }), HasSubstr("must be 1 or 2"));
}

}  // namespace
}  // namespace equipart::facility
