#include "equipart/transform/refine.hpp"

#include <bit>

#include "equipart/runtime/error.hpp"
#include "equipart/runtime/petsc.hpp"
#include "equipart/space/halo.hpp"
#include "transform/corner_move.hpp"
#include "transform/refinement.hpp"

// Corners take turns by the parities of their indices, so that none that move together share a cell, and the
// result is the same on any ranks. A corner whose cells are nearly right stays, and a stretch of a row is not
// even looked at again until something near it has moved.

namespace equipart {
namespace {

using cell::Doubles, cell::Point;

template <int D>
class Relaxation {
 public:
  Relaxation(const Grid& grid, const CornerMap& map, const Block<double>& wanted)
      : grid_(grid),
        corners_(grid.partition().corners()),
        owned_(corners_.owned()),
        targets_(with_margin(), 0.0),
        stretches_(owned_.with(0, {0, (owned_[0].size() + stretch - 1) / stretch}).grown(D, 1, 1)) {
    for_each_row(grid.owned(), [&, i = grid.owned()[0]](int j, int k) {
      std::transform(wanted.at(i.begin, j, k), wanted.at(i.end, j, k), targets_.at(i.begin, j, k),
                     [](double target) { return std::max(target, 1e-12); });
    });
    exchange_halo(grid.partition(), targets_, 1);
    for (int axis = 0; axis < D; ++axis) {
      places_[axis] = Block<double>(with_margin());
      rescale(map[axis], places_[axis], grid.geometry().lower[axis], 1 / grid.geometry().spacing(axis), 0);
      exchange_halo(corners_, places_[axis], 1);
    }
  }

  void write_to(CornerMap& map) const {
    const Geometry& geometry = grid_.geometry();
    for (int axis = 0; axis < D; ++axis)
      rescale(places_[axis], map[axis], 0, geometry.spacing(axis), geometry.lower[axis]);
  }

  /// A corner moves if its cells are on average more than `slack` from their targets, or one is nearly
  /// folded.
  void sweep(double slack) {
    if (slack < slack_) wake_all_until_ = turn_ + colours;
    slack_ = slack;
    for (int colour = 0; colour < colours; ++colour, ++turn_) {
      for_each_row(owned_, [&](int j, int k) {
        if (((j & 1) | (k & 1) << 1) == colour >> 1) relax_row(colour & 1, j, k);
      });
      for (Block<double>& places : places_) exchange_halo(corners_, places, 1);
    }
  }

  /// Lets cells come nearer to folding, which leaves more freedom to fit. False if they cannot come nearer.
  bool loosen() {
    wake_all_until_ = turn_ + colours;
    return (thin_ /= 5) > 1e-3;
  }

  /// The stretches are not stored, since visiting an idle one changes nothing.
  void serialize(Archive& archive) {
    archive.scalars("relaxation", turn_, slack_, thin_);
    Block<double> stored(owned_);
    for (int axis = 0; axis < D; ++axis) {
      copy(places_[axis], owned_, stored);
      archive.block(fmt::format("position_{}", axis), corners_, stored);
      copy(stored, owned_, places_[axis]);
      exchange_halo(corners_, places_[axis], 1);
    }
    if (archive.is_loading()) wake_all_until_ = turn_ + colours;
  }

 private:
  static constexpr int colours = 1 << D, lanes = simd::lanes<double>, stretch = 16;

  Box with_margin() const { return owned_.grown(D, 1, 1).with(0, owned_[0].grown(1, 1 + stretch)); }

  /// On the corners of the owned cells.
  void rescale(const Block<double>& from, Block<double>& to, double old_origin, double factor,
               double new_origin) const {
    const Box box = grid_.owned().grown(D, 0, 1);
    for_each_row(box, [&](int j, int k) {
      const double* row = from.at(box[0].begin, j, k);
      std::transform(row, row + box[0].size(), to.at(box[0].begin, j, k),
                     [=](double place) { return new_origin + (place - old_origin) * factor; });
    });
  }

  void relax_row(int parity, int j, int k) {
    const int first = owned_[0].begin + ((owned_[0].begin ^ parity) & 1), count = stretches_.box()[0].end - 1;
    // What other ranks move is not noted, so a rank's faces are always looked at.
    const Box inner = owned_.grown(D, -1, -1);
    const bool is_awake = turn_ < wake_all_until_ || !inner[1].contains(j) || !inner[2].contains(k);
    int* const awake_until = stretches_.at(0, j, k);
    for (int n = 0; n < count; ++n) {
      if (!is_awake && awake_until[n] <= turn_ && n > 0 && n + 1 < count) continue;
      if (!simd::fused([&] { return relax_stretch(first + n * stretch, j, k); })) continue;
      for_each_row(Box{{Range{n, n + 1}, Range{j, j + 1}, Range{k, k + 1}}}.grown(D, 1, 1),
                   [&](int y, int z) { std::fill_n(stretches_.at(n - 1, y, z), 3, turn_ + colours + 1); });
    }
  }

