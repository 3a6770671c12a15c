#include "equipart/space/halo.hpp"

#include <vector>

namespace equipart {
namespace {

struct Overlap {
  int part;
  Range range;
};

/// Calls visit(rank, box) for each rank whose range_of(axis, part) meets `mine` on all axes.
template <class RangeOf, class Visit>
void for_each_overlap(const Partition& partition, const Box& mine, const RangeOf& range_of,
                      const Visit& visit) {
  std::array<std::vector<Overlap>, 3> overlaps;
  for (int axis = 0; axis < 3; ++axis) {
    for (int part = 0; part < partition.parts(axis); ++part) {
      const Range shared = mine[axis] & range_of(axis, part);
      if (shared.size() > 0) overlaps[axis].push_back({part, shared});
    }
  }
  for (const Overlap& z : overlaps[2]) {
    for (const Overlap& y : overlaps[1]) {
      for (const Overlap& x : overlaps[0]) {
        visit(partition.rank_at({x.part, y.part, z.part}), Box{{x.range, y.range, z.range}});
      }
    }
  }
}

/// Calls post(type) with the MPI type of `box` within `block`.
template <class T, class Post>
void with_subarray(const Block<T>& block, const Box& box, const Post& post) {
  Triple starts{};
  for (int axis = 0; axis < 3; ++axis) starts[axis] = box[axis].begin - block.box()[axis].begin;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(3, block.box().sizes().data(), box.sizes().data(), starts.data(),
                           MPI_ORDER_FORTRAN, mpi_type<T>(), &type);
  MPI_Type_commit(&type);
  post(type);
  MPI_Type_free(&type);
}

struct Image {
  int index;
  bool flipped;
};

/// Where index i, past a wall, takes its value from. A short axis is reflected several times.
Image image_of(int i, int size, Mirror mirror) {
  const int period = mirror == Mirror::cells ? 2 * size : 2 * (size - 1);
  const int phase = (i % period + period) % period;
  if (phase < size) return {phase, false};
  return {period - phase - (mirror == Mirror::cells ? 1 : 0), mirror == Mirror::odd_points};
}

}  // namespace

Box wanted_box(const Partition& partition, const Wanted& wanted) {
  Box box;
  for (int axis = 0; axis < partition.dimension(); ++axis) box[axis] = wanted(axis, partition.place()[axis]);
  return box;
}

template <class T>
void exchange(const Partition& partition, const Block<T>& source, const Wanted& wanted, Block<T>& target) {
  constexpr int tag = 7301;
  const Comm& comm = partition.comm();
  std::vector<MPI_Request> requests;

  const auto owned_by = [&](int axis, int part) { return partition.range(axis, part); };
  for_each_overlap(partition, wanted_box(partition, wanted), owned_by, [&](int rank, const Box& box) {
    if (rank == comm.rank()) return;
    with_subarray(target, box, [&](MPI_Datatype type) {
      MPI_Irecv(target.data(), 1, type, rank, tag, comm.get(), &requests.emplace_back());
    });
  });

  const auto wanted_by = [&](int axis, int part) {
    return axis < partition.dimension() ? wanted(axis, part) : Range{};
  };
  for_each_overlap(partition, partition.owned(), wanted_by, [&](int rank, const Box& box) {
    if (rank != comm.rank()) {
      with_subarray(source, box, [&](MPI_Datatype type) {
        MPI_Isend(source.data(), 1, type, rank, tag, comm.get(), &requests.emplace_back());
      });
    } else if (&source != &target) {
      copy(source, box, target);
    }
  });
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

template <class T>
void reflect(Block<T>& block, const Box& box, int axis, int size, Mirror mirror) {
  struct Layer {
    std::ptrdiff_t target, source;
    T sign;
  };
  std::vector<Layer> layers;
  for (const Range past : {Range{box[axis].begin, 0}, Range{size, box[axis].end}}) {
    for (int i = past.begin; i < past.end; ++i) {
      const Image image = image_of(i, size, mirror);
      layers.push_back({(i - box[axis].begin) * block.stride(axis),
                        (image.index - box[axis].begin) * block.stride(axis), image.flipped ? T{-1} : T{1}});
    }
  }
  const Box face = box.with(axis, {box[axis].begin, box[axis].begin + 1});
  const int length = face[0].size();
  for_each_row(face, [&](int j, int k) {
    T* row = block.at(face[0].begin, j, k);
    for (const Layer& layer : layers) {
      if (length == 1) {
        row[layer.target] = layer.sign * row[layer.source];
      } else {
        std::transform(row + layer.source, row + layer.source + length, row + layer.target,
                       [sign = layer.sign](T value) { return sign * value; });
      }
    }
  });
}

Box with_halo(const Partition& partition, int width, int wall_width) {
  const int dimension = partition.dimension();
  return partition.owned().grown(dimension, width, width) &
         partition.whole().grown(dimension, wall_width, wall_width);
}

template <class T>
void fill_halo(const Partition& partition, Block<T>& block, int width, int wall_width) {
  exchange_halo(partition, block, width);
  const Box halo = with_halo(partition, width, wall_width);
  Box filled = halo & partition.whole();
  for (int axis = 0; axis < partition.dimension(); ++axis) {
    filled[axis] = halo[axis];
    reflect(block, filled, axis, partition.sizes()[axis], Mirror::cells);
  }
}

template void exchange(const Partition&, const Block<int>&, const Wanted&, Block<int>&);
template void exchange(const Partition&, const Block<float>&, const Wanted&, Block<float>&);
template void exchange(const Partition&, const Block<double>&, const Wanted&, Block<double>&);
template void reflect(Block<float>&, const Box&, int, int, Mirror);
template void reflect(Block<double>&, const Box&, int, int, Mirror);
template void fill_halo(const Partition&, Block<float>&, int, int);
template void fill_halo(const Partition&, Block<double>&, int, int);

}  // namespace equipart
