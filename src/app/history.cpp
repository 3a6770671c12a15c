#include "app/history.hpp"

#include <fmt/format.h>

#include <cmath>

namespace equipart {

void History::record(Evolution& evolution) {
  const Appraisal& appraisal = evolution.appraisal();
  times_.push_back(evolution.time());
  costs_.push_back(appraisal.cost);
  transport_costs_.push_back(evolution.moment().transport_cost);
  energies_.push_back(evolution.moment().energy());
  distances_.push_back(evolution.distance_to_optimum());
  for (std::size_t j = 0; j < drifts_.size(); ++j) {
    drifts_[j].push_back(model_.constraints[j].relative_excess(appraisal.spent[j], appraisal.spent_size[j]));
  }
  for (std::size_t j = 0; j < gauges_.size(); ++j)
    readings_[j].push_back(gauges_[j].read(evolution.resource()));
}

void History::keep(Archive& archive) {
  archive.numbers("history_time", times_);
  archive.numbers("history_cost", costs_);
  archive.numbers("history_transport_cost", transport_costs_);
  archive.numbers("history_energy", energies_);
  archive.numbers("history_distance", distances_);
  for (std::size_t j = 0; j < drifts_.size(); ++j)
    archive.numbers(fmt::format("history_drift_{}", j + 1), drifts_[j]);
  for (std::size_t j = 0; j < gauges_.size(); ++j)
    archive.numbers("history_" + gauges_[j].name, readings_[j]);
}

double History::largest_drift() const {
  double largest = 0;
  for (const std::vector<double>& drift : drifts_) largest = std::max(largest, std::ranges::max(drift));
  return largest;
}

/// Steps either keep their length or grow in proportion to the time, so this takes a count between the two.
double History::share_done(double end) const {
  if (times_.size() < 2) return 0;
  const auto steps = static_cast<double>(times_.size() - 1), recent = std::ceil(steps / 4);
  const double now = times_.back(), step = (now - *(times_.end() - 1 - std::lround(recent))) / recent;
  const double if_growing = std::log(end / now) / std::log1p(step / now), if_even = (end - now) / step;
  return steps / (steps + std::min(std::sqrt(if_growing * if_even), 4 * if_growing));
}

std::string History::table() const {
  std::string text = "step,time,cost,transport_cost,energy";
  for (std::size_t j = 0; j < drifts_.size(); ++j) text += fmt::format(",drift_{}", j + 1);
  text += ",distance";
  for (const Gauge& gauge : gauges_) text += "," + gauge.name;
  text += '\n';
  const auto cell = [](double value) { return std::isnan(value) ? "" : fmt::format("{}", value); };
  for (std::size_t step = 0; step < times_.size(); ++step) {
    text += fmt::format("{},{},{},{},{},", step, times_[step], costs_[step], transport_costs_[step],
                        energies_[step]);
    for (const std::vector<double>& drift : drifts_) text += fmt::format("{},", drift[step]);
    text += cell(distances_[step]);
    for (const std::vector<double>& reading : readings_) text += fmt::format(",{}", cell(reading[step]));
    text += '\n';
  }
  return text;
}

std::vector<Chart> History::charts() const {
  // Steps that grow by decades need a logarithmic axis to be seen.
  std::optional<Scale> time_axis;
  if (times_.size() > 2 && times_.back() > 30 * times_[times_.size() / 4 + 1])
    time_axis = Scale{{times_[1], times_.back()}, true};
  const auto chart = [&](const char* title, const char* value, std::vector<Curve> curves) {
    return Chart{{.title = title, .x = "time", .y = value}, std::move(curves), time_axis};
  };

  std::vector<Chart> all{chart("Expected loss", "cost", {{"cost", times_, costs_}}),
                         chart("Transport cost so far", "cost", {{"", times_, transport_costs_}})};
  if (energies_ != costs_) all.front().curves.push_back({"energy: cost + kinetic", times_, energies_});
  all.back().y_scale = Scale{{0, std::max(1.05 * transport_costs_.back(), 1e-300)}};
  const auto is_whole = [](const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  for (std::size_t j = 0; j < gauges_.size(); ++j) {
    if (!gauges_[j].title.empty() && is_whole(readings_[j]))
      all.push_back(chart(gauges_[j].title.c_str(), "loss", {{"", times_, readings_[j]}}));
  }
  if (is_whole(distances_))
    all.push_back(chart("Distance to the static optimum", "relative distance", {{"", times_, distances_}}));
  if (drifts_.empty()) return all;
  all.push_back(chart("Drift of each budget", "relative drift", {}));
  all.back().y_scale = Scale{{0, std::max(1.1 * largest_drift(), 1e-15)}};
  for (std::size_t j = 0; j < drifts_.size(); ++j)
    all.back().curves.push_back({model_.constraints[j].text, times_, drifts_[j]});
  return all;
}

void History::add_to(Results& results) const {
  results.write_text("history.csv", table());
  if (results.wants_plots()) results.plot("history", charts());
}

}  // namespace equipart