  /// Whether any corner moved.
  bool relax_stretch(int first, int j, int k) {
    bool moved = false;
    for (int i = first; i < std::min(first + stretch, owned_[0].end); i += 2 * lanes)
      moved |= relax_pack({i, j, k});
    return moved;
  }

  static Doubles every_second(const double* first) {
    return simd::pack_of<Doubles>([&](int lane) { return first[2 * lane]; });
  }

  bool relax_pack(const Triple& index) {
    const std::ptrdiff_t offset = targets_.at(index[0], index[1], index[2]) - targets_.data();
    const auto place_at = [&](std::ptrdiff_t shift) {
      Point<D> place;
      simd::unrolled<D>([&](int a) { place[a] = every_second(places_[a].data() + offset + shift); });
      return place;
    };
    const Point<D> centre = place_at(0);
    std::array<cell::Seen<D>, colours> cells;
    std::array<Doubles, colours> targets;  // 0 past the box, and NaN outside a wall
    Doubles misfit{}, least_room = simd::splat(1.0);
    simd::unrolled<colours>([&](auto side) {  // bit a says that the cell lies below the corner on axis a
      std::array<Point<D>, colours> around{};
      std::ptrdiff_t own_offset = offset;
      simd::unrolled<D>([&](int a) { own_offset -= (side >> a & 1) * targets_.stride(a); });
      simd::unrolled<colours - 1>([&](int before) {
        std::ptrdiff_t shift = 0;
        simd::unrolled<D>([&](int a) {
          shift += ((before + 1) >> a & 1) * (1 - 2 * (side >> a & 1)) * targets_.stride(a);
        });
        around[before + 1] = place_at(shift) - centre;
      });
      cells[side] = seen_from_corner(around, std::popcount(static_cast<unsigned>(side)) % 2 == 0 ? 1 : -1);
      const Doubles target = targets[side] = every_second(targets_.data() + own_offset);
      misfit += target == 0 ? Doubles{} : simd::abs(cells[side].volume.value - target);
      for (const auto& part : cells[side].parts)
        least_room = target > 0 ? simd::min(least_room, part.value - thin_ / 4 * target) : least_room;
    });
    const Doubles along_x = index[0] + 2 * simd::lane_numbers<Doubles>();
    const auto moves = (along_x < owned_[0].end) & simd::is_number(misfit) &
                       ((misfit > colours * slack_) | (least_room < 0));
    if (!simd::any(moves)) return false;

    Point<D> freedom;
    simd::unrolled<D>([&](int a) {
      const Doubles at = a == 0 ? along_x : simd::splat<double>(index[a]);
      freedom[a] = ((at > 0) & (at < grid_.geometry().cells[a])) ? simd::splat(1.0) : Doubles{};
    });
    const Point<D> move = best_move(cells, targets, freedom);
    simd::unrolled<D>([&](int a) {
      const Doubles place = moves ? centre[a] + move[a] : centre[a];
      simd::unrolled<lanes>([&](int lane) { places_[a].data()[offset + 2 * lane] = place[lane]; });
    });
    return true;
  }

  /// Fits the volumes, weighing each by 1 / target, and opens the parts that are thin. It then stops short of
  /// closing any part that is open.
  Point<D> best_move(const std::array<cell::Seen<D>, colours>& cells,
                     const std::array<Doubles, colours>& targets, const Point<D>& freedom) const {
    constexpr double over_relaxation = 1.4, opening = 100, damping = 1e-10, spend = 0.7;
    cell::Fit<D> fit;
    simd::unrolled<colours>([&](int n) {
      const Doubles weight = targets[n] > 0 ? 1 / targets[n] : Doubles{};
      fit.add(cells[n].volume.gradient, over_relaxation * (targets[n] - cells[n].volume.value), weight);
      for (const auto& part : cells[n].parts) {
        const Doubles lack = thin_ * targets[n] - part.value;
        fit.add(part.gradient, lack, lack > 0 ? opening * weight : Doubles{});
      }
    });
    Point<D> move = fit.solve(freedom, damping);
    Doubles allowed = simd::splat(1.0), asked = allowed;  // their ratio is the share of the move that is made
    simd::unrolled<colours>([&](int n) {
      for (const auto& part : cells[n].parts) {
        Doubles loss{};
        simd::unrolled<D>([&](int a) { loss -= part.gradient[a] * move[a]; });
        const Doubles spare = spend * simd::max(part.value - thin_ / 10 * targets[n], Doubles{});
        const auto binds = (targets[n] > 0) & (part.value > 0) & (spare * asked < loss * allowed);
        allowed = binds ? spare : allowed;
        asked = binds ? loss : asked;
      }
    });
    const Doubles share = allowed / asked;
    simd::unrolled<D>([&](int a) { move[a] *= share; });
    return move;
  }

