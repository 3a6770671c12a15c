#include "equipart/cartogram/cartogram.hpp"

#include <cmath>
#include <numeric>

#include "cartogram/sheet.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

constexpr std::size_t most_regions = 100000;

/// A shape weighs as a low power of its target. In proportion to it, small regions could not be recognised;
/// with equal weights, specks that nobody sees would pinch their neighbours.
std::vector<Demand> demands_of(std::span<const Shape> regions, std::span<const double> targets) {
  std::vector<Demand> demands;
  double total = 0;
  for (std::size_t n = 0; n < regions.size(); ++n) {
    const Demand& demand =
        demands.emplace_back(Demand{area(regions[n]), targets[n], std::pow(targets[n], 0.25)});
    if (!(demand.area > 0 && demand.target > 0 && std::isfinite(demand.area + demand.target)))
      throw InputError("region {} has the area {} and the target {}; both must be positive", n, demand.area,
                       demand.target);
    total += demand.weight;
  }
  for (Demand& demand : demands) demand.weight /= total;
  return demands;
}

Extent extent_of(std::span<const Shape> regions) {
  Extent extent;
  for (const Shape& region : regions) extent.add(region);
  return extent;
}

/// Little holds the map in place within the mesh, so it is put back around the same middle.
void carry(const Mesh& mesh, std::span<Shape> regions) {
  const Extent before = extent_of(regions);
  for (Shape& region : regions) for_each_path(region, [&](Path& ring) { mesh.carry(ring); });
  const Extent after = extent_of(regions);
  const Vertex shift{before.middle(0) - after.middle(0), before.middle(1) - after.middle(1)};
  for (Shape& region : regions) {
    for_each_path(region, [&](Path& ring) {
      for (Vertex& vertex : ring) vertex = {vertex[0] + shift[0], vertex[1] + shift[1]};
    });
  }
}

/// Does the large moves on coarse meshes, where steps are cheap.
class Deformation {
 public:
  Deformation(std::span<const Shape> regions, std::span<const double> targets,
              std::function<void()> count_step)
      : demands_(demands_of(regions, targets)),
        total_(std::reduce(targets.begin(), targets.end())),
        mesh_(extent_of(regions)),
        overlay_(mesh_, regions),
        count_step_(std::move(count_step)),
        fineness_(regions.size(), 1) {}

  const Mesh& mesh() const { return mesh_; }

  /// Returns the largest |log(area / target)|.
  double solve(double tolerance) {
    constexpr double coarse_firmness = 2, firmness = 0.5;
    for (const double coarseness : {64.0, 16.0, 4.0}) {
      Sheet sheet = refined(coarseness, coarse_firmness);
      relax(sheet, coarseness > 4 ? 0 : 3);
    }
    // Too few triangles lock, and are then crushed. So a failed try is undone, and the regions that missed
    // get more.
    double worst_before = INFINITY;
    for (int tries_left = 4;; --tries_left) {
      Sheet sheet = refined(1, firmness);
      relax(sheet, 30);
      std::vector<Vertex> eased = mesh_.moved();
      relax(sheet, 300);
      if (fit(sheet, tolerance) || tries_left == 0 || worst(sheet) > 0.7 * worst_before) return worst(sheet);
      worst_before = worst(sheet);
      for (std::size_t region = 0; region < fineness_.size(); ++region) {
        if (std::abs(sheet.misfits()[region]) > tolerance / 2) fineness_[region] *= 4;
      }
      mesh_.moved() = std::move(eased);
    }
  }

 private:
  /// A region needs some triangles of its own, and what grows large needs many, or its borders would show
  /// kinks.
  Sheet refined(double coarseness, double firmness) {
    const double for_each_region = std::clamp(2000 / static_cast<double>(demands_.size()), 5.0, 32.0);
    constexpr double for_the_map = 1000;
    overlay_.refine([&](int leaf) {
      const double area = mesh_.rest_area(leaf);
      double wanted = 0;
      for (const auto& [region, covered] : overlay_.covers(leaf)) {
        const Demand& demand = demands_[region];
        const double largest = coarseness * demand.area / (for_each_region * fineness_[region]);
        if (area > largest && covered > largest / 10) return true;
        wanted += covered * std::max(demand.target / demand.area, 0.5);
      }
      return wanted * for_the_map > coarseness * total_;
    });
    return {mesh_, overlay_, demands_, firmness};
  }

  static double worst(const Sheet& sheet) {
    return std::abs(std::ranges::max(sheet.misfits(), {}, [](double misfit) { return std::abs(misfit); }));
  }

  void relax(Sheet& sheet, double pressure) {
    constexpr double least_gain = 0.04;
    constexpr int most_steps = 30;
    for (int n = 0; n < most_steps; ++n) {
      const Sheet::Step step = sheet.relax(pressure);
      count_step_();
      if (step.gain <= least_gain * step.length) return;
    }
  }

