#include "app/frames.hpp"

#include <fnmatch.h>

#include <cmath>

#include "equipart/runtime/memory.hpp"

namespace equipart {

Frames::Frames(const Deck& deck, const Grid& grid, double end) : grid_(grid), end_(end) {
  const auto count = deck.get<double>("output.frames");
  if (count != 0 && (count < 2 || count > most))
    throw InputError("{} must be 0, or from 2 to {}", deck.describe("output.frames"), most);
  count_ = static_cast<int>(count);
  const Triple cells = grid.geometry().cells;
  const double pixels = std::min(1.0 * cells[0] * cells[1], 1e6);
  require_memory(grid.comm(), grid.comm().is_root() ? count * pixels * sizeof(double) : 0,
                 fmt::format("{} frames", count_));
}

double Frames::next_time() const { return std::ssize(images_) < count_ ? time_of(images_.size()) : INFINITY; }

void Frames::take(const Block<double>& values) {
  images_.push_back(thumbnail(grid_, values));
  if (!grid_.comm().is_root()) images_.back().values = std::vector<double>();
}

void Frames::keep(Archive& archive) {
  std::size_t taken = images_.size();
  archive.scalars("frames", taken);
  images_.resize(taken);
  for (std::size_t frame = 0; frame < taken; ++frame) {
    Image& image = images_[frame];
    archive.scalars(fmt::format("frame_{}_extent", frame), image.width, image.height, image.x.low,
                    image.x.high, image.y.low, image.y.high);
    archive.numbers(fmt::format("frame_{}", frame), image.values);
    if (!grid_.comm().is_root()) image.values = std::vector<double>();
  }
}

void Frames::add_to(Results& results) const {
  std::vector<double> sample;  // the extremes of each frame, and some of its values
  for (const Image& image : images_) {
    Interval range{NAN, NAN};
    for (std::size_t pixel = 0; pixel < image.values.size(); ++pixel) {
      const double value = image.values[pixel];
      range = {std::fmin(range.low, value), std::fmax(range.high, value)};
      if (pixel % 101 == 0) sample.push_back(value);
    }
    sample.insert(sample.end(), {range.low, range.high});
  }
  const Scale colours = Scale::for_colours(std::move(sample));
  for (std::size_t frame = 0; frame < images_.size(); ++frame) {
    results.plot(fmt::format("frame_{:04}", frame), images_[frame],
                 {.title = fmt::format("Resource S at t = {:.4g}", time_of(frame)), .value = "resource"},
                 colours);
  }
}

bool Frames::is_frame(const std::string& file_name) {
  return fnmatch("frame_[0-9][0-9][0-9][0-9].png", file_name.c_str(), 0) == 0;
}

}  // namespace equipart
