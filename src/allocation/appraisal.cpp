#include "equipart/allocation/appraisal.hpp"

#include <cmath>
#include <ranges>

#include "allocation/appraiser.hpp"
#include "equipart/numerics/calculus.hpp"

namespace equipart {
namespace {

using simd::Doubles, simd::load;

enum Sum {
  cost_sum,
  cost_size_sum,
  unbalanced_sum,
  slope_size_sum,
  lower_sum,
  upper_sum,
  held_sum,
  first_spent_sum
};

/// Under these, p or S is too near underflow for phi' to be evaluated. Such a site counts as stationary if it
/// would be so after a change of p or S by that much.
constexpr double min_density = 1e-290, min_resource = 1e-270;

/// The terms of the Lagrangian at one pack of sites. The slopes below and above S differ only at a kink.
struct AtSites {
  Doubles loss, slope_below, slope_above, slope_size;
};

class Tally {
 public:
  Tally(const Model& model, const Field& resource)
      : model_(model), resource_(resource), sums_(first_spent_sum + 2 * model.constraints.size()) {}

  template <class At>
  void add_terms(std::size_t first, int count, const At& at) {
    const double *s = resource_.data() + first, *weights = resource_.measure().weights(first);
    const double *lower = model_.lower.batch(first), *upper = model_.upper.batch(first);
    const Doubles zero{}, one = simd::splat(1.0);
    std::array<Doubles, first_spent_sum> sums{};
    simd::for_each_pack<double>(count, [&](int i, auto keep) {
      const AtSites terms = at(i);
      const Doubles weight = load(weights + i), cost = keep(weight * terms.loss);
      const auto can_fall = load(s + i) > load(lower + i), can_rise = load(s + i) < load(upper + i);
      const Doubles push =
          simd::max(can_fall ? terms.slope_below : zero, can_rise ? -terms.slope_above : zero);
      const Doubles at_lower = keep(can_fall ? zero : one), at_upper = keep(can_rise ? zero : one);
      sums[cost_sum] += cost;
      sums[cost_size_sum] += simd::abs(cost);
      sums[unbalanced_sum] += keep(weight * simd::max(zero, push));
      sums[slope_size_sum] += keep(terms.slope_size < INFINITY ? weight * terms.slope_size : zero);
      sums[lower_sum] += at_lower;
      sums[upper_sum] += at_upper;
      sums[held_sum] += at_lower * at_upper;
    });
    simd::unrolled<first_spent_sum>([&](int n) { sums_[n] += simd::total(sums[n]); });
  }

  template <class Integrand>
  void add_spending(int j, std::size_t first, int count, const Integrand& integrand) {
    const double* weights = resource_.measure().weights(first);
    Doubles spent{}, size{};
    simd::for_each_pack<double>(count, [&](int i, auto keep) {
      const Doubles amount = keep(load(weights + i) * integrand(i));
      spent += amount;
      size += simd::abs(amount);
    });
    sums_[first_spent_sum + j] += simd::total(spent);
    sums_[first_spent_sum + model_.constraints.size() + j] += simd::total(size);
  }

  Appraisal total() const {
    std::vector<double> total(sums_.begin(), sums_.end());
    resource_.measure().comm().reduce(std::span(total), MPI_SUM);
    const auto spent = total.begin() + first_spent_sum, sizes = spent + std::ssize(model_.constraints);
    return {.cost = total[cost_sum],
            .cost_size = total[cost_size_sum],
            .spent = {spent, sizes},
            .spent_size = {sizes, total.end()},
            .residual =
                total[unbalanced_sum] == 0 ? 0 : std::fmin(total[unbalanced_sum] / total[slope_size_sum], 1),
            .sites_at_lower = std::llround(total[lower_sum] - total[held_sum]),
            .sites_at_upper = std::llround(total[upper_sum] - total[held_sum]),
            .sites_held = std::llround(total[held_sum])};
  }

