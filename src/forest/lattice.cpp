#include "forest/lattice.hpp"

#include <cmath>
#include <limits>

#include "equipart/runtime/memory.hpp"
#include "equipart/space/halo.hpp"

namespace equipart {
namespace {

void require_indices(const Grid& grid, const Box& box) {
  if (grid.comm().any(box.count() > static_cast<std::size_t>(std::numeric_limits<int>::max())))
    throw InputError("a forest of {} cells puts over 2^31 sites on one rank", grid.geometry().describe());
}

Block<float> chances_on(const Box& box, const Grid& grid, const Field& density) {
  Block<float> chances(box, Lattice::wall);
  fill_inside(grid, chances, [&](std::size_t site) {
    const double chance = density[site] * *density.measure().weights(site);
    return static_cast<float>(chance < std::numeric_limits<float>::min() ? 0 : chance);
  });
  return chances;
}

}  // namespace

Lattice::Lattice(int dimension, Block<float> chances) : dimension_(dimension), chances_(std::move(chances)) {
  for (int n = 0; n < 2 * dimension; ++n)
    steps_[n] = static_cast<int>(chances_.stride(n / 2)) * (n % 2 * 2 - 1);
}

Lattice Lattice::on_root(const Grid& grid, const Field& density, double bytes) {
  const Partition& partition = grid.partition();
  const Box box =
      grid.comm().is_root() ? partition.whole().grown(grid.dimension(), 1, 1) : Box::of({0, 0, 0});
  require_indices(grid, box);
  require_memory(grid.comm(), bytes * static_cast<double>(box.count()),
                 fmt::format("a forest of {} cells on one rank", grid.geometry().describe()));
  if (grid.comm().size() == 1) return {grid.dimension(), chances_on(box, grid, density)};
  Block<float> chances(box, wall);
  redistribute(partition, chances_on(grid.owned(), grid, density), partition.on_root(), chances);
  return {grid.dimension(), std::move(chances)};
}

Lattice Lattice::around_owned(const Grid& grid, const Field& density) {
  const Box box = grid.owned().grown(grid.dimension(), 2, 2);
  require_indices(grid, box);
  Block<float> chances = chances_on(box, grid, density);
  exchange_halo(grid.partition(), chances, 2);
  return {grid.dimension(), std::move(chances)};
}

void Lattice::make_sums_exact() {
  for (float& chance : std::span(chances_.data(), box().count()))
    chance = static_cast<float>((chance + 3.0) - 3.0);
}

Block<int> Lattice::gather(const Grid& grid, const Field& values) const {
  Block<int> own(grid.owned()), all(box());
  fill_inside(grid, own, [&](std::size_t site) { return static_cast<int>(values[site]); });
  redistribute(grid.partition(), own, grid.partition().on_root(), all);
  return all;
}

Field Lattice::scatter(const Grid& grid, const Block<int>& values) {
  if (grid.comm().size() == 1) return field_from(grid, values, std::identity());
  Block<int> own(grid.owned());
  redistribute(grid.partition().on_root(), values, grid.partition(), own);
  return field_from(grid, own, std::identity());
}

}  // namespace equipart
