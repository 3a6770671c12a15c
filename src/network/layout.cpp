#include <algorithm>
#include <complex>
#include <numeric>
#include <utility>

#include "equipart/network/generators.hpp"
#include "equipart/numerics/random.hpp"

// Brandes and Pich's pivot scaling: the two principal axes of the squared hops to a few distant nodes. A few
// sweeps that draw each edge towards unit length then part the nodes that it lays on one another.

namespace equipart {
namespace {

using Place = std::complex<double>;
using Column = std::vector<float>;

/// One component's links, with its nodes numbered as a search meets them: the many searches of a layout then
/// read memory nearly in order.
class Piece {
 public:
  /// `index` gives each of the nodes its place among them.
  Piece(const Graph& graph, std::span<const int> nodes, const std::vector<int>& index) {
    for (const int node : nodes) {
      for (const Graph::Link link : graph.links(node)) neighbours_.push_back(index[link.node]);
      starts_.push_back(static_cast<int>(neighbours_.size()));
    }
  }

  int size() const { return static_cast<int>(starts_.size()) - 1; }
  std::span<const int> around(int node) const {
    return {neighbours_.data() + starts_[node], neighbours_.data() + starts_[node + 1]};
  }

  Column hops_from(int pivot) const {
    Column hops(size());
    std::vector<std::uint8_t> is_new(size(), 1);
    std::vector<int> queue(size() + 1, pivot);
    is_new[pivot] = 0;
    for (int level = 0, begin = 0, end = 1; begin < end; ++level) {
      for (const int last = end; begin < last; ++begin) {
        if (begin + 8 < end) __builtin_prefetch(around(queue[begin + 8]).data());
        hops[queue[begin]] = static_cast<float>(level);
        for (const int node : around(queue[begin])) {
          queue[end] = node;
          end += std::exchange(is_new[node], 0);
        }
      }
    }
    return hops;
  }

 private:
  std::vector<int> starts_{0}, neighbours_;
};

/// For each pivot, the squared hops to the nodes, less their row's and their column's mean.
std::vector<Column> centred_squares(const Piece& piece) {
  const std::size_t size = piece.size();
  std::vector<Column> columns(std::min(size, size < 100000 ? 24UZ : 8UZ));
  Column nearest(size, INFINITY), means(size);
  for (Column& hops : columns) {
    hops = piece.hops_from(static_cast<int>(std::ranges::max_element(nearest) - nearest.begin()));
    for (std::size_t n = 0; n < size; ++n) nearest[n] = std::min(nearest[n], hops[n]), hops[n] *= hops[n];
    const auto mean =
        static_cast<float>(std::reduce(hops.begin(), hops.end(), 0.0) / static_cast<double>(size));
    for (std::size_t n = 0; n < size; ++n) means[n] += (hops[n] -= mean) / static_cast<float>(columns.size());
  }
  for (Column& column : columns) std::ranges::transform(column, means, column.begin(), std::minus());
  return columns;
}

std::vector<Place> principal_axes(const std::vector<Column>& columns, Random& random) {
  const std::size_t count = columns.size();
  const auto dot = [](const auto& a, const auto& b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::vector<std::vector<double>> gram(count, std::vector<double>(count));
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b <= a; ++b) gram[a][b] = gram[b][a] = dot(columns[a], columns[b]);
  }
  std::vector<Place> places(columns[0].size());
  for (const Place unit : {Place(1, 0), Place(0, 1)}) {
    std::vector<double> axis(count), image(count);
    std::ranges::generate(axis, [&] { return random.normal(); });
    double stretch = 0;
    for (int step = 0; step < 100; ++step) {
      std::ranges::transform(gram, image.begin(), [&](const auto& row) { return dot(row, axis); });
      stretch = std::sqrt(dot(image, image)) + 1e-9;
      std::ranges::transform(image, axis.begin(), [&](double entry) { return entry / stretch; });
    }
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b < count; ++b) gram[a][b] -= stretch * axis[a] * axis[b];
      const Place factor = unit * axis[a] / std::pow(stretch, 0.25);
      for (std::size_t n = 0; n < places.size(); ++n) places[n] += factor * double{columns[a][n]};
    }
  }
  return places;
}

void loosen(const Piece& piece, Random& random, std::vector<Place>& places) {
  double length = 1e-9, links = 0;
  for (int node = 0; node < piece.size(); ++node) {
    for (const int other : piece.around(node))
      length += std::sqrt(std::norm(places[node] - places[other])), ++links;
  }
  for (Place& place : places)
    place = place * links / length + 0.3 * Place(random.uniform(), random.uniform());
  const std::vector<Place> anchors = places;
  for (int sweep = 0; sweep < (piece.size() < 100000 ? 12 : 0); ++sweep) {
    for (int node = 0; node < piece.size(); ++node) {
      Place sum = anchors[node];
      for (const int other : piece.around(node)) {
        const Place apart = places[node] - places[other];
        sum += places[other] + apart / std::sqrt(std::norm(apart) + 1e-12);
      }
      places[node] = sum / (piece.around(node).size() + 1.0);
    }
  }
}

}  // namespace

void lay_out(Network& network) {
  const Graph& graph = network.graph;
  const Components components(graph);
  std::vector<int> by_size(components.count()), index(graph.node_count());
  std::ranges::iota(by_size, 0);
  std::ranges::stable_sort(by_size, std::greater(),
                           [&](int component) { return components.size(component); });
  std::vector<double> x(index.size()), y(index.size());
  Random random(0);
  // Components stand in rows, the largest first.
  double left = 0, top = 0, bottom = 0, width = 0;
  for (const int component : by_size) {
    const auto nodes =
        std::span(components.nodes).subspan(components.starts[component], components.size(component));
    for (int n = 0; const int node : nodes) index[node] = n++;
    const Piece piece(graph, nodes, index);
    std::vector<Place> places(nodes.size());
    if (nodes.size() > 1) places = principal_axes(centred_squares(piece), random);
    loosen(piece, random, places);
    const auto real = [](Place place) { return place.real(); };
    const auto imaginary = [](Place place) { return place.imag(); };
    const auto [west, east] = std::ranges::minmax(places, {}, real);
    const auto [south, north] = std::ranges::minmax(places, {}, imaginary);
    const double breadth = real(east - west) + 1;
    width = std::max({width, breadth, 2 * std::sqrt(components.count())});
    if (left + breadth > width) left = 0, top = bottom;
    for (const int node : nodes) {
      x[node] = left + real(places[index[node]] - west);
      y[node] = top + imaginary(places[index[node]] - north);
    }
    left += breadth;
    bottom = std::min(bottom, top - imaginary(north - south) - 1);
  }
  network.nodes["x"] = std::move(x);
  network.nodes["y"] = std::move(y);
}

}  // namespace equipart
