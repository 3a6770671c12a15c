#include "facility/curve.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "equipart/runtime/memory.hpp"

namespace equipart::facility {
namespace {

using Key = std::uint64_t;

constexpr int bin_bits = 15, bin_shift = key_bits - bin_bits;
constexpr std::int64_t bucket_size = 4096;  // it is sorted within the cache

/// Puts dimension - 1 zeros after each bit.
template <int dimension>
Key spread(Key bits) {
  if constexpr (dimension == 1) return bits << 30;
  constexpr std::array<Key, 5> twos{0x0000ffff0000ffff, 0x00ff00ff00ff00ff, 0x0f0f0f0f0f0f0f0f,
                                    0x3333333333333333, 0x5555555555555555},
      threes{0x001f00000000ffff, 0x001f0000ff0000ff, 0x100f00f00f00f00f, 0x10c30c30c30c30c3,
             0x1249249249249249};
  for (int step = 0; step < 5; ++step)
    bits = (bits | bits << ((dimension - 1) * 16 >> step)) & (dimension == 2 ? twos : threes)[step];
  return bits;
}

/// Finds the keys of a batch. The nodes of a flat space line up with square cells. A globe is laid out in
/// the sinusoidal projection, so that nodes of one height have one area.
class Encoder {
 public:
  explicit Encoder(const Surface& surface) : surface_(surface), origin_(surface.geometry().lower) {
    const Geometry& box = surface.geometry();
    side_ = box.spacing(0);
    for (int axis = 0; axis < box.dimension; ++axis) {
      while (side_ < (box.upper[axis] - box.lower[axis]) * (1 - 1e-9)) side_ *= 2;
    }
    if (!surface.is_globe()) return;
    const double west = surface.longitude(box.lower[0]), east = surface.longitude(box.upper[0]),
                 south = surface.latitude(box.lower[1]);
    meridian_ = (west + east) / 2;
    origin_ = {west - meridian_, south, 0};
    side_ = std::max(east - west, surface.latitude(box.upper[1]) - south);
  }

  std::span<const Key> keys_of(const Events& batch) {
    keys_.assign(batch.size(), 0);
    if (!surface_.is_globe()) {
      const int dimension = surface_.geometry().dimension;
      dimension == 1 ? add<1>(batch) : (dimension == 2 ? add<2>(batch) : add<3>(batch));
      return keys_;
    }
    flat_.places = batch.places;
    for (std::size_t n = 0; n < batch.size(); ++n) {
      const double north = flat_.places[1][n] = surface_.latitude(batch.places[1][n]);
      flat_.places[0][n] = (surface_.longitude(batch.places[0][n]) - meridian_) * std::cos(north);
    }
    add<2>(flat_);
    return keys_;
  }

 private:
  template <int dimension>
  void add(const Events& batch) {
    constexpr double steps = 1 << (dimension == 3 ? 20 : 30);
    const std::size_t count = batch.size();
    for (int axis = 0; axis < dimension; ++axis) {
      const double origin = origin_[axis], scale = steps / side_, *places = batch.places[axis].data();
      Key* keys = keys_.data();
#pragma omp simd
      for (std::size_t n = 0; n < count; ++n) {
        const double step = (places[n] - origin) * scale, above = step > 0 ? step : 0;
        keys[n] |= spread<dimension>(static_cast<int>(above < steps - 1 ? above : steps - 1)) << axis;
      }
    }
  }

  const Surface& surface_;
  Place origin_;
  double side_, meridian_ = 0;
  std::vector<Key> keys_;
  Events flat_;
};

/// Joins the bins of the keys' leading bits into buckets, and deals those to the ranks.
struct Deal {
  Deal(const Comm& comm, const std::vector<std::int64_t>& own_bins) : bucket_of(own_bins.size()) {
    std::vector<std::int64_t> before(own_bins.size() + 1);
    std::partial_sum(own_bins.begin(), own_bins.end(), before.begin() + 1);
    const std::vector<std::int64_t> own_before = before;
    comm.reduce(std::span(before), MPI_SUM);
    const auto cut = [&](this const auto& self, int first, int last) -> void {
      const std::int64_t count = before[last] - before[first];
      if (count == 0) return;
      if (count > bucket_size && last - first > 1) {
        self(first, (first + last) / 2);
        return self((first + last) / 2, last);
      }
      std::fill(bucket_of.begin() + first, bucket_of.begin() + last, static_cast<int>(owners.size()));
      owners.push_back(static_cast<int>((before[first] + count / 2) * comm.size() / before.back()));
      held.push_back(own_before[last]);
      if (owners.back() != comm.rank()) return;
      first_owned = owned.size() == 1 ? owners.size() - 1 : first_owned;
      owned.push_back(owned.back() + count);
    };
    cut(0, 1 << bin_bits);
  }

