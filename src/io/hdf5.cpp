#include "io/hdf5.hpp"

#include <cstdlib>
#include <mutex>

#include "equipart/runtime/petsc.hpp"

namespace equipart::hdf5 {
namespace {

std::string& last_cause() {
  static std::string cause;
  return cause;
}

herr_t remember_cause(hid_t stack, void* /*unused*/) {
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* /*unused*/) -> herr_t {
    if (depth == 0 && error->desc != nullptr) last_cause() = error->desc;
    return 0;
  };
  return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, nullptr);
}

/// After a damaged file HDF5 cannot free all that it holds. It says so at length, if errors have a handler.
PetscErrorCode drop_handler() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return PetscErrorCode{};
}

bool write(const Id& object, const char* name, hid_t type, const Id& space, const void* data) {
  const Id attribute = H5Acreate2(*object, name, type, *space, H5P_DEFAULT, H5P_DEFAULT);
  return attribute && H5Awrite(*attribute, type, data) >= 0;
}

Id open_attribute(const Id& object, const char* name) {
  return H5Aexists(*object, name) > 0 ? H5Aopen(*object, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

}  // namespace

Id file_access() {
  H5Eset_auto2(H5E_DEFAULT, remember_cause, nullptr);
  static std::once_flag registered;
  std::call_once(registered, [] { check(PetscRegisterFinalize(drop_handler)); });
  Id access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7)
  H5Pset_file_locking(*access, false, true);
#endif
  return access;
}

std::string last_error() {
  // A failed system call is described with all its arguments, of which only the message is of use.
  constexpr std::string_view label = "error message = '";
  const std::string& cause = last_cause();
  const std::size_t found = cause.find(label), start = found + label.size();
  return found == std::string::npos ? cause : cause.substr(start, cause.find('\'', start) - start);
}

std::vector<hsize_t> shape_of(const Id& dataset) {
  const Id space = H5Dget_space(*dataset);
  std::vector<hsize_t> shape(std::max(H5Sget_simple_extent_ndims(*space), 0));
  H5Sget_simple_extent_dims(*space, shape.data(), nullptr);
  return shape;
}

Id space_of_box(const Box& box, int dimension) {
  std::vector<hsize_t> shape;
  for (int axis = dimension - 1; axis >= 0; --axis) shape.push_back(box[axis].size());
  return H5Screate_simple(dimension, shape.data(), nullptr);
}

bool select(const Id& space, int dimension, const Box& box, const Box& origin,
            std::optional<hsize_t> leading) {
  if (box.count() == 0) return H5Sselect_none(*space) >= 0;
  std::vector<hsize_t> start, count;
  if (leading) {
    start.push_back(*leading);
    count.push_back(1);
  }
  for (int axis = dimension - 1; axis >= 0; --axis) {
    start.push_back(box[axis].begin - origin[axis].begin);
    count.push_back(box[axis].size());
  }
  return H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr) >= 0;
}

std::vector<Box> transfer_pieces(const Box& box) {
  Triple sizes{};
  int room = 1 << 27;
  for (int axis = 0; axis < 3; ++axis) {
    sizes[axis] = std::clamp(box[axis].size(), 1, room);
    room /= sizes[axis];
  }
  std::vector<Box> pieces;
  for_each_tile(box, sizes, [&](const Box& piece) { pieces.push_back(piece); });
  return pieces;
}

std::optional<std::vector<double>> read_numbers(const Id& object, const char* attribute) {
  const Id source = open_attribute(object, attribute);
  if (!source) return std::nullopt;
  std::vector<double> values(std::max<hssize_t>(H5Sget_simple_extent_npoints(*Id(H5Aget_space(*source))), 0));
  if (values.empty() || H5Aread(*source, H5T_NATIVE_DOUBLE, values.data()) < 0) return std::nullopt;
  return values;
}

std::optional<std::string> read_text(const Id& object, const char* attribute) {
  const Id source = open_attribute(object, attribute);
  if (!source || H5Sget_simple_extent_npoints(*Id(H5Aget_space(*source))) != 1) return std::nullopt;
  const Id type = H5Aget_type(*source);
  if (H5Tget_class(*type) != H5T_STRING) return std::nullopt;
  if (H5Tis_variable_str(*type) > 0) {
    char* held = nullptr;
    if (H5Aread(*source, *type, static_cast<void*>(&held)) < 0 || held == nullptr) return std::nullopt;
    std::string text = held;
    H5free_memory(held);
    return text;
  }
  std::string text(H5Tget_size(*type), '\0');
  if (H5Aread(*source, *type, text.data()) < 0) return std::nullopt;
  return text.substr(0, text.find('\0'));
}

bool write_attribute(const Id& object, const char* name, std::string_view text) {
  const Id type = H5Tcopy(H5T_C_S1);  // of fixed length, as netCDF readers expect
  H5Tset_size(*type, text.size() + 1);
  H5Tset_cset(*type, H5T_CSET_UTF8);
  return write(object, name, *type, H5Screate(H5S_SCALAR), std::string(text).c_str());
}

bool write_attribute(const Id& object, const char* name, std::span<const double> values) {
  return write(object, name, H5T_NATIVE_DOUBLE,
               space_of_box(Box::of({static_cast<int>(values.size()), 1, 1}), 1), values.data());
}

bool write_attribute(const Id& object, const char* name, int value) {
  return write(object, name, H5T_NATIVE_INT, H5Screate(H5S_SCALAR), &value);
}

}  // namespace equipart::hdf5
