// Answers computed independently, with an explicit method of eighth order at a tolerance of 1e-12, or for
// the least cost by Newton's method on the whole system.

#include <cmath>

#include "equipart/dynamics/evolution.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

struct FlowState {
  double time, cost;
  std::vector<double> multipliers, resource;
};

void expect_flow(const std::vector<std::string>& constraints, std::string_view start,
                 std::string_view friction, const std::vector<FlowState>& moments) {
  const Grid grid(test::comm(), test::box({8}, {2}));
  const Field density = test::density(grid, "0.1 + exp(-(x - 0.3)^2 / 0.05)");
  const Model model("S^-1", constraints);
  Evolution flow(density, model, {.initial = sample(grid, start), .friction = sample(grid, friction)});

  for (const FlowState& moment : moments) {
    ASSERT_TRUE(flow.advance_to(moment.time));
    EXPECT_TRUE(test::all_close(test::gathered(grid, flow.resource()), moment.resource, 1e-5, 1e-8))
        << moment.time;
    EXPECT_TRUE(test::all_close(flow.multipliers(), moment.multipliers, 1e-5, 1e-8)) << moment.time;
    EXPECT_TRUE(test::all_close({flow.appraisal().cost}, {moment.cost}, 1e-5, 1e-8)) << moment.time;
  }
}

TEST(EvolveReference, Overdamped) {
  expect_flow({"integral(S) = 1.5"}, "0.5 + 0.25*x", "1 + 2*x",
              {{0.1,
                1.42930808804,
                {1.50068869029},
                {0.643909083557, 0.717911220474, 0.620659083523, 0.668988676041, 0.73718463378,
                 0.804360551096, 0.87066657038, 0.936320181151}},
               {1,
                1.12726936767,
                {0.835718629824},
                {1.00216995648, 1.14513240605, 0.622732880689, 0.51272041718, 0.572621916485, 0.641996141581,
                 0.714575072128, 0.788051209404}},
               {5,
                1.04965724103,
                {0.70118898053},
                {1.23531073403, 1.5043368577, 0.724416554818, 0.49308246809, 0.491572749383, 0.498034923471,
                 0.51304140277, 0.54020430974}}});
}

TEST(EvolveReference, OverdampedTwoConstraints) {
  expect_flow({"integral(S) = 2", "integral(S^2) = 2.09"}, "1 + 0.3*cos(pi*x)", "1 + x",
              {{0.5,
                0.888294635912,
                {-0.423146058426, 0.442048205334},
                {1.26481521784, 1.28994547149, 0.904439896516, 0.73596934464, 0.733764563942, 0.851865150572,
                 1.03849826202, 1.18070209298}},
               {3,
                0.8513930461,
                {-0.631683109218, 0.509488178359},
                {1.27461404676, 1.42624720762, 0.98159332077, 0.82925143197, 0.822987668947, 0.840558597704,
                 0.88692825294, 0.93781947329}}});
}

struct FieldState {
  double time, energy;
  std::vector<double> resource, momentum;
};

void expect_field(double alpha, std::string_view friction, double tolerance,
                  const std::vector<FieldState>& states) {
  const Grid grid(test::comm(), test::box({8}, {2}));
  const Field density = test::density(grid, "0.1 + exp(-(x - 0.3)^2 / 0.05)");
  const Model model("S^-1", {"integral(S) = 2"});
  Evolution field(density, model,
                  {.kind = Dynamics::hamiltonian, .friction = sample(grid, friction), .alpha = alpha});
  for (const FieldState& state : states) {
    ASSERT_TRUE(field.advance_to(state.time));
    EXPECT_TRUE(test::all_close(test::gathered(grid, field.resource()), state.resource, tolerance, tolerance))
        << state.time;
    EXPECT_TRUE(
        test::all_close(test::gathered(grid, *field.momentum()), state.momentum, tolerance, tolerance))
        << state.time;
    EXPECT_NEAR(field.moment().energy(), state.energy, tolerance);
  }
}

