#pragma once

#include <filesystem>

#include "equipart/space/partition.hpp"
#include "io/hdf5.hpp"

namespace equipart {

/// An HDF5 file that all ranks write. HDF5's calls are collective, so a rank that meets a failure notes it,
/// and keeps making them until all can agree on it. Every method but `note` is collective, and throws
/// OutputError on every rank.
class SharedFile {
 public:
  SharedFile(const Comm& comm, const std::filesystem::path& path);

  const hdf5::Id& id() const { return file_; }
  const std::string& name() const { return name_; }

  void note(bool succeeded);
  void agree();

  /// Writes or reads this rank's part of `layout`, from or to `values` on `held`, at an entry of any leading
  /// axis.
  void write(const hdf5::Id& dataset, const Partition& layout, const Box& held, const double* values,
             std::optional<hsize_t> entry = {});
  void read(const hdf5::Id& dataset, const Partition& layout, const Box& held, double* values,
            std::optional<hsize_t> entry = {});
  /// Where several groups of ranks each hold all of `layout`, only the group of rank 0 takes part.
  bool is_in_root_group(const Partition& layout) const;
  /// Rank 0 writes all of a dataset.
  void write_whole(const hdf5::Id& dataset, const double* values);

  /// All else in the file must have been closed.
  void close();

 private:
  template <class Transfer>
  void for_each_piece(const hdf5::Id& dataset, const Partition& layout, const Box& held,
                      std::optional<hsize_t> entry, const Transfer& transfer);

  Comm comm_;
  std::string name_;
  hdf5::Id file_;
  hdf5::Id together_ = H5Pcreate(H5P_DATASET_XFER);
  std::string failure_;
};

}  // namespace equipart
