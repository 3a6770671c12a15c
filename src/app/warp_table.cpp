#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <fstream>

#include "app/warp_jobs.hpp"
#include "equipart/io/grid_projection.hpp"
#include "equipart/io/table.hpp"

namespace equipart {
namespace {

constexpr std::size_t rows_at_once = 1 << 16, max_drawn_points = 1 << 16;

/// The rows of a table pass through in batches, so memory does not grow with their number. On rank 0.
class PointTable {
 public:
  PointTable(const Deck& deck, const std::filesystem::path& path, const SavedMap& map,
             const std::filesystem::path& target)
      : table_(path), file_(target, std::ios::binary) {
    const auto [columns, is_lon_lat] = deck.about("warp.columns", [&] {
      return find_coordinates(table_, deck.find<std::vector<std::string>>("warp.columns"));
    });
    const std::size_t dimension = map.warp.grid().dimension();
    if (columns.size() < dimension)
      throw InputError("{} has {} coordinate(s), but the map has {}", path.string(), columns.size(),
                       dimension);
    columns_.assign(columns.begin(), columns.begin() + map.warp.grid().dimension());
    const std::string own_crs = is_lon_lat ? lon_lat_crs() : "";
    to_map_ = {own_crs, map.warp.grid().geometry()};
    from_map_ = {map.crs, own_crs};
    std::vector<std::string> header;
    std::ranges::transform(table_.columns(), std::back_inserter(header), csv_cell);
    file_ << fmt::format("{}\n", fmt::join(header, ","));
  }

  /// In the map's coordinates. Empty at the end.
  std::vector<Position> read() {
    std::vector<Position> points;
    others_.clear();
    while (points.size() < rows_at_once && table_.next()) {
      Position& point = points.emplace_back();
      for (std::size_t axis = 0; axis < columns_.size(); ++axis)
        point[axis] = table_.finite_number(columns_[axis]);
      if (!reproject(to_map_, point))
        throw InputError("{}: the point cannot be taken to the map's coordinates", table_.place());
      for (std::size_t column = 0; column < table_.columns().size(); ++column) {
        if (!std::ranges::contains(columns_, column)) others_.push_back(table_.cell(column));
      }
    }
    return points;
  }

  /// The rows last read, with these points in place of theirs.
  void write(std::vector<Position> points) {
    std::string text;
    auto other = others_.begin();
    for (Position& point : points) {
      reproject(from_map_, point);
      for (std::size_t column = 0; column < table_.columns().size(); ++column) {
        const std::size_t axis = std::ranges::find(columns_, column) - columns_.begin();
        axis < columns_.size()
            ? void(fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"), point[axis]))
            : void(text += *other++);
        text += column + 1 < table_.columns().size() ? ',' : '\n';
      }
    }
    if (!(file_ << text << std::flush))
      throw OutputError("points.csv cannot be written: {}", std::generic_category().message(errno));
  }

 private:
  template <class Projection>
  static bool reproject(const Projection& change, Position& point) {
    std::array<Vertex, 1> vertex{{{point[0], point[1]}}};
    const bool is_placed = change.apply(vertex);
    point = {vertex[0][0], vertex[0][1], point[2]};
    return is_placed;
  }

  TableReader table_;
  std::ofstream file_;
  std::vector<std::size_t> columns_;
  PointProjection to_map_;
  Reprojection from_map_;
  std::vector<std::string> others_;  // the cells of the batch that are not coordinates
};

void add_to_drawing(Shape& dots, const std::vector<Position>& points) {
  for (std::size_t n = 0; n < points.size() && dots.parts.size() < max_drawn_points; ++n)
    dots.parts.push_back({{{points[n][0], points[n][1]}}});
}

}  // namespace

void warp_table(Run& run, Results& results, const SavedMap& map, const std::filesystem::path& path) {
  const Comm& comm = run.comm();
  const std::filesystem::path target = results.stage("points.csv");
  std::unique_ptr<PointTable> table;
  comm.on_root([&] { table = std::make_unique<PointTable>(run.deck(), path, map, target); });
  Shape before{Shape::Kind::points}, after = before;
  std::int64_t count = 0, undefined = 0;
  ProgressLine unshown("", false);
  const Progress heed_signals = results.loop().watching(unshown);
  for (std::vector<Position> points; count == 0 || !points.empty(); heed_signals(0)) {
    run.timed(Phase::read, [&] { comm.on_root([&] { points = table->read(); }); });
    comm.broadcast(points);
    count += std::ssize(points);
    if (count == 0) throw InputError("{} has no rows", path.string());
    add_to_drawing(before, points);
    undefined += run.timed(Phase::solve, [&] { return map.warp.carry(points); });
    add_to_drawing(after, points);
    run.timed(Phase::write, [&] { comm.on_root([&] { table->write(points); }); });
  }
  results.summary().add("points", count);
  add_undefined(run, results, undefined);
  run.timed(Phase::write, [&] {
    draw_before_and_after(results, "points", map, std::array{&std::as_const(before)},
                          std::array{&std::as_const(after)});
  });
}

}  // namespace equipart
