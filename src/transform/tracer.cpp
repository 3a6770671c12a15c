#include "transform/tracer.hpp"

#include <cmath>

#include "space/interpolation.hpp"

namespace equipart {
namespace {

using simd::Floats;

/// In cells. It bounds the halo.
constexpr double longest_usual_move = 6;

template <int D>
using VelocitySampler = Interpolator<float, D, 4>;

/// Layers of cells that a corner reads past its own position.
constexpr int sampling_halo = 2 + VelocityWindow<2>::stencil + 1;

/// Moves a tile's corners, keeping them inside the walls, and finds the nodes around their new places.
template <int D>
class Mover {
 public:
  Mover(const Tile& tile, const Triple& cells, float longest_move) : longest_(simd::splat(longest_move)) {
    for (int a = 0; a < D; ++a) {
      origin_[a] = tile.corners[a].begin;
      floor_[a] = simd::splat(static_cast<float>(-origin_[a]));
      ceiling_[a] = simd::splat(static_cast<float>(cells[a] - origin_[a]));
      low_[a] = ceiling_[a];
      high_[a] = floor_[a];
    }
  }

  Floats moved(int axis, const Home<D>& home, Floats shift, Floats move) {
    const Floats start = __builtin_convertvector(home[axis] - origin_[axis], Floats);
    shift = simd::clamp(shift + simd::clamp(move, -longest_, longest_), floor_[axis] - start,
                        ceiling_[axis] - start);
    low_[axis] = simd::min(low_[axis], start + shift);
    high_[axis] = simd::max(high_[axis], start + shift);
    return shift;
  }

  /// The nodes that interpolation reads, were the corners up to `margin` cells further out.
  Box nodes(float margin) const {
    Box box;
    for (int a = 0; a < D; ++a) {
      const float low = std::max(simd::smallest(low_[a]) - margin, floor_[a][0]);
      const float high = std::min(simd::largest(high_[a]) + margin, ceiling_[a][0]);
      box[a] = Range{origin_[a] + static_cast<int>(std::floor(low)),
                     origin_[a] + static_cast<int>(std::floor(high)) + 1}
                   .grown(VelocitySampler<D>::below, VelocitySampler<D>::above);
    }
    return box;
  }

 private:
  Floats longest_;
  std::array<int, D> origin_;
  std::array<Floats, D> floor_, ceiling_, low_, high_;  // from the tile's first corner
};

/// Calls visit(pack, home, velocity) for each pack of the tile, with the velocity at its corners plus
/// `shifts`. Each row takes three short loops, since the processor cannot overlap the turns of one long one.
template <int taps, int D, class Vector, class Visit>
inline void for_each_velocity(const Tile& tile, const VelocityWindow<D>& window, const Vector* shifts,
                              const Visit& visit) {
  using Sampler = Interpolator<float, D, taps>;
  const Sampler sampler(window.components());
  std::array<typename Sampler::Place, Tile::most_packs_in_row> places;
  std::array<Vector, Tile::most_packs_in_row> velocities;
  for_each_row(tile.corners, [&](int j, int k) {
    auto* place = places.data();
    for_each_pack_in_row<D>(
        tile, j, k, [&](int pack, const Home<D>& home) { *place++ = sampler.locate(home, shifts[pack]); });
    std::transform(places.data(), place, velocities.begin(), [&](const auto& at) { return sampler(at); });
    const Vector* velocity = velocities.data();
    for_each_pack_in_row<D>(tile, j, k,
                            [&](int pack, const Home<D>& home) { visit(pack, home, *velocity++); });
  });
}

constexpr float rounding_margin = 0.01F;

Box hull(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis)
    a[axis] = {std::min(a[axis].begin, b[axis].begin), std::max(a[axis].end, b[axis].end)};
  return a;
}

std::size_t total_packs(const std::vector<Tile>& tiles) {
  return tiles.back().first_pack + tiles.back().packs();
}

/// Stores one dataset on the corners for each axis, so that the tiling is not part of the format.
template <int D>
void serialize_packed(Archive& archive, const std::string& name, const Partition& cells,
                      const std::vector<Tile>& tiles, PackedVectors<D>& vectors) {
  Block<double> stored(cells.owned().grown(D, 0, 1));
  for (int axis = 0; axis < D; ++axis) {
    const auto copy_values = [&] {
      for (const Tile& tile : tiles) {
        auto* packed = reinterpret_cast<float*>(&(*vectors.at(tile.first_pack))[axis]);
        const int count = tile.corners[0].size(), padded_count = tile.packs_in_row() * simd::lanes<float>;
        for_each_row(tile.corners, [&](int j, int k) {
          double* row = stored.at(tile.corners[0].begin, j, k);
          for (int i = 0; i < padded_count; ++i) {
            float& value = packed[i / simd::lanes<float> * D * simd::lanes<float> + i % simd::lanes<float>];
            if (archive.is_loading()) {
              value = static_cast<float>(row[std::min(i, count - 1)]);
            } else if (i < count) {
              row[i] = value;
            }
          }
          packed += D * padded_count;
        });
      }
    };
    if (!archive.is_loading()) copy_values();
    archive.block(fmt::format("{}_{}", name, axis), cells.corners(), stored);
    if (archive.is_loading()) copy_values();
  }
}

}  // namespace

