#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

#include "equipart/runtime/error.hpp"
#include "equipart/space/measure.hpp"

namespace equipart {

/// One value at each site of a measure. It moves, and is copied only by clone.
class Field {
 public:
  Field() = default;
  explicit Field(std::shared_ptr<const Measure> measure, double value = 0);
  Field(std::shared_ptr<const Measure> measure, Buffer<double> values)
      : measure_(std::move(measure)), values_(std::move(values)) {}

  [[nodiscard]] Field clone() const;

  const Measure& measure() const { return *measure_; }
  const std::shared_ptr<const Measure>& shared_measure() const { return measure_; }

  /// The number of sites on this rank.
  std::size_t size() const { return values_.size(); }
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  double& operator[](std::size_t site) { return values_[site]; }
  double operator[](std::size_t site) const { return values_[site]; }
  double* begin() { return values_.begin(); }
  double* end() { return values_.end(); }
  const double* begin() const { return values_.begin(); }
  const double* end() const { return values_.end(); }

 private:
  std::shared_ptr<const Measure> measure_;
  Buffer<double> values_;
};

/// Collective.
[[nodiscard]] double integral(const Field& field);

/// Collective. The mean of |value|.
[[nodiscard]] double mean_magnitude(const Field& field);

struct Interval {
  double low, high;
};

/// Collective. The least and the greatest value, leaving out NaN.
[[nodiscard]] Interval extremes(const Field& field);

/// Collective. Throws InputError("`what` is 2 at x = 0.5; `rule`") if any rank names a site that it holds.
void refuse_site(const Field& field, std::size_t site, std::string_view what, std::string_view rule);

/// Collective. Refuses the first value that is not acceptable.
template <class Acceptable>
void require_values(const Field& field, std::string_view what, std::string_view rule, Acceptable acceptable) {
  refuse_site(field, std::find_if_not(field.begin(), field.end(), acceptable) - field.begin(), what, rule);
}

/// Collective. Throws InputError if a value is negative or not finite.
void require_density(const Field& density);

/// Collective. Scales a density to integrate to 1, and returns the integral that it had. The result is the
/// same to the last bit on any number of ranks. Throws InputError as require_density does, or if it is zero
/// everywhere.
double normalize(Field& density);

/// A quantity that is either one number or a field, such as a bound or a friction.
class Coefficient {
 public:
  Coefficient(double value = 0);  // NOLINT(google-explicit-constructor)
  Coefficient(Field field);       // NOLINT(google-explicit-constructor)

  /// Null if it is one number.
  const Field* field() const { return field_.get(); }
  /// The values at up to batch_size sites from `first`.
  const double* batch(std::size_t first) const { return field_ ? field_->data() + first : uniform_.data(); }
  double operator[](std::size_t site) const { return *batch(site); }
  /// Collective if it is a field.
  Interval extremes() const;

 private:
  std::shared_ptr<const Field> field_;
  Batch uniform_{};
};

template <class Acceptable>
void require_values(const Coefficient& values, std::string_view what, std::string_view rule,
                    Acceptable acceptable) {
  if (values.field() != nullptr) return require_values(*values.field(), what, rule, acceptable);
  if (!acceptable(values[0])) throw InputError("{} is {}; {}", what, values[0], rule);
}

}  // namespace equipart
