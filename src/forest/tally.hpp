#pragma once

#include <span>
#include <vector>

#include "equipart/runtime/comm.hpp"

namespace equipart {

/// Some sites, and the chance that the spark falls on one of them.
struct Tally {
  double size = 0, chance = 0;

  /// The trees that are expected to survive, if they are one stand.
  double survivors() const { return size * (1 - chance); }
  Tally& operator+=(const Tally& other) { return size += other.size, chance += other.chance, *this; }
  Tally& operator-=(const Tally& other) { return size -= other.size, chance -= other.chance, *this; }
};

/// Collective. Sums records that hold only doubles over the ranks.
template <Plain Record>
void sum_over_ranks(const Comm& comm, std::vector<Record>& records) {
  comm.reduce(std::span(reinterpret_cast<double*>(records.data()),
                        records.size() * (sizeof(Record) / sizeof(double))),
              MPI_SUM);
}

}  // namespace equipart
