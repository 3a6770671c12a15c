#pragma once

#include <cmath>

#include "io/array_file.hpp"

namespace equipart {

/// Converts stored values to physical ones, as sections 2.5.1 and 8.1 of the CF conventions specify. It
/// applies _FillValue or else the default fill, missing_value, valid_range, valid_min, valid_max, _Unsigned,
/// scale_factor and add_offset.
class CfDecoder {
 public:
  explicit CfDecoder(const ArrayVariable& variable);

  /// Missing values become NaN.
  void decode(std::span<double> values) const;
  /// The stored value that marks missing data: 0 if that is one of several.
  std::optional<double> get_nodata() const;

 private:
  std::vector<double> missing_values_;
  double valid_min_ = -INFINITY, valid_max_ = INFINITY;
  double scale_ = 1, offset_ = 0;
  double unsigned_offset_ = 0;  // 2^bits if a signed type holds unsigned values
};

}  // namespace equipart
