#pragma once

#include <array>

/// Dormand and Prince's explicit pair of orders 5 and 4 (J. Comput. Appl. Math. 6, 1980). Its last stage is
/// the end of the step.
namespace equipart::dormand_prince {

constexpr int stages = 7;

using Row = std::array<double, stages>;
constexpr Row times{0, 0.2, 0.3, 0.8, 8. / 9, 1, 1};
constexpr std::array<Row, stages> weights{{
    {},
    {1. / 5},
    {3. / 40, 9. / 40},
    {44. / 45, -56. / 15, 32. / 9},
    {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
    {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
    {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
}};
/// The weights of the difference between the two orders.
constexpr Row error{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40};

}  // namespace equipart::dormand_prince
