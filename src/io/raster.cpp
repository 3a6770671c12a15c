#include "equipart/io/raster.hpp"

#include <cctype>
#include <climits>
#include <cmath>
#include <fstream>

#include "equipart/io/grid_projection.hpp"
#include "equipart/runtime/error.hpp"
#include "io/readers.hpp"

namespace equipart {
namespace {

std::unique_ptr<Raster::Reader> open_by_ending(const std::filesystem::path& path,
                                               const RasterOptions& options) {
  require_readable(path);
  std::string ending = path.extension();
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool is_text = ending == ".txt" || ending == ".dat" || ending == ".csv" || ending == ".tsv";
  if (is_text && !is_ascii_grid(path)) {
    if (options.band.value_or(1) != 1) throw InputError("this format has no bands");
    if (options.dataset) throw InputError("a text matrix has no datasets");
    return open_text_matrix(path, options);
  }
  if (ending == ".h5" || ending == ".hdf5" || ending == ".he5")
    return open_cf_raster(open_hdf5_file(path), path, options);
  const std::string format =
      ending == ".nc" || ending == ".nc4" ? "netCDF" : identify_raster_format(path, {"netCDF", "HDF5"});
  if (format.empty()) return open_gdal_raster(path, options);
  return open_cf_raster(format == "HDF5" ? open_hdf5_file(path) : open_netcdf_file(path), path, options);
}

/// Column i of the result is column (i + first_column) modulo `column_count` of the file.
RasterWindow read_rotated(Raster::Reader& reader, const Box& window, std::size_t entry, int first_column) {
  const int column_count = reader.info.geometry.cells[0];
  RasterWindow result{Block<double>(window), {}};
  for (const int shift : {first_column, first_column - column_count}) {
    const Range columns = Range{window[0].begin + shift, window[0].end + shift} & Range{0, column_count};
    if (columns.size() == 0) continue;
    RasterWindow part = reader.read(window.with(0, columns), entry);
    part.fill_nodata(NAN);
    for_each_row(window, [&](int j, int k) {
      std::copy_n(part.values.at(columns.begin, j, k), columns.size(),
                  result.values.at(columns.begin - shift, j, k));
    });
  }
  return result;
}

/// Collective, so that all ranks agree on has_nodata().
void mark_nan_as_nodata(const Comm& comm, RasterWindow& window) {
  const std::size_t count = window.values.box().count();
  const double* values = window.values.data();
  double nan_count = 0;
#pragma omp simd reduction(+ : nan_count)
  for (std::size_t cell = 0; cell < count; ++cell) nan_count += std::isnan(values[cell]) ? 1.0 : 0.0;
  if (!comm.any(nan_count > 0)) return;
  if (!window.has_nodata()) window.present = Block<std::uint8_t>(window.values.box(), 1);
  std::uint8_t* present = window.present.data();
  for (std::size_t cell = 0; cell < count && nan_count > 0; ++cell)
    present[cell] = std::isnan(values[cell]) ? 0 : present[cell];
}

void require_same_cells(const RasterInfo& info, const Geometry& grid) {
  const Geometry& file = info.geometry;
  if (info.times.size() > 1) throw InputError("it is a time series, which only the density may be");
  if (file.cells != grid.cells)
    throw InputError("it has {} cells, but the grid has {}", file.describe(), grid.describe());
  if (info.has_coordinates) check_same_crs(info.crs, grid);
  for (int axis = 0; axis < file.dimension && info.has_coordinates; ++axis) {
    const double slack = 0.01 * grid.spacing(axis);
    if (std::abs(file.lower[axis] - grid.lower[axis]) > slack ||
        std::abs(file.upper[axis] - grid.upper[axis]) > slack) {
      throw InputError("its {} runs from {} to {}, but the grid's from {} to {}", axis_names()[axis],
                       file.lower[axis], file.upper[axis], grid.lower[axis], grid.upper[axis]);
    }
  }
}

}  // namespace

void require_readable(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::exists(path, error)) throw InputError("there is no such file");
  if (!std::ifstream(path))
    throw InputError("the file cannot be read: {}", std::generic_category().message(errno));
}

