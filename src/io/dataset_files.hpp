#pragma once

#include <filesystem>
#include <vector>

namespace equipart {

/// The regular files that hold the content of the input at `path`: itself, its sidecar files, the sources of
/// a virtual dataset, or a directory's files. Of a run's output directory only result.h5 counts. The order
/// does not depend on where the input lies. Empty if there is none, as for a pipe.
std::vector<std::filesystem::path> list_dataset_files(const std::filesystem::path& path);

}  // namespace equipart
