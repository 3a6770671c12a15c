#pragma once

#include "diffusion/walled_heat.hpp"
#include "equipart/space/halo.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// The flow of one step of the diffusion, on the cell corners: the mass F that crosses a face in the step, in
/// cells, and q before and after it. As s goes from 0 to 1, the velocity F / ((1 - s) before + s after)
/// carries the one density exactly to the other, however long the step.
template <int D>
class WallFlow {
 public:
  static constexpr int before = D, after = D + 1;  ///< lanes of a node, which begins with F
  static constexpr int width = D < 3 ? 4 : 8;
  using Node = simd::Pack<float, width>;

  /// Collective.
  WallFlow(const Grid& grid, const WalledHeat& heat);

  /// Collective. Takes up the step that `heat` has just made. `cover` must follow.
  void update(const WalledHeat& heat);
  /// Collective. Makes the nodes and the clearance valid on `reach` layers around the owned cells.
  void cover(int reach);

  /// `width` floats along x for each corner.
  const Block<float>& nodes() const { return nodes_; }
  /// On the same indices, which reach past the covered cells: the steps along the axes from each cell to the
  /// nearest that is outside the mask or not covered.
  const Block<int>& clearance() const { return clearance_; }

  /// Bit c says that the cell on side c of a corner of the owned cells is inside. Bit a of c says that this
  /// is the upper side along axis a.
  unsigned cells_around(const Triple& corner) const { return *around_.at(corner[0], corner[1], corner[2]); }

 private:
  /// A corner whose flux along an axis is that of the next corner along it.
  struct Pocket {
    Triple corner;
    int axis, inward;
  };

  void find_pockets();
  void fill_nodes();
  void fill_pockets();
  void measure_clearance(const Wanted& cells);
  float* node_at(const Triple& corner) { return nodes_.at(width * corner[0], corner[1], corner[2]); }

  Grid grid_;
  std::array<double, D> per_side_squared_;  // in the shortest side
  Block<int> inside_;
  Block<std::uint8_t> around_;
  std::vector<Pocket> pockets_;
  Block<double> potential_, ratio_;  // 0 outside the mask
  Block<float> nodes_;
  Block<int> clearance_;
};

}  // namespace equipart
