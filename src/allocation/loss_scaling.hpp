#pragma once

#include <optional>

#include "equipart/model/model.hpp"

namespace equipart {

/// A model with the same optimum, whose loss is exp(log_factor) L plus a constant.
struct RescaledModel {
  Model model;
  double log_factor;
};

/// Collective. Scales a loss whose slope underflows at S = `level`, as that of exp(-S) does at 1000, so that
/// the slope is about 1 there. Nothing if the slope is exactly 0.
std::optional<RescaledModel> rescale_loss(const Field& density, const Model& model, double level);

}  // namespace equipart
