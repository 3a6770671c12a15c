#include "equipart/transform/warp.hpp"

#include "transform/piecewise_map.hpp"

namespace equipart {
namespace {

constexpr Position nowhere{INFINITY, INFINITY, INFINITY};

/// Gives every rank the least answer of any, a coordinate at a time, so that all three come from one rank.
void share_least(const Comm& comm, std::vector<Position>& answers, int dimension) {
  std::vector<double> least(comm.size() > 1 ? answers.size() : 0);
  std::vector<bool> has_lost(least.size());
  for (int axis = 0; axis < dimension && !least.empty(); ++axis) {
    for (std::size_t n = 0; n < least.size(); ++n) least[n] = has_lost[n] ? INFINITY : answers[n][axis];
    comm.reduce(std::span(least), MPI_MIN);
    for (std::size_t n = 0; n < least.size(); ++n) {
      if (std::exchange(answers[n][axis], least[n]) != least[n]) has_lost[n] = true;
    }
  }
}

}  // namespace

Warp::Warp(Grid grid, CornerMap map, Direction direction, double share)
    : pieces_(std::make_unique<Pieces>(std::move(grid), std::move(map), share)), direction_(direction) {}
Warp::Warp(Warp&&) noexcept = default;
Warp& Warp::operator=(Warp&&) noexcept = default;
Warp::~Warp() = default;

const Grid& Warp::grid() const { return pieces_->grid; }

std::int64_t Warp::carry(std::span<Position> points) const {
  const int dimension = grid().dimension();
  const auto nearest_in_box = [&](Position point) {
    for (int axis = 0; axis < dimension; ++axis)
      point[axis] = std::clamp<double>(point[axis], 0, grid().geometry().cells[axis]);
    return point;
  };
  std::vector<Position> answers(points.size());
  std::ranges::transform(points, answers.begin(), [&](const Position& point) {
    const Position start = nearest_in_box(pieces_->to_cells(point));
    return (direction_ == Direction::forward ? pieces_->image_of(start) : pieces_->source_of(start))
        .value_or(nowhere);
  });
  share_least(grid().comm(), answers, dimension);
  std::int64_t undefined = 0;
  for (std::size_t n = 0; n < points.size(); ++n) {
    const Position start = nearest_in_box(pieces_->to_cells(points[n]));
    undefined += std::isinf(answers[n][0]) ? 1 : 0;
    for (int axis = 0; axis < dimension && !std::isinf(answers[n][0]); ++axis)
      points[n][axis] += (answers[n][axis] - start[axis]) * grid().geometry().spacing(axis);
  }
  return undefined;
}

Block<double> Warp::carry(const Geometry& source, const std::function<Block<double>(const Box&)>& read,
                          const Grid& target) const {
  const bool is_forward = direction_ == Direction::forward;
  const auto source_cell = [&](const Position& in_cells, double margin) {
    const Position place = pieces_->from_cells(in_cells);
    Triple cell{};
    for (int axis = 0; axis < source.dimension; ++axis) {
      const double index = std::floor((place[axis] - source.lower[axis]) / source.spacing(axis) + margin);
      cell[axis] = static_cast<int>(std::clamp<double>(index, -1, source.cells[axis]));
    }
    return cell;
  };
  const Pieces::Bounds drawn_from = is_forward ? pieces_->bounds_before() : pieces_->bounds_after();
  Box window;
  for (int axis = 0; axis < source.dimension; ++axis)
    window[axis] = Range{source_cell(drawn_from.low, -1)[axis], source_cell(drawn_from.high, 1)[axis] + 1} &
                   Range{0, source.cells[axis]};
  const Block<double> values = read(window.count() > 0 ? window : Box::of({1, 1, 1}));

  // Any rank may hold the part of the map that leads to a cell, so all look at each tile.
  const Geometry& geometry = target.geometry();
  Block<double> result(target.owned());
  for_each_tile(target.partition().whole(), {1024, 256, 1}, [&](const Box& tile) {
    Block<double> found(tile, -INFINITY);
    for_each_row(tile, [&](int j, int k) {
      for (int i = tile[0].begin; i < tile[0].end; ++i) {
        const Position centre =
            pieces_->to_cells({geometry.centre(0, i), geometry.centre(1, j), geometry.centre(2, k)});
        const auto origin = is_forward ? pieces_->source_of(centre) : pieces_->image_of(centre);
        const Triple cell = origin ? source_cell(*origin, 0) : Triple{-1, -1, -1};
        if (values.box().contains(cell))
          *found.at(i, j, k) = std::max(*found.at(i, j, k), *values.at(cell[0], cell[1], cell[2]));
      }
    });
    const std::span all(found.data(), tile.count());
    grid().comm().reduce(all, MPI_MAX);
    std::ranges::replace(all, -INFINITY, NAN);
    copy(found, tile & target.owned(), result);
  });
  return result;
}

}  // namespace equipart
