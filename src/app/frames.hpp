#pragma once

#include "app/results.hpp"

namespace equipart {

/// Pictures of S at equal times, on one colour scale, for an animation.
class Frames {
 public:
  static constexpr int most = 1000;

  /// Reads output.frames. Collective. Throws InputError if they are too many, or would not fit in memory.
  Frames(const Deck& deck, const Grid& grid, double end);

  /// When the next one is due; infinite if none is.
  double next_time() const;
  /// Collective.
  void take(const Block<double>& values);
  /// Collective.
  void keep(Archive& archive);
  /// Collective. Adds frame_0000.png and those after it.
  void add_to(Results& results) const;

  static bool is_frame(const std::string& file_name);

 private:
  double time_of(std::size_t frame) const { return end_ * (static_cast<double>(frame) / (count_ - 1)); }

  Grid grid_;
  double end_;
  int count_;
  std::vector<Image> images_;
};

}  // namespace equipart
