#include "allocation/closed_form.hpp"

#include <cmath>

namespace equipart {

using simd::Doubles, simd::load;

namespace {

/// NaN if there is no `before`.
double relative_change(std::span<const double> before, std::span<const double> now) {
  double change = 0, size = 0;
  for (std::size_t j = 0; j < before.size(); ++j) {
    change += std::abs(now[j] - before[j]);
    size += std::abs(now[j]);
  }
  return change / size;
}

}  // namespace

ClosedForm::ClosedForm(const PowerLaw& law, const Field& density)
    : law_(law), density_(density), roots_(density.shared_measure()) {
  for (int k = 1; k < series_length; ++k) series_[k] = series_[k - 1] * (1 / law.exponent() - k + 1) / k;
}

template <class Terms>
void ClosedForm::take_roots(const Terms& terms, std::size_t first, int count, double* wanted) const {
  const double* p = density_.data() + first;
  const bool square = terms.exponent() == 2;
  Batch ratios;
  for (int i = 0; i < simd::padded(count); i += simd::lanes<double>) {
    const Doubles price = terms.total_price(i);
    const Doubles ratio = price > 0 ? load(p + i) * terms.strength(i) / price : simd::splat<double>(INFINITY);
    square ? simd::store(wanted + i, simd::sqrt(ratio)) : simd::store(&ratios[i], ratio);
  }
  if (!square) simd::raise(ratios.data(), 1 / terms.exponent(), count, wanted);
}

template <class Terms>
void ClosedForm::rescale(const Terms& terms, std::size_t first, int count, double* wanted) const {
  std::array<double, Terms::budgets> before;
  std::copy_n(root_multipliers_.begin(), before.size(), before.begin());
  const double* roots = roots_.data() + first;
  const auto series = series_;
  Doubles too_far{};
  simd::for_each_pack<double>(count, [&](int i, auto keep) {
    const Doubles change = terms.total_price(i, before) / terms.total_price(i) - 1;
    Doubles factor = simd::splat(series.back());
    simd::unrolled<series_length - 1>(
        [&](int k) { factor = factor * change + series[series_length - 2 - k]; });
    simd::store(wanted + i, load(roots + i) * factor);
    too_far += keep(simd::abs(change) < series_reach ? Doubles{} : simd::splat(1.0));
  });
  if (simd::total(too_far) > 0) take_roots(terms, first, count, wanted);
}

Spending ClosedForm::respond(std::span<const double> multipliers) {
  const bool afresh = !(relative_change(root_multipliers_, multipliers) < series_reach);
  // Newton's method squares its error, so the pass after a very short step is the last, as a rule, and writes
  // S.
  const bool last = std::ranges::equal(last_multipliers_, multipliers) ||
                    relative_change(last_multipliers_, multipliers) < 1e-4;
  last_multipliers_.assign(multipliers.begin(), multipliers.end());
  if (afresh) root_multipliers_ = last_multipliers_;

  SpendingSum sum(multipliers.size());
  Batch rescaled;
  for_each_batch(roots_.size(), [&](std::size_t first, int count) {
    const double *weights = density_.measure().weights(first), *p = density_.data() + first;
    double* roots = roots_.data() + first;
    double* wanted = afresh ? roots : rescaled.data();
    law_.with_terms(first, count, multipliers, [&]<class Terms>(const Terms& terms) {
      afresh ? take_roots(terms, first, count, wanted) : rescale(terms, first, count, wanted);
      const double per_exponent = 1 / terms.exponent();
      typename Terms::Sums sums;
      simd::for_each_pack<double>(count, [&](int i, auto keep) {
        const Doubles s = simd::clamp(load(wanted + i), terms.lower(i), terms.upper(i));
        const Doubles give = s == load(wanted + i) ? s * per_exponent / terms.total_price(i) : Doubles{};
        sums.add(terms, i, load(weights + i), s, give, keep);
        if (last) simd::store(roots + i, s);
        simd::fetch_ahead(roots + i);
        if (afresh) simd::fetch_ahead(p + i);
      });
      sums.add_to(sum);
    });
  });
  if (last) root_multipliers_.clear();
  return sum.total(density_.measure().comm());
}

Field ClosedForm::resource() && {
  if (!root_multipliers_.empty()) respond(std::vector(last_multipliers_));
  return std::move(roots_);
}

}  // namespace equipart