  /// The last steps are cheap, so it goes well past the tolerance.
  bool fit(Sheet& sheet, double tolerance) {
    for (int n = 0; n < 40 && worst(sheet) > tolerance / 20; ++n) {
      const Sheet::Step step = sheet.fit();
      count_step_();
      if (step.gain < 0.02) break;
    }
    return worst(sheet) < tolerance / 2;
  }

  std::vector<Demand> demands_;
  double total_;
  Mesh mesh_;
  Overlay overlay_;
  std::function<void()> count_step_;
  std::vector<double> fineness_;  // of each region's triangles, over the usual
};

/// Continuation in the targets, for when one mesh locks. Each stage changes the areas by a limited factor, on
/// a new mesh of the regions as they then are. A composition of one-to-one maps is one to one. Returns as
/// Deformation::solve does.
double deform_in_stages(std::span<Shape> regions, std::span<const double> targets, double tolerance,
                        const std::function<void()>& count_step) {
  constexpr double max_log_change = 2, intermediate_tolerance = 0.05;
  constexpr int max_stage_count = 24;
  double misfit = INFINITY;
  for (int stage = 0; stage < max_stage_count && !(misfit < tolerance / 2); ++stage) {
    std::vector<double> areas(regions.size()), stage_targets(regions.size());
    std::ranges::transform(regions, areas.begin(), area);
    double log_change = 0;
    for (std::size_t n = 0; n < areas.size(); ++n) {
      if (!(areas[n] > 0)) return INFINITY;  // lost in rounding
      log_change = std::max(log_change, std::abs(std::log(targets[n] / areas[n])));
    }
    const double fraction = 1 / std::max(std::ceil(log_change / max_log_change), 1.0);
    for (std::size_t n = 0; n < areas.size(); ++n)
      stage_targets[n] = areas[n] * std::pow(targets[n] / areas[n], fraction);
    const double scale =
        std::reduce(targets.begin(), targets.end()) / std::reduce(stage_targets.begin(), stage_targets.end());
    for (double& target : stage_targets) target *= scale;

    Deformation deformation(regions, stage_targets, count_step);
    const double stage_misfit = deformation.solve(fraction < 1 ? intermediate_tolerance : tolerance);
    carry(deformation.mesh(), regions);
    const double previous_misfit = std::exchange(misfit, fraction < 1 ? INFINITY : stage_misfit);
    if (fraction == 1 && misfit > previous_misfit / 2) break;  // rounding limits it
  }
  return misfit;
}

}  // namespace

std::vector<double> target_areas(std::span<const double> areas,
                                 std::span<const std::optional<double>> values) {
  double shared = 0, largest = 0, least = INFINITY, total = 0;
  for (std::size_t n = 0; n < values.size(); ++n) {
    const double value = values[n].value_or(0);
    shared += values[n] ? areas[n] : 0;
    largest = std::max(largest, value);
    least = value > 0 ? std::min(least, value) : least;
  }
  if (largest == 0) throw InputError("no region has a positive value");
  for (const auto& value : values) total += value.value_or(0) / largest;
  std::vector<double> targets(areas.begin(), areas.end());
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (const auto value = values[n])
      targets[n] = *value > 0 ? *value / largest / total * shared
                              : std::min(areas[n] / 100, least / largest / total * shared / 2);
  }
  return targets;
}

int make_cartogram(const Comm& comm, std::span<Shape> regions, std::span<const double> targets,
                   const CartogramOptions& options) {
  // The other ranks follow the progress, so that all can stop together. A share of 1 is the end.
  const auto share = [&](double own) {
    const double done = comm.max(own);
    options.progress(done);
    return done;
  };
  int step_count = 0;
  const auto count_step = [&] { share(0.99 * (1 - std::exp(-++step_count / 30.0))); };
  std::optional<Deformation> deformation;
  comm.on_root([&] {
    if (regions.empty() || regions.size() > most_regions)
      throw InputError("a cartogram may have from 1 to {} regions, not {}", most_regions, regions.size());
    std::ranges::for_each(regions, orient);
    deformation.emplace(regions, targets, count_step);
  });
  if (!deformation) {
    while (share(0) < 1) continue;
    return comm.max(0);
  }
  const double misfit = deformation->solve(options.tolerance);
  std::vector<Shape> staged;
  if (!(std::expm1(misfit) < 0.99 * options.tolerance)) staged.assign_range(regions);
  if (!staged.empty() && deform_in_stages(staged, targets, options.tolerance, count_step) < misfit) {
    std::ranges::move(staged, regions.begin());
  } else {
    carry(deformation->mesh(), regions);
  }
  share(1);
  return comm.max(step_count);
}

}  // namespace equipart
