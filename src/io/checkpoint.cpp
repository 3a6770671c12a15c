#include "equipart/io/checkpoint.hpp"

#include <cmath>
#include <fstream>
#include <numeric>
#include <sstream>

#include "equipart/io/output_folder.hpp"
#include "equipart/runtime/checksum.hpp"
#include "io/shared_file.hpp"

// The root attribute `contents` has a line "NAME CHECKSUM" for each dataset, and `checksum` covers it and
// `problem`.

namespace equipart {
namespace {

namespace fs = std::filesystem;
using hdf5::Id;

std::string in_hex(std::uint64_t sum) { return fmt::format("{:016x}", sum); }

std::vector<hsize_t> get_dataset_shape(const Partition& layout) {
  const Triple sizes = layout.sizes();
  return {sizes.rend() - layout.dimension(), sizes.rend()};
}

class Saving final : public Archive {
 public:
  Saving(const Comm& comm, const fs::path& path, const Grid* grid)
      : comm_(comm), path_(path), grid_(grid), file_(comm, path) {}

  bool is_loading() const override { return false; }

  void numbers(const std::string& name, std::vector<double>& values) override {
    const auto count = comm_.sum<std::int64_t>(comm_.is_root() ? std::ssize(values) : 0);
    file_.write_whole(create(name, {static_cast<hsize_t>(count)}), values.data());
    list(name, comm_.is_root() ? checksum(values, 0) : 0);
  }

  void field(const std::string& name, Field& values) override {
    const Block<double> filled = grid_->has_mask() ? grid_->to_block(values, NAN) : Block<double>();
    write_array(name, grid_->partition(), grid_->owned(), grid_->has_mask() ? filled.data() : values.data());
  }

  void block(const std::string& name, const Partition& layout, Block<double>& values) override {
    write_array(name, layout, values.box(), values.data());
  }

  void finish(std::string_view problem) {
    file_.note(hdf5::write_attribute(file_.id(), "format_version", Checkpoint::format_version));
    file_.note(hdf5::write_attribute(file_.id(), "problem", problem));
    file_.note(hdf5::write_attribute(file_.id(), "contents", contents_));
    file_.note(
        hdf5::write_attribute(file_.id(), "checksum", in_hex(checksum(contents_ + std::string(problem)))));
    file_.close();
  }

 private:
  /// `values` are on `held`, which contains this rank's part of `layout`.
  void write_array(const std::string& name, const Partition& layout, const Box& held, const double* values) {
    file_.write(create(name, get_dataset_shape(layout)), layout, held, values);
    start_flush(path_);
    const Box owned = layout.owned();
    const Triple sizes = layout.sizes(), held_sizes = held.sizes();
    std::uint64_t sum = 0;
    for_each_row(owned, [&](int j, int k) {
      const std::ptrdiff_t row = j - held[1].begin + std::ptrdiff_t{k - held[2].begin} * held_sizes[1];
      const double* first = values + row * held_sizes[0] + (owned[0].begin - held[0].begin);
      sum += checksum({first, first + owned[0].size()},
                      owned[0].begin + (j + std::uint64_t{1} * k * sizes[1]) * sizes[0]);
    });
    list(name, file_.is_in_root_group(layout) ? sum : 0);
  }

  Id create(const std::string& name, const std::vector<hsize_t>& shape) {
    require_disk(comm_, path_,
                 sizeof(double) * std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies()));
    const Id creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER);
    const Id space = H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
    Id dataset =
        H5Dcreate2(*file_.id(), name.c_str(), H5T_IEEE_F64LE, *space, H5P_DEFAULT, *creation, H5P_DEFAULT);
    file_.note(static_cast<bool>(dataset));
    file_.agree();
    return dataset;
  }

  void list(const std::string& name, std::uint64_t own_sum) {
    contents_ += fmt::format("{} {}\n", name, in_hex(comm_.sum(own_sum)));
  }

  Comm comm_;
  fs::path path_;
  const Grid* grid_;
  SharedFile file_;
  std::string contents_ = "\n";
};

/// Each rank opens the file on its own, so that damage cannot leave some waiting for others.
Id open_alone(const fs::path& path) {
  Id file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *hdf5::file_access());
  if (!file) throw InputError("it cannot be opened: {}", hdf5::last_error());
  return file;
}

Id open_dataset(const Id& file, const std::string& name) {
  Id dataset = H5Dopen2(*file, name.c_str(), H5P_DEFAULT);
  if (!dataset) throw InputError("its dataset {} cannot be opened: {}", name, hdf5::last_error());
  return dataset;
}

