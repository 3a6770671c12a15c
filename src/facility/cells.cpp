#include "facility/cells.hpp"

#include <bit>
#include <map>

namespace equipart::facility {
namespace {

/// Sums of the weights, and of those times the cells' offsets in their block.
struct BlockSums {
  Triple index;
  double weight;
  Place moments;
};

/// With 24 bits, the sums in a block are exact, so they are the same wherever the ranks cut it.
double shortened(double weight) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(weight) & ~((std::uint64_t{1} << 29) - 1));
}

std::vector<BlockSums> joined(const std::vector<BlockSums>& parts) {
  std::map<Triple, BlockSums> blocks;
  for (const BlockSums& part : parts) {
    BlockSums& block = blocks.try_emplace(part.index, BlockSums{part.index, 0, {}}).first->second;
    block.weight += part.weight;
    for (int axis = 0; axis < 3; ++axis) block.moments[axis] += part.moments[axis];
  }
  std::vector<BlockSums> whole;
  whole.reserve(blocks.size());
  for (const auto& entry : blocks) whole.push_back(entry.second);
  return whole;
}

}  // namespace

Cells::Cells(const Grid& grid, const Surface& surface, const Field& density)
    : grid_(grid),
      owned_(grid.owned()),
      unmasked_(grid.geometry().is_distorted()
                    ? grid.to_block(multiply_by_distortion(grid, density), 0)
                    : (grid.has_mask() ? grid.to_block(density, 0) : Block<double>())),
      densities_(unmasked_.box().count() > 0 ? unmasked_.data() : density.data()),
      centres_(surface, owned_) {
  std::int64_t populated = 0;
  for (const double value : density) populated += value > 0 ? 1 : 0;
  global_size_ = grid.comm().sum(populated);
  add_node(owned_);
}

const double* Cells::row(int i, int j, int k) const {
  const std::ptrdiff_t rows = std::ptrdiff_t{k - owned_[2].begin} * owned_[1].size() + j - owned_[1].begin;
  return densities_ + rows * owned_[0].size() + (i - owned_[0].begin);
}

/// Adds nothing, and returns false, if the cells are empty.
bool Cells::add_node(const Box& cells) {
  const std::size_t own = nodes_.size(), first = tiles_.size();
  nodes_.emplace_back();
  bool is_populated = false;
  if (cells.count() > largest) {
    for (const Box& half : halves_of(cells)) is_populated |= add_node(half);
  } else {
    for_each_row(cells, [&](int j, int k) {
      const double* values = row(cells[0].begin, j, k);
      is_populated =
          is_populated || std::any_of(values, values + cells[0].size(), [](double p) { return p > 0; });
    });
    if (is_populated) tiles_.push_back(cells);
  }
  if (is_populated) nodes_[own] = {centres_.bounds(cells), first, tiles_.size(), nodes_.size()};
  if (!is_populated) nodes_.pop_back();
  return is_populated;
}

Tiles::View Cells::view(const Node& tile, Scratch& scratch) const {
  const Box& cells = tiles_[tile.first];
  const int first = cells[0].begin, width = cells[0].size();
  const std::array columns{centres_.columns(0, first), centres_.columns(1, first),
                           centres_.columns(2, first)};
  int count = 0;
  for_each_row(cells, [&](int j, int k) {
    const Place factors = centres_.row(j, k);
    const double *values = row(first, j, k), volume = centres_.volume(j);
    for (int i = 0; i < width; i += simd::lanes<double>) {
      for (int axis = 0; axis < 3; ++axis)
        simd::store(&scratch[axis][count + i], simd::load(columns[axis] + i) * factors[axis]);
      simd::store(&scratch[3][count + i], simd::load(values + i) * volume);
    }
    count += width;
  });
  return {{scratch[0].data(), scratch[1].data(), scratch[2].data()}, scratch[3].data(), count};
}

void Cells::list(const std::function<void(const Events&)>& visit) const {
  const Geometry& box = grid_.geometry();
  const double step = box.spacing(0), left = box.lower[0];
  Events batch;
  for_each_tile(owned_, {1024, 1, 1}, [&](const Box& cells) {
    const int first = cells[0].begin, size = cells[0].size(), j = cells[1].begin, k = cells[2].begin;
    batch.places[0].resize(size);
    batch.weights.resize(size);
    const double *values = row(first, j, k), volume = centres_.volume(j);
    double *places = batch.places[0].data(), *weights = batch.weights.data();
    int count = 0;
    for (int i = 0; i < size; ++i) {
      places[count] = left + (first + i + 0.5) * step;
      weights[count] = values[i] * volume;
      count += values[i] > 0 ? 1 : 0;
    }
    batch.places[0].resize(count);
    batch.weights.resize(count);
    for (int axis = 1; axis < box.dimension; ++axis)
      batch.places[axis].assign(count, box.centre(axis, cells[axis].begin));
    visit(batch);
  });
}

Events Cells::blocks(int side) const {
  const Geometry& box = grid_.geometry();
  const Place spacings{box.spacing(0), box.spacing(1), box.spacing(2)};
  Box indices;
  for (int axis = 0; axis < 3; ++axis)
    indices[axis] = {owned_[axis].begin / side, (owned_[axis].end - 1) / side + 1};
  Events found;
  for (int axis = 0; axis < box.dimension; ++axis) found.places[axis].reserve(indices.count());
  found.weights.reserve(indices.count());
  const auto add = [&](const BlockSums& block) {
    for (int axis = 0; axis < box.dimension; ++axis) {
      const double index = side * block.index[axis] + 0.5 + block.moments[axis] / block.weight;
      found.places[axis].push_back(box.lower[axis] + index * spacings[axis]);
    }
    found.weights.push_back(block.weight);
  };
  const auto cells_of = [&](int axis, int index) {
    return Range{side * index, std::min(side * (index + 1), box.cells[axis])};
  };

  std::vector<BlockSums> cut;
  const int first = owned_[0].begin, width = owned_[0].size();
  std::vector<double> sums;  // down each column: of the weights, and of their moments in y and z
  for_each_row(indices, [&](int block_j, int block_k) {
    const Box strip{{owned_[0], cells_of(1, block_j), cells_of(2, block_k)}};
    sums.assign(3 * static_cast<std::size_t>(width), 0);
    double *weights = sums.data(), *ups = weights + width, *heights = ups + width;
    for_each_row(strip & owned_, [&](int j, int k) {
      const double *values = row(first, j, k), volume = centres_.volume(j), up = j % side, height = k % side;
#pragma omp simd
      for (int i = 0; i < width; ++i) {
        const double weight = shortened(values[i] * volume);
        weights[i] += weight, ups[i] += weight * up, heights[i] += weight * height;
      }
    });
    const bool has_all_rows = owned_.contains(strip);
    for (int block_i = indices[0].begin; block_i < indices[0].end; ++block_i) {
      const Range columns = cells_of(0, block_i), held = columns & owned_[0];
      BlockSums block{{block_i, block_j, block_k}, 0, {}};
      for (int i = held.begin; i < held.end; ++i) {
        block.weight += weights[i - first];
        block.moments = {block.moments[0] + weights[i - first] * (i - columns.begin),
                         block.moments[1] + ups[i - first], block.moments[2] + heights[i - first]};
      }
      if (block.weight > 0) has_all_rows&& held == columns ? add(block) : cut.push_back(block);
    }
  });
  std::ranges::for_each(joined(grid_.comm().gather(cut)), add);
  return found;
}

}  // namespace equipart::facility