template <int D>
Shifts<D> Shifts<D>::make_zero(const Partition& cells) {
  std::vector<Tile> tiles = cut_into_tiles(cells.owned().grown(D, 0, 1), D);
  PackedVectors<D> zeros(total_packs(tiles));
  return {std::move(tiles), std::move(zeros)};
}

template <int D>
void Shifts<D>::serialize(Archive& archive, const std::string& name, const Partition& cells) {
  archive.scalars(name + "_reach", reach);
  serialize_packed(archive, name, cells, tiles, values);
}

template <int D>
Tracer<D>::Tracer(HeatField& density)
    : density_(density),
      midway_(density.partition(), density.spacing()),
      shifts_(Shifts<D>::make_zero(density.partition())),
      velocities_(total_packs(shifts_.tiles)),
      trial_(shifts_.tiles.front().packs()),
      moving_(shifts_.tiles.size()) {
  density_.require_halo(sampling_halo, sampling_halo);
  Extremes extremes;
  for (std::size_t n = 0; n < shifts_.tiles.size(); ++n) {
    if (is_still(n)) continue;
    const Tile& tile = shifts_.tiles[n];
    window_.compute(density_, tile.corners.grown(D, 0, 1));
    record<2>(tile, tile.corners, extremes);  // at the nodes themselves, linear interpolation is exact
  }
  share(extremes);
}

template <int D>
void Tracer<D>::serialize(Archive& archive) {
  archive.scalars("tracer", strain_rate_, top_speed_);
  shifts_.serialize(archive, "shift", density_.partition());
  serialize_packed(archive, "velocity", density_.partition(), shifts_.tiles, velocities_);
  if (!archive.is_loading()) return;
  for (std::size_t n = 0; n < shifts_.tiles.size(); ++n) {
    const Tile& tile = shifts_.tiles[n];
    const auto has_nonzero = [&](const PackedVectors<D>& vectors) {
      const auto* first = reinterpret_cast<const float*>(vectors.at(tile.first_pack));
      return std::any_of(first, first + tile.packs() * D * simd::lanes<float>,
                         [](float value) { return value != 0; });
    };
    moving_[n] = moving_[n] || has_nonzero(shifts_.values) || has_nonzero(velocities_);
  }
}

/// Nothing moves in a tile of the sea until the diffusion reaches it.
template <int D>
bool Tracer<D>::is_still(std::size_t tile) {
  if (!moving_[tile])
    moving_[tile] = !density_.is_flat(
        shifts_.tiles[tile].corners.grown(D, VelocityWindow<D>::stencil, VelocityWindow<D>::stencil));
  return !moving_[tile];
}

template <int D>
double Tracer<D>::longest_step() const {
  return longest_usual_move / top_speed_;
}

