#include "equipart/allocation/allocate.hpp"

#include <cmath>

#include "allocation/appraiser.hpp"
#include "allocation/closed_form.hpp"
#include "allocation/convexity.hpp"
#include "allocation/dual_bound.hpp"
#include "allocation/feasibility.hpp"
#include "allocation/global_search.hpp"
#include "allocation/loss_scaling.hpp"
#include "allocation/multipliers.hpp"
#include "allocation/starting_point.hpp"
#include "allocation/thinning.hpp"
#include "equipart/runtime/error.hpp"
#include "equipart/runtime/petsc.hpp"

namespace equipart {
namespace {

/// A problem of more than ten times this many sites is first solved on about this many.
constexpr std::int64_t rehearsal_sites = 8192;

/// The ways to the optimum, from the fastest to the most general.
enum class Method {
  closed_form,  ///< power laws
  newton,       ///< a root at each site
  proximal,     ///< implicit steps of the gradient flow, ever longer; for flat or linear Lagrangians
};

/// Where a solve starts.
struct Plan {
  Method method = Method::closed_form;
  double level = 1;  // a uniform S of the right size
  Scales scales{};
  std::vector<double> multipliers{};

  double scale() const { return level != 0 ? std::abs(level) : 1; }
};

Plan first_plan(const Field& density, const Model& model) {
  Plan plan{.level = uniform_level(density, model)};
  plan.scales = scales_at(density, model, clipped_level(density, model, plan.level));
  plan.multipliers = plan.scales.multipliers;
  return plan;
}

class Allocator {
 public:
  Allocator(const Field& density, const Model& model, const AllocateOptions& options, Plan plan)
      : density_(density),
        model_(model),
        options_(options),
        plan_(std::move(plan)),
        law_(PowerLaw::recognise(density.shared_measure(), model)) {
    limits_.tolerance = options.tolerance / 2;
    for (const double multiplier : plan_.scales.multipliers) limits_.sizes.push_back(std::abs(multiplier));
  }

  /// Finds a local optimum. Afterwards plan() starts where this ended.
  bool solve() {
    for (const Method method : {Method::closed_form, Method::newton, Method::proximal}) {
      if (method < plan_.method || !attempt(method)) continue;
      plan_.method = method;
      plan_.multipliers = search_.multipliers;
      return true;
    }
    return false;
  }

  const Plan& plan() const { return plan_; }
  const std::vector<double>& multipliers() const { return search_.multipliers; }

  Allocation finish(bool solved) && {
    if (!solved) refuse_if_infeasible(density_, model_, search_.multipliers, plan_.scale());
    Allocation best = take_result();
    if (!solved)
      is_feasible(best) ? refuse_if_unbounded(best) : refuse_if_no_room(density_, model_, plan_.scale());
    if (!law_ && !is_convex(density_.measure(), model_, best.multipliers, plan_.scale()))
      best = improved_globally(std::move(best));
    if (!std::isfinite(best.appraisal.cost)) {
      throw InputError(
          "the cost is {} at the best S that the budgets and bounds allow; they must leave room for an S at "
          "which the loss is finite",
          best.appraisal.cost);
    }
    best.report = {passes_, shortfall(best)};
    return best;
  }

 private:
  bool search(const Respond& respond, const std::vector<double>& guess, const SearchLimits& limits) {
    const Respond counted = [&](const std::vector<double>& multipliers) {
      options_.progress(1 - std::pow(0.8, passes_++));  // most solves take under ten passes
      return respond(multipliers);
    };
    search_ = search_multipliers(model_.constraints, counted, guess, limits);
    return search_.violation <= 2 * limits.tolerance;
  }

  /// A rehearsal's multipliers may leave some site of the whole problem without a minimum.
  bool search_from_plan(const Respond& respond) {
    if (search(respond, plan_.multipliers, limits_)) return true;
    return search_.passes == 1 && plan_.multipliers != plan_.scales.multipliers &&
           search(respond, plan_.scales.multipliers, limits_);
  }

