#pragma once

#include <filesystem>
#include <string>

#include "equipart/runtime/comm.hpp"

namespace equipart {

/// Every result of compute_fingerprint for an existing input contains this, and no sampled fingerprint does.
constexpr std::string_view digest_marker = " with the digest ";

/// Collective. "a file of 12 bytes with the digest 9b1e...", over all bytes of all files of the input, which
/// the ranks read in parts. An input that has no regular file gives its name. Throws InputError.
std::string compute_fingerprint(const Comm& comm, const std::filesystem::path& path);

/// The fingerprint that earlier releases stored: of one file up to 256 MiB, and of that much, evenly spread,
/// of a larger one. It serves only to recognise their checkpoints and sweeps.
std::string compute_sampled_fingerprint(const std::filesystem::path& path);

/// Of a file's size and its first and last MiB. It tells whether a result file has been edited or replaced.
std::string compute_file_checksum(const std::filesystem::path& path);

}  // namespace equipart
