#include <fmt/ranges.h>

#include <set>

#include "equipart/io/projection.hpp"
#include "io/cf_axes.hpp"
#include "io/cf_decoder.hpp"
#include "io/cf_grid_mapping.hpp"
#include "io/readers.hpp"
#include "io/text_fields.hpp"

// A variable of a netCDF or HDF5 file as a raster.

namespace equipart {
namespace {

/// Those that are not the coordinates, bounds or grid mapping of another.
std::vector<ArrayVariable> list_data_variables(const ArrayFile& file, const std::vector<std::string>& paths) {
  std::vector<ArrayVariable> variables;
  std::set<std::string, std::less<>> referenced;
  for (const std::string& path : paths) {
    auto variable = file.find_variable(path);
    if (!variable) continue;
    for (const char* attribute : {"bounds", "climatology", "coordinates", "grid_mapping"}) {
      const std::string listed = variable->get_text(attribute);
      std::vector<std::string_view> names;
      split_fields(listed, ' ', names);
      for (const std::string_view name : names) referenced.emplace(name);
    }
    if (variable->is_numeric && !variable->is_dimension_scale && !variable->dimensions.empty())
      variables.push_back(std::move(*variable));
  }
  std::erase_if(variables,
                [&](const ArrayVariable& variable) { return referenced.contains(variable.get_name()); });
  return variables;
}

ArrayVariable select_variable(const ArrayFile& file, const RasterOptions& options) {
  for (const std::string& name :
       {options.dataset.value_or(options.likely_dataset), options.dataset.value_or("density")}) {
    if (auto variable = find_referenced_variable(file, {}, name)) return std::move(*variable);
  }
  const std::vector<std::string> paths = file.list_variables();
  std::vector<ArrayVariable> candidates = list_data_variables(file, paths);
  if (options.dataset) {
    std::erase_if(candidates,
                  [&](const ArrayVariable& variable) { return variable.get_name() != options.dataset; });
  } else if (std::ranges::any_of(
                 candidates, [](const ArrayVariable& variable) { return variable.dimensions.size() > 1; })) {
    std::erase_if(candidates, [](const ArrayVariable& variable) { return variable.dimensions.size() == 1; });
  }
  if (candidates.size() == 1) return std::move(candidates[0]);
  throw InputError("it has no dataset \"{}\"; it holds: {}", options.dataset.value_or("density"),
                   fmt::join(std::span(paths).first(std::min<std::size_t>(paths.size(), 30)), ", "));
}

/// xarray operations drop the attribute grid_mapping, but keep rioxarray's mapping among the coordinates.
std::optional<ArrayVariable> find_grid_mapping(const ArrayFile& file, const ArrayVariable& variable) {
  const std::string name = variable.get_text("grid_mapping");
  const bool is_coordinate = name.empty() && variable.get_text("coordinates").contains("spatial_ref");
  return find_referenced_variable(file, variable,
                                  is_coordinate ? "spatial_ref" : name.substr(0, name.find(':')));
}

class CfReader final : public Raster::Reader {
 public:
  CfReader(std::unique_ptr<ArrayFile> file, const std::filesystem::path& path, const RasterOptions& options)
      : file_(std::move(file)),
        variable_(select_variable(*file_, options)),
        decoder_(variable_),
        axes_(identify_cf_axes(*file_, variable_)),
        slab_start_(axes_.size()) {
    if (!variable_.is_numeric) throw InputError("its dataset {} does not hold numbers", variable_.path);
    info.nodata = decoder_.get_nodata();
    assign_axes(options.band);
    if (time_axis_) read_time_axis(axes_[*time_axis_]);
    read_geometry(path);
  }