  bool attempt(Method method) {
    if (method == Method::closed_form) {
      if (!law_) return false;
      ClosedForm form(*law_, density_);
      const bool solved =
          search_from_plan([&](const auto& multipliers) { return form.respond(multipliers); });
      resource_ = std::move(form).resource();
      return solved;
    }
    resource_ = clipped_level(density_, model_, plan_.level);
    SiteSolver solver(density_.measure(), model_, plan_.scale());
    if (method == Method::proximal) return relax(solver);
    return search_from_plan([&](const auto& multipliers) {
      return solver.respond(multipliers, &density_, nullptr, 0, resource_);
    });
  }

  /// A spring to the last state makes every site respond smoothly. It is weakened until it no longer pulls.
  bool relax(SiteSolver& solver) {
    const double firm = plan_.scales.slope / plan_.scale();
    std::vector<double> guess = plan_.multipliers;
    double weakening = 1, pace = 8, residual = 1;
    for (int round = 0, setbacks = 0; round < 200 && setbacks < 12; ++round) {
      Field anchor = resource_.clone();
      const auto respond = [&](const auto& multipliers) {
        return solver.respond(multipliers, &density_, &anchor, firm * weakening, resource_);
      };
      if (search(respond, guess, limits_)) {
        guess = search_.multipliers;
        residual = appraise(density_, model_, law_, resource_, guess, options_.tolerance).residual;
        if (residual <= options_.tolerance) return true;
        weakening = std::max(weakening / pace, 1e-12);
        continue;
      }
      // Too weak a spring lets the response jump. A firm one that fails shows budgets that cannot be met.
      if (round == 0) return false;
      resource_ = std::move(anchor);
      search_.multipliers = guess;
      weakening *= 16;
      pace = std::max(pace / 2, 1.25);
      ++setbacks;
    }
    return residual <= options_.residual;
  }

  Allocation take_result() {
    Allocation result{std::move(resource_), search_.multipliers};
    result.appraisal =
        appraise(density_, model_, law_, result.resource, result.multipliers, options_.tolerance);
    return result;
  }

  double budget_error(const Allocation& result) const {
    double worst = 0;
    for (std::size_t j = 0; j < model_.constraints.size(); ++j) {
      worst = std::max(worst, model_.constraints[j].relative_excess(result.appraisal.spent[j],
                                                                    result.appraisal.spent_size[j]));
    }
    return worst;
  }

  bool is_feasible(const Allocation& result) const { return budget_error(result) <= options_.tolerance; }

  /// The proximal steps kept the budgets, but carried S far away, and at their multipliers it would go on for
  /// ever.
  void refuse_if_unbounded(const Allocation& last) const {
    Field resource = last.resource.clone();
    if (mean_magnitude(resource) < 10 * plan_.scale()) return;
    SiteSolver solver(density_.measure(), model_, plan_.scale());
    if (solver.respond(last.multipliers, &density_, nullptr, 0, resource).bounded) return;
    throw InputError(
        "the cost has no least value: it keeps falling as |S| grows; add a budget or a bound that stops "
        "that");
  }

  /// Without convexity, a local optimum may be far from the best. The multipliers at which the sites' global
  /// minima nearly meet the budgets give a lower bound on the cost, and a better place to start.
  Allocation improved_globally(Allocation best) {
    GlobalSiteSolver global(density_.measure(), model_, plan_.scale());
    double dual_value = -INFINITY;
    std::vector<double> dual_multipliers;
    const auto respond = [&](const auto& multipliers) {
      Spending spending = global.respond(multipliers, &density_, resource_);
      if (spending.bounded && density_.measure().comm().any(global.dual_value() > dual_value)) {
        dual_value = global.dual_value();
        dual_multipliers = multipliers;
      }
      return spending;
    };
    resource_ = Field(density_.shared_measure());
    const auto sites = static_cast<double>(density_.measure().global_size());
    const SearchLimits rough{std::clamp(0.25 / sites, options_.tolerance, 1e-4), 40, limits_.sizes};
    const bool start_is_good = is_feasible(best) && respond(best.multipliers).bounded;
    if (!start_is_good ||
        density_.measure().comm().any(best.appraisal.cost - dual_value > 1e-12 * best.appraisal.cost_size)) {
      search(respond, start_is_good ? best.multipliers : plan_.scales.multipliers, rough);
      if (search_.spending.bounded) polish_into(best, global.confine_between_switches(resource_));
    }
    const double bound = dual_value > -INFINITY
                             ? bound_dual_function(density_, model_, dual_multipliers, plan_.scale(),
                                                   std::min(options_.gap, 1e-6) / 100)
                             : -INFINITY;
    best.duality_gap = std::max(best.appraisal.cost - bound, 0.0);
    return best;
  }

