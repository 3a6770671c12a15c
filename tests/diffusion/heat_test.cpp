#include "equipart/diffusion/heat.hpp"

#include <cmath>
#include <numbers>

#include "support/support.hpp"

namespace equipart {
namespace {

using std::numbers::pi;

/// The cell average of 1 + cos(pi x / X) cos(2 pi y / Y) / 2, after the mode has decayed for `time`.
double mode(const HeatField& heat, int i, int j, double time) {
  const Triple cells = heat.partition().sizes();
  double value = 0.5;
  for (const int axis : {0, 1}) {
    const double turn = (axis + 1) * pi / cells[axis], at = axis == 0 ? i : j;
    value *= (std::sin(turn * (at + 1)) - std::sin(turn * at)) / turn *
             std::exp(-time * std::pow(turn / heat.spacing()[axis], 2));
  }
  return 1 + value;
}

HeatField one_mode(const Triple& cells) {
  HeatField heat(Partition(test::comm(), 2, cells), {1, 1.5, 1});
  const Box owned = heat.partition().owned();
  for_each_row(owned, [&](int j, int) {
    for (int i = owned[0].begin; i < owned[0].end; ++i)
      *heat.overwrite().at(i, j) = static_cast<float>(mode(heat, i, j, 0));
  });
  return heat;
}

double error(const HeatField& heat, double time) {
  double largest = 0;
  const Box owned = heat.partition().owned();
  for_each_row(owned, [&](int j, int) {
    for (int i = owned[0].begin; i < owned[0].end; ++i)
      largest = std::max(largest, std::abs(*heat.values().at(i, j) - mode(heat, i, j, time)));
  });
  return test::comm().max(largest);
}

TEST(Heat, AModeDecaysAtItsRate) {
  for (const double time : {0.1, 0.3, 1.0, 400.0}) {
    HeatField heat = one_mode({53, 47, 1}), later(heat.partition(), heat.spacing());
    heat.diffuse(time, later);
    EXPECT_LT(error(later, time), 1e-5) << time;
  }
}

TEST(Heat, CoarseningGivesTheCoarseCellAveragesForAnySize) {
  for (const Triple& cells : {Triple{200, 160, 1}, Triple{201, 157, 1}, Triple{31, 40, 1}}) {
    EXPECT_LT(error(one_mode(cells).coarsened({(cells[0] + 1) / 2, (cells[1] + 1) / 2, 1}), 0), 1e-6)
        << cells[0];
  }
}

}  // namespace
}  // namespace equipart
