#include <netcdf.h>

#include <algorithm>
#include <array>

#include "equipart/runtime/error.hpp"
#include "io/array_file.hpp"

namespace equipart {
namespace {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

void check_netcdf(int status) {
  if (status != NC_NOERR) throw InputError("it cannot be read as netCDF: {}", nc_strerror(status));
}

bool is_numeric_type(nc_type type) { return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR; }
bool is_integer_type(nc_type type) { return is_numeric_type(type) && type != NC_FLOAT && type != NC_DOUBLE; }

const std::map<nc_type, double>& get_default_fills() {
  static const std::map<nc_type, double> fills{{NC_SHORT, NC_FILL_SHORT},
                                               {NC_USHORT, NC_FILL_USHORT},
                                               {NC_INT, NC_FILL_INT},
                                               {NC_UINT, NC_FILL_UINT},
                                               {NC_INT64, static_cast<double>(NC_FILL_INT64)},
                                               {NC_UINT64, static_cast<double>(NC_FILL_UINT64)},
                                               {NC_FLOAT, NC_FILL_FLOAT},
                                               {NC_DOUBLE, NC_FILL_DOUBLE}};
  return fills;
}

std::string get_group_prefix(int group) {
  std::size_t length = 0;
  check_netcdf(nc_inq_grpname_len(group, &length));
  std::string path(length + 1, '\0');
  check_netcdf(nc_inq_grpname_full(group, nullptr, path.data()));
  return length > 1 ? path.substr(1, length - 1) + '/' : "";
}

void list_group_variables(int group, std::vector<std::string>& paths) {
  int count = 0;
  check_netcdf(nc_inq_nvars(group, &count));
  for (int variable = 0; variable < count; ++variable) {
    NetcdfName name{};
    check_netcdf(nc_inq_varname(group, variable, name.data()));
    paths.push_back(get_group_prefix(group) + name.data());
  }
  check_netcdf(nc_inq_grps(group, &count, nullptr));
  std::vector<int> children(count);
  check_netcdf(nc_inq_grps(group, nullptr, children.data()));
  for (const int child : children) list_group_variables(child, paths);
}

/// The coordinate variable has the dimension's name, and is in `group` or one of its ancestors.
ArrayVariable::Dimension read_netcdf_dimension(int group, int id) {
  NetcdfName name{};
  std::size_t size = 0;
  check_netcdf(nc_inq_dim(group, id, name.data(), &size));
  do {
    if (int variable = 0; nc_inq_varid(group, name.data(), &variable) == NC_NOERR)
      return {name.data(), size, get_group_prefix(group) + name.data()};
  } while (nc_inq_grp_parent(group, &group) == NC_NOERR);
  return {name.data(), size};
}

void read_netcdf_attribute(int group, int id, int index, ArrayVariable& variable) {
  NetcdfName name{};
  nc_type type = NC_NAT;
  std::size_t length = 0;
  check_netcdf(nc_inq_attname(group, id, index, name.data()));
  check_netcdf(nc_inq_att(group, id, name.data(), &type, &length));
  if (type == NC_CHAR) {
    std::string text(length, '\0');
    check_netcdf(nc_get_att_text(group, id, name.data(), text.data()));
    variable.text_attributes[name.data()] = text.substr(0, text.find('\0'));
  } else if (type == NC_STRING && length == 1) {
    char* text = nullptr;
    check_netcdf(nc_get_att_string(group, id, name.data(), &text));
    variable.text_attributes[name.data()] = text != nullptr ? text : "";
    nc_free_string(1, &text);
  } else if (is_numeric_type(type) && length > 0) {
    std::vector<double> values(length);
    check_netcdf(nc_get_att_double(group, id, name.data(), values.data()));
    variable.numeric_attributes[name.data()] = {std::move(values), is_integer_type(type)};
  }
}

class NetcdfFile final : public ArrayFile {
 public:
  explicit NetcdfFile(const std::filesystem::path& path) {
    // libnetcdf parses a relative name as a URL if it can.
    check_netcdf(nc_open(std::filesystem::canonical(path).c_str(), NC_NOWRITE, &root_));
  }
  ~NetcdfFile() override { nc_close(root_); }

  std::vector<std::string> list_variables() const override {
    std::vector<std::string> paths;
    list_group_variables(root_, paths);
    return paths;
  }

  std::optional<ArrayVariable> find_variable(const std::string& path) const override {
    const auto location = locate_variable(path);
    if (!location) return std::nullopt;
    const auto [group, id] = *location;
    nc_type type = NC_NAT;
    int rank = 0, attribute_count = 0;
    std::array<int, NC_MAX_VAR_DIMS> dimension_ids{};
    check_netcdf(nc_inq_var(group, id, nullptr, &type, &rank, dimension_ids.data(), &attribute_count));
    ArrayVariable variable{
        .path = path, .is_numeric = is_numeric_type(type), .is_integer = is_integer_type(type)};
    check_netcdf(nc_inq_type(group, type, nullptr, &variable.element_bytes));
    for (int axis = 0; axis < rank; ++axis)
      variable.dimensions.push_back(read_netcdf_dimension(group, dimension_ids[axis]));
    variable.is_dimension_scale = rank == 1 && variable.dimensions[0].name == variable.get_name();
    if (get_default_fills().contains(type)) variable.default_fill = get_default_fills().at(type);
    for (int index = 0; index < attribute_count; ++index) read_netcdf_attribute(group, id, index, variable);
    return variable;
  }

  bool has_global_attribute(const char* name) const override {
    return nc_inq_att(root_, NC_GLOBAL, name, nullptr, nullptr) == NC_NOERR;
  }

  void read_slab(const ArrayVariable& variable, std::span<const std::size_t> start,
                 std::span<const std::size_t> count, double* values) const override {
    const auto [group, id] = locate_variable(variable.path).value();
    check_netcdf(nc_get_vara_double(group, id, start.data(), count.data(), values));
  }

  /// libnetcdf returns zeros past the end of a file in a classic format.
  void check_not_truncated(std::uintmax_t file_bytes) const {
    int format = 0;
    check_netcdf(nc_inq_format(root_, &format));
    if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) return;
    double data_bytes = 0;
    for (const std::string& path : list_variables()) {
      const ArrayVariable variable = find_variable(path).value();
      auto bytes = static_cast<double>(variable.element_bytes);
      for (const auto& dimension : variable.dimensions) bytes *= static_cast<double>(dimension.size);
      data_bytes += bytes;
    }
    if (data_bytes > static_cast<double>(file_bytes))
      throw InputError("it is truncated: it has {} bytes, but its variables need {}", file_bytes, data_bytes);
  }

 private:
  /// The ids of the group and of the variable.
  std::optional<std::array<int, 2>> locate_variable(const std::string& path) const {
    const std::size_t name_start = path.rfind('/') + 1;
    int group = root_, id = 0;
    if (name_start > 1 &&
        nc_inq_grp_full_ncid(root_, path.substr(0, name_start - 1).c_str(), &group) != NC_NOERR)
      return std::nullopt;
    if (nc_inq_varid(group, path.c_str() + name_start, &id) != NC_NOERR) return std::nullopt;
    return std::array{group, id};
  }

  int root_ = 0;
};

}  // namespace

bool is_netcdf_default_fill(double value) {
  return std::ranges::any_of(get_default_fills(), [=](const auto& entry) { return entry.second == value; });
}

std::unique_ptr<ArrayFile> open_netcdf_file(const std::filesystem::path& path) {
  auto file = std::make_unique<NetcdfFile>(path);
  file->check_not_truncated(std::filesystem::file_size(path));
  return file;
}

}  // namespace equipart