  /// Meets the budgets exactly, with each site kept in the dip that it is in.
  void polish_into(Allocation& best, const Model& confined) {
    SiteSolver solver(density_.measure(), confined, plan_.scale());
    const Field start = resource_.clone();
    const auto respond = [&](const auto& multipliers) {
      std::ranges::copy(start, resource_.begin());
      return solver.respond(multipliers, &density_, nullptr, 0, resource_);
    };
    if (!search(respond, std::vector(search_.multipliers), limits_)) return;
    Allocation other = take_result();
    // A site at a jump is stationary as one at a bound is.
    if (other.appraisal.residual > options_.residual)
      other.appraisal.residual = appraise(density_, confined, other.resource, other.multipliers).residual;
    if (!is_feasible(best) || !(best.appraisal.cost <= other.appraisal.cost)) best = std::move(other);
  }

  std::string shortfall(const Allocation& best) const {
    if (!is_feasible(best)) {
      return fmt::format(
          "a budget is missed by {:.2g} of its size; the constraints may be infeasible or not convex",
          budget_error(best));
    }
    if (best.appraisal.residual > options_.residual) {
      return fmt::format("the optimality residual is still {:.2g}", best.appraisal.residual);
    }
    if (std::isinf(best.duality_gap))
      return "the problem is not convex, and this local optimum could not be shown to be the best";
    if (best.duality_gap > options_.gap * best.appraisal.cost_size) {
      return fmt::format(
          "the problem is not convex, and the best cost may be up to {:.3g} below this local optimum's",
          best.duality_gap);
    }
    return {};
  }

  const Field& density_;
  const Model& model_;
  const AllocateOptions& options_;
  Plan plan_;
  std::optional<PowerLaw> law_;
  SearchLimits limits_;
  MultiplierSearch search_;
  Field resource_;
  int passes_ = 0;
};

/// Solves on a small share of the sites, where the many passes of a search from afar cost little.
Plan rehearse(const Field& density, const Model& model) {
  const std::int64_t stride = density.measure().global_size() / rehearsal_sites;
  if (stride < 10) return first_plan(density, model);
  const SmallProblem small = thinned(density, model, std::min<std::int64_t>(stride, 509));
  const AllocateOptions rough{.tolerance = 1e-7, .residual = 1e-5};
  Allocator allocator(small.density, small.model, rough, first_plan(small.density, small.model));
  if (!allocator.solve())
    refuse_if_infeasible(density, model, allocator.multipliers(), allocator.plan().scale());
  return allocator.plan();
}

Allocation solve_allocation(const Field& density, const Model& model, const AllocateOptions& options,
                            Plan plan) {
  Allocator allocator(density, model, options, std::move(plan));
  const bool solved = allocator.solve();
  return std::move(allocator).finish(solved);
}

}  // namespace

Allocation allocate(const Field& density, const Model& model, const AllocateOptions& options) {
  const LoggedEvent event("Allocate");
  model.validate(density.measure());
  Plan plan = rehearse(density, model);
  if (const auto scaled =
          plan.scales.has_underflow ? rescale_loss(density, model, plan.level) : std::nullopt) {
    Allocation best = solve_allocation(density, scaled->model, options, rehearse(density, scaled->model));
    const auto unscale = [&](double value) {
      return std::copysign(std::exp(std::log(std::abs(value)) - scaled->log_factor), value);
    };
    std::ranges::transform(best.multipliers, best.multipliers.begin(), unscale);
    best.duality_gap = unscale(best.duality_gap);
    const Appraisal original = appraise(density, model, best.resource, best.multipliers);
    best.appraisal.cost = original.cost;
    best.appraisal.cost_size = original.cost_size;
    return best;
  }
  return solve_allocation(density, model, options, std::move(plan));
}

}  // namespace equipart
