#include <hdf5_hl.h>

#include "equipart/runtime/error.hpp"
#include "io/array_file.hpp"
#include "io/hdf5.hpp"

namespace equipart {
namespace {

herr_t read_hdf5_attribute(hid_t location, const char* name, const H5A_info_t* /*info*/, void* target) {
  auto& variable = *static_cast<ArrayVariable*>(target);
  const hdf5::Id object = H5Oopen(location, ".", H5P_DEFAULT),
                 attribute = H5Aopen(location, name, H5P_DEFAULT);
  const H5T_class_t type_class = H5Tget_class(*hdf5::Id(H5Aget_type(*attribute)));
  if (type_class == H5T_STRING) variable.text_attributes[name] = hdf5::read_text(object, name).value_or("");
  if (type_class != H5T_INTEGER && type_class != H5T_FLOAT) return 0;
  if (auto values = hdf5::read_numbers(object, name))
    variable.numeric_attributes[name] = {std::move(*values), type_class == H5T_INTEGER};
  return 0;
}

herr_t read_dimension_scale(hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* target) {
  auto& dimension = *static_cast<ArrayVariable::Dimension*>(target);
  std::array<char, 1024> buffer{};
  H5Iget_name(scale, buffer.data(), buffer.size());
  const std::string path = buffer.data();
  dimension.name = path.substr(path.rfind('/') + 1);
  // netCDF-4 stores a dimension without coordinates as a scale that has no storage.
  if (H5Dget_storage_size(scale) > 0) dimension.coordinate_path = path.substr(path.find('/') + 1);
  return 1;
}

class Hdf5File final : public ArrayFile {
 public:
  explicit Hdf5File(const std::filesystem::path& path)
      : file_(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *hdf5::file_access())) {
    if (!file_) throw InputError("it cannot be read as HDF5: {}", hdf5::last_error());
  }

  std::vector<std::string> list_variables() const override {
    std::vector<std::string> paths;
    const auto add_dataset = [](hid_t root, const char* path, const H5L_info_t* /*info*/, void* target) {
      if (hdf5::Id(H5Dopen2(root, path, H5P_DEFAULT)))
        static_cast<std::vector<std::string>*>(target)->emplace_back(path);
      return herr_t{0};
    };
    H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, add_dataset, &paths);
    return paths;
  }

  std::optional<ArrayVariable> find_variable(const std::string& path) const override {
    const hdf5::Id dataset = H5Dopen2(*file_, path.c_str(), H5P_DEFAULT);
    if (!dataset) return std::nullopt;
    const hdf5::Id type = H5Dget_type(*dataset), creation = H5Dget_create_plist(*dataset);
    const H5T_class_t type_class = H5Tget_class(*type);
    const bool is_integer = type_class == H5T_INTEGER || type_class == H5T_ENUM;  // h5py's bool is an enum
    ArrayVariable variable{.path = path,
                           .is_numeric = is_integer || type_class == H5T_FLOAT,
                           .is_integer = is_integer,
                           .element_bytes = H5Tget_size(*type)};
    H5Aiterate2(*dataset, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, read_hdf5_attribute, &variable);
    variable.is_dimension_scale = variable.get_text("CLASS") == "DIMENSION_SCALE";
    const bool has_scales = H5Aexists(*dataset, "DIMENSION_LIST") > 0;
    for (unsigned axis = 0; const hsize_t size : hdf5::shape_of(dataset)) {
      auto& dimension = variable.dimensions.emplace_back("", size);
      if (has_scales) H5DSiterate_scales(*dataset, axis++, nullptr, read_dimension_scale, &dimension);
    }
    if (double fill = 0; variable.is_numeric && H5Pget_fill_value(*creation, H5T_NATIVE_DOUBLE, &fill) >= 0 &&
                         is_netcdf_default_fill(fill))
      variable.default_fill = fill;
    return variable;
  }

  bool has_global_attribute(const char* name) const override { return H5Aexists(*file_, name) > 0; }

  void read_slab(const ArrayVariable& variable, std::span<const std::size_t> start,
                 std::span<const std::size_t> count, double* values) const override {
    const std::vector<hsize_t> offsets(start.begin(), start.end()), sizes(count.begin(), count.end());
    const hdf5::Id dataset = H5Dopen2(*file_, variable.path.c_str(), H5P_DEFAULT),
                   space = H5Dget_space(*dataset),
                   memory = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
    if (H5Sselect_hyperslab(*space, H5S_SELECT_SET, offsets.data(), nullptr, sizes.data(), nullptr) < 0 ||
        H5Dread(*dataset, H5T_NATIVE_DOUBLE, *memory, *space, H5P_DEFAULT, values) < 0)
      throw InputError("its dataset {} cannot be read as numbers: {}", variable.path, hdf5::last_error());
  }

 private:
  hdf5::Id file_;
};

}  // namespace

std::unique_ptr<ArrayFile> open_hdf5_file(const std::filesystem::path& path) {
  return std::make_unique<Hdf5File>(path);
}

}  // namespace equipart
