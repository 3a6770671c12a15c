#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "equipart/space/grid.hpp"

namespace equipart {

/// What a dataset holds.
struct Quantity {
  std::string name;
  std::string description{};
  bool on_corners = false;
  bool in_time = false;
  bool has_gaps = false;  ///< NaN stands for NoData
};

/// An HDF5 file of fields on a grid, stored as [time][z][y][x] with ascending axes. Its dimension scales and
/// CF attributes let h5py, xarray and netCDF read it with coordinates. Every method is collective, and throws
/// OutputError on every rank.
class ResultFile {
 public:
  static constexpr int format_version = 1;

  /// `crs` is WKT, or empty.
  ResultFile(const std::filesystem::path& path, const Grid& grid, const std::string& crs);
  ResultFile(ResultFile&&) noexcept;
  ResultFile& operator=(ResultFile&&) noexcept;
  ~ResultFile();

  void set_attribute(const std::string& name, std::string_view text);
  void set_attribute(const std::string& name, int value);

  /// Adds an entry to the time axis.
  void append_time(double time);
  /// Writes this rank's cells or corners. A quantity in time goes to the last time.
  void write(const Quantity& quantity, const Block<double>& values);
  /// This rank's cells of a quantity in time, as they were written.
  Block<double> read(const Quantity& quantity, std::size_t entry);

  /// An XDMF description of what has been written, for ParaView, to be saved beside the file.
  std::string xdmf() const;

  /// Flushes and closes the file. Without this call the file may be incomplete.
  void close();

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace equipart
