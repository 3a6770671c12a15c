#include "app/recorded_transform.hpp"

namespace equipart {
namespace {

const Quantity diffused_density{
    .name = "diffused", .description = "Diffusing density q", .in_time = true, .has_gaps = true};

}  // namespace

RecordedTransform::RecordedTransform(Results& results, const Landscape& landscape, TransformOptions options,
                                     std::optional<double> tolerance)
    : results_(results),
      grid_(landscape.grid),
      solver_(grid_, landscape.density, attach_snapshot_writer(std::move(options)), tolerance) {}

TransformOptions RecordedTransform::attach_snapshot_writer(TransformOptions options) {
  options.snapshot = std::bind_front(&RecordedTransform::write_snapshot, this);
  return options;
}

void RecordedTransform::write_snapshot(double time, const Block<double>& density) {
  snapshot_times_.push_back(time);
  results_.append_time(time);
  results_.store(diffused_density, density);
}

void RecordedTransform::keep(Archive& archive) {
  std::vector<double> times = snapshot_times_;
  archive.numbers("snapshot_times", times);
  for (std::size_t index = 0; index < times.size(); ++index) {
    Block<double> density =
        archive.is_loading() ? Block<double>(grid_.owned()) : results_.stored(diffused_density, index);
    archive.block(fmt::format("diffused_{}", index), grid_.partition(), density);
    if (archive.is_loading()) write_snapshot(times[index], density);
  }
  solver_.keep(archive);
}

}  // namespace equipart
