#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "equipart/space/grid.hpp"

namespace equipart {

struct RasterOptions {
  /// Of an HDF5 or netCDF file. If absent: `likely_dataset`, "density", or the file's only data variable.
  std::optional<std::string> dataset{};
  std::optional<int> band{};     ///< from 1; required if there are several that are not times
  bool first_row_on_top = true;  ///< of a text matrix: its first line has the highest y, as on a map
  std::string likely_dataset{};
  std::optional<bool>
      has_header{};  ///< whether the first row of a text matrix labels its columns; detected if absent
  bool needs_cell_areas = true;  ///< whether the geometry gets the true areas of its cells
};

struct RasterInfo {
  Geometry geometry{};  ///< every axis ascending; cells of side 1 from 0 if the file has no coordinates
  bool has_coordinates = false;
  bool georeferenced = false;  ///< whether those are coordinates on a map
  std::string crs{};           ///< as WKT; empty if unknown
  std::optional<double> nodata{};
  std::vector<double> times{};           ///< ascending; empty unless it is a time series
  std::string time_units{}, calendar{};  ///< the CF attributes of the times, such as "days since 2000-01-01"
  bool has_palette = false;              ///< whether the values are indices of colours
};

struct RasterWindow {
  Block<double> values;
  Block<std::uint8_t> present;  ///< 0 where the file has NoData or NaN; empty on all ranks or on none

  bool has_nodata() const { return present.box().count() > 0; }
  void fill_nodata(double value);
};

/// A file of values on a grid. Each rank reads only its own window.
class Raster {
 public:
  /// Collective. netCDF and HDF5 files are read by the CF conventions. A .txt, .dat, .csv or .tsv file is a
  /// text matrix, unless it has the header of an ASCII grid. GDAL reads all others. Throws InputError, naming
  /// the file.
  Raster(const Comm& comm, std::filesystem::path path, const RasterOptions& options = {});

  const RasterInfo& info() const { return info_; }

  /// Shifts a raster in longitude and latitude by whole turns towards `grid`. If it spans 360 degrees, its
  /// columns are rotated to start nearest to `west`.
  void align_longitudes(const Geometry& grid, double west);

  /// Collective. `entry` picks one of the times. Throws InputError, naming the file.
  RasterWindow read(const Box& window, std::size_t entry = 0) const;

  /// Collective. The values at the sites of a grid on the same cells. NoData gives `absent`; without one it
  /// is refused. Throws InputError if the file lies on another grid or in another coordinate system, or is a
  /// time series.
  Field read_on(const Grid& grid, std::optional<double> absent = {}) const;

  /// One format. It works on one rank, and throws InputError.
  struct Reader {
    Reader() = default;
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    virtual ~Reader() = default;
    virtual RasterWindow read(const Box& window, std::size_t entry) = 0;

    RasterInfo info;
  };

 private:
  Comm comm_;
  std::filesystem::path path_;
  std::shared_ptr<Reader> reader_;
  RasterInfo info_;
  int first_column_ = 0;  // the column of the file that is column 0 of info_.geometry
};

/// Whether a text file has the header of an Esri, GRASS or Surfer grid. It works on one rank.
[[nodiscard]] bool is_ascii_grid(const std::filesystem::path& path);

/// Collective. The cells of `grid` that a raster or a file of polygons covers: those where the raster is
/// neither 0 nor NoData, or whose centres lie in a polygon. `crs` is the grid's, or empty. The option
/// `dataset` also names a layer. Throws InputError.
[[nodiscard]] Grid masked_by_file(const Grid& grid, const std::string& crs, const std::filesystem::path& path,
                                  const RasterOptions& options = {});

}  // namespace equipart