  std::vector<int> bucket_of, owners;
  std::vector<std::size_t> held{0};   // where each bucket starts among the points that this rank has at first
  std::vector<std::size_t> owned{0};  // where each of this rank's buckets starts in the end
  std::size_t first_owned = 0;
};

void copy_point(const Columns& from, std::size_t point, Columns& to, std::size_t slot) {
  for (std::size_t axis = 0; axis < from.places.size(); ++axis)
    to.places[axis][slot] = from.places[axis][point];
  to.weights[slot] = from.weights[point];
  to.keys[slot] = from.keys[point];
}

Columns in_buckets(const Surface& surface, const Demand& demand, const Deal& deal) {
  Columns points(surface.axes(), deal.held.back());
  std::vector<std::size_t> next = deal.held, slots;
  Encoder encoder(surface);
  demand([&](const Events& batch) {
    const std::span<const Key> keys = encoder.keys_of(batch);
    slots.resize(keys.size());
    for (std::size_t n = 0; n < keys.size(); ++n) {
      // A point without weight goes to the slack past the end.
      slots[n] = batch.weight(n) > 0 ? next[deal.bucket_of[keys[n] >> bin_shift]]++ : deal.held.back();
      points.keys[slots[n]] = keys[n];
      points.weights[slots[n]] = batch.weight(n);
    }
    for (int axis = 0; axis < surface.axes() && !surface.is_globe(); ++axis) {
      for (std::size_t n = 0; n < keys.size(); ++n) points.places[axis][slots[n]] = batch.places[axis][n];
    }
    for (std::size_t n = 0; n < keys.size() && surface.is_globe(); ++n) {
      const Place place = surface.to_space({batch.places[0][n], batch.places[1][n], 0});
      for (int axis = 0; axis < 3; ++axis) points.places[axis][slots[n]] = place[axis];
    }
  });
  return points;
}

Columns sent_to_owners(const Comm& comm, Columns points, const Deal& deal) {
  if (comm.size() == 1) return points;
  const int ranks = comm.size(), axes = static_cast<int>(points.places.size());
  std::vector<int> sent(ranks), received(ranks), sent_from(ranks), received_at(ranks);
  for (std::size_t bucket = 0; bucket < deal.owners.size(); ++bucket)
    sent[deal.owners[bucket]] += static_cast<int>(deal.held[bucket + 1] - deal.held[bucket]);
  MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, comm.get());
  std::exclusive_scan(sent.begin(), sent.end(), sent_from.begin(), 0);
  std::exclusive_scan(received.begin(), received.end(), received_at.begin(), 0);
  const auto send = [&]<class T>(Buffer<T>& column) {
    Buffer<T> arrived(deal.owned.back());
    MPI_Alltoallv(column.data(), sent.data(), sent_from.data(), mpi_type<T>(), arrived.data(),
                  received.data(), received_at.data(), mpi_type<T>(), comm.get());
    column = std::move(arrived);
  };
  for (Buffer<double>& column : points.places) send(column);
  send(points.weights);
  send(points.keys);
  Columns grouped(axes, deal.owned.back());
  std::vector<std::size_t> next = deal.owned;
  for (std::size_t n = 0; n < deal.owned.back(); ++n)
    copy_point(points, n, grouped, next[deal.bucket_of[points.keys[n] >> bin_shift] - deal.first_owned]++);
  return grouped;
}

struct Entry {
  Key key;
  std::size_t point;
};

/// A radix sort from the highest bit in which the keys differ, with about one digit for each entry.
template <class Precedes>
void sort_by_key(std::span<Entry> entries, Entry* scratch, const Precedes& precedes) {
  constexpr int widest_digit = 12, few = 16;
  Key differences = 0;
  for (const Entry& entry : entries) differences |= entry.key ^ entries[0].key;
  if (entries.size() <= few || differences == 0) return std::sort(entries.begin(), entries.end(), precedes);
  const int height = height_of(differences, 0),
            bits = std::min({height, widest_digit, height_of(entries.size() - 1, 0)});
  const auto digit = [&](const Entry& entry) { return entry.key >> (height - bits) & ((1U << bits) - 1); };
  std::vector<std::uint32_t> ends(1UZ << bits);
  for (const Entry& entry : entries) ++ends[digit(entry)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (const Entry& entry : entries) scratch[ends[digit(entry)]++] = entry;
  std::copy_n(scratch, entries.size(), entries.begin());
  for (std::uint32_t begin = 0; const std::uint32_t end : ends) {
    if (end - begin > 1) sort_by_key(entries.subspan(begin, end - begin), scratch, precedes);
    begin = end;
  }
}

/// Sorts each bucket, and closes the gaps that are left by joining points at one place.
void sort_buckets(Columns& points, const std::vector<std::size_t>& starts) {
  const auto precedes = [&](const Entry& a, const Entry& b) {
    if (a.key != b.key) return a.key < b.key;
    return std::pair(points.place(a.point), points.weights[a.point]) <
           std::pair(points.place(b.point), points.weights[b.point]);
  };
  std::vector<Entry> entries, scratch;
  std::vector<double> moved;
  for (std::size_t bucket = 0; bucket + 1 < starts.size(); ++bucket) {
    entries.resize(starts[bucket + 1] - starts[bucket]);
    scratch.resize(entries.size());
    for (std::size_t point = starts[bucket]; Entry& entry : entries)
      entry = {points.keys[point], point}, ++point;
    sort_by_key(std::span(entries), scratch.data(), precedes);
    std::size_t last = 0;
    for (std::size_t n = 1; n < entries.size(); ++n) {
      const Entry entry = entries[n], kept = entries[last];
      if (entry.key == kept.key && points.place(entry.point) == points.place(kept.point)) {
        points.weights[kept.point] += points.weights[entry.point];
      } else {
        entries[++last] = entry;
      }
    }
    moved.resize(last + 1);
    const auto permute = [&](Buffer<double>& column) {
      for (std::size_t n = 0; n <= last; ++n) moved[n] = column[entries[n].point];
      std::ranges::copy(moved, column.data() + points.size());
    };
    for (Buffer<double>& column : points.places) permute(column);
    permute(points.weights);
    Key* keys = points.keys.data() + points.size();
    for (std::size_t n = 0; n <= last; ++n) keys[n] = entries[n].key;
    points.buckets.push_back(points.size() + last + 1);
  }
}

}  // namespace

Columns::Columns(int axes, std::size_t capacity) : places(axes), weights(capacity), keys(capacity) {
  for (Buffer<double>& column : places) column = Buffer<double>(capacity);
}

Columns ordered_along_curve(const Comm& comm, const Surface& surface, const Demand& demand) {
  std::vector<std::int64_t> bins(1 << bin_bits);
  Encoder encoder(surface);
  demand([&](const Events& batch) {
    for (std::size_t n = 0; const Key key : encoder.keys_of(batch))
      bins[key >> bin_shift] += batch.weight(n++) > 0 ? 1 : 0;
  });
  const Deal deal(comm, bins);
  const std::size_t most = std::max(deal.held.back(), deal.owned.back());
  if (comm.any(most > std::numeric_limits<int>::max()))
    throw InputError("a rank would hold over 2^31 populated places; use more ranks");
  require_memory(comm, 16.0 * (surface.axes() + 2) * static_cast<double>(most), "the populated places");
  Columns points = sent_to_owners(comm, in_buckets(surface, demand, deal), deal);
  sort_buckets(points, deal.owned);
  return points;
}

}  // namespace equipart::facility
