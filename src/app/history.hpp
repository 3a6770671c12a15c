#pragma once

#include "app/results.hpp"
#include "equipart/dynamics/evolution.hpp"

namespace equipart {

/// A further column of the history.
struct Gauge {
  std::string name;
  std::string title;                                  ///< of its chart; it has none if this is empty
  std::function<double(const Field& resource)> read;  ///< collective; NaN if there is no value
};

/// The figures of an evolution after each step.
class History {
 public:
  History(const Model& model, std::vector<Gauge> gauges) : model_(model), gauges_(std::move(gauges)) {}

  /// Collective.
  void record(Evolution& evolution);
  bool empty() const { return times_.empty(); }
  /// Collective.
  void keep(Archive& archive);
  /// The largest share by which any budget was ever broken.
  double largest_drift() const;
  double last_distance() const { return distances_.back(); }
  /// A guess at the share of the steps to `end` that have been taken.
  double share_done(double end) const;

  /// Collective. Adds history.csv and its plot.
  void add_to(Results& results) const;

 private:
  std::string table() const;
  std::vector<Chart> charts() const;

  const Model& model_;
  std::vector<double> times_, costs_, transport_costs_, energies_, distances_;
  std::vector<std::vector<double>> drifts_{model_.constraints.size()};
  std::vector<Gauge> gauges_;
  std::vector<std::vector<double>> readings_{gauges_.size()};
};

}  // namespace equipart
