#pragma once

#include <array>

/// The implicit half of Kennedy and Carpenter's ARK4(3)6L[2]SA (Applied Numerical Mathematics 44, 2003). It
/// is of fourth order and L-stable, its first stage is the start of the step and its last stage is the end.
namespace equipart::esdirk {

constexpr int order = 4;
constexpr int stages = 6;
constexpr double diagonal = 0.25;

using Row = std::array<double, stages>;
constexpr Row times{0, 0.5, 0.332, 0.62, 0.85, 1};
constexpr std::array<Row, stages> weights{{
    {},
    {0.25, diagonal},
    {8611. / 62500, -1743. / 31250, diagonal},
    {5012029. / 34652500, -654441. / 2922500, 174375. / 388108, diagonal},
    {15267082809. / 155376265600, -71443401. / 120774400, 730878875. / 902184768, 2285395. / 8070912,
     diagonal},
    {82889. / 524892, 0, 15625. / 83664, 69875. / 102672, -2260. / 8211, diagonal},
}};
/// The weights of the embedded third-order result.
constexpr Row embedded{4586570599. / 29645900160, 0,
                       178811875. / 945068544,    814220225. / 1159782912,
                       -3700637. / 11593932,      61727. / 225920};

}  // namespace equipart::esdirk
