#pragma once

#include <optional>

#include "allocation/spending.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// The model of HOT and of facilities: a convex loss with L' = -a(x) S^-n for S >= 0, under one or two linear
/// budgets, f_j = c_j(x) S. Its kernels keep a site in registers from its loads to its sums.
class PowerLaw {
 public:
  /// Collective. Nothing if the model is not of that form.
  static std::optional<PowerLaw> recognise(const std::shared_ptr<const Measure>& measure, const Model& model);

  double exponent() const { return exponent_; }

  template <bool inverse_square, int budget_count>
  class Terms;

  /// Calls kernel(terms) on vector instructions, with the Terms of the batch that begins at `first`.
  template <class Kernel>
  auto with_terms(std::size_t first, int count, std::span<const double> multipliers,
                  const Kernel& kernel) const;

 private:
  PowerLaw(const Measure& measure, const Model& model, double exponent,
           const std::vector<Formula>& coefficients)
      : exponent_(exponent),
        budgets_(model.constraints.size()),
        coefficients_(measure, coefficients),
        lower_(model.lower),
        upper_(model.upper) {}

  double exponent_;  // n
  std::size_t budgets_;
  mutable SiteProgram coefficients_;  // a, then each c_j
  Coefficient lower_, upper_;
};

template <bool inverse_square, int budget_count>
class PowerLaw::Terms {
 public:
  using Doubles = simd::Doubles;
  static constexpr int budgets = budget_count;

  Terms(const PowerLaw& law, std::size_t first, std::span<const double> multipliers)
      : exponent_(law.exponent_),
        halves_(exponent_ <= 8 && 2 * exponent_ == std::round(2 * exponent_) ? static_cast<int>(2 * exponent_)
                                                                             : 0),
        strength_(law.coefficients_.output(0)),
        lower_(law.lower_.batch(first)),
        upper_(law.upper_.batch(first)) {
    for (int j = 0; j < budgets; ++j) {
      prices_[j] = law.coefficients_.output(1 + j);
      multipliers_[j] = multipliers[j];
    }
  }

  double exponent() const { return inverse_square ? 2 : exponent_; }
  Doubles strength(int i) const { return simd::load(strength_ + i); }
  Doubles lower(int i) const { return simd::load(lower_ + i); }
  Doubles upper(int i) const { return simd::load(upper_ + i); }
  Doubles price(int j, int i) const { return simd::load(prices_[j] + i); }
  double multiplier(int j) const { return multipliers_[j]; }
  /// sum lambda_j c_j
  Doubles total_price(int i) const { return total_price(i, multipliers_); }
  Doubles total_price(int i, const std::array<double, budgets>& multipliers) const {
    Doubles total = multipliers[0] * price(0, i);
    simd::unrolled<budgets - 1>([&](int j) { total += multipliers[j + 1] * price(j + 1, i); });
    return total;
  }

  /// S^n
  Doubles raised(Doubles s) const {
    if (inverse_square) return s * s;
    if (halves_ == 0) return simd::power(s, exponent_);
    Doubles product = halves_ % 2 == 1 ? simd::sqrt(s) : s;
    for (int done = 2 - halves_ % 2; done < halves_; done += 2) product *= s;
    return product;
  }

  /// The same for a batch.
  void raise(const double* s, int count, double* results) const {
    if (halves_ == 0) return simd::raise(s, exponent_, count, results);
    for (int i = 0; i < count; i += simd::lanes<double>) simd::store(results + i, raised(simd::load(s + i)));
  }

  /// What a batch spends, summed in registers.
  struct Sums {
    std::array<Doubles, budgets> spent{}, size{};
    std::array<std::array<Doubles, budgets>, budgets> response{};

    template <class Keep>
    void add(const Terms& terms, int i, Doubles weight, Doubles resource, Doubles give, const Keep& keep) {
      simd::unrolled<budgets>([&](auto j) {
        const Doubles cost = weight * terms.price(j, i), amount = keep(cost * resource);
        spent[j] += amount;
        size[j] += simd::abs(amount);
        simd::unrolled<j + 1>([&](int k) { response[j][k] += keep(cost * give * terms.price(k, i)); });
      });
    }
    void add_to(SpendingSum& sum) const {
      simd::unrolled<budgets>([&](auto j) {
        sum.add_spent(j, simd::total(spent[j]), simd::total(size[j]));
        simd::unrolled<j + 1>([&](int k) { sum.add_response(j, k, simd::total(response[j][k])); });
      });
    }
  };

 private:
  double exponent_;
  int halves_;  // 2 n if that is a small whole number, and otherwise 0
  const double *strength_, *lower_, *upper_;
  std::array<const double*, budgets> prices_;
  std::array<double, budgets> multipliers_;
};

template <class Kernel>
auto PowerLaw::with_terms(std::size_t first, int count, std::span<const double> multipliers,
                          const Kernel& kernel) const {
  coefficients_.move_to(first, count);
  coefficients_.run(count);
  const auto run = [&]<bool inverse_square, int budgets>() {
    return simd::fused([&] { return kernel(Terms<inverse_square, budgets>(*this, first, multipliers)); });
  };
  if (exponent_ == 2)
    return budgets_ == 1 ? run.template operator()<true, 1>() : run.template operator()<true, 2>();
  return budgets_ == 1 ? run.template operator()<false, 1>() : run.template operator()<false, 2>();
}

}  // namespace equipart