void read_box(const Id& dataset, int dimension, const Box& box, double* values) {
  const Id space = H5Dget_space(*dataset), memory = hdf5::space_of_box(box, dimension);
  if (!hdf5::select(space, dimension, box, Box{}) ||
      H5Dread(*dataset, H5T_NATIVE_DOUBLE, *memory, *space, H5P_DEFAULT, values) < 0)
    throw InputError("a dataset cannot be read: {}", hdf5::last_error());
}

/// Over this rank's share of a dataset's tiles, each of which is contiguous in the file.
std::uint64_t own_checksum(const Comm& comm, const Id& dataset) {
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  if (shape.empty() || shape.size() > 3) throw InputError("a dataset has {} axes", shape.size());
  Triple sizes{1, 1, 1}, tile{};
  std::ranges::reverse_copy(shape, sizes.begin());
  for (int axis = 0, room = 1 << 19; axis < 3;
       room = tile[axis] < sizes[axis] ? 1 : room / tile[axis], ++axis)
    tile[axis] = std::clamp(sizes[axis], 1, room);
  std::uint64_t sum = 0, turn = 0;
  std::vector<double> values;
  for_each_tile(Box::of(sizes), tile, [&](const Box& box) {
    if (static_cast<int>(turn++ % comm.size()) != comm.rank()) return;
    values.resize(box.count());
    read_box(dataset, static_cast<int>(shape.size()), box, values.data());
    sum += checksum(values,
                    box[0].begin + (box[1].begin + std::uint64_t{1} * box[2].begin * sizes[1]) * sizes[0]);
  });
  return sum;
}

class Loading final : public Archive {
 public:
  Loading(const Comm& comm, const fs::path& path, const Grid* grid) : comm_(comm), grid_(grid) {
    comm.agree([&] { file_ = open_alone(path); });
  }

  bool is_loading() const override { return true; }

  void numbers(const std::string& name, std::vector<double>& values) override {
    comm_.agree([&] {
      const Id dataset = open_dataset(file_, name);
      values.resize(hdf5::shape_of(dataset).at(0));
      if (!values.empty())
        read_box(dataset, 1, Box::of({static_cast<int>(values.size()), 1, 1}), values.data());
    });
  }

  void field(const std::string& name, Field& values) override {
    values = Field();  // to make room
    Block<double> cells(grid_->owned());
    block(name, grid_->partition(), cells);
    values = grid_->to_field(std::move(cells));
  }

  void block(const std::string& name, const Partition& layout, Block<double>& values) override {
    comm_.agree([&] {
      const Id dataset = open_dataset(file_, name);
      if (hdf5::shape_of(dataset) != get_dataset_shape(layout))
        throw InputError("its {} lies on another grid", name);
      read_box(dataset, layout.dimension(), values.box(), values.data());
    });
  }

 private:
  Comm comm_;
  const Grid* grid_;
  Id file_;
};

}  // namespace

void Checkpoint::save(const Comm& comm, const fs::path& path, std::string_view problem, const Grid* grid,
                      const Keep& keep) {
  require_disk(comm, path, 0);
  Saving saving(comm, path, grid);
  keep(saving);
  saving.finish(problem);
}

bool Checkpoint::is_checkpoint_file(const fs::path& path) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
  std::string start(signature.size(), '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (!signature.starts_with(start)) return false;
  const Id file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *hdf5::file_access());
  // A negative answer is an error, which only a damaged file gives.
  return !file || (H5Aexists(*file, "format_version") != 0 && H5Aexists(*file, "problem") != 0);
}

Checkpoint::Checkpoint(const Comm& comm, fs::path path) : comm_(comm), path_(std::move(path)) {
  Id file;
  std::istringstream contents;
  comm.agree([&] {
    file = open_alone(path_);
    version_ =
        static_cast<int>(hdf5::read_numbers(file, "format_version").value_or(std::vector{0.0}).front());
    if (version_ > format_version) return;
    problem_ = hdf5::read_text(file, "problem").value_or("");
    contents.str(hdf5::read_text(file, "contents").value_or(""));
    if (version_ < 1 || hdf5::read_text(file, "checksum") != in_hex(checksum(contents.str() + problem_)))
      throw InputError("its list of contents fails its checksum");
  });
  for (std::string name, expected; contents >> name >> expected; has_state_ = true) {
    std::uint64_t sum = 0;
    comm.agree([&] { sum = own_checksum(comm, open_dataset(file, name)); });
    if (in_hex(comm.sum(sum)) != expected) throw InputError("its dataset {} fails its checksum", name);
  }
}

void Checkpoint::load(const Grid* grid, const Keep& keep) const {
  concerning(path_.string(), [&] {
    Loading loading(comm_, path_, grid);
    keep(loading);
  });
}

}  // namespace equipart
