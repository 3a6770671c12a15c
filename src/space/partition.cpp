#include "equipart/space/partition.hpp"

#include <fmt/ranges.h>

#include <limits>
#include <optional>

#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

std::optional<Triple> best_parts(int ranks, const Triple& sizes) {
  std::optional<Triple> best;
  double least = std::numeric_limits<double>::infinity();
  for (int x = 1; x <= std::min(ranks, sizes[0]); ++x) {
    if (ranks % x != 0) continue;
    for (int y = 1; y <= std::min(ranks / x, sizes[1]); ++y) {
      const int z = ranks / x / y;
      if (x * y * z != ranks || z > sizes[2]) continue;
      // The area of the cuts over the volume. A cut across x counts more, as it breaks up rows.
      const double halo = 2.5 * (x - 1) / sizes[0] + 1.0 * (y - 1) / sizes[1] + 1.0 * (z - 1) / sizes[2];
      if (halo < least) {
        least = halo;
        best = {x, y, z};
      }
    }
  }
  return best;
}

int scaled(int index, int numerator, int denominator) {
  return static_cast<int>((std::int64_t{index} * numerator + denominator - 1) / denominator);
}

}  // namespace

Triple Partition::parts_for(int ranks, int dimension, const Triple& sizes) {
  if (const auto parts = best_parts(ranks, sizes)) return *parts;
  int fewer = static_cast<int>(std::min(1.0 * ranks, 1.0 * sizes[0] * sizes[1] * sizes[2]));
  while (!best_parts(fewer, sizes)) --fewer;
  throw InputError("a grid of {} cells cannot be split over {} ranks; {} would work",
                   fmt::join(sizes.begin(), sizes.begin() + dimension, " x "), ranks, fewer);
}

Partition::Partition(const Comm& comm, int dimension, const Triple& sizes)
    : comm_(comm), dimension_(dimension) {
  const Triple parts = parts_for(comm.size(), dimension, sizes);
  for (int axis = 0; axis < 3; ++axis) {
    for (int part = 0; part <= parts[axis]; ++part)
      cuts_[axis].push_back(scaled(part, sizes[axis], parts[axis]));
  }
}

Triple Partition::place() const {
  const int rank = comm_.rank();
  return {rank % parts(0), rank / parts(0) % parts(1), rank / parts(0) / parts(1)};
}

Box Partition::owned() const {
  const Triple mine = place();
  return {{range(0, mine[0]), range(1, mine[1]), range(2, mine[2])}};
}

Partition Partition::corners() const {
  Partition result = *this;
  for (int axis = 0; axis < dimension_; ++axis) ++result.cuts_[axis].back();
  return result;
}

Partition Partition::rescaled(const Triple& sizes) const {
  Partition result = *this;
  for (int axis = 0; axis < dimension_; ++axis) {
    for (int& cut : result.cuts_[axis]) cut = scaled(cut, sizes[axis], cuts_[axis].back());
  }
  return result;
}

Partition Partition::on_root() const {
  Partition result = *this;
  for (std::vector<int>& cuts : result.cuts_) std::fill(cuts.begin() + 1, cuts.end() - 1, cuts.back());
  return result;
}

std::optional<Partition> Partition::widened(int narrowest) const {
  Partition result = *this;
  int team = 0;
  for (int axis = 0; axis < dimension_; ++axis) {
    int joined = 1;
    while (parts(axis) % joined != 0 ||
           (joined < parts(axis) && sizes()[axis] / (parts(axis) / joined) < narrowest))
      ++joined;
    team = team * joined + place()[axis] % joined;
    result.cuts_[axis].clear();
    for (int part = 0; part <= parts(axis); part += joined) result.cuts_[axis].push_back(cuts_[axis][part]);
  }
  if (result.cuts_ == cuts_) return std::nullopt;
  result.team_.reset(new MPI_Comm, [](MPI_Comm* comm) {
    MPI_Comm_free(comm);
    delete comm;
  });
  MPI_Comm_split(comm_.get(), team, comm_.rank(), result.team_.get());
  result.comm_ = *result.team_;
  return result;
}

}  // namespace equipart
