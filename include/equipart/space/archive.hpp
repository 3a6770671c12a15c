#pragma once

#include <span>
#include <string>
#include <vector>

#include "equipart/space/block.hpp"
#include "equipart/space/field.hpp"
#include "equipart/space/partition.hpp"

namespace equipart {

/// Where a long solver keeps its state. The same calls save it and load it, so the two cannot differ. Every
/// method is collective. Names are part of the format of a checkpoint.
class Archive {
 public:
  Archive() = default;
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  virtual bool is_loading() const = 0;
  /// Saves those of rank 0, and loads them on every rank.
  virtual void numbers(const std::string& name, std::vector<double>& values) = 0;
  /// It may be loaded on other ranks than saved it.
  virtual void field(const std::string& name, Field& values) = 0;
  /// An array on any index space. Saves the part of `values` that this rank owns in `layout`, and loads all
  /// of `values`, whose box must lie within `layout`.
  virtual void block(const std::string& name, const Partition& layout, Block<double>& values) = 0;

  /// A short string, stored as the codes of its bytes.
  void text(const std::string& name, std::string& value) {
    std::vector<double> codes(value.begin(), value.end());
    numbers(name, codes);
    value.assign(codes.begin(), codes.end());
  }

  /// Several numbers, counts or flags.
  template <class... Numbers>
  void scalars(const std::string& name, Numbers&... values) {
    std::vector<double> all{static_cast<double>(values)...};
    numbers(name, all);
    std::size_t next = 0;
    ((values = static_cast<Numbers>(all.at(next++))), ...);
  }
};

}  // namespace equipart
