#include "equipart/io/geotiff.hpp"

#include <cmath>

#include "equipart/io/output_folder.hpp"
#include "io/gdal.hpp"

namespace equipart {
namespace {

/// Lays out an uncompressed file, whose rows follow each other from the top. Returns where they begin.
std::int64_t create_blank(const std::filesystem::path& path, const Geometry& geometry,
                          const std::string& crs) {
  constexpr int strip_rows = 64;
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw OutputError("{} cannot be written: {}", path.filename().string(), gdal_error());
  };
  start_gdal();
  CPLStringList options;
  options.SetNameValue("BLOCKYSIZE", std::to_string(strip_rows).c_str());
  options.SetNameValue("BIGTIFF", "IF_SAFER");
  options.SetNameValue("ENDIANNESS", "NATIVE");
  GDALDatasetUniquePtr file(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
      path.c_str(), geometry.cells[0], geometry.cells[1], 1, GDT_Float64, options));
  require(file != nullptr);
  std::array affine{geometry.lower[0],   geometry.spacing(0), 0.0, geometry.upper[1], 0.0,
                    -geometry.spacing(1)};
  require(file->SetGeoTransform(affine.data()) == CE_None &&
          (crs.empty() || file->SetProjection(crs.c_str()) == CE_None));

  // With NoData set from the start, GDAL would fill every strip with it.
  file.reset();
  file.reset(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER | GDAL_OF_UPDATE));
  require(file != nullptr && file->GetRasterBand(1)->SetNoDataValue(NAN) == CE_None);
  const auto offset_of = [&](int strip) {
    const char* offset =
        file->GetRasterBand(1)->GetMetadataItem(fmt::format("BLOCK_OFFSET_0_{}", strip).c_str(), "TIFF");
    require(offset != nullptr);
    return CPLAtoGIntBig(offset);
  };
  const std::int64_t first = offset_of(0);
  const int last = (geometry.cells[1] - 1) / strip_rows;
  require(offset_of(last) == first + std::int64_t{sizeof(double)} * last * strip_rows * geometry.cells[0]);
  CPLErrorReset();
  file.reset();
  require(CPLGetLastErrorType() < CE_Failure);
  return first;
}

}  // namespace

bool write_geotiff(const std::filesystem::path& path, const Grid& grid, const std::string& crs,
                   const Block<double>& values) {
  const Comm& comm = grid.comm();
  const Geometry& geometry = grid.geometry();
  require_disk(comm, path, sizeof(double) * geometry.cell_count());
  std::int64_t start = 0;
  comm.on_root([&] { start = create_blank(path, geometry, crs); });
  start = comm.max(start);

  const auto require = [&](bool succeeded) {
    if (comm.any(!succeeded)) throw OutputError("the rows of {} cannot be written", path.filename().string());
  };
  MPI_File file = MPI_FILE_NULL;
  require(MPI_File_open(comm.get(), path.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  const Box owned = grid.owned();
  bool whole = true;
  for (int j = owned[1].end - 1; j >= owned[1].begin && whole; --j) {
    const std::int64_t cell = std::int64_t{geometry.cells[1] - 1 - j} * geometry.cells[0] + owned[0].begin;
    MPI_Status status{};
    int written = 0;
    whole = MPI_File_write_at(file, start + cell * std::int64_t{sizeof(double)}, values.at(owned[0].begin, j),
                              owned[0].size(), MPI_DOUBLE, &status) == MPI_SUCCESS &&
            MPI_Get_count(&status, MPI_DOUBLE, &written) == MPI_SUCCESS && written == owned[0].size();
  }
  require(MPI_File_close(&file) == MPI_SUCCESS && whole);
  std::error_code absent;
  return comm.any(comm.is_root() && std::filesystem::exists(path.string() + ".aux.xml", absent));
}

}  // namespace equipart