  RasterWindow read(const Box& window, std::size_t entry) override {
    RasterWindow result{Block<double>(window), {}};
    if (window.count() == 0) return result;
    std::vector<std::size_t> start = slab_start_, count(axes_.size(), 1);
    if (time_axis_) start[*time_axis_] = times_descend_ ? info.times.size() - 1 - entry : entry;
    for (std::size_t axis = 0; axis < space_axes_.size(); ++axis) {
      start[space_axes_[axis]] =
          descends_[axis] ? info.geometry.cells[axis] - window[axis].end : window[axis].begin;
      count[space_axes_[axis]] = window[axis].size();
    }
    if (std::ranges::is_sorted(space_axes_, std::greater())) {
      file_->read_slab(variable_, start, count, result.values.data());
    } else {
      read_transposed(start, count, result.values);
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (descends_[axis]) reverse_axis(result.values, axis);
    }
    decoder_.decode({result.values.data(), window.count()});
    return result;
  }

 private:
  /// Sorts the dimensions into those of space, the time, and those that have a fixed index.
  void assign_axes(std::optional<int> band) {
    using enum CfAxis::Role;
    // A result of this program keeps a z of one cell. In any other file such an axis is a label.
    const bool keeps_singletons = file_->has_global_attribute("format_version");
    std::array<std::optional<std::size_t>, 3> by_role;
    std::vector<std::size_t> unidentified, fixed;
    for (std::size_t index = axes_.size(); index-- > 0;) {
      const CfAxis::Role role = axes_.size() > 1 ? axes_[index].role : x;
      if (role == time && !time_axis_ && !band && (axes_[index].coordinate || axes_[index].size > 1)) {
        time_axis_ = index;
      } else if (role < time && !by_role[static_cast<int>(role)]) {
        by_role[static_cast<int>(role)] = index;
      } else {
        (role == time ? fixed : unidentified).push_back(index);
      }
    }
    const bool has_named_plane = by_role[0] && by_role[1];
    for (const std::size_t index : unidentified) {
      auto* const slot = std::ranges::find(by_role, std::optional<std::size_t>());
      if (slot == by_role.end() || (has_named_plane && !axes_[index].name.empty())) {
        fixed.push_back(index);
      } else {
        *slot = index;
      }
    }
    if (const auto vertical = by_role[2]; vertical && by_role[0] && by_role[1]) {
      const bool is_label = axes_[*vertical].size == 1 && !axes_[*vertical].name.empty() && !keeps_singletons;
      if (band || is_label) fixed.push_back(*vertical), by_role[2].reset();
    }
    for (const auto& index : by_role) {
      if (index) space_axes_.push_back(*index);
    }
    select_band(std::move(fixed), band);
  }

  /// Bands count through the `fixed` dimensions with the last fastest, as in GDAL.
  void select_band(std::vector<std::size_t> fixed, std::optional<int> band) {
    std::ranges::sort(fixed, std::greater());
    std::size_t band_count = 1, remainder = band.value_or(1) - 1;
    std::vector<std::string> names;
    for (const std::size_t index : fixed) {
      const std::size_t size = axes_[index].size;
      if (size == 0) throw InputError("its axis {} is empty", axes_[index].name);
      if (size > 1) names.push_back(axes_[index].name.empty() ? std::to_string(index) : axes_[index].name);
      band_count *= size;
      slab_start_[index] = remainder % size;
      remainder /= size;
    }
    if (!band && time_axis_ && band_count > 1) band_count *= axes_[*time_axis_].size;
    if (remainder > 0 || (!band && band_count > 1)) {
      throw InputError("it has {} band(s){}{}; the band must be one from 1 to {}", band_count,
                       names.empty() ? "" : " along ", fmt::join(names, ", "), band_count);
    }
  }

  void read_time_axis(const CfAxis& axis) {
    info.times = read_cf_times(*file_, axis);
    times_descend_ = info.times.front() > info.times.back();
    if (times_descend_) std::ranges::reverse(info.times);
    info.time_units = axis.coordinate->get_text("units");
    info.calendar = axis.coordinate->get_text("calendar");
  }

