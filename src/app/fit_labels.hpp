#pragma once

#include "equipart/io/table.hpp"

namespace equipart {

/// The labels of two classes, as a table spells them. 1 and 1.0 are one label, and so are Yes and yes.
class ClassLabels {
 public:
  /// With `known` labels, no other is allowed.
  explicit ClassLabels(const std::vector<std::string>& known = {});

  /// The place of the present row's label among those seen so far. NaN if the cell has no value. Throws
  /// InputError at an unknown label.
  double place_of(const TableReader& table, std::size_t column);
  /// Whether there are too many for a reader to go on.
  bool overflows() const { return seen_.size() > 6; }

  /// Collective. The two labels of all ranks, the positive one last. Throws InputError unless there are two.
  std::vector<std::string> settle(const Comm& comm, const std::optional<std::string>& positive) const;
  /// -1 or 1, for each place.
  std::vector<double> signs(const std::vector<std::string>& classes) const;

 private:
  std::vector<std::string> seen_;
  bool is_closed_;
};

}  // namespace equipart
