#include "dynamics/mask_walls.hpp"

#include <cmath>
#include <unordered_set>

#include "dynamics/face_velocity.hpp"
#include "equipart/numerics/calculus.hpp"
#include "equipart/numerics/random.hpp"
#include "runtime/share.hpp"

namespace equipart {
namespace {

/// One coordinate of a batch of points for each axis, in cells.
using PointBatch = std::array<Batch, 3>;

/// A face between a cell inside the mask and one outside it, or a side of the box.
struct BoundaryFace {
  Triple cell;
  int axis, direction;
};

std::vector<BoundaryFace> list_boundary_faces(const Grid& grid) {
  const Block<float> inside = inside_flags(grid, 1);
  std::vector<BoundaryFace> faces;
  for (const CellRun& run : grid.runs()) {
    for (int i = run.i.begin; i < run.i.end; ++i) {
      for (int axis = 0; axis < grid.dimension(); ++axis) {
        for (const int direction : {-1, 1}) {
          if (inside.at(i, run.j, run.k)[direction * inside.stride(axis)] == 0)
            faces.push_back({{i, run.j, run.k}, axis, direction});
        }
      }
    }
  }
  return faces;
}

PointBatch get_cell_centres(std::span<const BoundaryFace> faces) {
  PointBatch points{};
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t n = 0; n < faces.size(); ++n) points[axis][n] = faces[n].cell[axis] + 0.5;
  }
  return points;
}

/// Evaluates formulas in x, y, z and t at points that are given in cells.
class PointProgram : public Program {
 public:
  PointProgram(const Geometry& geometry, const std::vector<Formula>& outputs, double time)
      : Program(outputs, space_and_time()), geometry_(geometry) {
    set(3, time);
  }

  void evaluate(const PointBatch& points, int count) {
    for (int axis = 0; axis < geometry_.dimension; ++axis) {
      const double lower = geometry_.lower[axis], spacing = geometry_.spacing(axis);
      for (int n = 0; n < count; ++n) coordinates_[axis][n] = lower + points[axis][n] * spacing;
      bind(axis, coordinates_[axis].data());
    }
    run(count);
  }

 private:
  PointBatch coordinates_{};
  const Geometry& geometry_;
};

/// The velocity in cells for each unit of time.
std::vector<Formula> scale_velocity(const Motion& motion) {
  std::vector<Formula> velocity = motion.velocity;
  for (int axis = 0; axis < motion.grid.dimension(); ++axis)
    velocity[axis] = velocity[axis] / motion.grid.geometry().spacing(axis);
  return velocity;
}

/// Tests the velocity against the normals of the comparisons in the mask's formula.
class NormalVelocityTest {
 public:
  NormalVelocityTest(const Motion& motion, double time)
      : geometry_(motion.grid.geometry()),
        mask_(geometry_, {*motion.mask}, time),
        terms_(list_terms(motion)),
        program_(geometry_, terms_, time) {}

  /// The first of the faces near which the normal speed exceeds `max_speed`.
  std::optional<BoundaryFace> find_crossing(std::span<const BoundaryFace> faces, double max_speed) {
    const int count = static_cast<int>(faces.size());
    PointBatch inner = get_cell_centres(faces), outer = inner;
    for (int n = 0; n < count; ++n) {
      double& end = outer[faces[n].axis][n];
      end = std::clamp<double>(end + faces[n].direction, 0, geometry_.cells[faces[n].axis]);
    }
    bisect(faces, inner, outer);

    const int term_count = static_cast<int>(terms_.size());
    std::vector<Batch> inner_terms(term_count);
    program_.evaluate(inner, count);
    for (int k = 0; k < term_count; ++k) std::copy_n(program_.output(k), count, inner_terms[k].begin());
    program_.evaluate(outer, count);
    mask_.evaluate(outer, count);
    for (int n = 0; n < count; ++n) {
      const int axis = faces[n].axis;
      const bool is_side =
          mask_.output(0)[n] != 0 && (outer[axis][n] == 0 || outer[axis][n] == geometry_.cells[axis]);
      double speed = is_side ? std::abs(program_.output(axis)[n]) : NAN;
      for (int k = geometry_.dimension; k < term_count; k += 2) {
        if (inner_terms[k][n] != program_.output(k)[n])
          speed = std::fmin(speed, std::abs(inner_terms[k + 1][n]));
      }
      if (speed > max_speed) return faces[n];
    }
    return std::nullopt;
  }

