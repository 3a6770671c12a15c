#include "equipart/space/field.hpp"

#include <cmath>
#include <limits>

#include "equipart/runtime/error.hpp"
#include "space/integration.hpp"

namespace equipart {
namespace {

/// The integral of a density, to the same last bit however its sites are split, given that it is near
/// `rough`. Each term is cut into a coarse and a fine part, on quanta so large that both sums are exact.
double reproducible_mass(const Field& density, double rough) {
  const int exponent =
      std::ilogb(rough * 0.73) + 1;  // masses are often powers of 2, but seldom this near one
  const double scale = std::ldexp(1.0, -exponent), coarse = 6;
  const double fine = std::ldexp(coarse, std::ilogb(density.measure().global_size()) - 51);
  const auto rounded = [](simd::Doubles value, double shift) { return (value + shift) - shift; };
  std::array<double, 2> sums = simd::fused([&] {
    simd::Doubles high{}, low{};
    for_each_batch(density.size(), [&](std::size_t first, int count) {
      const double* weights = density.measure().weights(first);
      simd::for_each_pack<double>(count, [&](int i, auto keep) {
        const simd::Doubles term =
            keep(simd::load(weights + i) * simd::load(density.data() + first + i)) * scale;
        high += rounded(term, coarse);
        low += rounded(term - rounded(term, coarse), fine);
      });
    });
    return std::array{simd::total(high), simd::total(low)};
  });
  density.measure().comm().reduce(std::span<double>(sums), MPI_SUM);
  return std::ldexp(sums[0] + sums[1], exponent);
}

}  // namespace

Field::Field(std::shared_ptr<const Measure> measure, double value)
    : measure_(std::move(measure)), values_(measure_->size()) {
  if (value != 0) std::ranges::fill(values_, value);
}

Field Field::clone() const {
  Field copy(measure_);
  std::ranges::copy(values_, copy.begin());
  return copy;
}

double integral(const Field& field) {
  return integral_of([](simd::Doubles value) { return value; }, field);
}

double mean_magnitude(const Field& field) {
  return integral_of([](simd::Doubles value) { return simd::abs(value); }, field) / field.measure().total();
}

Interval extremes(const Field& field) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::array<double, 2> least = simd::fused([&] {
    simd::Doubles low = simd::splat(infinity), high = -low;
    for_each_batch(field.size(), [&](std::size_t first, int count) {
      simd::for_each_pack<double>(count, [&](int i, auto keep) {
        const auto live = keep(simd::splat(1.0)) != 0;
        const auto values = simd::load(field.data() + first + i);
        low = simd::min(live ? values : low, low);
        high = simd::max(live ? values : high, high);
      });
    });
    return std::array{simd::smallest(low), -simd::largest(high)};
  });
  field.measure().comm().reduce(std::span<double>(least), MPI_MIN);
  return {least[0], -least[1]};
}

void refuse_site(const Field& field, std::size_t site, std::string_view what, std::string_view rule) {
  field.measure().comm().agree([&] {
    if (site >= field.size()) return;
    const std::string value = std::isnan(field[site]) ? "NaN" : fmt::format("{:.8g}", field[site]);
    throw InputError("{} is {} at {}; {}", what, value, field.measure().describe(site), rule);
  });
}

void require_density(const Field& density) {
  require_values(density, "the density", "it must be finite and not negative",
                 [](double p) { return p >= 0 && std::isfinite(p); });
}

double normalize(Field& density) {
  // A value that is negative or NaN spoils the sum.
  const double rough =
      integral_of([](simd::Doubles p) { return p >= 0 ? p : simd::splat<double>(NAN); }, density);
  if (!std::isfinite(rough)) require_density(density);
  if (rough == 0) throw InputError("the density is zero everywhere");
  if (!std::isnormal(rough))
    throw InputError("the density's integral, {:g}, is past the range of numbers", rough);
  const double mass = reproducible_mass(density, rough);
  for (double& p : density) p /= mass;
  return mass;
}

Coefficient::Coefficient(double value) { uniform_.fill(value); }

Coefficient::Coefficient(Field field) : field_(std::make_shared<Field>(std::move(field))) {}

Interval Coefficient::extremes() const {
  return field_ ? equipart::extremes(*field_) : Interval{uniform_[0], uniform_[0]};
}

}  // namespace equipart
