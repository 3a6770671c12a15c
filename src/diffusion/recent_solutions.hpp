#pragma once

#include <array>
#include <vector>

#include "equipart/space/archive.hpp"
#include "equipart/space/grid.hpp"
#include "runtime/vectors.hpp"

namespace equipart {

/// Collective. Saves or loads a vector with an entry for each site of `grid`.
void serialize_vector(Archive& archive, const std::string& name, const Grid& grid, Vec vector);

/// Guesses the solution of (shift - laplacian) x = b as the combination of the last few solutions, at other
/// shifts, that has the least error in energy. Every method is collective.
class RecentSolutions {
 public:
  void guess(double shift, Vec b, Vec x) const;
  /// `image` is (shift - laplacian) x.
  void remember(double shift, Vec x, Vec image);
  /// Saves or loads the solutions, which have the layout of `prototype` on the sites of `grid`.
  void serialize(Archive& archive, const Grid& grid, Vec prototype);

 private:
  static constexpr int capacity = 6;
  using Products = std::array<std::array<double, capacity>, capacity>;

  std::array<OwnedVec, capacity> owners_;
  std::vector<Vec> solutions_;
  int next_ = 0;
  Products mass_{}, stiffness_{};  // x_i . x_j and -x_i . laplacian x_j
};

}  // namespace equipart
