#include "learning/learner.hpp"

#include <algorithm>
#include <optional>

#include "equipart/runtime/error.hpp"
#include "equipart/runtime/memory.hpp"
#include "learning/classify.hpp"
#include "learning/descent.hpp"
#include "learning/gram.hpp"
#include "learning/row_space.hpp"

namespace equipart::learning {
namespace {

Scaling scaling_for(Features features, Scaling scaling) {
  if (features == Features::as_given) std::ranges::fill(scaling.deviations, 1);
  return scaling;
}

/// One pass gives the Gram matrix of each fold, and all else follows from those.
class Regression : public Learner {
 public:
  Regression(const Samples& samples, const std::vector<Rows>& folds, Features features)
      : samples_(samples),
        target_(samples.features()),
        one_(target_ + 1),
        pivot_(pivot_of(samples)),
        all_(one_ + 1) {
    for (const Rows& rows : folds) all_.add(1, grams_.emplace_back(gram_of(samples, pivot_, rows)));
    scaling_ = scaling_for(features, scaling_from(samples.comm(), pivot_, all_));
  }

  void leave_out(int fold) override {
    Square gram = all_;
    if (fold != none) gram.add(-1, grams_[fold]);
    quadratic_ = least_squares(gram, scaling_);
  }

  Solution solve(const Regulariser& regulariser) override {
    Solution solution = quadratic_->minimise(regulariser);
    solution.coefficients.back() += intercept_shift(solution.coefficients, scaling_, pivot_);
    broadcast_solution(samples_.comm(), solution);
    return solution;
  }

  /// A residual is v'z, so the sum of their squares is v' gram v.
  Performance score(const Coefficients& coefficients, int fold) const override {
    const Square& gram = fold == none ? all_ : grams_[fold];
    std::vector<double> v = scaling_.model(coefficients).slopes();
    v.insert(v.end(), {-1, coefficients.back() - intercept_shift(coefficients, scaling_, pivot_)});
    double sum = 0, magnitude = 0;
    for (int i = 0; i <= one_; ++i) {
      for (int j = 0; j <= one_ && v[i] != 0; ++j) sum += v[i] * gram[i][j] * v[j];
      magnitude += v[i] * gram[i][i] * v[i];
    }
    if (fold == none && samples_.comm().any(sum < 1e-5 * magnitude))  // too many digits have cancelled
      return performance_on(samples_, all_rows(samples_), scaling_.model(coefficients), FitLoss::squared);
    return {std::max(sum, 0.0) / (2 * gram[one_][one_]), NAN};
  }

  double ample_l1() const override {
    const double count = all_[one_][one_];
    double largest = 0;
    for (int j = 0; j < target_; ++j) {
      const double covariance = (all_[j][target_] - all_[j][one_] * all_[target_][one_] / count) / count;
      largest = std::max(largest, std::abs(covariance) * scaling_.factor(j));
    }
    return largest;
  }

  std::vector<int> collinear() const override { return quadratic_->collinear(); }

 private:
  const Samples& samples_;
  int target_, one_;  // the last two indices of a Gram matrix
  std::vector<double> pivot_;
  std::vector<Square> grams_;
  Square all_;
  std::optional<Quadratic> quadratic_;
};

class Classification : public Learner {
 public:
  Classification(const Samples& samples, const FitOptions& options, std::vector<Rows> folds,
                 Features features)
      : Learner(scaling_for(features, scaling_of(samples))),
        samples_(samples),
        options_(options),
        folds_(std::move(folds)) {}

  void leave_out(int fold) override {
    std::vector<bool> is_out(samples_.size());
    for (const int row : fold == none ? Rows{} : folds_[fold]) is_out[row] = true;
    training_ = all_rows(samples_);
    std::erase_if(training_, [&](int row) { return is_out[row]; });
    last_.clear();

    std::array<std::int64_t, 3> counts{};  // of -1, of 1, and of any other
    for (const int row : training_)
      ++counts[std::abs(samples_.target(row)) != 1 ? 2 : samples_.target(row) > 0];
    samples_.comm().reduce<std::int64_t>(counts, MPI_SUM);
    if (counts[2] > 0) throw InputError("the classes must be -1 and 1, but {} rows have others", counts[2]);
    if (counts[0] == 0 || counts[1] == 0) {
      throw InputError(
          "there is a single class{}",
          fold == none ? "" : " once a fold is left out; cross-validation needs more rows of the other");
    }
  }

  Solution solve(const Regulariser& regulariser) override {
    options_.regulariser = regulariser;
    Solution solution = classify(samples_, scaling_, options_, training_, last_);
    last_ = solution.coefficients;
    return solution;
  }

