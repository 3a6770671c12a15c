#include "dynamics/advection.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "dynamics/mask_walls.hpp"
#include "equipart/numerics/calculus.hpp"
#include "equipart/runtime/petsc.hpp"
#include "equipart/space/halo.hpp"
#include "equipart/space/site_program.hpp"
#include "space/integration.hpp"

namespace equipart {
namespace {

/// Times that no period divides evenly.
std::vector<double> survey_times(double horizon) {
  std::vector<double> times{0};
  for (int n = 0; n < 8; ++n) times.push_back(horizon * (n + std::fmod((n + 1) * std::numbers::phi, 1)) / 8);
  return times;
}

/// The greatest mean over the sites, of any of the times, of the sum of (dg/dvariable)^2; or of g^2 with no
/// variables.
double greatest_mean_square(const Motion& motion, const std::vector<std::string>& variables,
                            std::span<const double> times, Field& scratch) {
  Formula squares;
  for (const Formula& g : motion.velocity) {
    if (variables.empty()) squares = squares + g * g;
    for (const std::string& variable : variables) squares = squares + power(derivative(g, variable), 2);
  }
  double greatest = 0;
  for (const double time : times) {
    sample_into(scratch, substitute(squares, time_name, time));
    greatest =
        std::max(greatest,
                 integral_of([](auto value) { return value < INFINITY ? value : simd::Doubles{}; }, scratch));
  }
  return greatest / scratch.measure().total();
}

std::size_t row_number(const Box& box, int j, int k) {
  return (j - box[1].begin) + static_cast<std::size_t>(k - box[2].begin) * box[1].size();
}

}  // namespace

Advection::Advection(const Motion& motion, double horizon, const Field& density, double tolerance)
    : motion_(motion),
      grid_(motion.grid),
      tolerance_(tolerance),
      velocity_(motion),
      first_run_(grid_.owned().with(0, {}).count() + 1) {
  for (const CellRun& run : grid_.runs()) ++first_run_[row_number(grid_.owned(), run.j, run.k) + 1];
  std::partial_sum(first_run_.begin(), first_run_.end(), first_run_.begin());
  make_room(1);

  const std::vector<double> times = velocity_.changes() ? survey_times(horizon) : std::vector{0.0};
  Field scratch(density.shared_measure());
  if (velocity_.changes()) mean_square_speed_ = greatest_mean_square(motion, {}, times, scratch);
  const Survey survey = survey_velocity(times, horizon, density);
  pace_ = survey.pace;
  longest_step_ = survey.max_step;
  if (!grid_.has_mask())
    make_room(static_cast<int>(std::fmin(1.1 * longest_step_ * survey.top_speed + 1, 32)));
}

Advection::Survey Advection::survey_velocity(std::span<const double> times, double duration,
                                             const Field& density) {
  Field scratch(density.shared_measure());
  double top_speed = 0, along_paths = 0;
  for (const double time : times) {
    rate(time, density, Form::advective, scratch);
    along_paths = std::max(along_paths, root_mean_square(scratch) / root_mean_square(density));
    top_speed = std::max(top_speed, velocity_.top_speed());
  }
  for (const double time : grid_.has_mask() ? times : times.first(0))
    require_along_mask(motion_, time, top_speed, duration / static_cast<double>(times.size()));

  double squares = along_paths * along_paths +
                   greatest_mean_square(motion_, axis_names(grid_.dimension()), times, scratch);
  if (velocity_.changes() && top_speed > 0) {
    const double own_mean_square = times.size() > 1 ? 0 : greatest_mean_square(motion_, {}, times, scratch);
    squares += greatest_mean_square(motion_, {time_name}, times, scratch) /
               std::max(own_mean_square, mean_square_speed_);
  }
  // The step decides how often ranks communicate, so they must agree on its last bit.
  return {top_speed, std::sqrt(squares),
          grid_.comm().min(std::max(std::sqrt(12 * tolerance_ / squares), 0.95 / top_speed))};
}

double Advection::compute_max_step(double start, double end, const Field& density) {
  if (const double middle = (start + end) / 2; middle != surveyed_time_) {
    local_max_step_ = survey_velocity(std::array{middle}, end - start, density).max_step;
    surveyed_time_ = middle;
  }
  return local_max_step_ < 0.7 * longest_step_ ? local_max_step_ : longest_step_;
}

void Advection::make_room(int reach) {
  reach_ = 0.99 * reach;
  halo_ = reach + 2;
  blocks_ = {};
  for (Block<double>& block : blocks_)
    block = Block<double>(grid_.owned().grown(grid_.dimension(), halo_, halo_), NAN);
}

void Advection::carry(double time, double step, Field& field, Form form) {
  velocity_.set_time(time + step / 2);
  int substeps = 1;
  for (const int axis : velocity_.axes()) {
    const FaceMotion& faces = velocity_.across(axis);
    while (faces.farthest(step / substeps) > reach_ || faces.most_stretch(step / substeps) > 0.5) {
      if (++substeps > 100000) throw InputError("the velocity is too fast to follow at t = {:.8g}", time);
    }
  }
  sweep(step / substeps, substeps, field, form, field);
}

void Advection::rate(double time, const Field& field, Form form, Field& result) {
  velocity_.set_time(time);
  const double moment = velocity_.top_speed() > 0 ? 1e-3 / velocity_.top_speed() : 1;
  sweep(moment, 1, field, form, result);
  std::ranges::transform(result, field, result.begin(), [per_time = 1 / moment](double after, double before) {
    return (after - before) * per_time;
  });
}

void Advection::sweep(double step, int substeps, const Field& field, Form form, Field& result) {
  const LoggedEvent event("Advect");
  for (const CellRun& run : grid_.runs()) {
    const double* values = field.data() + run.first_site;
    std::transform(values, values + run.i.size(), blocks_[0].at(run.i.begin, run.j, run.k),
                   [area = area_factor(run.j, form)](double value) { return area * value; });
    if (form == Form::flux)
      grid_.geometry().scale_by_distortion(run.i, run.j, 1, blocks_[0].at(run.i.begin, run.j, run.k));
  }
  const Partition& partition = grid_.partition();
  const RowSink to_block = [&](Range i, int j, int k, const double* values) {
    std::copy_n(values, i.size(), blocks_[1].at(i.begin, j, k));
  };
  const RowSink to_result = [&](Range i, int j, int k, const double* values) {
    write_inside(i, j, k, values, form, result);
  };
  for (int substep = 1; substep <= substeps; ++substep) {
    for (const int axis : velocity_.axes()) {
      const auto wanted = [&](int along, int part) {
        const int layers = along == axis ? halo_ : 0;
        return partition.range(along, part).grown(layers, layers);
      };
      exchange(partition, blocks_[0], wanted, blocks_[0]);
      const bool last = substep == substeps && axis == velocity_.axes().back();
      remap(blocks_[0], grid_.owned(), axis, velocity_.across(axis), step, form, last ? to_result : to_block);
      std::swap(blocks_[0], blocks_[1]);
    }
  }
}

void Advection::write_inside(Range i, int j, int k, const double* values, Form form, Field& result) const {
  const std::size_t row = row_number(grid_.owned(), j, k);
  for (const CellRun& run : grid_.runs().subspan(first_run_[row], first_run_[row + 1] - first_run_[row])) {
    const Range part = run.i & i;
    if (part.size() == 0) continue;
    const double* from = values + (part.begin - i.begin);
    std::transform(from, from + part.size(), result.data() + run.first_site + (part.begin - run.i.begin),
                   [per_area = 1 / area_factor(j, form)](double value) { return per_area * value; });
    if (form == Form::flux)
      grid_.geometry().scale_by_distortion(part, j, -1,
                                           result.data() + run.first_site + (part.begin - run.i.begin));
  }
}

}  // namespace equipart
