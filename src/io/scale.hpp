#pragma once

#include "equipart/io/plot.hpp"

namespace equipart {

struct Tick {
  double value;
  std::string label;
};

/// Round values within the scale, about `wanted` of them.
std::vector<Tick> ticks_on(const Scale& scale, int wanted);

}  // namespace equipart