  Performance score(const Coefficients& coefficients, int fold) const override {
    return performance_on(samples_, fold == none ? all_rows(samples_) : folds_[fold],
                          scaling_.model(coefficients), options_.loss);
  }

  /// Without weights, the gradient is the covariance with the class, over 2 for the logistic loss, and over
  /// twice the larger class's share for the hinge.
  double ample_l1() const override {
    std::vector<double> sums(samples_.width());
    add_rows(samples_, scaling_, all_rows(samples_), std::vector<double>(samples_.size(), 1), sums);
    samples_.comm().reduce(std::span(sums), MPI_SUM);
    sums.back() = 0;
    return std::abs(std::ranges::max(sums, {}, [](double sum) { return std::abs(sum); })) /
           static_cast<double>(samples_.global_size()) /
           (options_.loss == FitLoss::logistic ? 2 : 1 + std::abs(scaling_.means.back()));
  }

  /// What is independent on a few rows is so on all.
  std::vector<int> collinear() const override {
    const auto among = [&](const Rows& rows) {
      return least_squares(gram_of(samples_, scaling_.means, rows), scaling_);
    };
    const Quadratic few = among(thinned(samples_, training_, 100.0 * samples_.width()));
    const auto constants = std::count(scaling_.deviations.begin(), scaling_.deviations.end() - 1, 0);
    return samples_.comm().any(few.constants() != constants || !few.collinear().empty())
               ? among(training_).collinear()
               : std::vector<int>{};
  }

 private:
  const Samples& samples_;
  FitOptions options_;
  std::vector<Rows> folds_;
  Rows training_;
  Coefficients last_;
};

}  // namespace

LinearFit Learner::finish(const Solution& solution, const Regulariser& regulariser, const Samples& samples,
                          const std::vector<int>* known_collinear) const {
  LinearFit fit{.model = scaling_.model(solution.coefficients),
                .risk = score(solution.coefficients, none).risk,
                .multipliers = solution.multipliers,
                .report = solution.report};
  fit.cost = fit.risk + regulariser.penalty(fit.model.weights);
  if (regulariser.l2 == 0 && samples.features() < samples.global_size())
    fit.collinear = known_collinear != nullptr ? *known_collinear : collinear();
  samples.comm().broadcast(fit.collinear);
  samples.comm().broadcast(fit.model.weights);
  broadcast_scalars(samples.comm(), fit.model.intercept, fit.risk, fit.cost);
  return fit;
}

void require_fit(const Samples& samples, const FitOptions& options, int folds) {
  validate(options);
  if (samples.global_size() == 0) throw InputError("there are no rows");
  if (samples.features() > most_features)
    throw InputError("there are {} features, and the limit is {}", samples.features(), most_features);
  const bool is_regression = options.loss == FitLoss::squared;
  const double matrices = 6 + (is_regression ? folds : 0), bytes_a_row = is_regression ? 8 : 80;
  require_memory(samples.comm(), 8 * matrices * std::pow(samples.width(), 2) + bytes_a_row * samples.size(),
                 fmt::format("a fit of {} features", samples.features()));
}

std::unique_ptr<Learner> learner_for(const Samples& samples, const FitOptions& options,
                                     std::vector<Rows> folds, bool needs_l1) {
  if (samples.features() >= samples.global_size() && !needs_l1 && std::isinf(options.regulariser.l1_bound))
    return row_space_learner(samples, options, std::move(folds));
  return direct_learner(samples, options, std::move(folds), Features::standardised);
}

std::unique_ptr<Learner> direct_learner(const Samples& samples, const FitOptions& options,
                                        std::vector<Rows> folds, Features features) {
  if (options.loss == FitLoss::squared) return std::make_unique<Regression>(samples, folds, features);
  return std::make_unique<Classification>(samples, options, std::move(folds), features);
}

Performance performance_on(const Samples& samples, const Rows& rows, const LinearModel& model, FitLoss loss) {
  std::array<double, 3> sums{0, 0, static_cast<double>(rows.size())};
  constexpr std::size_t batch = 256;  // whose targets are still in the cache once it is scored
  for (std::size_t first = 0; first < rows.size(); first += batch) {
    const auto some = std::span(rows).subspan(first, std::min(batch, rows.size() - first));
    const std::vector<double> scores = scores_of(samples, model, some);
    for (std::size_t n = 0; n < some.size(); ++n) {
      const double y = samples.target(some[n]), f = scores[n];
      sums[0] += loss == FitLoss::squared ? (y - f) * (y - f) / 2 : loss_at(loss, y * f);
      sums[1] += (f > 0) != (y > 0) ? 1 : 0;
    }
  }
  samples.comm().reduce<double>(sums, MPI_SUM);
  return {sums[0] / sums[2], sums[1] / sums[2]};
}

}  // namespace equipart::learning