 private:
  const Model& model_;
  const Field& resource_;
  std::vector<long double> sums_;
};

/// Widens `slopes`, those below and above S, to what min_density and min_resource allow. The first output of
/// `program` is phi'.
void relax_slopes_near_underflow(TermProgram& program, const double* p, const double* s, int count,
                                 std::array<Batch, 2>& slopes) {
  Batch densities{}, resources{};
  for (const int side : {0, 1}) {
    for (int i = 0; i < count; ++i) {
      densities[i] = p[i] > 0 && p[i] < min_density ? (side == 0 ? min_density : 0) : p[i];
      resources[i] = s[i] >= 0 && s[i] < min_resource ? side * min_resource : s[i];
    }
    program.bind_density(densities.data());
    program.evaluate(resources.data(), count, 0, 1);
    for (int i = 0; i < count; ++i) {
      if (densities[i] == p[i] && resources[i] == s[i]) continue;
      const double slope = program.output(0)[i];
      if (side == 0 ? slope <= 0 && slopes[0][i] > 0 : slope >= 0 && !(slopes[1][i] >= 0))
        slopes[side][i] = 0;
    }
  }
  program.bind_density(p);
}

void tally_formulas(const Field& density, const Model& model, const Field& resource,
                    std::span<const double> multipliers, bool allows_underflow, Tally& tally) {
  enum Output { slope_output, loss_output, size_output, output_count };
  const SiteTerms terms(model);
  const Formula bend = Formula::apply(Op::abs, {Formula::variable(resource_name) * terms.curvature});
  TermProgram program(density.measure(), terms, {terms.slope, terms.loss, terms.slope_size + bend});
  program.set_multipliers(multipliers);
  const int m = static_cast<int>(multipliers.size());
  std::array<Batch, 2> sides{};
  Batch finite_losses{};

  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    const double* s = resource.data() + first;
    program.move_to(first, count);
    program.bind_density(density.data() + first);
    for (int side = 0; side < 2 && !terms.kinks.empty(); ++side) {
      for (int i = 0; i < count; ++i) sides[side][i] = s[i] + (4 * side - 2) * kink_offset(s[i]);
      program.evaluate(sides[side].data(), count, slope_output, slope_output + 1);
      std::copy_n(program.output(slope_output), count, sides[side].begin());
    }
    program.evaluate(s, count, 0, output_count + m);
    const double* below = terms.kinks.empty() ? program.output(slope_output) : sides[0].data();
    const double* above = terms.kinks.empty() ? below : sides[1].data();
    const double* losses = program.output(loss_output);
    if (allows_underflow) {
      const double* p = density.data() + first;
      if (terms.kinks.empty()) {
        for (Batch& side : sides) std::copy_n(below, count, side.begin());
      }
      relax_slopes_near_underflow(program, p, s, count, sides);
      program.evaluate(s, count, 0, output_count + m);
      below = sides[0].data();
      above = sides[1].data();
      for (int i = 0; i < count; ++i)
        finite_losses[i] = p[i] < min_density && std::isinf(losses[i]) ? 0 : losses[i];
      losses = finite_losses.data();
    }
    simd::fused([&, sizes = program.output(size_output)] {
      tally.add_terms(first, count, [=](int i) {
        return AtSites{load(losses + i), load(below + i), load(above + i),
                       load(sizes + i) + simd::abs(load(above + i) - load(below + i))};
      });
      for (int j = 0; j < m; ++j)
        tally.add_spending(j, first, count, [f = program.integrand(j)](int i) { return load(f + i); });
    });
  });
}

void tally_power_law(const Field& density, const PowerLaw& law, const Field& resource,
                     std::span<const double> multipliers, Tally& tally) {
  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    const double *s = resource.data() + first, *p = density.data() + first;
    law.with_terms(first, count, multipliers, [=, &tally]<class Terms>(const Terms& terms) {
      const double n = terms.exponent();
      Batch raised;
      terms.raise(s, count, raised.data());
      tally.add_terms(first, count, [&](int i) {
        simd::fetch_ahead(p + i);
        simd::fetch_ahead(s + i);
        const Doubles pull = load(p + i) * terms.strength(i), here = load(s + i);
        const Doubles gain = pull == 0 ? pull : pull / load(&raised[i]);  // -p L'
        const Doubles slope = terms.total_price(i) - gain;
        Doubles size = (1 + n) * gain;
        simd::unrolled<Terms::budgets>(
            [&](int j) { size += simd::abs(terms.multiplier(j) * terms.price(j, i)); });
        return AtSites{(here > 0 ? gain * here : (n > 1 ? gain : here)) * (1 / (n - 1)), slope, slope, size};
      });
      simd::unrolled<Terms::budgets>([&](int j) {
        tally.add_spending(j, first, count, [&](int i) { return terms.price(j, i) * load(s + i); });
      });
    });
  });
}

}  // namespace

Appraisal appraise(const Field& density, const Model& model, const std::optional<PowerLaw>& law,
                   const Field& resource, std::span<const double> multipliers, double max_residual) {
  Tally tally(model, resource);
  law ? tally_power_law(density, *law, resource, multipliers, tally)
      : tally_formulas(density, model, resource, multipliers, false, tally);
  Appraisal appraisal = tally.total();
  if (appraisal.residual < max_residual && std::isfinite(appraisal.cost)) return appraisal;
  const auto is_tiny = [&](std::size_t site) {
    return density[site] > 0 && (density[site] < min_density || std::abs(resource[site]) < min_resource);
  };
  if (!density.measure().comm().any(std::ranges::any_of(std::views::iota(0UZ, density.size()), is_tiny)))
    return appraisal;
  Tally relaxed(model, resource);
  tally_formulas(density, model, resource, multipliers, true, relaxed);
  return relaxed.total();
}

Appraisal appraise(const Field& density, const Model& model, const Field& resource,
                   std::span<const double> multipliers) {
  return appraise(density, model, std::nullopt, resource, multipliers, 1e-10);
}

Field invariant(const Model& model, const Field& resource, std::span<const double> multipliers) {
  const SiteTerms terms(model);
  std::vector<Formula> outputs{-terms.price_slope / derivative(model.loss, resource_name)};
  outputs.append_range(terms.kinks);
  TermProgram program(resource.measure(), terms, outputs);
  program.set_multipliers(multipliers);
  Field result(resource.shared_measure());
  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    program.move_to(first, count);
    program.evaluate(resource.data() + first, count, 0, static_cast<int>(outputs.size()));
    for (int i = 0; i < count; ++i) {
      const std::size_t site = first + i;
      bool free = model.lower[site] < resource[site] && resource[site] < model.upper[site];
      for (int k = 1; k < std::ssize(outputs); ++k) free &= resource[site] != program.output(k)[i];
      const double m = program.output(0)[i];
      result[site] = free && m > 0 && std::isfinite(m) ? m : NAN;
    }
  });
  return result;
}

}  // namespace equipart
