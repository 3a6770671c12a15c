#pragma once

#include <array>
#include <vector>

#include "equipart/space/block.hpp"

namespace equipart {

/// The weights of a symmetric kernel at distances 0, 1, 2, ...
using Kernel = std::vector<float>;

inline int radius(const Kernel& kernel) { return static_cast<int>(kernel.size()) - 1; }

/// The short, positive kernel that is nearest to a Gaussian of this variance, in cells squared.
Kernel heat_kernel(double variance);

/// Convolves along each axis. `source` must hold `box` and each kernel's radius around it.
/// The few cells of `target` that follow each row of `box` are overwritten.
void blur(const Block<float>& source, const std::array<Kernel, 3>& kernels, const Box& box,
          Block<float>& target);

}  // namespace equipart