 private:
  /// The velocity; then for each comparison its value, and the speed along its normal.
  static std::vector<Formula> list_terms(const Motion& motion) {
    std::vector<Formula> terms = scale_velocity(motion);
    std::unordered_set<const void*> visited;
    const auto visit = [&](this const auto& self, const Formula& node) -> void {
      if (!visited.insert(node.identity()).second) return;
      for (const Formula& argument : node.arguments()) self(argument);
      if (node.op() != Op::less && node.op() != Op::less_equal) return;
      Formula rate, squared_norm;
      for (int axis = 0; axis < motion.grid.dimension(); ++axis) {
        const Formula slope = derivative(node.arguments()[0] - node.arguments()[1], axis_names()[axis]) *
                              motion.grid.geometry().spacing(axis);
        rate = rate + slope * terms[axis];
        squared_norm = squared_norm + slope * slope;
      }
      terms.insert(terms.end(), {node, rate * power(squared_norm, -0.5)});
    };
    visit(*motion.mask);
    return terms;
  }

  void bisect(std::span<const BoundaryFace> faces, PointBatch& inner, PointBatch& outer) {
    PointBatch middle = inner;
    for (int iteration = 0; iteration < 30; ++iteration) {
      for (int n = 0; const BoundaryFace& face : faces) {
        middle[face.axis][n] = (inner[face.axis][n] + outer[face.axis][n]) / 2;
        ++n;
      }
      mask_.evaluate(middle, static_cast<int>(faces.size()));
      for (int n = 0; const BoundaryFace& face : faces) {
        (mask_.output(0)[n] != 0 ? inner : outer)[face.axis][n] = middle[face.axis][n];
        ++n;
      }
    }
  }

  const Geometry& geometry_;
  PointProgram mask_;
  std::vector<Formula> terms_;
  PointProgram program_;
};

/// Follows streamlines over the whole grid. Each rank holds the mask as its runs of cells.
class StreamlineTest {
 public:
  /// Collective.
  StreamlineTest(const Motion& motion, double time)
      : program_(motion.grid.geometry(), scale_velocity(motion), time),
        dimension_(motion.grid.dimension()),
        runs_(everywhere(motion.grid.comm(),
                         std::vector(motion.grid.runs().begin(), motion.grid.runs().end()))) {
    std::ranges::sort(runs_, {}, get_run_key);
  }

  /// The first of the faces whose streamline leaves within `step_count` steps of the classical Runge-Kutta
  /// method. With `is_arc_length`, `step` is in cells, and speeds under `min_speed` count as 0.
  std::optional<BoundaryFace> find_crossing(std::span<const BoundaryFace> faces, double step,
                                            double step_count, bool is_arc_length, double min_speed) {
    constexpr std::array weights{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}, offsets{0.5, 0.5, 1.0, 0.0};
    const int count = static_cast<int>(faces.size());
    PointBatch points = get_cell_centres(faces);
    for (int taken = 0; taken < step_count; ++taken) {
      const PointBatch start = points;
      PointBatch stage_points = points;
      for (int stage = 0; stage < 4; ++stage) {
        program_.evaluate(stage_points, count);
        for (int n = 0; n < count; ++n) {
          double speed = 0;
          for (int axis = 0; axis < dimension_; ++axis)
            speed += program_.output(axis)[n] * program_.output(axis)[n];
          speed = std::sqrt(speed);
          for (int axis = 0; axis < dimension_ && speed > min_speed && std::isfinite(speed); ++axis) {
            const double move = step * program_.output(axis)[n] / (is_arc_length ? speed : 1);
            points[axis][n] += weights[stage] * move;
            stage_points[axis][n] = start[axis][n] + offsets[stage] * move;
          }
        }
      }
      for (int n = 0; n < count; ++n) {
        if (is_far_outside(points, n)) return faces[n];
      }
    }
    return std::nullopt;
  }

