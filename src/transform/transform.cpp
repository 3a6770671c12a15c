#include "equipart/transform/transform.hpp"

#include <cmath>
#include <numeric>

#include "diffusion/snapshot_solver.hpp"
#include "equipart/runtime/error.hpp"
#include "equipart/runtime/petsc.hpp"
#include "numerics/simd.hpp"
#include "transform/multilevel_map.hpp"
#include "transform/refinement.hpp"
#include "transform/wall_map.hpp"

namespace equipart {
namespace {

constexpr double needs_floor = 1e-9;
constexpr double usual_floor = 1e-3;
/// Of the mean. Keeps an empty cell from giving 0 / 0; no map in double precision could show the difference.
constexpr double least_diffused = 1e-18;

double least_in_plane(const Grid& grid, const Field& density) {
  if (grid.geometry().row_areas.empty()) return extremes(density).low;
  double least = INFINITY;
  for (const CellRun& run : grid.runs()) {
    const double* p = density.data() + run.first_site;
    least = std::min(least, *std::min_element(p, p + run.i.size()) * grid.geometry().area_scale(run.j));
  }
  return grid.comm().min(least);
}

/// Fills in the density as used, and the masses added. Returns its mean.
double apply_floor_and_sea(const Grid& grid, const Field& density, const TransformOptions& options,
                           Transform& result) {
  const std::optional<double> floor = options.floor;
  const bool has_sea = options.outside == Outside::sea;
  const Geometry& geometry = grid.geometry();
  const auto inside = static_cast<double>(density.measure().global_size());
  const double mean = integral(density) / (inside * geometry.plane_volume());
  if (!(mean > 0) || !std::isfinite(mean))
    throw InputError("the density must have a positive, finite integral");
  if (floor && !(*floor >= 0 && std::isfinite(*floor)))
    throw InputError("the floor must be finite and not negative");
  const Field distorted = geometry.is_distorted() ? multiply_by_distortion(grid, density) : Field();
  const Field& in_plane = geometry.is_distorted() ? distorted : density;
  result.floor = floor ? *floor : (least_in_plane(grid, in_plane) < needs_floor * mean ? usual_floor : 0);
  result.floor_level = result.floor * mean;

  result.density =
      grid.has_mask() ? Block<double>(grid.owned(), has_sea ? mean : NAN) : Block<double>(grid.owned());
  double raised = 0;
  simd::fused([&] {
    const auto level = simd::splat(result.floor_level);
    for (const CellRun& run : grid.runs()) {
      const double* source = in_plane.data() + run.first_site;
      double* target = result.density.at(run.i.begin, run.j, run.k);
      const double scale = geometry.area_scale(run.j);
      raised += simd::sum(run.i.size(), [&](int i) {
        const auto p = scale * simd::load(source + i);
        simd::store_first(target + i, simd::max(p, level), run.i.size() - i);
        return simd::max(p, level) - p;
      });
    }
  });
  result.floor_mass = grid.comm().sum(raised) / (mean * inside);
  if (!has_sea) return mean * (1 + result.floor_mass);
  result.sea_mass = geometry.cell_count() / inside - 1;
  return mean * (1 + result.floor_mass + result.sea_mass) * inside / geometry.cell_count();
}

/// On a line the diffusion map is the cumulative distribution, exactly.
CornerMap cumulative_map(const Grid& grid, const Block<double>& density) {
  const Geometry& geometry = grid.geometry();
  const double* p = density.data();
  const int count = grid.owned()[0].size();
  const auto own = static_cast<double>(std::accumulate(p, p + count, 0.0L));
  const double scale = (geometry.upper[0] - geometry.lower[0]) / grid.comm().sum(own);

  Block<double> places(grid.owned().grown(1, 0, 1));
  long double below = grid.comm().sum_before(own);
  for (int i = 0; i <= count; below += p[i++]) {
    places.data()[i] = std::min(geometry.lower[0] + static_cast<double>(below * scale), geometry.upper[0]);
  }
  if (grid.owned()[0].end == geometry.cells[0]) places.data()[count] = geometry.upper[0];
  CornerMap map;
  map.push_back(std::move(places));
  return map;
}

/// In units of the mean density and of the shortest side of a cell.
HeatField initial_heat(const Grid& grid, const Block<double>& density, double mean) {
  std::array<double, 3> spacing{1, 1, 1};
  for (int axis = 0; axis < grid.dimension(); ++axis) spacing[axis] = grid.geometry().spacing(axis);
  const double shortest = *std::min_element(spacing.begin(), spacing.begin() + grid.dimension());
  for (double& side : spacing) side /= shortest;

  HeatField heat(grid.partition(), spacing);
  const Box box = grid.owned();
  Block<float>& values = heat.overwrite();
  simd::fused([&] {
    for_each_row(box, [&, scale = 1 / mean](int j, int k) {
      const double* row = density.at(box[0].begin, j, k);
      std::transform(row, row + box[0].size(), values.at(box[0].begin, j, k),
                     [scale](double p) { return static_cast<float>(p * scale + least_diffused); });
    });
  });
  return heat;
}

/// Turns displacements in cells into coordinates. Corners on a wall stay on it exactly.
void to_coordinates(const Geometry& geometry, int axis, Block<double>& map) {
  const Box box = map.box();
  const double lower = geometry.lower[axis], upper = geometry.upper[axis], spacing = geometry.spacing(axis);
  simd::fused([&] {
    for_each_row(box, [&](int j, int k) {
      double* row = map.at(box[0].begin, j, k);
      const int first = Triple{box[0].begin, j, k}[axis], step = axis == 0 ? 1 : 0,
                last = geometry.cells[axis];
      for (int i = 0, count = box[0].size(); i < count; ++i) {
        const int home = first + step * i;
        const double place = std::min(std::max(lower + (home + row[i]) * spacing, lower), upper);
        row[i] = home == 0 ? lower : (home == last ? upper : place);
      }
    });
  });
}

}  // namespace

TransformSolver::TransformSolver(Grid grid, const Field& density, TransformOptions options,
                                 std::optional<double> tolerance)
    : grid_(std::move(grid)), options_(std::move(options)), tolerance_(tolerance) {
  result_.mean_density = apply_floor_and_sea(grid_, density, options_, result_);
}

/// Null if the current stage has no steps.
std::unique_ptr<LongSolver> TransformSolver::make_stage_solver() {
  const bool has_sea = options_.outside == Outside::sea;
  if (stage_ == snapshots && !options_.times.empty())
    return std::make_unique<SnapshotSolver>(has_sea ? Grid(grid_.comm(), grid_.geometry()) : grid_,
                                            result_.density, options_.times, options_.snapshot,
                                            result_.report);
  if (stage_ == diffusion && !has_sea) return make_wall_solver(grid_, result_);
  if (stage_ == diffusion && grid_.dimension() > 1)
    return make_multilevel_solver(initial_heat(grid_, result_.density, result_.mean_density),
                                  options_.is_careful, result_.map);
  if (stage_ == refinement && tolerance_) return make_refinement_solver(grid_, result_, *tolerance_, report_);
  return nullptr;
}

bool TransformSolver::advance() {
  const LoggedEvent event("Transform");
  for (; stage_ != finished; ++stage_) {
    if (!stage_solver_) stage_solver_ = make_stage_solver();
    if (stage_solver_ && stage_solver_->advance()) return true;
    stage_solver_.reset();
    if (stage_ == diffusion) finish_diffusion();
  }
  return false;
}

void TransformSolver::finish_diffusion() {
  if (result_.walls) {
    result_.quality = assess(grid_, result_.map, wanted_expansion(grid_, result_), 1);
    return;
  }
  for (int axis = 0; axis < std::ssize(result_.map); ++axis)
    to_coordinates(grid_.geometry(), axis, result_.map[axis]);
  if (grid_.dimension() == 1) result_.map = cumulative_map(grid_, result_.density);
  result_.quality = assess(grid_, result_.map, result_.density, result_.mean_density);
}

double TransformSolver::share_done() const {
  // The typical cost of each stage, relative to the multilevel map.
  const std::array<double, finished> costs{options_.times.empty() ? 0.0 : 70,
                                           options_.outside == Outside::sea ? 1.0 : 30, tolerance_ ? 5.0 : 0};
  double done = std::accumulate(costs.begin(), costs.begin() + stage_, 0.0);
  if (stage_solver_) done += costs[stage_] * stage_solver_->share_done();
  return done / std::accumulate(costs.begin(), costs.end(), 0.0);
}

/// What the refinement needs of the stage before it. The positions of the corners are in its own state.
void TransformSolver::serialize_diffusion_result(Archive& archive) {
  archive.scalars("quality", result_.quality.cell_error, result_.quality.folded_cells);
  while (std::ssize(result_.map) < grid_.dimension())
    result_.map.emplace_back(grid_.owned().grown(grid_.dimension(), 0, 1));
  if (options_.outside == Outside::sea) return;
  if (!result_.walls) result_.walls = WalledRun{Block<double>(grid_.owned())};
  archive.scalars("wall_counts", result_.walls->steps, result_.walls->iterations);
  archive.block("component_mean", grid_.partition(), result_.walls->piece_mean);
}

void TransformSolver::keep(Archive& archive) {
  bool has_started = stage_solver_ != nullptr;
  archive.scalars("transform_stage", stage_, has_started);
  if (!has_started) {  // nothing is stored before the first step or after the last
    if (archive.is_loading()) stage_ = snapshots;
    return;
  }
  archive.text("transform_failure", result_.report.shortfall);
  if (stage_ == refinement) serialize_diffusion_result(archive);
  if (archive.is_loading()) stage_solver_ = make_stage_solver();
  if (!stage_solver_) throw InputError("its stage {} does not exist with these options", stage_);
  stage_solver_->keep(archive);
}

Transform transform(const Grid& grid, const Field& density, const TransformOptions& options) {
  TransformSolver solver(grid, density, options);
  solver.run_to_end(options.progress);
  return solver.take_result();
}

Block<double> wanted_expansion(const Grid& grid, const Transform& transform) {
  Block<double> wanted(grid.owned());
  for (std::size_t cell = 0, count = wanted.box().count(); cell < count; ++cell) {
    const double mean = transform.final_density(cell);
    wanted.data()[cell] = mean == 0 ? 1 : transform.density.data()[cell] / mean;
  }
  return wanted;
}

}  // namespace equipart
