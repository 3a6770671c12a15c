#include "transform/wall_map.hpp"

#include <cmath>

#include "transform/wall_tracer.hpp"

namespace equipart {
namespace {

constexpr double solver_tolerance = 1e-4;
/// The first step lasts this share of the cell time, or until q has changed by this share somewhere.
constexpr double first_step = 0.25, first_change = 0.1;
/// From here the corners' moves hardly depend on the order in which the rest evens out.
constexpr double nearly_even = 0.2;

/// Each step doubles the time.
template <int D>
class WallSolver final : public LongSolver {
 public:
  WallSolver(const Grid& grid, Transform& transform)
      : grid_(grid), transform_(transform), heat_(grid, transform.density, solver_tolerance) {
    transform.walls = WalledRun{Block<double>(grid.owned(), NAN)};
    heat_.write_mean(transform.walls->piece_mean);
  }

  bool advance() override {
    if (!tracer_) tracer_.emplace(grid_, heat_);
    const double shortest = std::max(first_step * heat_.cell_time(), first_change / heat_.first_rate());
    const bool is_last = !(heat_.unevenness() > nearly_even) || !heat_.get_report().converged();
    is_last ? heat_.settle() : heat_.advance(std::max(shortest, heat_.time()));
    tracer_->follow(heat_);
    ++transform_.walls->steps;
    transform_.walls->iterations = heat_.get_report().iterations;
    if (!is_last) return true;
    transform_.map = std::move(*tracer_).finish();
    transform_.report.include(heat_.get_report(), "the map");
    return false;
  }

  double share_done() const override { return heat_.share_done(); }

  void keep(Archive& archive) override {
    archive.scalars("wall_steps", transform_.walls->steps);
    heat_.serialize(archive);
    if (!tracer_) tracer_.emplace(grid_, heat_);
    tracer_->serialize(archive);
  }

 private:
  Grid grid_;
  Transform& transform_;
  WalledHeat heat_;
  std::optional<WallTracer<D>> tracer_;  // made on first use, from the density of that time
};

}  // namespace

std::unique_ptr<LongSolver> make_wall_solver(const Grid& grid, Transform& transform) {
  switch (grid.dimension()) {
    case 1: return std::make_unique<WallSolver<1>>(grid, transform);
    case 2: return std::make_unique<WallSolver<2>>(grid, transform);
    default: return std::make_unique<WallSolver<3>>(grid, transform);
  }
}

}  // namespace equipart
