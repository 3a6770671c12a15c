#pragma once

#include <array>
#include <functional>
#include <vector>

namespace equipart {

/// Some events. An axis that is not in use has no places.
struct Events {
  std::array<std::vector<double>, 3> places{};
  std::vector<double> weights{};  ///< not negative; empty if all are 1
  std::vector<double> times{};    ///< empty if they have none

  std::size_t size() const { return places[0].size(); }
  double weight(std::size_t event) const { return weights.empty() ? 1 : weights[event]; }
};

/// Collective. Shows every event to every rank, a batch at a time and in the same order, so that they never
/// need to be in memory together. It may be called again.
using EventSource = std::function<void(const std::function<void(const Events&)>& visit)>;

/// Of events that every rank holds. They must outlive it.
inline EventSource source_of(const Events& events) {
  return [&events](const std::function<void(const Events&)>& visit) { visit(events); };
}

}  // namespace equipart
