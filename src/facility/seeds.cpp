#include "facility/seeds.hpp"

#include <cmath>

namespace equipart::facility {
namespace {

struct Parcel {
  Place place;
  double weight, worth;
};

double worth_of(std::span<const Parcel> parcels) {
  double total = 0;
  for (const Parcel& parcel : parcels) total += parcel.worth;
  return total;
}

/// A point has no use for more than one facility.
void cap_worths(std::span<Parcel> parcels, std::int64_t count) {
  double last_cap = INFINITY, cap = worth_of(parcels) / static_cast<double>(count);
  for (int round = 0; round < 30 && cap < 0.99 * last_cap; ++round) {
    for (Parcel& parcel : parcels) parcel.worth = std::min(parcel.worth, cap);
    last_cap = std::exchange(cap, worth_of(parcels) / static_cast<double>(count));
  }
}

Place centroid(std::span<const Parcel> parcels) {
  Place place = parcels[0].place;
  for (double weight = 0; const Parcel& parcel : parcels) {
    const double share = parcel.weight / (weight += parcel.weight);
    for (int axis = 0; axis < 3; ++axis) place[axis] += share * (parcel.place[axis] - place[axis]);
  }
  return place;
}

/// The one along which the worth has the greatest variance.
int widest_axis(std::span<const Parcel> parcels, double total) {
  Place sums{}, squares{};
  for (const Parcel& parcel : parcels) {
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = parcel.place[axis] - parcels[0].place[axis];
      sums[axis] += parcel.worth * offset;
      squares[axis] += parcel.worth * offset * offset;
    }
  }
  for (int axis = 0; axis < 3; ++axis) squares[axis] -= sums[axis] * (sums[axis] / total);
  return static_cast<int>(std::ranges::max_element(squares) - squares.begin());
}

/// Brings to the front the lowest parcels along the axis that are worth most nearly `wanted`, and number from
/// `fewest` to `most`. Returns their number.
std::int64_t cut(std::span<Parcel> parcels, int axis, double wanted, std::int64_t fewest, std::int64_t most) {
  const auto is_lower = [axis](const Parcel& a, const Parcel& b) { return a.place[axis] < b.place[axis]; };
  const auto start = parcels.begin();
  std::int64_t low = 0, high = std::ssize(parcels);
  while (high - low > 1) {
    const std::int64_t middle = (low + high) / 2;
    std::nth_element(start + low, start + middle, start + high, is_lower);
    const double worth = worth_of({start + low, start + middle});
    if (worth <= wanted) wanted -= worth, low = middle;
    if (low != middle) high = middle;
  }
  const std::int64_t best = 2 * wanted > parcels[low].worth ? high : low,
                     allowed = std::clamp(best, fewest, most);
  if (allowed != best) std::nth_element(start, start + allowed, parcels.end(), is_lower);
  return allowed;
}

void sow(std::span<Parcel> parcels, std::int64_t count, Random& random, std::vector<Place>& seeds) {
  if (count == 1) return seeds.push_back(centroid(parcels));
  // Even cuts of an even density would give a lattice of squares, which is a poor local minimum.
  const std::int64_t left = std::llround(static_cast<double>(count) * (0.35 + 0.3 * random.uniform())),
                     right = count - left;
  const double total = worth_of(parcels);
  const std::int64_t size =
      cut(parcels, widest_axis(parcels, total),
          total * static_cast<double>(left) / static_cast<double>(count), left, std::ssize(parcels) - right);
  sow(parcels.first(size), left, random, seeds);
  sow(parcels.subspan(size), right, random, seeds);
}

}  // namespace

std::vector<Place> seeds_by_worth(const Comm& comm, const Columns& points, std::span<const double> worths,
                                  std::int64_t count, Random random) {
  std::vector<Parcel> parcels(points.size());
  for (std::size_t n = 0; n < parcels.size(); ++n)
    parcels[n] = {points.place(n), points.weights[n], worths[n]};
  parcels = comm.gather(parcels);
  std::vector<Place> seeds;
  if (comm.is_root()) {
    cap_worths(parcels, count);
    sow(parcels, count, random, seeds);
  }
  comm.broadcast(seeds);
  return seeds;
}

}  // namespace equipart::facility
