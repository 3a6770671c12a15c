#pragma once

#include <petscsys.h>

#include <cmath>

#include "equipart/dynamics/evolution.hpp"
#include "support/support.hpp"

namespace equipart::test {

/// The worst that any step of an evolution did.
struct Conduct {
  double drift = 0;        ///< of a budget
  double energy_rise = 0;  ///< in one step, relative
  double energy_change = 0;
  bool inside = true;  ///< whether S was finite and within its bounds
};

inline Conduct watch(Evolution& evolution, const Field& density, const Model& model, double time) {
  Conduct conduct;
  const double first_energy = evolution.moment().energy();
  for (double energy = first_energy; evolution.advance(time);) {
    const Field& s = evolution.resource();
    const Appraisal now = appraise(density, model, s, std::vector<double>(model.constraints.size()));
    for (std::size_t j = 0; j < now.spent.size(); ++j) {
      conduct.drift =
          std::max(conduct.drift, model.constraints[j].relative_excess(now.spent[j], now.spent_size[j]));
    }
    const double before = std::exchange(energy, evolution.moment().energy());
    conduct.energy_rise = std::max(conduct.energy_rise, (energy - before) / now.cost_size);
    conduct.energy_change = std::max(conduct.energy_change, std::abs(energy - first_energy) / now.cost_size);
    for (std::size_t site = 0; site < s.size(); ++site)
      conduct.inside &= model.lower[site] <= s[site] && s[site] <= model.upper[site];
    conduct.inside &= std::isfinite(energy);
  }
  conduct.inside = !comm().any(!conduct.inside);
  EXPECT_EQ(evolution.report().shortfall, "");
  return conduct;
}

class EvolutionTest : public testing::Test {
 protected:
  void TearDown() override { PetscOptionsClear(nullptr); }

  static void give_petsc(const std::string& options) {
    PetscOptionsClear(nullptr);
    PetscOptionsInsertString(nullptr, options.c_str());
  }

  void use(const Geometry& geometry, std::string_view formula) {
    grid = Grid(comm(), geometry);
    density = test::density(grid, formula);
  }

  Motion motion(const std::vector<std::string>& velocity) const {
    Motion found{grid, {}};
    for (const std::string& text : velocity) found.velocity.push_back(parse_timed_formula(text));
    return found;
  }

  Field state_at(double time, const Model& model, EvolveOptions options = {}) const {
    options.horizon = time;
    Evolution flow(density, model, std::move(options));
    EXPECT_TRUE(flow.advance_to(time)) << flow.report().shortfall;
    return flow.resource().clone();
  }

  /// Checks each step: the budgets hold, and S is within its bounds.
  Field careful_state_at(double time, const Model& model, EvolveOptions options = {},
                         double energy_rise = INFINITY) const {
    options.horizon = time;
    Evolution flow(density, model, std::move(options));
    const Conduct conduct = watch(flow, density, model, time);
    EXPECT_LE(conduct.drift, 1e-10);
    EXPECT_LE(conduct.energy_rise, energy_rise);
    EXPECT_TRUE(conduct.inside);
    steps_taken = flow.report().iterations;
    return flow.resource().clone();
  }

  std::string refusal_of(const Model& model, EvolveOptions options) const {
    return refusal([&] { Evolution(density, model, std::move(options)); });
  }

  Grid grid{comm(), box({23, 19})};
  Field density = test::density(grid, "0.05 + exp(-8 * x^2 - 3 * y)");
  const Model hot{"1/S", {"integral(S) = 1"}};
  mutable int steps_taken = 0;
};

}  // namespace equipart::test
