#include "equipart/runtime/checksum.hpp"

#include <bit>
#include <cstring>
#include <vector>

namespace equipart {

std::uint64_t checksum(std::span<const double> words, std::uint64_t first) {
  // Odd multipliers and shifts can be undone, so a change of one word always changes the sum.
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15, mixer = 0xbf58476d1ce4e5b9;
  std::uint64_t sum = 0, place = first * golden;
  for (const double word : words) {
    std::uint64_t bits = std::bit_cast<std::uint64_t>(word) ^ (place += golden);
    bits = (bits ^ (bits >> 32)) * mixer;
    sum += bits ^ (bits >> 29);
  }
  return sum;
}

std::uint64_t checksum(std::string_view text) {
  std::vector<double> words(text.size() / sizeof(double) + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return checksum(words, text.size());
}

}  // namespace equipart
