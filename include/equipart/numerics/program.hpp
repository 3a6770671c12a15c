#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "equipart/numerics/formula.hpp"
#include "equipart/runtime/buffer.hpp"

namespace equipart {

/// How many sites a kernel takes at a time, so that its temporaries stay in the first-level cache.
constexpr int batch_size = 256;
struct alignas(64) Batch : std::array<double, batch_size> {};

/// Evaluates formulas on batches of values, with vector instructions. It computes shared subexpressions
/// once, and only those whose variables were set or bound since the last run. A value does not depend on
/// its place in the batch.
class Program {
 public:
  /// A variable's slot is its place in `variables`, which must cover those of the outputs.
  Program(const std::vector<Formula>& outputs, const std::vector<std::string>& variables);

  bool reads(int slot) const { return read_[slot]; }

  /// Gives the variable one value at all sites.
  void set(int slot, double value);
  /// Gives it values[i] at site i. They must be readable up to a multiple of 8. Bind again when they change.
  void bind(int slot, const double* values);
  /// Takes the variables of `source`, a program with the same slots, at the listed sites.
  void gather(const Program& source, std::span<const int> sites);

  /// Evaluates the outputs from `first` up to `last` at `count` sites, at most batch_size.
  void run(int count, int first, int last);
  void run(int count) { run(count, 0, static_cast<int>(outputs_.size())); }
  /// Valid until the next run.
  const double* output(int index) const { return values_[outputs_[index]]; }

 private:
  class Compiler;
  struct Instruction {
    Op op;
    int target;
    std::array<int, 3> sources;
    std::uint64_t variables;    // that it depends on
    std::uint64_t outputs = 0;  // that depend on it
    bool stale = true;
  };

  double* storage(int index) { return storage_.data() + static_cast<std::ptrdiff_t>(index) * batch_size; }

  std::vector<Instruction> instructions_;
  std::vector<int> outputs_;
  std::vector<const double*> values_;  // of each register; the variables come first
  std::vector<bool> read_;
  std::vector<bool> bound_;
  Buffer<double> storage_;
  std::uint64_t changed_ = 0;
  std::uint64_t varying_ = 0;
};

/// The value of a formula at one point.
[[nodiscard]] double evaluate(const Formula& formula, const std::vector<std::string>& variables,
                              const std::vector<double>& values);

}  // namespace equipart
