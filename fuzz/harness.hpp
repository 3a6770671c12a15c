#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

namespace equipart::fuzz {

/// Each target defines it. It may throw InputError; any other exception, and any crash, is a finding.
void try_input(std::string_view text);

/// A file in memory that holds the text until the next call.
std::filesystem::path file_with(std::string_view text);

/// What comes before the first `mark`, and what comes after it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char mark);

/// Reports a finding unless the claim holds.
void expect(bool holds, std::string_view claim);

}  // namespace equipart::fuzz