TEST(EvolveReference, HamiltonianUndamped) {
  expect_field(2, "0", 1e-5,
               {{1,
                 1,
                 {1.267136559, 1.491500796, 0.9576764703, 0.8576685462, 0.8565052039, 0.8565041417,
                  0.8565041417, 0.8565041417},
                 {0.4841907763, 0.8341626283, -0.05487038528, -0.2508033164, -0.2531683054, -0.2531704657,
                  -0.2531704659, -0.2531704659}},
                {3,
                 1,
                 {2.235187958, 3.14522273, 0.8314218247, 0.3610772075, 0.3567754904, 0.3567715967,
                  0.3567715964, 0.3567715964},
                 {0.1359220429, 0.4426765305, -0.2422025385, -0.07330317787, -0.06577844742, -0.0657714702,
                  -0.06577146968, -0.06577146968}},
                {6,
                 1,
                 {0.8481739234, 1.909917232, 1.297632797, 0.7979420271, 0.7865913167, 0.7865809019,
                  0.7865809011, 0.7865809011},
                 {-0.07152678189, -0.7929204248, 0.5253128273, 0.07152917774, 0.06690442128, 0.06690026032,
                  0.06690026001, 0.06690026001}}});
}

TEST(EvolveReference, HamiltonianAlpha2) {
  expect_field(2, "0.5 + 0.5*x", 1e-5,
               {{1,
                 0.9395590356,
                 {1.21236017, 1.386592411, 0.955584232, 0.8819560666, 0.8852190626, 0.8891285894,
                  0.8928282388, 0.8963312292},
                 {0.3414916418, 0.5703033278, -0.06241757866, -0.1871402881, -0.1787279806, -0.1695081736,
                  -0.160963328, -0.1530376206}},
                {3,
                 0.7986707565,
                 {1.772781318, 2.199324896, 0.9093334492, 0.5881757477, 0.6047228426, 0.6242707722,
                  0.6423512711, 0.6590397027},
                 {0.1351359293, 0.1794732903, 0.006873436512, -0.05580615262, -0.062422511, -0.06597980481,
                  -0.06809098965, -0.06918319801}},
                {6,
                 0.789287458,
                 {1.69701492, 2.17008868, 0.943156586, 0.6540052772, 0.6414192801, 0.6350443439, 0.6308103614,
                  0.6284605512},
                 {-0.07706442799, -0.0764666531, 0.02257574549, 0.02703007781, 0.02815378249, 0.02752276742,
                  0.02554759725, 0.02270111063}}});
}

TEST(EvolveReference, HamiltonianAlpha15) {
  expect_field(1.5, "0.5 + 0.5*x", 1e-4,
               {{1,
                 0.9765147563,
                 {1.060668313, 1.23831239, 0.9809561383, 0.9422862977, 0.942864628, 0.9439441014,
                  0.9449835118, 0.9459846201},
                 {0.4183273977, 0.7264784093, -0.2104408618, -0.3729643508, -0.3687439849, -0.3629656507,
                  -0.357400035, -0.3520368624}},
                {3,
                 0.8198102181,
                 {1.665673082, 2.117321548, 0.9053298502, 0.6298867079, 0.6453969836, 0.6631467808,
                  0.6792738752, 0.6939711724},
                 {0.501079836, 0.4869112212, -0.1279191276, -0.3183203702, -0.3139849782, -0.3074600402,
                  -0.3009551264, -0.2945847028}},
                {6,
                 0.8009266369,
                 {1.924808834, 2.342817115, 0.893052016, 0.5539691403, 0.5586902349, 0.5678104525,
                  0.575713699, 0.5831385084},
                 {0.02416725862, 0.01879079738, 0.001505075267, 0.08039100985, 0.02864111584, -0.01509511636,
                  -0.04866855694, -0.07500635117}}});
}

/// Linear between the centres of the cells of the unit box.
double value_at(const std::vector<double>& cells, int side, double x, std::optional<double> y = {}) {
  const auto along_x = [&](int row) {
    const int i = static_cast<int>(x * side - 0.5);
    return std::lerp(cells[row * side + i], cells[row * side + i + 1], x * side - 0.5 - i);
  };
  if (!y) return along_x(0);
  const int j = static_cast<int>(*y * side - 0.5);
  return std::lerp(along_x(j), along_x(j + 1), *y * side - 0.5 - j);
}

