#include "app/fingerprint.hpp"

#include <fstream>
#include <map>
#include <sstream>

#include "equipart/runtime/checksum.hpp"
#include "equipart/runtime/error.hpp"
#include "io/dataset_files.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t chunk_bytes = 1 << 20;

/// Of the chunk at `offset`, which is shorter at the end of the file.
std::uint64_t compute_chunk_checksum(std::ifstream& file, std::uintmax_t offset) {
  static std::string bytes(chunk_bytes, '\0');
  file.clear(file.rdstate() & std::ios::badbit);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(bytes.data(), chunk_bytes);
  return checksum(std::string_view(bytes).substr(0, file.gcount()));
}

/// "SIZE MODIFICATION_TIME PATH" and a null character for each file.
std::string make_manifest(const fs::path& path) {
  std::string manifest;
  std::error_code error;
  for (const fs::path& file : list_dataset_files(path))
    manifest += fmt::format("{} {} {}{}", fs::file_size(file, error),
                            fs::last_write_time(file, error).time_since_epoch().count(), file.string(), '\0');
  return manifest;
}

std::string hash_files(const Comm& comm, const std::string& manifest) {
  std::uint64_t sum = 0, total_bytes = 0, chunk_index = 0, file_count = 0;
  comm.agree([&] {
    std::istringstream entries(manifest);
    std::string modification_time, path;
    for (std::uintmax_t size = 0; std::getline((entries >> size >> modification_time).ignore(), path, '\0');
         ++file_count) {
      total_bytes += size;
      std::ifstream file;
      for (std::uintmax_t offset = 0; offset < size; offset += chunk_bytes) {
        if (static_cast<int>(chunk_index++ % comm.size()) != comm.rank()) continue;
        if (!file.is_open()) file.open(path, std::ios::binary);
        sum += checksum(fmt::format("{} {}", chunk_index, compute_chunk_checksum(file, offset)));
        if (!file.is_open() || file.bad())
          throw InputError("{} cannot be read: {}", path, std::generic_category().message(errno));
      }
    }
  });
  return fmt::format("{} of {} bytes{}{:016x}",
                     file_count == 1 ? "a file" : fmt::format("{} files", file_count), total_bytes,
                     digest_marker, comm.sum(sum));
}

}  // namespace

std::string compute_fingerprint(const Comm& comm, const fs::path& path) {
  static std::map<std::string, std::string> cache;  // by manifest, since the members of a sweep share inputs
  const std::string manifest = comm.first_text(comm.is_root() ? make_manifest(path) : "");
  if (manifest.empty()) return path.filename();
  if (comm.any(!cache.contains(manifest))) cache.insert_or_assign(manifest, hash_files(comm, manifest));
  return cache.at(manifest);
}

std::string compute_sampled_fingerprint(const fs::path& path) {
  constexpr std::uintmax_t max_chunk_count = 256;
  std::error_code not_a_file;
  const std::uintmax_t size = fs::file_size(path, not_a_file);
  if (not_a_file) return path.filename();
  std::ifstream file(path, std::ios::binary);
  std::uint64_t sum = 0;
  for (std::uintmax_t offset = 0; offset < size; offset += std::max(chunk_bytes, size / max_chunk_count))
    sum = 3 * sum + compute_chunk_checksum(file, offset);
  return fmt::format("a file of {} bytes with the checksum {:016x}", size, sum);
}

std::string compute_file_checksum(const fs::path& path) {
  std::error_code not_a_file;
  const std::uintmax_t size = fs::file_size(path, not_a_file);
  if (not_a_file) return {};
  std::ifstream file(path, std::ios::binary);
  std::uint64_t sum = size + compute_chunk_checksum(file, 0);
  if (size > chunk_bytes) sum = 3 * sum + compute_chunk_checksum(file, size - chunk_bytes);
  return fmt::format("{:016x}", sum);
}

}  // namespace equipart
