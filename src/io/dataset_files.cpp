#include "io/dataset_files.hpp"

#include <cpl_string.h>

#include <set>

#include "io/gdal.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

/// As GDAL names them, which may be a path within an archive.
std::vector<fs::path> list_gdal_files(const fs::path& path) {
  // These formats have no other file, and opening one parses all of it.
  constexpr std::array<std::string_view, 5> self_contained{"XYZ", "GeoJSON", "GeoJSONSeq", "TopoJSON",
                                                           "ESRIJSON"};
  constexpr unsigned kinds = GDAL_OF_RASTER | GDAL_OF_VECTOR;
  start_gdal();
  GDALDriverH driver = GDALIdentifyDriverEx(path.c_str(), kinds, nullptr, nullptr);
  if (driver == nullptr || std::ranges::contains(self_contained, GDALGetDriverShortName(driver))) return {};
  const GDALDatasetUniquePtr dataset(GDALDataset::Open(path.c_str(), kinds));
  if (!dataset) return {};
  const CPLStringList names(dataset->GetFileList());
  return {names.List(), names.List() + names.size()};
}

class DatasetFileCollector {
 public:
  void visit(const fs::path& path) {
    std::error_code error;
    const fs::path canonical = fs::canonical(path, error);
    if (error) return visit_archive(path);
    if (!visited_.insert(canonical).second) return;
    if (fs::is_directory(canonical, error)) return visit_directory(path);
    if (!fs::is_regular_file(canonical, error)) return;
    files.push_back(canonical);
    for (const fs::path& dependency : list_gdal_files(path)) visit(dependency);
  }

  std::vector<fs::path> files;

 private:
  /// GDAL names a member of an archive /vsizip/ARCHIVE/MEMBER, and a variable DRIVER:"FILE":NAME.
  void visit_archive(const fs::path& path) {
    const std::string name = path;
    if (const std::size_t quote = name.find('"'); quote != std::string::npos)
      return visit(name.substr(quote + 1, name.find('"', quote + 1) - quote - 1));
    if (!name.starts_with("/vsi")) return;
    std::error_code error;
    for (fs::path archive = name.substr(name.find('/', 1) + 1); archive.has_relative_path();
         archive = archive.parent_path()) {
      if (fs::is_regular_file(archive, error)) return visit(archive);
    }
  }

  void visit_directory(const fs::path& directory) {
    std::error_code error;
    if (fs::exists(directory / "result.h5", error)) return visit(directory / "result.h5");
    const std::size_t count_before = files.size();
    std::vector<fs::path> listed = list_gdal_files(directory);
    std::ranges::sort(listed);
    for (const fs::path& file : listed) visit(file);
    if (files.size() > count_before) return;
    // Formats such as Zarr list only their directory.
    std::set<fs::path> sorted;
    for (const fs::directory_entry& entry :
         fs::recursive_directory_iterator(directory, fs::directory_options::skip_permission_denied, error)) {
      if (entry.is_regular_file(error)) sorted.insert(entry.path());
    }
    for (const fs::path& file : sorted) files.push_back(fs::canonical(file, error));
  }

  std::set<fs::path> visited_;
};

}  // namespace

std::vector<fs::path> list_dataset_files(const fs::path& path) {
  DatasetFileCollector collector;
  collector.visit(path);
  return std::move(collector.files);
}

}  // namespace equipart