TEST(EvolveReference, MovingVortex) {
  const Grid grid(test::comm(), unit_box(2, 128));
  const Field density = test::density(grid, "1 + 0.8*cos(pi*x)");
  const Model model("1/S", {"integral(S) = 1"});
  const Motion vortex_motion{
      grid,
      {parse_timed_formula("0.5*sin(pi*x)*cos(pi*y)"), parse_timed_formula("-0.5*cos(pi*x)*sin(pi*y)")}};
  Evolution flow(density, model, {.friction = 2, .motion = vortex_motion});
  ASSERT_TRUE(flow.advance_to(1));
  const std::vector<double> s = test::gathered(grid, flow.resource());
  EXPECT_TRUE(test::all_close({flow.appraisal().cost, value_at(s, 128, 0.25, 0.25),
                               value_at(s, 128, 0.5, 0.8), value_at(s, 128, 0.8, 0.4)},
                              {0.9327764035, 1.20632339, 0.9097975308, 0.8507028775}, 1e-3));
}

TEST(EvolveReference, MovingCompressible) {
  const Grid grid(test::comm(), unit_box(1, 256));
  const Field density = test::density(grid, "1 + 0.6*cos(pi*x)");
  const Model model("1/S", {"integral(S) = 1"});
  Evolution field(density, model,
                  {.kind = Dynamics::hamiltonian,
                   .friction = 0.5,
                   .motion = Motion{grid, {parse_timed_formula("0.3*sin(pi*x)")}}});
  ASSERT_TRUE(field.advance_to(1.5));
  const std::vector<double> s = test::gathered(grid, field.resource());
  EXPECT_TRUE(test::all_close(
      {value_at(s, 256, 0.1), value_at(s, 256, 0.4), value_at(s, 256, 0.7), value_at(s, 256, 0.9)},
      {1.196627061, 1.159940031, 0.9869806183, 0.5109790044}, 1e-3));
  EXPECT_NEAR(integral(field.resource()), 1, 1e-10);
}

TEST(EvolveReference, LeastTotalCost) {
  const Grid grid(test::comm(), test::box({8}, {2}));
  const Field density = test::density(grid, "0.1 + exp(-(x - 0.3)^2 / 0.05)");
  const Model model("1/S", {"integral(S) = 2"});
  Evolution path(density, model, {.kind = Dynamics::least_cost, .horizon = 4, .steps = 16});
  ASSERT_TRUE(path.advance_to(4));
  EXPECT_NEAR(*path.total_cost(), 3.345315990485, 1e-9);
  EXPECT_TRUE(test::all_close(test::gathered(grid, path.resource()),
                              {1.626670472, 1.973184792, 0.9956169711, 0.6844629721, 0.6800192511,
                               0.6800151807, 0.6800151804, 0.6800151804},
                              1e-8));
}

// Four categories, whose predictive density jumps as each observation arrives.
TEST(EvolveReference, DirichletFlow) {
  const Grid grid(test::comm(), test::box({4}, {4}));
  std::string counts = "(x < 1) + 2 * (floor(x) == 1) + 0.5 * (floor(x) == 2) + 4 * (x > 3)";
  for (double arrival = 0; const int category : {0, 2, 0, 1, 0, 0, 3, 2, 0})
    counts += fmt::format(" + (floor(x) == {}) * (t >= {})", category, arrival += 0.25);
  const ChangingDensity predictive = ChangingDensity::of_formula(parse_timed_formula(counts));
  Field density(grid.measure());
  predictive.fill(0, density);
  const Model model("1/S", {"integral(S) = 4"});
  const auto end = [&](bool fixed) {
    Evolution flow(density, model,
                   {.initial = sample(grid, "if(x < 1, 0.1, if(x < 2, 0.2, if(x < 3, 0.7, 3)))"),
                    .changing_density = predictive,
                    .fixed_multipliers = fixed,
                    .horizon = 2.5,
                    .tolerance = 1e-6});
    EXPECT_TRUE(flow.advance_to(2.5));
    return test::gathered(grid, flow.resource());
  };
  EXPECT_TRUE(test::all_close(end(true), {1.008849437, 0.8607185316, 0.7267068175, 2.526778902}, 1e-5));
  EXPECT_TRUE(test::all_close(end(false), {0.8783721833, 0.7075918379, 0.5880956249, 1.825940354}, 1e-5));
}

}  // namespace
}  // namespace equipart
