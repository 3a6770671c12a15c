#pragma once

#include <functional>

#include "dynamics/face_velocity.hpp"

namespace equipart {

enum class Form {
  advective,  ///< q_t + g . grad q = 0, which keeps values
  flux        ///< q_t + div(g q) = 0, which keeps amounts
};

/// Takes the new values of consecutive cells in row j, k.
using RowSink = std::function<void(Range i, int j, int k, const double* values)>;

/// Carries the cells of `box` along one axis. Each gets what lay between the places that its two faces came
/// from: the amount, or in advective form the mean.
///
/// Within a cell the old profile is a parabola that stays between the neighbours' values. So this is of third
/// order where the field is smooth, and makes no new extrema. `source` is NaN outside the walls, and holds
/// two cells more than the faces travel. They may travel many cells, but only one where there is a mask, and
/// no cell may stretch by over half.
void remap(const Block<double>& source, const Box& box, int axis, const FaceMotion& faces, double step,
           Form form, const RowSink& sink);

}  // namespace equipart
