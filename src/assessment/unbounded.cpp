#include "equipart/assessment/unbounded.hpp"

#include <bit>

#include "allocation/multipliers.hpp"
#include "assessment/shells.hpp"
#include "equipart/numerics/calculus.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

constexpr double most_sites = 4e6;    // enough to refine all shells once in 3D
constexpr double worst_error = 0.01;  // of a cost that is still given as a number

/// The unknown of a site: log S if S cannot be negative, and otherwise S.
const std::string unknown_name = "u";

/// The double with as many others between it and either end, so that 64 halvings close any bracket.
double halfway(double low, double high) {
  const auto ordered = [](std::int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; };
  return std::bit_cast<double>(ordered((ordered(std::bit_cast<std::int64_t>(low)) >> 1) +
                                       (ordered(std::bit_cast<std::int64_t>(high)) >> 1)));
}

/// Integrals on one set of shells.
class Pass {
 public:
  /// It starts from the multipliers of a coarser pass, if there is one.
  Pass(const UnboundedProblem& problem, Shells shells, double tolerance, const AllocateOptions& options,
       const Pass* coarser)
      : problem_(problem),
        shells_(std::move(shells)),
        tolerance_(tolerance),
        options_(options),
        is_positive_(sample_coefficient(shells_.measure(), problem.lower).extremes().low >= 0) {
    if (shells_.measure()->global_size() == 0) throw InputError("no point was found inside the mask");
    const Formula p = concerning("the assumed density", [&] { return normalized(problem.assumed); }),
                  q = concerning("the true density", [&] { return normalized(problem.truth); });
    multipliers_ = coarser != nullptr ? coarser->multipliers_ : std::array{first_guess(p), first_guess(q)};
    const Plan planned = plan_for(p, multipliers_[0]), ideal = plan_for(q, multipliers_[1]);
    costs = {cost_of(planned, p), cost_of(planned, q), cost_of(ideal, q)};
  }

  std::array<ShellIntegral, 3> costs;  ///< expected, actual and least
  int shells_needed = 0;
  double budget_error = 0;
  std::string shortfall;  ///< of a model that is not convex

 private:
  struct Plan {
    Field unknown{};
    bool is_affordable = true;  // whether what it spends converges
  };

  Formula in_unknown(const Formula& formula) const {
    const Formula unknown = Formula::variable(unknown_name);
    return substitute(formula, resource_name, is_positive_ ? Formula::apply(Op::exp, {unknown}) : unknown);
  }

  Formula bound(const Formula& limit) const { return is_positive_ ? in_logarithms(limit).log : limit; }

  ShellIntegral integrate(const Formula& integrand, const Field& unknown) {
    const auto [sign, log] = in_logarithms(in_unknown(integrand));
    SiteProgram program(*shells_.measure(), {sign, log}, {unknown_name});
    Field signs(shells_.measure()), logs(shells_.measure());
    for_each_batch(logs.size(), [&](std::size_t first, int count) {
      program.move_to(first, count);
      program.bind(0, unknown.data() + first);
      program.run(count);
      std::copy_n(program.output(0), count, signs.data() + first);
      std::copy_n(program.output(1), count, logs.data() + first);
    });
    const ShellIntegral result = shells_.integrate(signs, logs, tolerance_);
    shells_needed = std::max(shells_needed, result.shells_needed);
    return result;
  }

  Formula normalized(const Formula& density) {
    const auto [sign, log] = in_logarithms(density);
    const Formula is_zero = Formula::apply(Op::equal, {log, -INFINITY});
    require_values(sample(shells_.measure(), Formula::apply(Op::select, {is_zero, 0.0, sign})), "its sign",
                   "it must not be negative", [](double value) { return value >= 0; });
    const double log_mass = integrate(density, Field(shells_.measure())).log;
    if (log_mass == -INFINITY) throw InputError("it is zero everywhere");
    if (log_mass == INFINITY) throw InputError("its integral over the unbounded domain is infinite");
    if (std::isnan(log_mass)) throw InputError("its integral over the unbounded domain could not be settled");
    return Formula::apply(Op::exp, {log - log_mass});
  }

  /// The multipliers of the sites where p does not underflow.
  std::vector<double> first_guess(const Formula& density) {
    const auto core = sites_where(sample(shells_.measure(), Formula::apply(Op::less, {1e-250, density})));
    Model model = problem_.model;
    model.lower = sample_coefficient(core, problem_.lower);
    model.upper = sample_coefficient(core, problem_.upper);
    const Allocation optimum =
        concerning("model", [&] { return allocate(sample(core, density), model, options_); });
    if (optimum.duality_gap > options_.gap * optimum.appraisal.cost_size)
      shortfall = optimum.report.shortfall;
    return optimum.multipliers;
  }

  /// Where the slope changes sign at each site, or else the bound that it falls towards.
  Field root_of(const Formula& slope) const {
    SiteProgram program(*shells_.measure(),
                        {bound(problem_.lower), bound(problem_.upper), in_logarithms(in_unknown(slope)).sign},
                        {unknown_name});
    constexpr double largest = 1e100;  // so that multiples of the unknown stay finite
    Field roots(shells_.measure());
    Batch low, high;
    for_each_batch(roots.size(), [&](std::size_t first, int count) {
      double* middle = roots.data() + first;
      program.move_to(first, count);
      program.run(count, 0, 2);
      for (int i = 0; i < count; ++i) {
        low[i] = std::max(program.output(0)[i], -largest);
        high[i] = std::min(program.output(1)[i], largest);
      }
      for (int halving = 0; halving < 64; ++halving) {
        for (int i = 0; i < count; ++i) middle[i] = halfway(low[i], high[i]);
        program.bind(0, middle);
        program.run(count, 2, 3);
        const double* signs = program.output(2);
        for (int i = 0; i < count; ++i) {
          low[i] = signs[i] < 0 ? middle[i] : low[i];
          high[i] = signs[i] < 0 ? high[i] : middle[i];
        }
      }
      for (int i = 0; i < count; ++i) middle[i] *= std::abs(middle[i]) > largest / 2 ? INFINITY : 1;
    });
    return roots;
  }