  const Grid& grid_;
  Partition corners_;
  Box owned_;                            // corners
  std::array<Block<double>, D> places_;  // in cells
  Block<double> targets_;                // of the cell above each corner
  Block<int> stretches_;                 // the turn until which each must be looked at
  int turn_ = 0, wake_all_until_ = 0;
  double slack_ = INFINITY;
  double thin_ = 0.2;  // a part of a cell under this share of its target is opened, and none is closed past a
                       // tenth of it
};

std::string describe_missed_tolerance(const MapQuality& quality, double tolerance, int sweep_count) {
  if (quality.cell_error <= tolerance) return {};
  return fmt::format(
      "the cell error came down to {:.3g} in {} sweeps, and falls too slowly to reach the tolerance of {:g}",
      quality.cell_error, sweep_count, tolerance);
}

template <int D>
class RefinementSolver final : public LongSolver {
 public:
  RefinementSolver(const Grid& grid, Transform& transform, double tolerance, SolveReport& report)
      : grid_(grid),
        transform_(transform),
        tolerance_(tolerance),
        report_(report),
        targets_(wanted_expansion(grid, transform)),
        relaxation_(grid_, transform.map, targets_),
        history_{transform.quality} {}

  bool advance() override {
    const LoggedEvent event("Refine");
    // Once the error is met, only the cells around folds are worked on.
    relaxation_.sweep(history_.back().cell_error > tolerance_ ? tolerance_ / 2
                                                              : std::max(1e3 * tolerance_, 1.0));
    if (++report_.iterations % sweeps_per_round != 0) return true;
    relaxation_.write_to(transform_.map);
    history_.push_back(transform_.quality = assess(grid_, transform_.map, targets_, 1));
    if (plan_next_round()) return true;
    report_.shortfall = describe_missed_tolerance(transform_.quality, tolerance_, report_.iterations);
    return false;
  }

  double share_done() const override {
    const double gained = std::log(history_.front().cell_error / history_.back().cell_error),
                 left = std::log(history_.back().cell_error / tolerance_);
    return left > 0 ? std::max(gained, 0.0) / (std::abs(gained) + left) : 0.99;
  }

  void keep(Archive& archive) override {
    archive.scalars("refinement", report_.iterations, loosened_round_);
    std::vector<double> values;
    for (const MapQuality& quality : history_)
      values.insert(values.end(), {quality.cell_error, static_cast<double>(quality.folded_cells)});
    archive.numbers("quality_history", values);
    history_.clear();
    for (std::size_t n = 0; n < values.size(); n += 2)
      history_.push_back({values[n], std::llround(values.at(n + 1))});
    relaxation_.serialize(archive);
  }

 private:
  static constexpr int sweeps_per_round = 6, min_stall_rounds = 6;

  /// False if the tolerance is met, or neither the error nor the folds decrease. A stall first loosens the
  /// bound on thin cells.
  bool plan_next_round() {
    const MapQuality& quality = history_.back();
    const bool misses_tolerance = quality.cell_error > tolerance_;
    if (!misses_tolerance && quality.folded_cells == 0) return false;
    const auto rounds = static_cast<int>(history_.size()) - loosened_round_;
    if (rounds <= min_stall_rounds) return true;
    const MapQuality& earlier = *(history_.end() - 1 - std::max(min_stall_rounds, rounds / 4));
    if ((misses_tolerance && quality.cell_error < 0.97 * earlier.cell_error) ||
        quality.folded_cells < 0.9 * earlier.folded_cells)
      return true;
    loosened_round_ = static_cast<int>(history_.size());
    return misses_tolerance && relaxation_.loosen();
  }

  Grid grid_;
  Transform& transform_;
  double tolerance_;
  SolveReport& report_;
  Block<double> targets_;
  Relaxation<D> relaxation_;
  std::vector<MapQuality> history_;  // at the start, and after each round
  int loosened_round_ = 0;
};

}  // namespace

std::unique_ptr<LongSolver> make_refinement_solver(const Grid& grid, Transform& transform, double tolerance,
                                                   SolveReport& report) {
  if (!(tolerance > 0)) throw InputError("the tolerance must be positive, not {}", tolerance);
  const MapQuality& quality = transform.quality;
  // The map of a line is exact.
  if (grid.dimension() == 1 || !(quality.cell_error > tolerance || quality.folded_cells > 0)) {
    report.shortfall = describe_missed_tolerance(quality, tolerance, 0);
    return nullptr;
  }
  if (grid.dimension() == 2) return std::make_unique<RefinementSolver<2>>(grid, transform, tolerance, report);
  return std::make_unique<RefinementSolver<3>>(grid, transform, tolerance, report);
}

SolveReport refine(const Grid& grid, Transform& transform, double tolerance, const Progress& progress) {
  SolveReport report;
  if (const auto solver = make_refinement_solver(grid, transform, tolerance, report))
    solver->run_to_end(progress);
  return report;
}

}  // namespace equipart
