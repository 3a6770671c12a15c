#include "equipart/io/result_file.hpp"

#include <hdf5_hl.h>

#include <cmath>
#include <map>
#include <ranges>

#include "equipart/io/output_folder.hpp"
#include "io/cf_grid_mapping.hpp"
#include "io/shared_file.hpp"
#include "io/xdmf.hpp"

namespace equipart {

using hdf5::Id;

class ResultFile::Writer : SharedFile {
 public:
  Writer(const std::filesystem::path& path, Grid grid, const std::string& crs)
      : SharedFile(grid.comm(), path), path_(path), grid_(std::move(grid)), has_crs_(!crs.empty()) {
    note(hdf5::write_attribute(id(), "format_version", format_version));
    if (has_crs_) grid_.comm().agree([&] { mapping_ = describe_cf_grid_mapping(crs); });
    // CF requires a grid_mapping_name, and defines none for many projections.
    if (!has_crs_ || !mapping_.name.empty()) note(hdf5::write_attribute(id(), "Conventions", "CF-1.8"));
    if (has_crs_) {
      const Id creation = H5Pcreate(H5P_DATASET_CREATE);
      H5Pset_obj_track_times(*creation, false);  // so that equal runs give equal files
      const Id holder = H5Dcreate2(*id(), "crs", H5T_NATIVE_INT, *Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT,
                                   *creation, H5P_DEFAULT);
      note(hdf5::write_attribute(holder, "crs_wkt", crs));
      if (!mapping_.name.empty()) note(hdf5::write_attribute(holder, "grid_mapping_name", mapping_.name));
      for (const auto& [name, values] : mapping_.parameters)
        note(hdf5::write_attribute(holder, name.c_str(), values));
    }
    agree();
  }

  template <class Value>
  void set_attribute(const std::string& name, Value value) {
    note(hdf5::write_attribute(id(), name.c_str(), value));
    agree();
  }

  void append_time(double time) {
    if (times_.empty()) note(H5DSset_scale(*create("time", {}, true), "time") >= 0);
    times_.push_back(time);
    write_whole(extended("time"), times_.data());
    agree();
  }

  void write(const Quantity& quantity, const Block<double>& values) {
    const Partition layout = quantity.on_corners ? grid_.partition().corners() : grid_.partition();
    require_disk(grid_.comm(), path_, sizeof(double) * static_cast<double>(layout.whole().count()));
    if (!datasets_.contains(quantity.name)) declare(quantity, layout);
    const Id& dataset = quantity.in_time ? extended(quantity.name) : datasets_.at(quantity.name);
    const auto snapshot = quantity.in_time ? std::optional<hsize_t>(times_.size() - 1) : std::nullopt;
    SharedFile::write(dataset, layout, values.box(), values.data(), snapshot);
  }

  Block<double> read(const Quantity& quantity, std::size_t entry) {
    Block<double> values(grid_.owned());
    SharedFile::read(datasets_.at(quantity.name), grid_.partition(), values.box(), values.data(), entry);
    return values;
  }

  std::string xdmf() const { return describe_in_xdmf(name(), grid_.geometry(), quantities_, times_); }

  void close() {
    datasets_.clear();
    SharedFile::close();
  }

