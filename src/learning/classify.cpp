#include "learning/classify.hpp"

#include <fmt/format.h>

#include "learning/descent.hpp"

namespace equipart::learning {
namespace {

/// The tolerance is relative to the cost, or to this if the cost is less.
constexpr double least_cost = 1e-4;
constexpr int max_multiplier_updates = 200;

double allowance(const FitOptions& options, double cost) {
  return options.tolerance * std::max(cost, least_cost);
}

Solution concluded(const Descent& descent, double excess, double allowed) {
  Solution solution = descent.solution();
  if (!(excess <= allowed))
    solution.report.shortfall = fmt::format("the cost may be {:.1e} above its least", excess);
  return solution;
}

Solution minimise_logistic(Descent& descent, const FitOptions& options, double cost) {
  double excess = descent.descend(allowance(options, cost));
  const double allowed = allowance(options, descent.cost());
  const bool may_be_unbounded = options.regulariser.is_absent();
  if (excess > allowed && !(may_be_unbounded && descent.separates())) excess = descent.descend(allowed);
  Solution solution = concluded(descent, excess, allowed);
  if (may_be_unbounded && descent.separates()) {
    solution.report.shortfall =
        "a plane separates the classes, or some rows of one from all the rest, so the weights grow without "
        "limit; give l1, l2 or a bound";
  }
  return solution;
}

/// The method of multipliers. Each round minimises a rounded hinge, and then anchors each row's rounding at
/// its pull. That reaches the true hinge's minimum while the width is still far from 0. Rows far from the
/// margin rest, and are read again only to confirm that they have not crossed it.
class HingeSolver {
 public:
  HingeSolver(Descent& descent, const FitOptions& options) : descent_(descent), options_(options) {}

  Solution run(double cost) {
    double gap = cost * descent_.width * descent_.width, excess = INFINITY;
    for (int round = 0; round < max_multiplier_updates; ++round) {
      const double allowed = allowance(options_, cost);
      const Coefficients start = descent_.solution().coefficients;
      const double unsolved = descent_.descend(std::max(allowed / 2, gap / 10), leash_),
                   moved = descent_.distance_from(start);
      descent_.working.anchors = descent_.working.pulls;
      gap = duality_gap();
      leash_ -= moved;
      if (gap + unsolved <= allowed || leash_ < moved / 2) {
        wake();
        cost = descent_.cost();
        gap = duality_gap();
        if (excess = gap + unsolved; excess <= allowance(options_, cost)) break;
      } else if (gap > allowed / 2) {
        descent_.width = std::max(descent_.width / 4, least_width);
      }
      rest(moved + descent_.width);
    }
    return concluded(descent_, excess, allowance(options_, cost));
  }

 private:
  static constexpr double least_width = 1e-6;

  /// The hinge is at least pull (1 - m), and the coefficients minimise the cost with that in its place.
  double duality_gap() const {
    const WorkingRows& working = descent_.working;
    double sum = 0;
    for (std::size_t n = 0; n < working.size(); ++n)
      sum += loss_at(FitLoss::hinge, working.margins[n]) - working.pulls[n] * (1 - working.margins[n]);
    return descent_.comm().sum(sum) / descent_.count();
  }

  /// On standardised features, a margin moves about as far as the coefficients do.
  void rest(double expected_move) {
    WorkingRows& working = descent_.working;
    const double few = 10.0 * static_cast<double>(descent_.solution().coefficients.size()) + 1000;
    if (descent_.comm().sum(static_cast<double>(working.size())) < few) return;
    leash_ = std::min(leash_, 1.5 * expected_move);
    WorkingRows kept;
    for (std::size_t n = 0; n < working.size(); ++n) {
      const double shortfall = 1 - working.margins[n];
      const bool rests =
          std::abs(shortfall) > 2 * expected_move && working.pulls[n] == (shortfall > 0 ? 1 : 0);
      WorkingRows& group = rests ? resting_ : kept;
      group.rows.push_back(working.rows[n]);
      group.pulls.push_back(working.pulls[n]);
      if (!rests) kept.margins.push_back(working.margins[n]);
    }
    kept.anchors = kept.pulls;
    working = std::move(kept);
  }

  void wake() {
    WorkingRows& working = descent_.working;
    working.rows.append_range(resting_.rows);
    working.margins.append_range(descent_.margins_of(resting_.rows));
    working.pulls.append_range(resting_.pulls);
    working.anchors = working.pulls;
    resting_ = {};
    leash_ = INFINITY;
  }

  Descent& descent_;
  const FitOptions& options_;
  WorkingRows resting_;
  double leash_ = INFINITY;  // how far the coefficients may move before resting rows must be read again
};

Coefficients start_from_few(const Samples& samples, const Scaling& scaling, FitOptions options,
                            const Rows& rows) {
  const double few = samples.comm().sum(static_cast<double>(rows.size())) / 12;
  if (few < 30 * samples.width() + 500) return {};
  options.tolerance = 0.2 * samples.width() / few;  // well under what chance adds to the cost
  Solution rough = classify(samples, scaling, options, thinned(samples, rows, few), {});
  return rough.report.converged() ? std::move(rough.coefficients) : Coefficients{};
}

}  // namespace

Solution classify(const Samples& samples, const Scaling& scaling, const FitOptions& options, const Rows& rows,
                  Coefficients start) {
  if (start.empty()) start = start_from_few(samples, scaling, options, rows);
  const bool is_warm = !start.empty();
  start.resize(samples.width());
  Descent descent(samples, scaling, options, rows, std::move(start));
  const double cost = descent.cost();
  if (is_warm && cost > loss_at(options.loss, 0) * (1 + 1e-9) && l1_norm(descent.solution().coefficients) > 0)
    return classify(samples, scaling, options, rows, Coefficients(samples.width()));  // 0 is the better start
  if (options.loss == FitLoss::logistic) return minimise_logistic(descent, options, cost);
  descent.width = is_warm ? 0.1 : 4;
  return HingeSolver(descent, options).run(cost);
}

}  // namespace equipart::learning
