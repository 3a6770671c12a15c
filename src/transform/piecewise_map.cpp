#include "transform/piecewise_map.hpp"

namespace equipart {
namespace {

constexpr double containment_tolerance = 1e-9;  // cells, or shares of a simplex

double determinant(const std::array<Position, 3>& m) {
  return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
         m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
         m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

Position difference(const Position& a, const Position& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

template <class Visit>
void for_each_index(const Box& box, const Visit& visit) {
  for_each_row(box, [&](int j, int k) {
    for (int i = box[0].begin; i < box[0].end; ++i) visit(Triple{i, j, k});
  });
}

}  // namespace

void Warp::Pieces::Bounds::add(const Position& point) {
  for (int axis = 0; axis < 3; ++axis)
    low[axis] = std::min(low[axis], point[axis]), high[axis] = std::max(high[axis], point[axis]);
}

bool Warp::Pieces::Bounds::holds(const Position& point) const {
  bool holds = true;
  for (int axis = 0; axis < 3; ++axis)
    holds &=
        point[axis] >= low[axis] - containment_tolerance && point[axis] <= high[axis] + containment_tolerance;
  return holds;
}

Warp::Pieces::Pieces(Grid whole, CornerMap map, double share) : grid(std::move(whole)), map_(std::move(map)) {
  if (grid.has_mask()) inside_ = grid.to_block(Field(grid.measure(), 1), 0);
  const Geometry& geometry = grid.geometry();
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    double* place = map_[axis].data();
    for_each_index(map_[axis].box(), [&, per_cell = 1 / geometry.spacing(axis)](const Triple& index) {
      *place = index[axis] + share * (*place - geometry.corner(axis, index[axis])) * per_cell;
      ++place;
    });
  }
}

Position Warp::Pieces::to_cells(const Position& point) const {
  Position scaled{};
  for (int axis = 0; axis < grid.dimension(); ++axis)
    scaled[axis] = (point[axis] - grid.geometry().lower[axis]) / grid.geometry().spacing(axis);
  return scaled;
}

Position Warp::Pieces::from_cells(const Position& point) const {
  Position placed{};
  for (int axis = 0; axis < grid.dimension(); ++axis)
    placed[axis] = grid.geometry().lower[axis] + point[axis] * grid.geometry().spacing(axis);
  return placed;
}

Position Warp::Pieces::corner(const Triple& index) const {
  Position place{};
  const std::ptrdiff_t offset = map_[0].at(index[0], index[1], index[2]) - map_[0].data();
  for (std::size_t axis = 0; axis < map_.size(); ++axis) place[axis] = map_[axis].data()[offset];
  return place;
}

bool Warp::Pieces::is_inside(const Triple& cell) const {
  return inside_.box().count() == 0 || *inside_.at(cell[0], cell[1], cell[2]) != 0;
}

/// The diagonal whose thinner triangle is the thicker, unless they are much alike. Rounding then cannot
/// decide.
bool Warp::Pieces::splits_by_other_diagonal(const Triple& cell) const {
  if (map_.size() != 2) return false;
  const auto at = [&](int i, int j) {
    return Vertex{*map_[0].at(cell[0] + i, cell[1] + j), *map_[1].at(cell[0] + i, cell[1] + j)};
  };
  const Vertex a = at(0, 0), b = at(1, 0), c = at(1, 1), d = at(0, 1);
  return std::min(turn(a, b, d), turn(b, c, d)) > 2 * std::min(turn(a, b, c), turn(a, c, d));
}

Warp::Pieces::Simplex Warp::Pieces::simplex(const Triple& cell, const Triple& axes,
                                            bool other_diagonal) const {
  Simplex way{{cell}};
  if (other_diagonal) ++way.corners[0][0];
  for (std::size_t n = 0; n < map_.size(); ++n) {
    way.corners[n + 1] = way.corners[n];
    way.corners[n + 1][axes[n]] += other_diagonal && axes[n] == 0 ? -1 : 1;
  }
  return way;
}

std::optional<Position> Warp::Pieces::image_of(const Position& point) const {
  const Box corners = map_[0].box();
  Triple cell{}, axes{0, 1, 2};
  Position within{-1, -1, -1};
  for (std::size_t axis = 0; axis < map_.size(); ++axis) {
    if (!(point[axis] >= corners[axis].begin && point[axis] <= corners[axis].end - 1)) return std::nullopt;
    cell[axis] = std::min(static_cast<int>(point[axis]), corners[axis].end - 2);
    within[axis] = point[axis] - cell[axis];
  }
  if (!is_inside(cell)) return std::nullopt;
  const bool other_diagonal = splits_by_other_diagonal(cell);
  if (other_diagonal) within[0] = 1 - within[0];
  std::ranges::sort(axes, std::greater(), [&](int axis) { return within[axis]; });
  const Simplex way = simplex(cell, axes, other_diagonal);
  Position image = corner(way.corners[0]);
  for (std::size_t n = 0; n < map_.size(); ++n) {
    const Position step = difference(corner(way.corners[n + 1]), corner(way.corners[n]));
    for (int axis = 0; axis < 3; ++axis) image[axis] += within[axes[n]] * step[axis];
  }
  return image;
}

std::optional<Position> Warp::Pieces::source_in(const Triple& cell, const Position& point) const {
  const auto dimension = static_cast<int>(map_.size());
  const bool other_diagonal = splits_by_other_diagonal(cell);
  Triple axes{0, 1, 2};
  do {
    const Simplex way = simplex(cell, axes, other_diagonal);
    std::array<Position, 3> steps{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int n = 0; n < dimension; ++n)
      steps[n] = difference(corner(way.corners[n + 1]), corner(way.corners[n]));
    // Cramer's rule gives how far each step is taken. Within the simplex, those shares fall from 1 to 0.
    const double volume = determinant(steps);
    Position source{};
    double share = 1;
    for (int n = 0; n < dimension && share >= -containment_tolerance; ++n) {
      std::array replaced = steps;
      replaced[n] = difference(point, corner(way.corners[0]));
      const double next = determinant(replaced) / volume;
      share = next <= share + containment_tolerance ? next : -1;
      source[axes[n]] = cell[axes[n]] + (other_diagonal && axes[n] == 0 ? 1 - share : share);
    }
    if (share >= -containment_tolerance) return source;
  } while (std::next_permutation(axes.begin(), axes.begin() + dimension));
  return std::nullopt;
}

void Warp::Pieces::build(const Box& cells) const {
  constexpr std::size_t leaf_cells = 8;
  const std::size_t node = tree_.size();
  tree_.push_back({cells, {}});
  Bounds bounds;
  if (cells.count() <= leaf_cells) {
    for_each_index(cells.grown(grid.dimension(), 0, 1),
                   [&](const Triple& index) { bounds.add(corner(index)); });
  } else {
    const Triple sizes = cells.sizes();
    const auto axis = static_cast<int>(std::ranges::max_element(sizes) - sizes.begin());
    const int middle = cells[axis].begin + sizes[axis] / 2;
    build(cells.with(axis, {cells[axis].begin, middle}));
    tree_[node].second = static_cast<int>(tree_.size());
    build(cells.with(axis, {middle, cells[axis].end}));
    bounds = tree_[node + 1].bounds;
    bounds.add(tree_[tree_[node].second].bounds.low);
    bounds.add(tree_[tree_[node].second].bounds.high);
  }
  tree_[node].bounds = bounds;
}

std::optional<Position> Warp::Pieces::source_of(const Position& point) const {
  if (tree_.empty()) build(grid.owned());
  std::optional<Position> least;
  std::array<int, 64> open{0};
  for (int count = 1; count > 0;) {
    const int index = open[--count];
    const Node& node = tree_[index];
    if (!node.bounds.holds(point)) continue;
    if (node.second != 0) {
      open[count++] = node.second;
      open[count++] = index + 1;
      continue;
    }
    for_each_index(node.cells, [&](const Triple& cell) {
      Bounds bounds;
      for_each_index(Box::of({1, 1, 1}).grown(grid.dimension(), 0, 1), [&](const Triple& up) {
        bounds.add(corner({cell[0] + up[0], cell[1] + up[1], cell[2] + up[2]}));
      });
      const auto source = bounds.holds(point) && is_inside(cell) ? source_in(cell, point) : std::nullopt;
      if (source && (!least || *source < *least)) least = source;
    });
  }
  return least;
}

Warp::Pieces::Bounds Warp::Pieces::bounds_before() const {
  const Box corners = map_[0].box();
  Bounds bounds;
  for (int axis = 0; axis < 3; ++axis)
    bounds.low[axis] = corners[axis].begin, bounds.high[axis] = corners[axis].end - 1;
  return bounds;
}

Warp::Pieces::Bounds Warp::Pieces::bounds_after() const {
  Bounds bounds;
  for_each_index(map_[0].box(), [&](const Triple& index) { bounds.add(corner(index)); });
  return bounds;
}

}  // namespace equipart
