#include <cmath>

#include "equipart/dynamics/evolution.hpp"
#include "equipart/estimation/online_regret.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

class Online : public testing::Test {
 protected:
  Evolution evolution(EvolveOptions options) {
    options.changing_density = stream.predictive(Dirichlet(prior, 7.5));
    options.changing_density->fill(0, density);
    options.initial = sample(grid, "if(x < 1, 0.1, if(x < 2, 0.2, if(x < 3, 0.7, 3)))");
    options.horizon = 2.5;
    return {density, model, std::move(options)};
  }

  std::vector<double> end_of(Evolution flow) const {
    EXPECT_TRUE(flow.advance_to(2.5)) << flow.report().shortfall;
    return test::gathered(grid, flow.resource());
  }

  const Grid grid{test::comm(), test::box({4}, {4})};
  const Field prior = test::density(grid, "if(x < 1, 1, if(x < 2, 2, if(x < 3, 0.5, 4)))");
  const Events events{.places = {{{0, 2, 0, 1, 0, 0, 3, 2, 0}}},
                      .times = {0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25}};
  const EventStream stream{grid, source_of(events)};
  const Model model{"1/S", {"integral(S) = 4"}};
  Field density{grid.measure()};
};

TEST_F(Online, ReferenceDirichletFlow) {
  EXPECT_TRUE(test::all_close(end_of(evolution({.fixed_multipliers = true, .tolerance = 1e-6})),
                              {1.008849436848454, 0.8607185315682303, 0.7267068174927497, 2.526778901537622},
                              1e-5));
  EXPECT_TRUE(test::all_close(
      end_of(evolution({.tolerance = 1e-6})),
      {0.8783721833025331, 0.7075918378821625, 0.5880956249082299, 1.8259403539070713}, 1e-5));
}

// From SciPy's DOP853 at 1e-12, restarted at each event.
TEST_F(Online, AHamiltonianFieldFollowsTheJumps) {
  EXPECT_TRUE(test::all_close(end_of(evolution({.kind = Dynamics::hamiltonian, .tolerance = 1e-7})),
                              {1.0209513744, 0.8460341126, 0.6813442978, 1.4516702151}, 1e-5));
}

// With alpha = 1, S is 4 sqrt(a_i + n_i) / sum sqrt(a + n) at all times.
TEST_F(Online, AnEventMeetsTheResourceThatHasNotYetFeltIt) {
  Regret regret(grid, stream, model);
  end_of(evolution(
      {.kind = Dynamics::hamiltonian, .alpha = 1, .before_jump = std::bind_front(&Regret::charge, &regret)}));
  std::array<double, 4> counts{1, 2, 0.5, 4};
  double loss = 0;
  for (const double category : events.places[0]) {
    double roots = 0;
    for (const double count : counts) roots += std::sqrt(count);
    loss += roots / (4 * std::sqrt(counts[static_cast<int>(category)]++));
  }
  EXPECT_EQ(regret.events(), 9);
  EXPECT_NEAR(regret.loss(), loss, 1e-9);
  EXPECT_NEAR(regret.value(), loss - std::pow(std::sqrt(5) + 1 + std::sqrt(2) + 1, 2) / 4, 1e-9);
}

TEST_F(Online, RefusesToPlanWithEventsYetToCome) {
  EXPECT_THAT(test::refusal([&] { evolution({.kind = Dynamics::least_cost}); }),
              testing::HasSubstr("planned ahead"));
}

}  // namespace
}  // namespace equipart