Geometry unit_cells(const std::vector<std::size_t>& sizes) {
  if (sizes.empty() || sizes.size() > 3)
    throw InputError("it has {} dimensions; a grid has 1, 2 or 3", sizes.size());
  Geometry geometry{.dimension = static_cast<int>(sizes.size())};
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    if (sizes[axis] == 0 || sizes[axis] > INT_MAX)
      throw InputError("it has {} cells along {}", sizes[axis], axis_names()[axis]);
    geometry.upper[axis] = geometry.cells[axis] = static_cast<int>(sizes[axis]);
  }
  return geometry;
}

bool is_ascii_grid(const std::filesystem::path& path) {
  // Starting GDAL takes longer than reading a small matrix, and each of these headers begins with a letter.
  char first = 0;
  std::ifstream(path) >> first;
  return std::isalpha(static_cast<unsigned char>(first)) != 0 &&
         !identify_raster_format(path, {"AAIGrid", "GRASSASCIIGrid", "GSAG"}).empty();
}

void RasterWindow::fill_nodata(double value) {
  for (std::size_t cell = 0, count = present.box().count(); cell < count; ++cell) {
    if (present.data()[cell] == 0) values.data()[cell] = value;
  }
}

Raster::Raster(const Comm& comm, std::filesystem::path path, const RasterOptions& options)
    : comm_(comm), path_(std::move(path)) {
  concerning(path_.string(), [&] {
    comm.agree([&] {
      reader_ = open_by_ending(path_, options);
      info_ = reader_->info;
      info_.geometry.crs = info_.crs;
      if (options.needs_cell_areas) set_true_areas(info_.geometry);
    });
    const std::vector<double>& times = info().times;
    if (std::ranges::adjacent_find(
            times, [](double a, double b) { return !(a < b && std::isfinite(b - a)); }) != times.end())
      throw InputError("its times must be finite, and ascend");
  });
}

void Raster::align_longitudes(const Geometry& grid, double west) {
  Geometry& own = info_.geometry;
  if (!info_.has_coordinates || !is_lon_lat(info_.crs.empty() ? grid.crs : info_.crs)) return;
  const double spacing = own.spacing(0);
  double shift = 360 * std::round((grid.lower[0] + grid.upper[0] - own.lower[0] - own.upper[0]) / 720);
  if (std::abs(own.upper[0] - own.lower[0] - 360) < 0.01 * spacing) {
    const double columns = std::round((west - own.lower[0]) / spacing) + first_column_;
    shift = (columns - first_column_) * spacing;
    first_column_ = static_cast<int>(columns - own.cells[0] * std::floor(columns / own.cells[0]));
  }
  own.lower[0] += shift;
  own.upper[0] += shift;
}

RasterWindow Raster::read(const Box& window, std::size_t entry) const {
  RasterWindow result;
  concerning(path_.string(), [&] {
    comm_.agree([&] {
      result = first_column_ == 0 ? reader_->read(window, entry)
                                  : read_rotated(*reader_, window, entry, first_column_);
    });
  });
  mark_nan_as_nodata(comm_, result);
  return result;
}

Field Raster::read_on(const Grid& grid, std::optional<double> absent) const {
  Raster aligned = *this;
  concerning(path_.string(), [&] {
    comm_.agree([&] {
      aligned.align_longitudes(grid.geometry(), grid.geometry().lower[0]);
      require_same_cells(aligned.info(), grid.geometry());
    });
  });
  RasterWindow window = aligned.read(grid.owned());
  window.fill_nodata(absent.value_or(NAN));
  Field field = grid.to_field(std::move(window.values));
  require_values(field, path_.string(), "it needs a value in every cell inside the mask",
                 [](double value) { return !std::isnan(value); });
  return field;
}

Grid masked_by_file(const Grid& grid, const std::string& crs, const std::filesystem::path& path,
                    const RasterOptions& options) {
  Geometry geometry = grid.geometry();
  if (!crs.empty()) geometry.crs = crs;
  std::optional<Block<std::uint8_t>> covered;
  grid.comm().agree([&] {
    auto layer = try_read_layer(path, options.dataset);
    if (layer)
      covered = concerning(path.string(),
                           [&] { return rasterize_polygons(std::move(*layer), geometry, grid.owned()); });
  });
  if (covered) return grid.masked(*covered);
  RasterOptions mask_options = options;
  mask_options.likely_dataset = "mask";
  mask_options.needs_cell_areas = false;
  return grid.masked(Raster(grid.comm(), path, mask_options).read_on(grid, 0.0));
}

}  // namespace equipart
