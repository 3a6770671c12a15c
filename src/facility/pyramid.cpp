#include "facility/pyramid.hpp"

#include <cmath>

#include "runtime/share.hpp"

namespace equipart::facility {
namespace {

constexpr int grades = 1 << 13, grades_per_octave = 32, bucket_seam = grades - 1;
constexpr std::uint64_t no_key = std::uint64_t{1} << key_bits;

/// Rises with its argument, and is within 0.09 of log2.
double rough_log2(double value) {
  return static_cast<int>(std::bit_cast<std::int64_t>(value) >> 32) * 0x1p-20 - 1023;
}

}  // namespace

Pyramid::Pyramid(const Comm& comm, const Columns& points, double total_weight, double exponent)
    : exponent_(exponent), seams_(points.size()), histogram_(grades), beyond_{no_key, no_key} {
  const double top = bucket_seam - 1, per_weight = grades_per_octave * exponent,
               per_height = grades_per_octave * (1 - exponent),
               base = top - per_weight * rough_log2(total_weight) - per_height * key_bits;
  // The nodes whose right half has not ended, from the root down.
  struct Open {
    std::size_t seam;
    int height;
    double left_weight;
  };
  std::vector<Open> stack(2 * key_bits);
  for (std::size_t bucket = 0; bucket + 1 < points.buckets.size(); ++bucket) {
    const std::size_t first = points.buckets[bucket], end = points.buckets[bucket + 1];
    ++histogram_[seams_[first] = bucket_seam];
    Open* open = stack.data();
    open->height = key_bits + 2;
    for (std::size_t point = first + 1; point <= end; ++point) {
      const int height = point < end ? height_of(points.keys[point - 1], points.keys[point]) : key_bits + 1;
      double weight = points.weights[point - 1];
      for (; open->height <= height; --open) {
        weight += open->left_weight;
        const double grade = base + per_weight * rough_log2(weight) + per_height * open->height;
        ++histogram_[seams_[open->seam] = static_cast<std::uint16_t>(std::clamp(grade, 0.0, top))];
      }
      *++open = {point, height, weight};
    }
  }
  comm.reduce(std::span(histogram_), MPI_SUM);

  std::vector<std::uint64_t> ends;
  if (points.size() > 0) ends = {points.keys[0], points.keys[points.size() - 1]};
  const std::vector<std::uint64_t> all = everywhere(comm, ends);
  if (ends.empty()) return;
  const auto own = std::ranges::lower_bound(all, ends[0]);
  beyond_ = {own == all.begin() ? no_key : own[-1], own + 2 == all.end() ? no_key : own[2]};
}

Columns Pyramid::next_copy(const Columns& last, std::int64_t least) {
  int lowest = grades;
  for (std::int64_t count = 0; lowest > 0 && count < least;) count += histogram_[--lowest];
  const auto is_kept = [lowest](int seam) { return seam >= lowest; };
  Columns copy(static_cast<int>(last.places.size()),
               std::count_if(seams_.begin(), seams_.begin() + last.size(), is_kept));
  std::size_t slot = 0;
  for (std::size_t bucket = 1, first = 0; bucket < last.buckets.size(); ++bucket) {
    for (std::size_t end = first; first < last.buckets[bucket]; first = end, ++slot) {
      double weight = last.weights[end++];
      for (; end < last.buckets[bucket] && !is_kept(seams_[end]); ++end) weight += last.weights[end];
      for (std::size_t axis = 0; axis < last.places.size(); ++axis) {
        const double* places = last.places[axis].data();
        double moment = 0;
        for (std::size_t point = first + 1; point < end; ++point)
          moment += last.weights[point] * (places[point] - places[first]);
        copy.places[axis][slot] = places[first] + moment / weight;
      }
      copy.weights[slot] = weight;
      copy.keys[slot] = last.keys[first];
      seams_[slot] = seams_[first];
    }
    copy.buckets.push_back(slot);
  }
  return copy;
}

/// A point stands for the largest node that holds no other.
std::vector<double> Pyramid::worths(const Columns& last) const {
  std::vector<double> worths(last.size());
  for (std::size_t point = 0; point < last.size(); ++point) {
    const std::uint64_t key = last.keys[point], before = point > 0 ? last.keys[point - 1] : beyond_[0],
                        after = point + 1 < last.size() ? last.keys[point + 1] : beyond_[1];
    const int height = std::min(height_of(before, key), height_of(key, after));
    worths[point] = std::exp2(exponent_ * std::log2(last.weights[point]) + (1 - exponent_) * height);
  }
  return worths;
}

}  // namespace equipart::facility