 private:
  const Id& create(const std::string& name, std::vector<hsize_t> shape, bool in_time) {
    const Id creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_attr_creation_order(*creation, H5P_CRT_ORDER_TRACKED);
    H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(*creation, false);
    std::vector<hsize_t> limits = shape, chunk = shape;
    if (in_time) {
      // A run may stop early, so the time axis grows. Its chunks are whole rows or planes, of about 16 MiB.
      hsize_t room = 1 << 21;
      for (hsize_t& size : std::views::reverse(chunk)) {
        const hsize_t pieces = (size + room - 1) / room;
        size = (size + pieces - 1) / pieces;
        room /= size;
      }
      chunk.insert(chunk.begin(), shape.empty() ? 64 : 1);
      shape.insert(shape.begin(), 0);
      limits.insert(limits.begin(), H5S_UNLIMITED);
      H5Pset_chunk(*creation, static_cast<int>(chunk.size()), chunk.data());
    }
    const Id space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), limits.data());
    Id& dataset = datasets_[name] =
        H5Dcreate2(*id(), name.c_str(), H5T_IEEE_F64LE, *space, H5P_DEFAULT, *creation, H5P_DEFAULT);
    note(static_cast<bool>(dataset));
    agree();
    return dataset;
  }

  const Id& extended(const std::string& name) {
    const Id& dataset = datasets_.at(name);
    std::vector<hsize_t> shape = hdf5::shape_of(dataset);
    shape.at(0) = times_.size();
    note(H5Dset_extent(*dataset, shape.data()) >= 0);
    agree();
    return dataset;
  }

  const Id& coordinates(int axis, bool on_corners) {
    const std::string name = axis_names()[axis] + (on_corners ? "_corner" : "");
    if (datasets_.contains(name)) return datasets_.at(name);
    const Geometry& geometry = grid_.geometry();
    const int count = geometry.cells[axis] + (on_corners ? 1 : 0);
    std::vector<double> values(grid_.comm().is_root() ? count : 1);
    for (int i = 0; i < std::ssize(values); ++i)
      values[i] = on_corners ? geometry.corner(axis, i) : geometry.centre(axis, i);
    const Id& dataset = create(name, {static_cast<hsize_t>(count)}, false);
    write_whole(dataset, values.data());
    note(H5DSset_scale(*dataset, name.c_str()) >= 0);
    if (!on_corners)
      note(hdf5::write_attribute(dataset, "axis", std::string(1, static_cast<char>('X' + axis))));
    if (has_crs_ && axis < 2) {
      note(hdf5::write_attribute(dataset, "standard_name", mapping_.standard_names[axis]));
      note(hdf5::write_attribute(dataset, "units", mapping_.units[axis]));
    }
    return dataset;
  }

  void declare(const Quantity& quantity, const Partition& layout) {
    std::vector<hid_t> scales;
    std::vector<hsize_t> shape;
    if (quantity.in_time) scales.push_back(*datasets_.at("time"));
    for (int axis = grid_.dimension() - 1; axis >= 0; --axis) {
      scales.push_back(*coordinates(axis, quantity.on_corners));
      shape.push_back(layout.sizes()[axis]);
    }
    const Id& dataset = create(quantity.name, shape, quantity.in_time);
    for (unsigned slot = 0; slot < scales.size(); ++slot)
      note(H5DSattach_scale(*dataset, scales[slot], slot) >= 0);
    if (!quantity.description.empty())
      note(hdf5::write_attribute(dataset, "long_name", quantity.description));
    if (quantity.has_gaps) note(hdf5::write_attribute(dataset, "_FillValue", std::array<double, 1>{NAN}));
    if (has_crs_) note(hdf5::write_attribute(dataset, "grid_mapping", "crs"));
    agree();
    quantities_.push_back(quantity);
  }

  std::filesystem::path path_;
  Grid grid_;
  bool has_crs_;
  CfGridMapping mapping_;
  std::map<std::string, Id> datasets_;
  std::vector<Quantity> quantities_;
  std::vector<double> times_;
};

ResultFile::ResultFile(const std::filesystem::path& path, const Grid& grid, const std::string& crs)
    : writer_(std::make_unique<Writer>(path, grid, crs)) {}
ResultFile::ResultFile(ResultFile&&) noexcept = default;
ResultFile& ResultFile::operator=(ResultFile&&) noexcept = default;
ResultFile::~ResultFile() = default;

void ResultFile::set_attribute(const std::string& name, std::string_view text) {
  writer_->set_attribute(name, text);
}
void ResultFile::set_attribute(const std::string& name, int value) { writer_->set_attribute(name, value); }
void ResultFile::append_time(double time) { writer_->append_time(time); }
void ResultFile::write(const Quantity& quantity, const Block<double>& values) {
  writer_->write(quantity, values);
}
Block<double> ResultFile::read(const Quantity& quantity, std::size_t entry) {
  return writer_->read(quantity, entry);
}
std::string ResultFile::xdmf() const { return writer_->xdmf(); }
void ResultFile::close() { writer_->close(); }

}  // namespace equipart
