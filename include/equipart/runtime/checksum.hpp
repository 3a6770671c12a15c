#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace equipart {

/// A checksum against accidents. It is a sum over words, each mixed with its place, so the sums of the pieces
/// of an array add up to that of the whole, however it is cut. `first` is the place of the first word.
[[nodiscard]] std::uint64_t checksum(std::span<const double> words, std::uint64_t first);
[[nodiscard]] std::uint64_t checksum(std::string_view text);

}  // namespace equipart
