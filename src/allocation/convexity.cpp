#include "allocation/convexity.hpp"

#include <cmath>
#include <deque>

#include "allocation/probes.hpp"
#include "equipart/numerics/calculus.hpp"
#include "equipart/space/site_program.hpp"
#include "model/site_features.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// Whether, at every site, each probe lies above the tangents at its neighbours.
bool lies_above_tangents(const Measure& measure, const Formula& f, const Formula& slope,
                         const std::vector<double>& probes) {
  const bool varies = f.variables().size() > 1;
  SiteProgram program(measure, {f, slope}, {resource_name});
  bool dented = false;
  for_each_batch(varies ? measure.size() : 1, [&](std::size_t first, int count) {
    program.move_to(first, count);
    Batch last_values, last_tangents;
    last_values.fill(NAN);
    last_tangents.fill(NAN);
    for (std::size_t n = 0; n < probes.size() && !dented; ++n) {
      const double s = probes[n], run = n == 0 ? 0 : s - probes[n - 1];
      program.set(0, s);
      program.run(count);
      dented = simd::fused([&, values = program.output(0), tangents = program.output(1)] {
        return 0 < simd::sum(count, [&](int i) {
                 const auto value = simd::load(values + i), tangent = simd::load(tangents + i),
                            last = simd::load(&last_values[i]);
                 const auto rounding =
                     1e-12 * (simd::abs(value) + simd::abs(last)) + 1e-15 * simd::abs(tangent * s);
                 const auto dent = (value - last < simd::load(&last_tangents[i]) * run - rounding) |
                                   (value - last > tangent * run + rounding);
                 simd::store(&last_values[i], value);
                 simd::store(&last_tangents[i], tangent);
                 return dent ? simd::splat(1.0) : simd::Doubles{};
               });
      });
    }
  });
  return !measure.comm().any(dented);
}

/// Encloses f, f' and f'' over a range of S and the bounding box of the sites.
class CurvatureBounds {
 public:
  CurvatureBounds(const Formula& f, const Formula& slope, const ParameterDomain& domain)
      : evaluator_({f, slope, derivative(slope, resource_name)}, list_names(domain)), box_(1) {
    for (const std::vector<Enclosure>& pieces : domain.pieces)
      box_.push_back({pieces.front().low, pieces.back().high});
  }

  bool is_proven_convex(double low, double high) {
    box_[0] = {low, high};
    evaluator_.evaluate(box_);
    return evaluator_.get_output(0).is_continuous && evaluator_.get_output(1).is_continuous &&
           evaluator_.get_output(2).low >= 0;
  }

  /// Bisects the intervals between `probes` on which f'' may be negative, widest first, in search of one on
  /// which it is.
  bool has_concave_interval(const std::vector<double>& probes, double scale) {
    constexpr int max_bisections = 500;
    std::deque<Interval> queue;
    for (std::size_t n = 1; n < probes.size(); ++n) queue.push_back({probes[n - 1], probes[n]});
    for (std::size_t remaining = queue.size() + 2 * max_bisections; remaining > 0 && !queue.empty();
         --remaining) {
      const auto [low, high] = queue.front();
      queue.pop_front();
      if (high - low < 1e-6 * (std::abs(low) + scale) || is_proven_convex(low, high)) continue;
      if (evaluator_.get_output(2).high < 0) return true;
      const double middle = choose_split_point(low, high, scale);
      queue.insert(queue.end(), {{low, middle}, {middle, high}});
    }
    return false;
  }

 private:
  static std::vector<std::string> list_names(const ParameterDomain& domain) {
    std::vector<std::string> names = domain.names;
    names.insert(names.begin(), resource_name);
    return names;
  }

  IntervalEvaluator evaluator_;
  std::vector<Enclosure> box_;
};

bool is_convex_term(const Measure& measure, const Model& model, const Formula& f, double scale) {
  if (!f.uses(resource_name)) return true;
  const Formula slope = derivative(f, resource_name);
  CurvatureBounds bounds(f, slope, make_site_domain(measure, {f}));
  const Interval range = get_resource_range(model);
  if (!measure.comm().any(!bounds.is_proven_convex(range.low, range.high))) return true;
  const std::vector<double> probes =
      list_probes(measure, model, {f}, scale, f.variables().size() > 1 ? 2 : 16);
  return lies_above_tangents(measure, f, slope, probes) &&
         !measure.comm().any(bounds.has_concave_interval(probes, scale));
}

}  // namespace

bool is_convex(const Measure& measure, const Model& model, std::span<const double> multipliers,
               double scale) {
  for (std::size_t j = 0; j < multipliers.size(); ++j) {
    if (!is_convex_term(measure, model, multipliers[j] * model.constraints[j].integrand, scale)) return false;
  }
  return is_convex_term(measure, model, model.loss, scale);
}

}  // namespace equipart
