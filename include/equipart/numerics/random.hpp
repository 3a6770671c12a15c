#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace equipart {

/// Counter-based random numbers (SplitMix64). Draw n of a stream depends only on the seed, the stream and n,
/// so it is the same on any rank, and can be had out of turn.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : key_(scramble(scramble(seed + 1) + stream)) {}

  /// This stream, from its draw `position` on.
  [[nodiscard]] Random from(std::uint64_t position) const {
    Random moved = *this;
    moved.position_ = position;
    return moved;
  }

  std::uint64_t bits() { return scramble(key_ + ++position_ * 0x9e3779b97f4a7c15); }
  /// In (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  /// From 0 to count - 1.
  template <class Integer>
  Integer below(Integer count) {
    return static_cast<Integer>(static_cast<__uint128_t>(bits()) * static_cast<std::uint64_t>(count) >> 64);
  }
  /// With mean 0 and variance 1. It takes two draws.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  static std::uint64_t scramble(std::uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  }

  std::uint64_t key_;
  std::uint64_t position_ = 0;
};

}  // namespace equipart