  void read_geometry(const std::filesystem::path& path) {
    std::vector<std::size_t> sizes;
    sizes.reserve(space_axes_.size());
    for (const std::size_t index : space_axes_) sizes.push_back(axes_[index].size);
    Geometry& geometry = info.geometry = unit_cells(sizes);
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      if (!axes_[space_axes_[axis]].coordinate) continue;
      const auto [first, last] = read_cf_edges(*file_, axes_[space_axes_[axis]]);
      descends_[axis] = first > last;
      geometry.lower[axis] = std::min(first, last);
      geometry.upper[axis] = std::max(first, last);
      info.has_coordinates = true;
    }
    if (geometry.dimension < 2) return;
    const CfAxis &x = axes_[space_axes_[0]], &y = axes_[space_axes_[1]];
    if (!x.coordinate || !y.coordinate) return;
    if (const auto mapping = find_grid_mapping(*file_, variable_))
      info.crs = read_cf_crs(path, variable_, *mapping);
    // Axes that only have the names lon and lat may hold indices.
    const bool may_be_degrees =
        !y.coordinate->get_text("units").empty() ||
        std::max(-geometry.centre(1, 0), geometry.centre(1, geometry.cells[1] - 1)) <= 90;
    if (info.crs.empty() && x.is_geographic && y.is_geographic && may_be_degrees) info.crs = lon_lat_crs();
    for (const int axis : {0, 1}) {
      const double factor =
          get_factor_to_crs_unit((axis == 0 ? x : y).coordinate->get_text("units"), info.crs);
      geometry.lower[axis] *= factor;
      geometry.upper[axis] *= factor;
    }
    info.georeferenced = !info.crs.empty() || !file_->has_global_attribute("format_version");
  }

  void read_transposed(std::span<const std::size_t> start, std::span<const std::size_t> count,
                       Block<double>& values) const {
    const Box& window = values.box();
    Buffer<double> slab(window.count());
    file_->read_slab(variable_, start, count, slab.data());
    std::array<std::size_t, 3> strides{1, 1, 1};
    for (std::size_t axis = 0; axis < space_axes_.size(); ++axis) {
      for (const std::size_t size : count.subspan(space_axes_[axis] + 1)) strides[axis] *= size;
    }
    for_each_tile(window, {32, 32, 32}, [&](const Box& tile) {
      for_each_row(tile, [&](int j, int k) {
        const double* row =
            slab.data() + (j - window[1].begin) * strides[1] + (k - window[2].begin) * strides[2];
        for (int i = tile[0].begin; i < tile[0].end; ++i)
          *values.at(i, j, k) = row[(i - window[0].begin) * strides[0]];
      });
    });
  }

  static void reverse_axis(Block<double>& values, int axis) {
    const std::ptrdiff_t stride = values.stride(axis), size = values.box()[axis].size();
    for (double *first = values.data(), *end = first + values.box().count(); first < end;
         first += stride * size) {
      for (std::ptrdiff_t index = 0; index < size / 2; ++index)
        std::swap_ranges(first + index * stride, first + (index + 1) * stride,
                         first + (size - 1 - index) * stride);
    }
  }

  std::unique_ptr<ArrayFile> file_;
  ArrayVariable variable_;
  CfDecoder decoder_;
  std::vector<CfAxis> axes_;
  std::vector<std::size_t> slab_start_;  // along each dimension that has a fixed index
  std::vector<std::size_t> space_axes_;  // the indices in axes_ of x, y and z
  std::optional<std::size_t> time_axis_;
  std::array<bool, 3> descends_{};
  bool times_descend_ = false;
};

}  // namespace

std::unique_ptr<Raster::Reader> open_cf_raster(std::unique_ptr<ArrayFile> file,
                                               const std::filesystem::path& path,
                                               const RasterOptions& options) {
  return std::make_unique<CfReader>(std::move(file), path, options);
}

}  // namespace equipart
