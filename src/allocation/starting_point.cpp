#include "allocation/starting_point.hpp"

#include <algorithm>
#include <cmath>

#include "allocation/site_terms.hpp"
#include "allocation/thinning.hpp"
#include "numerics/root.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// Looks outwards from 1 in both directions, and then from -1.
template <class Function>
std::optional<double> find_level(const Function& f) {
  for (const double sign : {1.0, -1.0}) {
    std::array<Probe, 2> ends;
    ends.fill({sign, f(sign)});
    if (ends[0].value == 0) return sign;
    for (int decades = 1; decades <= 60; decades += 1 + decades / 8) {
      for (const int side : {0, 1}) {
        const double at = sign * std::pow(10.0, side == 0 ? decades : -decades);
        const Probe next{at, f(at)};
        if (next.value == 0 || ends[side].value / next.value < 0) return root_between(f, ends[side], next);
        ends[side] = next;
      }
    }
  }
  return f(0) == 0 ? std::optional(0.0) : std::nullopt;
}

inline void clip_batch(const Model& model, double level, std::size_t first, int count, double* target) {
  const double *lower = model.lower.batch(first), *upper = model.upper.batch(first);
  for (int i = 0; i < count; ++i) target[i] = std::min(std::max(level, lower[i]), upper[i]);
}

double uniform_level_on(const Measure& measure, const Model& model) {
  std::vector<Constraint> equalities_first = model.constraints;
  std::ranges::stable_partition(equalities_first,
                                [](const Constraint& c) { return c.relation == Relation::equal; });
  for (const Constraint& constraint : equalities_first) {
    SiteProgram program(measure, {constraint.integrand}, {resource_name});
    const auto overspent = [&](double level) {
      long double spent = 0;
      Batch resource{};
      for_each_batch(measure.size(), [&](std::size_t first, int count) {
        program.move_to(first, count);
        simd::fused([&] { clip_batch(model, level, first, count, resource.data()); });
        program.bind(0, resource.data());
        program.run(count);
        spent += simd::dot(measure.weights(first), program.output(0), count);
      });
      return measure.comm().sum(static_cast<double>(spent)) - constraint.budget;
    };
    if (const auto level = find_level(overspent)) return *level;
  }
  return 1;
}

}  // namespace

double uniform_level(const Field& density, const Model& model) {
  const auto small = collapsed(density, model);
  return small ? uniform_level_on(small->density.measure(), small->model)
               : uniform_level_on(density.measure(), model);
}

Field clipped_level(const Field& density, const Model& model, double level) {
  Field resource(density.shared_measure());
  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    clip_batch(model, level, first, count, &resource[first]);
  });
  return resource;
}

Scales scales_at(const Field& density, const Model& model, const Field& resource) {
  const Measure& measure = density.measure();
  const SiteTerms terms(model);
  TermProgram program(measure, terms, {terms.loss_slope});
  const int m = static_cast<int>(model.constraints.size());
  std::vector<double> sums(1 + 2 * m);  // int |p L'|, then int |f_j'|, then int -p L' f_j'
  for_each_batch(measure.size(), [&](std::size_t first, int count) {
    program.move_to(first, count);
    program.bind_density(density.data() + first);
    program.evaluate(resource.data() + first, count, 0, 1 + 2 * m);
    const auto finite = [](double value) { return std::isfinite(value) ? value : 0; };
    for (int i = 0; i < count; ++i) {
      const double weight = measure.weights(first)[i], loss_slope = finite(program.output(0)[i]);
      sums[0] += weight * std::abs(loss_slope);
      for (int j = 0; j < m; ++j) {
        const double slope = finite(program.integrand_slope(j)[i]);
        sums[1 + j] += weight * std::abs(slope);
        sums[1 + m + j] -= weight * loss_slope * slope;
      }
    }
  });
  measure.comm().reduce(std::span(sums), MPI_SUM);

  Scales scales{.slope = sums[0] > 0 ? sums[0] / measure.total() : 1 / measure.total(),
                .has_underflow = sums[0] < 1e-100};
  for (int j = 0; j < m; ++j) {
    const double size = sums[1 + j] > 0 ? scales.slope * measure.total() / sums[1 + j] : scales.slope;
    scales.multipliers.push_back(std::copysign(size / m, sums[1 + m + j]));
  }
  return scales;
}

}  // namespace equipart
