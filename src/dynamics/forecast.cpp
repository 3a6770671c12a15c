#include "dynamics/forecast.hpp"

#include <cmath>

namespace equipart {

void Forecast::record(double time, double value) {
  records_.push_front({time, value});
  double least = INFINITY;
  for (int degree = 0; degree + 1 < std::ssize(records_); ++degree) {
    const double miss = std::abs(through(1, degree, time, 1)[0] - value);
    if (miss < 0.8 * least) {
      least = miss;
      degree_ = degree;
    }
  }
  if (records_.size() > Trend().size()) records_.pop_back();
}

/// Newton's divided differences, expanded by Horner's rule.
Trend Forecast::through(int first, int degree, double time, double step) const {
  const auto node = [&](int n) { return (records_[first + n].time - time) / step; };
  Trend differences{}, result{};
  for (int n = 0; n <= degree; ++n) differences[n] = records_[first + n].value;
  for (int order = 1; order <= degree; ++order) {
    for (int n = degree; n >= order; --n)
      differences[n] = (differences[n] - differences[n - 1]) / (node(n) - node(n - order));
  }
  for (int n = degree; n >= 0; --n) {
    for (int power = degree; power > 0; --power) result[power] = result[power - 1] - node(n) * result[power];
    result[0] = differences[n] - node(n) * result[0];
  }
  return result;
}

void Forecast::keep(Archive& archive, const std::string& name) {
  std::vector<double> all{static_cast<double>(degree_)};
  for (const Record& record : records_) all.insert(all.end(), {record.time, record.value});
  archive.numbers(name, all);
  degree_ = static_cast<int>(all.at(0));
  records_.clear();
  for (std::size_t n = 1; n + 1 < all.size(); n += 2) records_.push_back({all[n], all[n + 1]});
}

}  // namespace equipart