template <int D>
void Tracer<D>::advance(double duration, bool is_last) {
  // Speeds fall as q spreads, so this cap on a move only guards the halo.
  const auto longest_move = static_cast<float>(std::ceil(2 * top_speed_ * duration) + 1);
  const int halo = static_cast<int>(std::ceil(shifts_.reach + longest_move)) + sampling_halo + 1;
  density_.diffuse(duration / 2, midway_);
  midway_.require_halo(halo, sampling_halo);
  midway_.diffuse(duration / 2, density_);
  midway_.require_halo(halo, sampling_halo);
  density_.require_halo(halo, sampling_halo);

  Extremes extremes;
  for (std::size_t n = 0; n < shifts_.tiles.size(); ++n) {
    if (is_still(n)) continue;
    const Box nodes = advance(shifts_.tiles[n], static_cast<float>(duration), longest_move);
    if (!is_last) record<4>(shifts_.tiles[n], nodes, extremes);
  }
  if (is_last) {
    shifts_.reach += longest_move;
  } else {
    share(extremes);
  }
}

/// k1 = v(x, t), k2 = v(x + h k1 / 2, t + h / 2), k3 = v(x + h (2 k2 - k1), t + h);
/// x += h (k1 + 4 k2 + k3) / 6. Returns the nodes around the new places.
template <int D>
Box Tracer<D>::advance(const Tile& tile, float duration, float longest_move) {
  const float h = duration;
  auto* const x = shifts_.values.at(tile.first_pack);
  auto* const k = velocities_.at(tile.first_pack);  // k1, and then k1 + 4 k2
  auto* const trial = trial_.at(0);
  const auto nodes_after = [&](float margin, const auto& stage) {
    return simd::fused([&] {
      Mover<D> mover(tile, density_.partition().sizes(), longest_move);
      stage(mover);
      return mover.nodes(margin);
    });
  };

  window_.compute(
      midway_, nodes_after(rounding_margin, [&](Mover<D>& mover) {
        for_each_pack<D>(tile, [=, &mover](int p, const Home<D>& home) {
          simd::unrolled<D>([&](int a) { trial[p][a] = mover.moved(a, home, x[p][a], 0.5F * h * k[p][a]); });
        });
      }));

  // A margin of half a cell nearly always holds the step's end too, which saves computing this window twice.
  const Box ahead = nodes_after(0.5F, [&](Mover<D>& mover) {
    for_each_velocity<4>(tile, window_, trial, [=, &mover](int p, const Home<D>& home, const auto& k2) {
      simd::unrolled<D>([&](int a) {
        trial[p][a] = mover.moved(a, home, x[p][a], h * (2 * k2[a] - k[p][a]));
        k[p][a] += 4 * k2[a];
      });
    });
  });
  window_.compute(density_, hull(ahead, tile.corners.grown(D, 0, 1)));

  return nodes_after(rounding_margin, [&](Mover<D>& mover) {
    for_each_velocity<4>(tile, window_, trial, [=, &mover](int p, const Home<D>& home, const auto& k3) {
      simd::unrolled<D>([&](int a) { x[p][a] = mover.moved(a, home, x[p][a], h / 6 * (k[p][a] + k3[a])); });
    });
  });
}

/// Stores the velocities of a tile's corners, which lie among `needed`. The window must hold the tile.
template <int D>
template <int taps>
void Tracer<D>::record(const Tile& tile, const Box& needed, Extremes& extremes) {
  extremes.strain_rate = std::max(extremes.strain_rate, window_.strain_rate(tile.corners));
  if (!window_.covers(needed)) window_.compute(density_, needed);
  simd::fused([&] {
    const auto* const x = shifts_.values.at(tile.first_pack);
    auto* const k = velocities_.at(tile.first_pack);
    Floats reach{}, speed{};
    for_each_velocity<taps>(tile, window_, x, [&](int p, const Home<D>& /*home*/, const auto& v) {
      k[p] = v;
      simd::unrolled<D>([&](int a) {
        reach = simd::max(reach, simd::abs(x[p][a]));
        speed = simd::max(speed, simd::abs(v[a]));
      });
    });
    extremes.reach = std::max(extremes.reach, simd::largest(reach));
    extremes.speed = std::max(extremes.speed, simd::largest(speed));
  });
}

template <int D>
void Tracer<D>::share(const Extremes& extremes) {
  std::array values{extremes.reach, extremes.speed, extremes.strain_rate};
  density_.partition().comm().reduce(std::span<float>(values), MPI_MAX);
  shifts_.reach = values[0];
  top_speed_ = values[1];
  strain_rate_ = values[2];
}

template struct Shifts<2>;
template struct Shifts<3>;
template class Tracer<2>;
template class Tracer<3>;

}  // namespace equipart
