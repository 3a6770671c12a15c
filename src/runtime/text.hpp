#pragma once

#include <string_view>

namespace equipart {

/// Without any of the characters at either end.
inline std::string_view stripped(std::string_view text, std::string_view characters = " \t") {
  const std::size_t first = text.find_first_not_of(characters);
  return first == text.npos ? "" : text.substr(first, text.find_last_not_of(characters) + 1 - first);
}

}  // namespace equipart
