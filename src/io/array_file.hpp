#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace equipart {

/// The metadata of a netCDF variable or an HDF5 dataset.
struct ArrayVariable {
  struct Dimension {
    std::string name;  ///< empty for an HDF5 axis without a dimension scale
    std::size_t size = 0;
    std::string coordinate_path{};  ///< of its coordinate variable; empty if there is none
  };
  struct NumericAttribute {
    std::vector<double> values;
    bool is_integer = false;
  };

  std::string path;                     ///< "name" or "group/name"
  std::vector<Dimension> dimensions{};  ///< slowest first
  bool is_numeric = false, is_integer = false;
  bool is_dimension_scale = false;
  std::size_t element_bytes = 0;
  std::optional<double> default_fill{};  ///< the value of elements that were never written
  std::map<std::string, std::string> text_attributes{};
  std::map<std::string, NumericAttribute> numeric_attributes{};

  /// Empty if the attribute is absent.
  std::string get_text(const std::string& name) const {
    const auto found = text_attributes.find(name);
    return found != text_attributes.end() ? found->second : "";
  }
  std::string get_name() const { return path.substr(path.rfind('/') + 1); }
};

/// Read access to the arrays of a netCDF or HDF5 file, without any interpretation of their attributes. It
/// works on one rank, and throws InputError.
class ArrayFile {
 public:
  ArrayFile() = default;
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;
  virtual ~ArrayFile() = default;

  /// The paths of the variables of all groups.
  virtual std::vector<std::string> list_variables() const = 0;
  virtual std::optional<ArrayVariable> find_variable(const std::string& path) const = 0;
  virtual bool has_global_attribute(const char* name) const = 0;
  /// Reads a hyperslab of stored values, in row-major order.
  virtual void read_slab(const ArrayVariable& variable, std::span<const std::size_t> start,
                         std::span<const std::size_t> count, double* values) const = 0;
};

std::unique_ptr<ArrayFile> open_netcdf_file(const std::filesystem::path& path);
std::unique_ptr<ArrayFile> open_hdf5_file(const std::filesystem::path& path);

/// Whether netCDF uses `value` as the default fill value of a type that is wider than one byte.
bool is_netcdf_default_fill(double value);

}  // namespace equipart
