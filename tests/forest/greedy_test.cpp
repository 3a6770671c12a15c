#include "equipart/forest/greedy.hpp"

#include "forest/cost_queue.hpp"
#include "forest/forest_fixture.hpp"
#include "forest/stands.hpp"

namespace equipart {
namespace {

/// The reference numbers a site ix x size + iy.
void expect_case(int size, double yield, int trees, const std::vector<int>& order) {
  const Grid grid(test::comm(), unit_box(2, size));
  const Field density = test::density(grid, "exp(-((x+0.11)/0.53)^2 - ((y+0.07)/0.71)^2)");
  GreedyForest forest(grid, density);
  test::finish(forest);
  const Census census = take_census(grid, density, forest.design().trees);
  EXPECT_NEAR(census.yield, yield, 1e-12);
  EXPECT_EQ(census.trees, trees);
  std::vector<double> steps(order.size());
  for (int step = 0; const int site : order) steps[site % size * size + site / size] = ++step;
  EXPECT_EQ(test::gathered(grid, forest.planting_steps()), steps);
}

TEST(GreedyForest, MatchesForest8) {
  expect_case(8, 0.6840161104291174, 49,
              {63, 61, 54, 59, 47, 57, 52, 45, 50, 38, 31, 48, 43, 62, 36, 41, 15, 29, 22, 34, 55, 56,
               6,  32, 27, 13, 20, 25, 18, 4,  11, 60, 16, 9,  2,  53, 0,  7,  46, 49, 39, 35, 40, 21,
               3,  14, 26, 8,  58, 1,  28, 51, 44, 37, 23, 30, 42, 33, 5,  19, 12, 24, 17, 10});
}

TEST(GreedyForest, MatchesForest16) {
  expect_case(
      16, 0.7531200995461304, 222,
      {255, 253, 238, 223, 251, 236, 249, 221, 234, 247, 206, 191, 245, 219, 232, 243, 204, 241, 230, 217,
       189, 174, 228, 159, 202, 215, 226, 224, 187, 213, 200, 172, 157, 211, 142, 127, 254, 185, 209, 198,
       170, 196, 183, 155, 194, 140, 95,  125, 192, 110, 168, 181, 239, 153, 179, 166, 63,  138, 177, 250,
       78,  123, 93,  108, 151, 164, 31,  162, 136, 46,  160, 149, 240, 121, 61,  106, 76,  91,  14,  147,
       134, 246, 145, 29,  119, 132, 44,  104, 59,  89,  220, 74,  175, 130, 117, 12,  128, 102, 27,  115,
       87,  42,  72,  57,  113, 100, 233, 10,  85,  98,  25,  70,  40,  96,  55,  83,  205, 244, 68,  8,
       81,  53,  23,  38,  66,  64,  229, 51,  6,   36,  225, 21,  111, 49,  186, 34,  199, 4,   19,  32,
       158, 15,  17,  237, 222, 2,   0,   208, 195, 171, 124, 152, 165, 248, 79,  144, 94,  178, 45,  105,
       11,  75,  207, 190, 118, 131, 182, 80,  169, 154, 30,  242, 7,   41,  71,  84,  109, 114, 3,   161,
       16,  37,  90,  50,  26,  252, 235, 101, 184, 167, 54,  97,  47,  62,  1,   9,   24,  67,  180, 77,
       107, 92,  60,  20,  116, 99,  82,  65,  218, 231, 203, 216, 188, 227, 173, 201, 214, 212, 210, 197,
       193, 176, 13,  28,  43,  58,  86,  69,  52,  35,  48,  33,  18,  143, 156, 141, 126, 139, 137, 122,
       163, 150, 135, 148, 120, 146, 133, 103, 129, 88,  73,  112, 56,  39,  22,  5});
}

/// Whole weights, on cells of side 1, over a power of 2 just above their sum: all costs are then exact.
Field seeded_weights(const Grid& grid, int seed) {
  const int levels = std::array{1, 2, 3, 10, 5000}[seed % 5];
  Field weights = test::numbered(grid, [&](int cell) {
    Random random(seed, cell);
    return seed % 2 == 1 && cell > 0 && random.below(3) > 0 ? 0 : 1 + random.below(levels);
  });
  const double scale = std::exp2(-std::ceil(std::log2(integral(weights))));
  for (double& weight : weights) weight *= scale;
  return weights;
}

Grid unit_cells(const std::vector<int>& cells) {
  return {test::comm(), test::box(cells, {cells.begin(), cells.end()})};
}

std::vector<double> steps_by_brute_force(const Triple& cells, const std::vector<double>& chances) {
  std::vector<double> trees(chances.size()), steps(chances.size(), -1);
  for (int step = 1;; ++step) {
    std::pair<double, int> best{INFINITY, -1};
    for (int cell = 0; cell < std::ssize(trees); ++cell) {
      if (trees[cell] == 1 || chances[cell] < 0) continue;
      trees[cell] = 1;
      best = std::min(best, {test::loss_by_flooding(cells, chances, trees), cell});
      trees[cell] = 0;
    }
    if (best.second < 0) return steps;
    trees[best.second] = 1;
    steps[best.second] = step;
  }
}

TEST(GreedyForest, PlantsInTheOrderOfBruteForce) {
  const std::vector<std::vector<int>> shapes{{40}, {9, 7}, {13, 12}, {5, 4, 4}, {3, 30}, {1, 7}, {6, 1, 8}};
  for (int seed = 0; seed < 35; ++seed) {
    Grid grid = unit_cells(shapes[seed % 7]);
    if (seed % 3 == 0)
      grid = grid.masked(
          test::numbered(grid, [&](int cell) { return cell == 0 || Random(99, cell).below(8) > 0; }));
    const Field chances = seeded_weights(grid, seed);
    GreedyForest forest(grid, chances);
    test::finish(forest);
    EXPECT_EQ(test::layout(grid, forest.planting_steps()),
              steps_by_brute_force(grid.geometry().cells, test::layout(grid, chances)))
        << seed;
  }
}

// Stands large enough to have lines are out of brute force's reach. Sampling every site needs no queue.
TEST(GreedyForest, PlantsInTheOrderOfAFullScan) {
  for (int seed = 0; seed < 10; ++seed) {
    const Grid grid(MPI_COMM_SELF,
                    seed % 3 == 0 ? test::box({12, 13, 11}, {12, 13, 11}) : test::box({47, 52}, {47, 52}));
    const Lattice lattice = Lattice::on_root(grid, seeded_weights(grid, seed), 0);
    Growth queued(lattice), scanned(lattice);
    exact_planter(lattice, queued, 0)->advance(1 << 30);
    sampling_planter(lattice, scanned, 0, scanned.sites(), seed)->advance(1 << 30);
    EXPECT_EQ(queued.planted(), queued.sites());
    EXPECT_TRUE(std::ranges::equal(queued.order(), scanned.order())) << seed;
  }
}

TEST(GreedyForest, SortsAShelfAsTheStandardLibraryDoes) {
  Random random(1);
  for (const int levels : {1, 3, 1000000}) {
    std::vector<Bid> bids(5000);
    for (Bid& bid : bids) bid = {1 + 1e-9 * std::pow(random.below(levels), 2), random.below(3000)};
    std::vector<Bid> sorted = bids;
    std::ranges::sort(sorted, [](const Bid& a, const Bid& b) {
      return std::tie(a.cost, a.site) < std::tie(b.cost, b.site);
    });
    CostQueue queue(1, 2, 1);
    queue.stock(bids);
    EXPECT_TRUE(std::ranges::all_of(sorted, [&](const Bid& bid) { return queue.pop().site == bid.site; }));
  }
}

// The peak lies just under the threshold, by a margin that shrinks as the lattice grows.
TEST(GreedyForest, OneCandidatePeaksNearThePercolationThreshold) {
  const Grid grid(test::comm(), unit_box(2, 768));
  const Field density = test::density(grid, "1");
  GreedyForest forest(grid, density, {1, 7});
  test::finish(forest);
  const ForestDesign design = forest.design();
  const YieldPoint peak = take_census(grid, density, design.trees).point();
  EXPECT_NEAR(peak.density, 0.5927, 0.02);
  EXPECT_NEAR(std::ranges::max(design.trail, {}, &YieldPoint::yield).yield, peak.yield, 1e-7);
  EXPECT_EQ(design.trail.back().density, 1);
  EXPECT_NEAR(design.trail.back().yield, 0, 1e-6);
}

TEST(GreedyForest, ASeedGivesOneForestOnAnyRanksAndAcrossACheckpoint) {
  for (const GreedyOptions& options : {GreedyOptions{}, GreedyOptions{5, 3}}) {
    const Grid shared(test::comm(), test::box({640, 500})), alone(MPI_COMM_SELF, shared.geometry());
    const auto density = [](const Grid& grid) { return test::density(grid, "exp(-4 * (x^2 + y^2))"); };
    GreedyForest first(shared, density(shared), options), resumed(alone, density(alone), options);
    test::hand_over(shared, first, 1, alone, resumed);
    test::finish(first);
    test::finish(resumed);
    EXPECT_TRUE(test::layout(shared, first.planting_steps()) ==
                test::layout(alone, resumed.planting_steps()));
    EXPECT_EQ(first.design().trail.size(), resumed.design().trail.size());
  }
}

}  // namespace
}  // namespace equipart
