#include "equipart/estimation/online_stream.hpp"

#include <cmath>

#include "equipart/numerics/random.hpp"
#include "equipart/runtime/checksum.hpp"

namespace equipart {
namespace {

/// It is scrambled, so that a sum of digests sees a value that has moved from one event to another.
std::uint64_t digest_of(const Events& events, std::size_t event, int dimension) {
  std::array<double, 5> words{events.times[event], events.weight(event)};
  for (int axis = 0; axis < dimension; ++axis) words[2 + axis] = events.places[axis][event];
  return Random(checksum(words, 0)).bits();
}

}  // namespace

EventStream::EventStream(const Grid& grid, const EventSource& events, double start) : start_(start) {
  events([&](const Events& batch) {
    const std::vector<Landing> landings = land(grid, batch);
    for (std::size_t event = 0; event < batch.size(); ++event) {
      arrivals_.push_back({batch.times[event] - start, batch.weight(event), landings[event],
                           digest_of(batch, event, grid.dimension())});
    }
  });
  std::ranges::stable_sort(arrivals_, {}, &Arrival::time);
}

std::span<const EventStream::Arrival> EventStream::between(double after, double until) const {
  return {std::ranges::upper_bound(arrivals_, after, {}, &Arrival::time),
          std::ranges::upper_bound(arrivals_, until, {}, &Arrival::time)};
}

EventCount EventStream::count(double until) const {
  EventCount count;
  for (const Arrival& arrival : between(-INFINITY, until)) count.add(arrival.landing);
  return count;
}

ChangingDensity EventStream::predictive(Dirichlet prior) const {
  const auto belief = std::make_shared<Dirichlet>(std::move(prior));
  const auto known_until = std::make_shared<double>(-INFINITY);
  const auto fill = [this, belief, known_until](double time, Field& density) {
    if (time < *known_until) {
      belief->forget();
      *known_until = -INFINITY;
    }
    for (const Arrival& arrival : between(std::exchange(*known_until, time), time)) {
      if (arrival.landing.site) belief->observe(*arrival.landing.site, arrival.weight);
    }
    return belief->predict(density);
  };
  std::vector<double> knots;
  for (const Arrival& arrival : between(0, INFINITY)) {
    if (arrival.landing.is_inside && arrival.weight > 0 && (knots.empty() || knots.back() < arrival.time))
      knots.push_back(arrival.time);
  }
  return {.fill = fill, .knots = std::move(knots), .is_stepwise = true};
}

void EventStream::keep(Archive& archive, double now) const {
  const std::span<const Arrival> passed = between(-INFINITY, now);
  std::uint64_t digest = 0;
  for (const Arrival& arrival : passed) digest += arrival.digest;
  digest >>= 11;  // to fit a double
  std::uint64_t saved_count = passed.size(), saved_digest = digest;
  archive.scalars("events_passed", saved_count, saved_digest);
  if (saved_count == passed.size() && saved_digest == digest) return;
  throw InputError("the run has passed {} events, up to the time {:.10g}, but {}; only later ones may change",
                   saved_count, start_ + now,
                   saved_count == passed.size() ? "some of them have changed"
                                                : fmt::format("the table now has {}", passed.size()));
}

}  // namespace equipart
