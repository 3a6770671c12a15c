#include "equipart/space/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace equipart {

std::vector<std::string> axis_names(int dimension) {
  std::vector<std::string> names{"x", "y", "z"};
  names.resize(dimension);
  return names;
}

std::string describe_place(std::span<const double> coordinates) {
  std::string text;
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    text += fmt::format("{}{} = {:.8g}", axis == 0 ? "" : ", ", axis_names()[axis], coordinates[axis]);
  }
  return text;
}

Measure::Measure(const Comm& comm, int dimension, std::size_t size, double weight)
    : comm_(comm),
      dimension_(dimension),
      size_(size),
      global_size_(comm.sum(static_cast<std::int64_t>(size))),
      equal_weights_(true),
      weights_(batch_size),
      total_(weight * static_cast<double>(global_size_)) {
  std::ranges::fill(weights_, weight);
}

Measure::Measure(const Comm& comm, int dimension, Buffer<double> weights)
    : comm_(comm),
      dimension_(dimension),
      size_(weights.size()),
      global_size_(comm.sum(static_cast<std::int64_t>(size_))),
      equal_weights_(false),
      weights_(std::move(weights)),
      total_(comm.sum(static_cast<double>(std::accumulate(weights_.begin(), weights_.end(), 0.0L)))) {}

double Measure::coordinate(int axis, std::size_t site) const {
  Batch scratch;
  return *coordinates(axis, site, 1, scratch).values;
}

std::string Measure::describe(std::size_t site) const {
  if (dimension_ == 0) return fmt::format("site {} of rank {}", site, comm_.rank());
  std::vector<double> place(dimension_);
  for (int axis = 0; axis < dimension_; ++axis) place[axis] = coordinate(axis, site);
  return describe_place(place);
}

Points::Points(const Comm& comm, Buffer<double> weights, std::vector<Buffer<double>> coordinates)
    : Measure(comm, static_cast<int>(coordinates.size()), std::move(weights)),
      coordinates_(std::move(coordinates)) {}

Measure::Coordinates Points::coordinates(int axis, std::size_t first, int /*count*/,
                                         Batch& /*scratch*/) const {
  return {coordinates_[axis].data() + first};
}

}  // namespace equipart
