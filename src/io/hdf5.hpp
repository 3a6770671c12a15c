#pragma once

#include <hdf5.h>

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "equipart/space/box.hpp"

/// A thin layer over HDF5's C interface. A failed call leaves its cause for last_error().
namespace equipart::hdf5 {

/// Sole owner of an identifier of any kind. It is false if the call that made it failed.
class Id {
 public:
  Id(hid_t id = H5I_INVALID_HID) : id_(id) {}  // NOLINT(google-explicit-constructor)
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// Keeps the library from printing its errors, and from locking files, which cluster file systems may refuse.
Id file_access();

/// The innermost cause of the last failure.
std::string last_error();

/// Slowest axis first.
std::vector<hsize_t> shape_of(const Id& dataset);
Id space_of_box(const Box& box, int dimension);

/// Selects `box` on the last `dimension` axes of `space`, where index 0 is `origin`, and `leading` on one
/// before.
bool select(const Id& space, int dimension, const Box& box, const Box& origin,
            std::optional<hsize_t> leading = {});

/// Cuts a box into pieces of at most 1 GiB, since MPI counts bytes in an int.
std::vector<Box> transfer_pieces(const Box& box);

std::optional<std::vector<double>> read_numbers(const Id& object, const char* attribute);
std::optional<std::string> read_text(const Id& object, const char* attribute);

bool write_attribute(const Id& object, const char* name, std::string_view text);
bool write_attribute(const Id& object, const char* name, std::span<const double> values);
bool write_attribute(const Id& object, const char* name, int value);

}  // namespace equipart::hdf5
