#include "io/shared_file.hpp"

#include "equipart/runtime/error.hpp"

namespace equipart {

using hdf5::Id;

SharedFile::SharedFile(const Comm& comm, const std::filesystem::path& path)
    : comm_(comm), name_(path.filename()) {
  const Id access = hdf5::file_access();
  const Id creation = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_link_creation_order(*creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_attr_creation_order(*creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_obj_track_times(*creation, false);  // so that equal runs give equal files
  H5Pset_libver_bounds(*access, H5F_LIBVER_V18,
                       H5F_LIBVER_V18);  // for attributes past 64 KiB, and checksums on metadata
  if (comm.size() > 1) {
    H5Pset_fapl_mpio(*access, comm.get(), MPI_INFO_NULL);
    H5Pset_coll_metadata_write(*access, true);
    H5Pset_dxpl_mpio(*together_, H5FD_MPIO_COLLECTIVE);
  }
  file_ = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, *creation, *access);
  note(static_cast<bool>(file_));
  agree();
}

void SharedFile::note(bool succeeded) {
  if (!succeeded && failure_.empty())
    failure_ = fmt::format("{} cannot be written: {}", name_, hdf5::last_error());
}

void SharedFile::agree() {
  const std::string failure = comm_.first_text(failure_);
  if (!failure.empty()) throw OutputError("{}", failure);
}

bool SharedFile::is_in_root_group(const Partition& layout) const {
  return layout.comm().size() == comm_.size() || layout.comm().any(comm_.is_root());
}

template <class Transfer>
void SharedFile::for_each_piece(const Id& dataset, const Partition& layout, const Box& held,
                                std::optional<hsize_t> entry, const Transfer& transfer) {
  const Id space = H5Dget_space(*dataset), memory = hdf5::space_of_box(held, layout.dimension());
  std::vector<Box> pieces;
  if (is_in_root_group(layout)) pieces = hdf5::transfer_pieces(layout.owned());
  pieces.resize(comm_.max(static_cast<int>(pieces.size())), Box::of({0, 0, 0}));
  for (const Box& piece : pieces) {
    note(hdf5::select(space, layout.dimension(), piece, layout.whole(), entry));
    note(hdf5::select(memory, layout.dimension(), piece, held));
    note(transfer(*memory, *space) >= 0);
    agree();
  }
}

void SharedFile::write(const Id& dataset, const Partition& layout, const Box& held, const double* values,
                       std::optional<hsize_t> entry) {
  for_each_piece(dataset, layout, held, entry, [&](hid_t memory, hid_t space) {
    return H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, memory, space, *together_, values);
  });
}

void SharedFile::read(const Id& dataset, const Partition& layout, const Box& held, double* values,
                      std::optional<hsize_t> entry) {
  for_each_piece(dataset, layout, held, entry, [&](hid_t memory, hid_t space) {
    return H5Dread(*dataset, H5T_NATIVE_DOUBLE, memory, space, *together_, values);
  });
}

void SharedFile::write_whole(const Id& dataset, const double* values) {
  const Id space = H5Dget_space(*dataset);
  if (H5Sget_simple_extent_npoints(*space) == 0) return;
  if (!comm_.is_root()) H5Sselect_none(*space);
  const double unread = 0;
  note(H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, *space, *space, *together_,
                comm_.is_root() ? values : &unread) >= 0);
}

void SharedFile::close() {
  note(H5Fclose(file_.release()) >= 0);
  agree();
}

}  // namespace equipart
