#pragma once

#include "app/run.hpp"
#include "equipart/learning/samples.hpp"

namespace equipart {

/// What the numbers of the samples stand for.
struct SampleNames {
  std::vector<std::string> features;
  std::string target;
  std::vector<std::string> classes{};  ///< the labels of -1 and 1; none in a regression
};

struct SampleTable {
  SampleNames names;
  Samples samples;
  std::vector<long> lines;  ///< in the file, of this rank's rows
  std::int64_t dropped;     ///< rows with an empty cell, on all ranks
  bool has_targets;         ///< if not, they are NaN
};

// Each rank reads its own rows. Both are collective, and throw InputError, naming the line.

/// fit.data.
SampleTable read_training_table(const Run& run);
/// fit.predict, whose columns may be in any order.
SampleTable read_new_table(const Run& run, const SampleNames& names);

}  // namespace equipart
