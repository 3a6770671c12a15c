#include "dynamics/face_velocity.hpp"

#include <cmath>

#include "equipart/numerics/calculus.hpp"
#include "equipart/space/halo.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

constexpr int time_slot = 3;

Box faces_across(int axis, const Box& cells) { return cells.with(axis, cells[axis].grown(0, 1)); }

}  // namespace

std::vector<std::string> space_and_time() {
  std::vector<std::string> names = axis_names();
  names.push_back(time_name);
  return names;
}

Block<float> inside_flags(const Grid& grid, int width) {
  Block<float> inside(grid.owned().grown(grid.dimension(), width, width));
  for (const CellRun& run : grid.runs())
    std::fill_n(inside.at(run.i.begin, run.j, run.k), run.i.size(), 1.0F);
  const Partition& partition = grid.partition();
  exchange(
      partition, inside, [&](int axis, int part) { return partition.range(axis, part).grown(width, width); },
      inside);
  return inside;
}

FaceVelocity::FaceVelocity(const Motion& motion) : grid_(motion.grid), inside_(inside_flags(grid_, 1)) {
  const std::vector<Formula>& g = motion.velocity;
  for (int axis = 0; axis < grid_.dimension(); ++axis) {
    Formula bend;
    for (int other = 0; other < grid_.dimension(); ++other) {
      bend = bend + (other <= axis ? g[other] : -g[other]) * derivative(g[axis], axis_names()[other]);
    }
    const double per_cell = 1 / grid_.geometry().spacing(axis);
    programs_.emplace_back(std::vector{per_cell * g[axis], per_cell * bend}, space_and_time());
    changes_ |= g[axis].uses(time_name);
    if (g[axis].constant() == 0.0) continue;
    axes_.push_back(axis);
    Box box = faces_across(axis, grid_.owned());
    box[0].end = box[0].begin + simd::padded(box[0].size());
    faces_[axis] = {Block<float>(box), Block<float>(box)};
  }
}

void FaceVelocity::set_time(double time) {
  if (time_ == time || (time_ && !changes_)) return;
  time_.reset();
  for (const int axis : axes_) {
    grid_.comm().agree([&] { evaluate(axis, time); });
    measure_extremes(axis);
  }
  // The walls of a mask are not along its faces, so those stay open.
  for (const int axis : axes_) {
    if (!grid_.has_mask()) grid_.comm().agree([&] { close_sides(axis, time); });
  }
  time_ = time;
}

void FaceVelocity::evaluate(int axis, double time) {
  const Geometry& geometry = grid_.geometry();
  const auto position = [&](int along, int index) {
    return along == axis ? geometry.corner(along, index) : geometry.centre(along, index);
  };
  const Box box = faces_across(axis, grid_.owned());
  Program& program = programs_[axis];
  program.set(time_slot, time);
  Batch x{};
  // By strips, so that the program computes what depends on x alone once for each.
  for_each_tile(box, {batch_size, box[1].size(), box[2].size()}, [&](const Box& strip) {
    const int first = strip[0].begin, count = strip[0].size();
    for (int i = 0; i < count; ++i) x[i] = position(0, first + i);
    program.bind(0, x.data());
    for_each_row(strip, [&](int j, int k) {
      program.set(1, position(1, j));
      program.set(2, position(2, k));
      program.run(count);
      const double *speeds = program.output(0), *bends = program.output(1);
      const float *above = inside_.at(first, j, k), *below = above - inside_.stride(axis);
      float *speed = faces_[axis].speed.at(first, j, k), *bend = faces_[axis].bend.at(first, j, k);
      int broken = 0;
#pragma omp simd reduction(+ : broken)
      for (int i = 0; i < count; ++i) {
        const auto new_speed = static_cast<float>(speeds[i]), new_bend = static_cast<float>(bends[i]);
        const bool used = above[i] + below[i] > 0;
        speed[i] = used ? new_speed : 0;
        bend[i] = used && std::abs(new_bend) < INFINITY ? new_bend : 0;
        broken += std::abs(speed[i]) < INFINITY ? 0 : 1;
      }
      if (broken == 0) return;
      const int i = first + static_cast<int>(std::find_if_not(speed, speed + count,
                                                              [](float g) { return std::isfinite(g); }) -
                                             speed);
      throw InputError("the velocity is not finite at {}, t = {:.8g}", describe_face(axis, {i, j, k}), time);
    });
  });
}

void FaceVelocity::measure_extremes(int axis) {
  FaceMotion& faces = faces_[axis];
  const Box owned = grid_.owned();
  const std::ptrdiff_t stride = faces.speed.stride(axis);
  const auto extremes_of = [&](const Block<float>& values) {
    simd::Floats top{}, jump{};
    for_each_row(owned, [&](int j, int k) {
      const float *row = values.at(owned[0].begin, j, k), *inside = inside_.at(owned[0].begin, j, k);
      simd::for_each_pack<float>(owned[0].size(), [&](int i, auto keep) {
        const simd::Floats below = simd::load(row + i), above = simd::load(row + i + stride),
                           counts = keep(simd::load(inside + i));
        top = simd::max(top, counts * simd::max(simd::abs(below), simd::abs(above)));
        jump = simd::max(jump, counts * simd::abs(above - below));
      });
    });
    std::array<double, 2> found{simd::largest(top), simd::largest(jump)};
    grid_.comm().reduce(std::span<double>(found), MPI_MAX);
    return std::pair(found[0], found[1]);
  };
  std::tie(faces.top_speed, faces.speed_jump) = extremes_of(faces.speed);
  std::tie(faces.top_bend, faces.bend_jump) = extremes_of(faces.bend);
}

void FaceVelocity::close_sides(int axis, double time) {
  const Box box = faces_across(axis, grid_.owned());
  const double negligible = 1e-4 * top_speed();
  for (const int side : {0, grid_.geometry().cells[axis]}) {
    const Box wall = box.with(axis, box[axis] & Range{side, side + 1});
    for_each_row(wall, [&](int j, int k) {
      for (int i = wall[0].begin; i < wall[0].end; ++i) {
        *faces_[axis].bend.at(i, j, k) = 0;
        const double speed = std::exchange(*faces_[axis].speed.at(i, j, k), 0);
        if (std::abs(speed) <= negligible) continue;
        throw InputError(
            "the velocity crosses the wall at {}{}: its {} component is {:.3g} there, and must be 0",
            describe_face(axis, {i, j, k}), changes_ ? fmt::format(", t = {:.8g}", time) : "",
            axis_names()[axis], speed * grid_.geometry().spacing(axis));
      }
    });
  }
}

std::string FaceVelocity::describe_face(int axis, const Triple& face) const {
  const Geometry& geometry = grid_.geometry();
  std::vector<double> place(geometry.dimension);
  for (int along = 0; along < geometry.dimension; ++along)
    place[along] = along == axis ? geometry.corner(along, face[along]) : geometry.centre(along, face[along]);
  return describe_place(place);
}

}  // namespace equipart