  /// Solves p L' + sum lambda_j f_j' = 0 at every site, however small p is, and adds up what that spends.
  Spending respond(const Formula& density, const std::vector<double>& multipliers, Field& unknown) {
    const std::vector<Constraint>& constraints = problem_.model.constraints;
    std::vector<Formula> prices;
    Formula slope = density * derivative(problem_.model.loss, resource_name);
    for (std::size_t j = 0; j < constraints.size(); ++j) {
      prices.push_back(derivative(constraints[j].integrand, resource_name));
      slope = slope + multipliers[j] * prices[j];
    }
    unknown = root_of(slope);

    const Formula u = Formula::variable(unknown_name), curvature = derivative(slope, resource_name),
                  room = Formula::apply(Op::min, {u - bound(problem_.lower), bound(problem_.upper) - u}),
                  is_free = Formula::apply(Op::less, {1e-12, room});
    Spending spending;
    for (std::size_t j = 0; j < constraints.size(); ++j) {
      const ShellIntegral spent = integrate(constraints[j].integrand, unknown);
      spending.bounded &= std::isfinite(spent.value());
      spending.spent.push_back(spent.value());
      spending.size.push_back(std::exp(spent.log_size));
      for (const Formula& price : prices) {
        const Formula response = Formula::apply(Op::select, {is_free, prices[j] * price / curvature, 0.0});
        spending.response.push_back(integrate(response, unknown).value());
      }
    }
    return spending;
  }

  Plan plan_for(const Formula& density, std::vector<double>& multipliers) {
    Plan plan;
    const MultiplierSearch search = search_multipliers(
        problem_.model.constraints, [&](const auto& tried) { return respond(density, tried, plan.unknown); },
        multipliers, {.tolerance = tolerance_ / 100, .passes = 20});
    plan.is_affordable = search.spending.bounded;
    if (plan.is_affordable) {
      multipliers = search.multipliers;
      budget_error = std::max(budget_error, search.violation);
    }
    return plan;
  }

  ShellIntegral cost_of(const Plan& plan, const Formula& density) {
    return plan.is_affordable ? integrate(weigh(density, problem_.model.loss), plan.unknown)
                              : ShellIntegral{};
  }

  const UnboundedProblem& problem_;
  Shells shells_;
  double tolerance_;
  const AllocateOptions& options_;
  bool is_positive_;
  std::array<std::vector<double>, 2> multipliers_;  // for p and for q
};

}  // namespace

UnboundedMisspecification misspecification(const Comm& comm, const UnboundedProblem& problem,
                                           double tolerance, const AllocateOptions& options) {
  std::vector<ShellAxis> axes = fit_shells(problem.box, {problem.assumed, problem.truth});
  const std::vector<ShellAxis> plain_axes = axes;
  bool is_resolved = add_breakpoints(
      comm, {problem.assumed, problem.truth, problem.mask, problem.lower, problem.upper}, axes);
  if (Shells::site_count(axes, Shells::most, 2) > 2 * most_sites) {
    axes = plain_axes;
    is_resolved = false;
  }
  const auto pass = [&](int count, int order, const Pass* coarser) {
    return std::make_unique<Pass>(problem, Shells(comm, axes, problem.mask, count, order), tolerance, options,
                                  coarser);
  };

  // A coarse survey of all shells judges the tails. Only the shells that matter are then refined.
  std::unique_ptr<Pass> latest = pass(Shells::most, 2, nullptr);
  const int count = std::min(latest->shells_needed + 1, Shells::most);
  std::array<ShellIntegral, 3> costs = latest->costs;
  std::array<double, 3> errors{};
  UnboundedMisspecification result{.costs = {}, .report = {0, latest->shortfall}};
  for (int order = 3; order <= 256 && result.error > tolerance; order += (order + 1) / 3) {
    if (Shells::site_count(axes, count, order) > most_sites) break;
    latest = pass(count, order, latest.get());
    errors.fill(latest->budget_error);
    ++result.report.iterations;
    for (std::size_t n = 0; n < costs.size(); ++n) {
      if (!(costs[n].log < INFINITY)) continue;
      const double change = std::abs(latest->costs[n].value() - costs[n].value());
      costs[n] = latest->costs[n];
      if (change > 0) errors[n] = std::fmax(errors[n], change / std::exp(costs[n].log_size));
    }
    result.error = std::ranges::max(errors);
  }

  for (std::size_t n = 0; n < costs.size(); ++n) {
    if (costs[n].log < INFINITY && errors[n] > std::max(tolerance, worst_error)) costs[n] = {};
  }
  result.costs = {costs[0].value(), costs[1].value(), costs[2].value()};
  if (std::ranges::any_of(costs, [](const ShellIntegral& cost) { return std::isnan(cost.log); })) {
    result.report.shortfall =
        "a cost is undetermined: its tail neither grows nor shrinks steadily, its integral did not settle, "
        "or no "
        "best resource was found that keeps to the budgets";
  } else if (result.report.converged() && !is_resolved) {
    result.report.shortfall =
        "the formulas have more switches and narrow peaks than the quadrature can resolve";
  } else if (result.report.converged() && result.error > tolerance) {
    result.report.shortfall = fmt::format(
        "the integrals are only settled to {:.2g} of their size; curved edges of a mask and kinks slow "
        "them",
        result.error);
  }
  return result;
}

}  // namespace equipart
