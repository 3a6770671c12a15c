#include "app/event_survey.hpp"

#include <cmath>

#include "equipart/io/projection.hpp"

namespace equipart {
namespace {

struct WeightedPosition {
  std::array<double, 3> position;
  double weight;
};

/// Every event up to a limit, and then every second, fourth and so on.
class StridedSample {
 public:
  void add(const Events& batch, std::int64_t first_index) {
    constexpr std::size_t max_size = 1 << 14;
    for (std::int64_t n = next_index_ - first_index; n < std::ssize(batch.places[0]);
         n = next_index_ - first_index) {
      WeightedPosition& event = events_.emplace_back(WeightedPosition{{}, batch.weight(n)});
      for (int axis = 0; axis < 3 && !batch.places[axis].empty(); ++axis)
        event.position[axis] = batch.places[axis][n];
      next_index_ += stride_;
      if (events_.size() < max_size) continue;
      for (std::size_t kept = 0; kept < max_size / 2; ++kept) events_[kept] = events_[2 * kept];
      events_.resize(max_size / 2);
      stride_ *= 2;
    }
  }

  /// Events outside it are outliers. A few events, or a range of 0, have none.
  Interval compute_fence(int axis) {
    if (events_.size() < 20) return {-INFINITY, INFINITY};
    std::ranges::sort(events_, {}, [axis](const WeightedPosition& event) { return event.position[axis]; });
    double total = 0;
    for (const WeightedPosition& event : events_) total += event.weight;
    const std::size_t max_trimmed = std::max<std::size_t>(events_.size() / 100, 1);
    const double max_trimmed_weight = total * std::max(0.01, 1.5 / static_cast<double>(events_.size()));
    const auto find_quantile = [&](auto event) {
      double weight = event->weight;
      for (std::size_t n = 0; n < max_trimmed && weight <= max_trimmed_weight; ++n)
        weight += (++event)->weight;
      return event->position[axis];
    };
    const double low = find_quantile(events_.begin()), high = find_quantile(events_.rbegin());
    const double margin = high > low ? 3 * (high - low) : INFINITY;
    return {low - margin, high + margin};
  }

 private:
  std::vector<WeightedPosition> events_;
  std::int64_t next_index_ = 0, stride_ = 1;
};

void extend_range(Interval& range, double value) {
  range = {std::min(range.low, value), std::max(range.high, value)};
}

void exclude_outliers(const EventSource& events, StridedSample& sample, EventSurvey& survey) {
  std::vector<Interval> fences;
  bool has_outlier = false;
  for (int axis = 0; axis < 3 && survey.ranges[axis].low <= survey.ranges[axis].high; ++axis) {
    const Interval fence = fences.emplace_back(sample.compute_fence(axis));
    has_outlier |= survey.ranges[axis].low < fence.low || survey.ranges[axis].high > fence.high;
  }
  if (!has_outlier) return;
  std::fill_n(survey.ranges.begin(), 3, Interval{INFINITY, -INFINITY});
  events([&](const Events& batch) {
    for (std::size_t n = 0; n < batch.size(); ++n) {
      bool is_inside = true;
      for (std::size_t axis = 0; axis < fences.size(); ++axis)
        is_inside &= fences[axis].low <= batch.places[axis][n] && batch.places[axis][n] <= fences[axis].high;
      for (std::size_t axis = 0; axis < fences.size() && is_inside; ++axis)
        extend_range(survey.ranges[axis], batch.places[axis][n]);
    }
  });
}

}  // namespace

EventSurvey survey_events(const EventTable& table) {
  const EventSource& events = table.source;
  LongitudeCoverage longitudes;
  EventSurvey survey;
  StridedSample sample;
  survey.ranges.fill({INFINITY, -INFINITY});
  double weight = 0, squares = 0, mean = 0, scatter = 0;
  events([&](const Events& batch) {
    sample.add(batch, survey.count);
    if (table.is_lon_lat) longitudes.add_points(batch.places[0]);
    for (int axis = 0; axis < 4; ++axis) {
      for (const double value : axis < 3 ? batch.places[axis] : batch.times)
        extend_range(survey.ranges[axis], value);
    }
    for (std::size_t n = 0; n < batch.size(); ++n, ++survey.count) {
      const auto is_within = [&](const std::vector<double>& values) {
        return values.empty() || (values[n] >= 0 && values[n] <= 1);
      };
      survey.in_unit_box += std::ranges::all_of(batch.places, is_within) ? 1 : 0;
    }
    for (std::size_t n = 0; n < batch.times.size(); ++n) {
      const double own = batch.weight(n), step = batch.times[n] - mean;
      if (own == 0) continue;
      mean += step * own / (weight += own);
      scatter += own * step * (batch.times[n] - mean);
      squares += own * own;
    }
  });
  if (survey.count == 0) throw InputError("it has no events, or none within density.period");
  survey.time_deviation = std::sqrt(scatter / weight);
  survey.effective_count = weight * weight / squares;
  if (table.is_lon_lat)
    survey.better_west = longitudes.find_better_cut(survey.ranges[0].high - survey.ranges[0].low);
  exclude_outliers(events, sample, survey);
  return survey;
}

}  // namespace equipart
