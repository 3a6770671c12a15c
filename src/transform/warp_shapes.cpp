#include <map>

#include "transform/piecewise_map.hpp"

namespace equipart {
namespace {

/// A place on an edge, and its image.
struct Sample {
  double share;
  Vertex image{};
};

/// The samples of each edge, by its ends in ascending order. A border that two shapes share is carried once.
using Edges = std::map<std::array<Vertex, 2>, std::vector<Sample>>;

/// The last vertex of a path has an edge of no length.
std::array<Vertex, 2> edge_of(const Path& path, std::size_t n) {
  const auto [from, to] = std::minmax(path[n], path[std::min(n + 1, path.size() - 1)]);
  return {from, to};
}

/// At the ends of a segment in cells, and where it crosses a cell's side or either diagonal.
std::vector<Sample> crossings(const Position& from, const Position& to, const Triple& cells) {
  const double reach = cells[0] + cells[1], apart = 1e-9 / std::hypot(to[0] - from[0], to[1] - from[1]);
  std::vector<double> shares;
  for (const auto [x, y] : {Vertex{1, 0}, Vertex{0, 1}, Vertex{1, 1}, Vertex{1, -1}}) {
    const double first = x * from[0] + y * from[1], last = x * to[0] + y * to[1];
    const auto lowest = static_cast<int>(std::floor(std::clamp(std::min(first, last), -reach, reach))) + 1;
    for (int line = lowest; line < std::min(std::max(first, last), reach + 1); ++line)
      shares.push_back((line - first) / (last - first));
  }
  std::ranges::sort(shares);
  std::vector<Sample> samples{{0}};
  for (const double share : shares) {
    if (share > samples.back().share + apart && share < 1 - apart) samples.push_back({share});
  }
  samples.push_back({1});
  return samples;
}

class EdgeCarrier {
 public:
  explicit EdgeCarrier(const Warp& warp) : warp_(warp), geometry_(warp.grid().geometry()) {}

  /// Finds the image of each sample at its next flush.
  void enlist(const std::array<Vertex, 2>& ends, Sample& sample) {
    const auto [x, y] = sample.share == 1 ? ends[1] : between(ends[0], ends[1], sample.share);
    places_.push_back({x, y, 0});
    samples_.push_back(&sample);
  }
  /// Returns how many had none.
  std::int64_t flush() {
    const std::int64_t undefined = warp_.carry(places_);
    for (std::size_t n = 0; n < places_.size(); ++n) samples_[n]->image = {places_[n][0], places_[n][1]};
    places_.clear();
    samples_.clear();
    return undefined;
  }

  /// In cells: how far the middle lies from the line through the ends, and how far apart those are.
  std::array<double, 2> bend_and_length(const Vertex& from, const Vertex& middle, const Vertex& to) const {
    const double length =
        std::hypot((to[0] - from[0]) / geometry_.spacing(0), (to[1] - from[1]) / geometry_.spacing(1));
    return {std::abs(turn(from, middle, to)) / geometry_.plane_volume() / std::max(length, 1e-300), length};
  }

  /// The inverse image of an edge bends at places that are not known beforehand, so its pieces are halved.
  void halve_where_bent(Edges& edges) {
    constexpr int most_halvings = 20;
    constexpr double tolerance = 1e-3;
    struct Piece {
      Edges::value_type* edge;
      Sample from, to, middle{(from.share + to.share) / 2};
    };
    std::vector<Piece> open;
    for (auto& edge : edges) {
      for (std::size_t n = 1; n < edge.second.size(); ++n)
        open.push_back({&edge, edge.second[n - 1], edge.second[n]});
    }
    for (int round = 0; round < most_halvings && !open.empty(); ++round) {
      for (Piece& piece : open) enlist(piece.edge->first, piece.middle);
      flush();
      for (const auto& [edge, from, to, middle] : std::exchange(open, {})) {
        const auto [bend, length] = bend_and_length(from.image, middle.image, to.image);
        if (bend <= tolerance && (length <= 1 || round > 10)) continue;
        edge->second.push_back(middle);
        open.insert(open.end(), {{edge, from, middle}, {edge, middle, to}});
      }
    }
    for (auto& [ends, samples] : edges) std::ranges::sort(samples, {}, &Sample::share);
  }

  /// Without the samples that lie on a straight line after all.
  Path image_of(const std::vector<Sample>& samples) const {
    Path image{samples.front().image};
    for (std::size_t n = 1; n + 1 < samples.size(); ++n) {
      if (bend_and_length(image.back(), samples[n].image, samples[n + 1].image)[0] > 1e-10)
        image.push_back(samples[n].image);
    }
    image.push_back(samples.back().image);
    return image;
  }

 private:
  const Warp& warp_;
  const Geometry& geometry_;
  std::vector<Position> places_;
  std::vector<Sample*> samples_;
};

}  // namespace

std::int64_t Warp::carry(std::span<Shape* const> shapes) const {
  Edges edges;
  for (const Shape* shape : shapes) {
    for_each_path(*shape, [&](const Path& path) {
      for (std::size_t n = 0; n < path.size(); ++n) edges.try_emplace(edge_of(path, n));
    });
  }
  EdgeCarrier carrier(*this);
  for (auto& [ends, samples] : edges) {
    samples = crossings(pieces_->to_cells({ends[0][0], ends[0][1], 0}),
                        pieces_->to_cells({ends[1][0], ends[1][1], 0}), grid().geometry().cells);
    for (Sample& sample : samples) carrier.enlist(ends, sample);
  }
  const std::int64_t undefined = carrier.flush();
  if (direction_ == Direction::inverse) carrier.halve_where_bent(edges);

  for (Shape* shape : shapes) {
    for_each_path(*shape, [&](Path& path) {
      Path image;
      for (std::size_t n = 0; n < path.size(); ++n) {
        const std::array ends = edge_of(path, n);
        Path piece = carrier.image_of(edges.at(ends));
        if (ends[0] != path[n]) std::ranges::reverse(piece);
        image.insert(image.end(), piece.begin(), piece.end() - 1);
      }
      path = std::move(image);
    });
  }
  return undefined;
}

}  // namespace equipart