 private:
  static Triple get_run_key(const CellRun& run) { return {run.k, run.j, run.i.end}; }

  /// Whether a cell from i - 1 to i + 1 of the row is inside.
  bool has_cell_near(int i, int j, int k) const {
    const auto run = std::ranges::lower_bound(runs_, Triple{k, j, i}, {}, get_run_key);
    return run != runs_.end() && run->k == k && run->j == j && run->i.begin <= i + 1;
  }

  bool is_far_outside(const PointBatch& points, int n) const {
    Triple cell{};
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = static_cast<int>(std::floor(std::clamp(points[axis][n], -9.0, 2e9)));
    for (const int k : {0, -1, 1}) {
      for (const int j : {0, -1, 1}) {
        if (has_cell_near(cell[0], cell[1] + j, cell[2] + k)) return false;
      }
    }
    return true;
  }

  PointProgram program_;
  int dimension_;
  std::vector<CellRun> runs_;
};

/// About 64 faces of all ranks, which do not depend on the partition.
std::vector<BoundaryFace> sample_faces(const Comm& comm, std::vector<BoundaryFace> faces) {
  const double fraction = 64 / comm.sum(static_cast<double>(faces.size()));
  std::erase_if(faces, [&](const BoundaryFace& face) {
    return Random(face.cell[0], face.cell[1]).from(face.cell[2]).uniform() > fraction;
  });
  return faces;
}

}  // namespace

void require_along_mask(const Motion& motion, double time, double top_speed, double duration) {
  if (top_speed == 0) return;
  const Grid& grid = motion.grid;
  const double negligible_speed = 1e-4 * top_speed;
  const auto require_tangent = [&](const std::vector<BoundaryFace>& faces, const auto& find_crossing) {
    grid.comm().agree([&] {
      for_each_batch(faces.size(), [&](std::size_t first, int count) {
        const std::optional<BoundaryFace> face = find_crossing(std::span(faces).subspan(first, count));
        if (!face) return;
        std::vector<double> centre(grid.dimension());
        for (int axis = 0; axis < grid.dimension(); ++axis)
          centre[axis] = grid.geometry().centre(axis, face->cell[axis]);
        throw InputError("the velocity crosses the wall of the mask near {}{}; it must run along it",
                         describe_place(centre), time > 0 ? fmt::format(", t = {:.8g}", time) : "");
      });
    });
  };

  const std::vector<BoundaryFace> faces = list_boundary_faces(grid);
  if (motion.mask) {
    NormalVelocityTest normals(motion, time);
    require_tangent(faces, [&](auto batch) { return normals.find_crossing(batch, negligible_speed); });
  }
  // Short streamlines from every face find a steep crossing, and long ones from a sample find a slow leak.
  StreamlineTest streamlines(motion, time);
  const std::vector<BoundaryFace> sample =
      motion.mask ? std::vector<BoundaryFace>{} : sample_faces(grid.comm(), faces);
  const double side = std::ranges::max(grid.geometry().cells),
               path_length = std::clamp(duration * top_speed, 2 * side, 16 * side);
  for (const double direction : {1.0, -1.0}) {
    require_tangent(faces, [&](auto batch) {
      return streamlines.find_crossing(batch, direction / 2, 32, true, negligible_speed);
    });
    require_tangent(sample, [&](auto batch) {
      return streamlines.find_crossing(batch, direction / top_speed, path_length, false, 0);
    });
  }
}

}  // namespace equipart
