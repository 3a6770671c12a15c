#include "equipart/model/changing_density.hpp"

#include <map>

#include "equipart/numerics/calculus.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

double normalize_at(double time, Field& density) {
  return concerning(fmt::format("at t = {:.8g}", time), [&] { return normalize(density); });
}

class Series {
 public:
  Series(std::vector<double> times, std::function<Field(std::size_t)> read)
      : times_(std::move(times)), read_(std::move(read)) {}

  double fill(double time, Field& density) {
    const std::size_t after =
        std::min<std::size_t>(std::ranges::lower_bound(times_, time) - times_.begin(), times_.size() - 1);
    const std::size_t before = after > 0 && time < times_[after] ? after - 1 : after;
    const double share = before == after ? 0 : (time - times_[before]) / (times_[after] - times_[before]);
    if (!held_.contains(before) || !held_.contains(after))
      std::erase_if(held_, [&](const auto& held) { return held.first != before && held.first != after; });
    std::ranges::transform(entry(before), entry(after), density.begin(),
                           [=](double from, double to) { return (1 - share) * from + share * to; });
    return normalize_at(time, density);
  }

 private:
  const Field& entry(std::size_t index) {
    if (!held_.contains(index)) held_.emplace(index, read_(index));
    return held_.at(index);
  }

  std::vector<double> times_;
  std::function<Field(std::size_t)> read_;
  std::map<std::size_t, Field> held_;
};

}  // namespace

Formula parse_timed_formula(std::string_view text, int dimension) {
  std::vector<std::string> names = axis_names(dimension);
  names.push_back(time_name);
  return Formula::parse(text, names);
}

ChangingDensity ChangingDensity::of_formula(const Formula& formula, double start) {
  const auto fill = [=](double time, Field& density) {
    sample_into(density, substitute(formula, time_name, start + time));
    return normalize_at(start + time, density);
  };
  return {.fill = fill, .formula = substitute(formula, time_name, start + Formula::variable(time_name))};
}

ChangingDensity ChangingDensity::of_series(std::vector<double> times,
                                           std::function<Field(std::size_t entry)> read) {
  const auto series = std::make_shared<Series>(times, std::move(read));
  return {[series](double time, Field& density) { return series->fill(time, density); }, std::move(times)};
}

}  // namespace equipart
