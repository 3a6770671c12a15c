#include "io/scale.hpp"

#include <fmt/format.h>

#include <cmath>

namespace equipart {
namespace {

std::string power_of_ten(int exponent) {
  static constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char c : std::to_string(exponent)) text += c == '-' ? "⁻" : digits[c - '0'];
  return text;
}

std::vector<Tick> decade_ticks(Interval range, int wanted) {
  const int first = static_cast<int>(std::ceil(std::log10(range.low) - 1e-9));
  const int last = static_cast<int>(std::floor(std::log10(range.high) + 1e-9));
  const int stride = (last - first) / (wanted + 2) + 1;
  std::vector<Tick> ticks;
  for (int exponent = first - 1; exponent <= last; ++exponent) {
    const double decade = std::pow(10.0, exponent);
    if (exponent >= first && exponent % stride == 0) ticks.push_back({decade, power_of_ten(exponent)});
    if (last - first < 2 && range.low <= 3 * decade && 3 * decade <= range.high)
      ticks.push_back({3 * decade, fmt::format("3×{}", power_of_ten(exponent))});
  }
  return ticks;
}

std::vector<Tick> even_ticks(Interval range, int wanted) {
  const double rough = (range.high - range.low) / wanted;
  const int step_exponent = static_cast<int>(std::floor(std::log10(rough * 1.4)));
  const double unit = std::pow(10.0, step_exponent),
               step = unit * (rough < 1.5 * unit ? 1 : (rough < 3.3 * unit ? 2 : 5));
  const int exponent =
      static_cast<int>(std::floor(std::log10(std::max(std::abs(range.low), std::abs(range.high)))));
  const int shown_exponent = exponent < -3 || exponent > 4 ? exponent : 0;
  std::vector<Tick> ticks;
  const double first = std::ceil(range.low / step - 1e-9);
  for (int n = 0; n < 3 * wanted && first + n <= range.high / step + 1e-9; ++n) {
    const double value = (first + n) * step + 0.0;
    std::string label = fmt::format("{:.{}f}", value / std::pow(10.0, shown_exponent),
                                    std::max(shown_exponent - step_exponent, 0));
    if (label.starts_with('-')) label = fmt::format("−{}", label.substr(1));
    if (shown_exponent != 0)
      label = value == 0 ? "0" : fmt::format("{}×{}", label, power_of_ten(shown_exponent));
    ticks.push_back({value, label});
  }
  return ticks;
}

}  // namespace

Scale Scale::fitting(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  const auto [low, high] = std::ranges::minmax(values);
  if (low >= 0 && high > 0) {
    // The faintest hundredth would often take up most of the decades.
    std::erase(values, 0.0);
    const auto faint = values.begin() + std::ssize(values) / 100;
    std::ranges::nth_element(values, faint);
    const double least = *faint;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(faint, middle, values.end());
    if (high > 100 * least || high > 20 * *middle) return {{std::max(least, 1e-16 * high), high}, true};
  }
  const double size = std::max(std::abs(low), std::abs(high));
  if (high - low > 1e-9 * size && high - low > 1e-300) return {{low, high}};
  return {size > 1e-300 ? Interval{low - 0.1 * size, high + 0.1 * size} : Interval{-1, 1}};
}

Scale Scale::for_colours(std::vector<double> values) {
  Scale scale = fitting(std::move(values));
  if (scale.logarithmic) scale.range.low = std::max(scale.range.low, 1e-5 * scale.range.high);
  return scale;
}

double Scale::place(double value) const {
  if (!logarithmic) return (value - range.low) / (range.high - range.low);
  return std::log(std::max(value / range.low, 1e-3)) / std::log(range.high / range.low);
}

std::vector<Tick> ticks_on(const Scale& scale, int wanted) {
  return scale.logarithmic ? decade_ticks(scale.range, wanted) : even_ticks(scale.range, wanted);
}

}  // namespace equipart
