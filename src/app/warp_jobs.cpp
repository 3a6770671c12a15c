#include "app/warp_jobs.hpp"

#include <cmath>

#include "equipart/io/geotiff.hpp"
#include "equipart/io/grid_projection.hpp"
#include "equipart/runtime/memory.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

Extent extent_of(const SavedMap& map) {
  const Geometry& geometry = map.warp.grid().geometry();
  Extent box;
  box.add(Vertex{geometry.lower[0], geometry.lower[1]});
  box.add(Vertex{geometry.upper[0], geometry.upper[1]});
  return box;
}

void require_plane(const SavedMap& map, std::string_view what) {
  if (map.warp.grid().dimension() != 2)
    throw InputError("{} needs a map in 2 dimensions, not {}", what, map.warp.grid().dimension());
}

/// Carries a layer in the map's coordinates, and adds NAME.geojson and its picture.
Layer carry_layer(Run& run, Results& results, const SavedMap& map, const std::string& name,
                  const Layer& before, std::int64_t& undefined) {
  Layer after = before;
  std::vector<Shape*> moving;
  std::vector<const Shape*> given;
  moving.reserve(after.features.size());
  for (Feature& feature : after.features) moving.push_back(&feature.shape);
  given.reserve(before.features.size());
  for (const Feature& feature : before.features) given.push_back(&feature.shape);
  undefined = run.timed(Phase::solve, [&] { return map.warp.carry(moving); });
  run.timed(Phase::write, [&] {
    results.write_text(name + ".geojson", run.comm().is_root() ? as_geojson(after) : "");
    draw_before_and_after(results, name, map, given, moving);
  });
  return after;
}

/// The runs of a line's vertices that lie in the box, once it is in the map's coordinates.
Shape within(const Extent& box, Path line, const Reprojection& to_map) {
  static_cast<void>(to_map.apply(line));  // what has no image is outside
  Shape shape{Shape::Kind::lines, {{{}}}, true};
  for (const Vertex& vertex : line) {
    if (box.holds(vertex)) {
      shape.parts.back()[0].push_back(vertex);
    } else if (!shape.parts.back()[0].empty()) {
      shape.parts.push_back({{}});
    }
  }
  std::erase_if(shape.parts, [](const std::vector<Path>& part) { return part[0].size() < 2; });
  return shape;
}

Layer graticule(const SavedMap& map, double spacing) {
  constexpr int most_lines = 2000, pieces = 2000;
  const bool is_projected = !map.crs.empty() && !is_lon_lat(map.crs);
  const Extent box = extent_of(map),
               range = is_projected ? Reprojection(map.crs, lon_lat_crs()).image_of(box) : box;
  const Reprojection to_map(is_projected ? lon_lat_crs() : "", map.crs);
  if (!(spacing > 0 && std::max(range.side(0), range.side(1)) / spacing <= most_lines))
    throw InputError("it must be positive, and give at most {} lines over {:g} x {:g}", most_lines,
                     range.side(0), range.side(1));
  Layer layer{.fields = {"axis", "value"}, .crs = map.crs};
  for (const int axis : {0, 1}) {
    const std::string name = map.crs.empty() ? axis_names()[axis] : std::array{"longitude", "latitude"}[axis];
    const double first = std::ceil(range.low[axis] / spacing - 1e-9);
    for (int n = 0; first + n <= range.high[axis] / spacing + 1e-9; ++n) {
      Path line{range.low, range.high};
      line[0][axis] = line[1][axis] = std::clamp((first + n) * spacing, range.low[axis], range.high[axis]);
      if (is_projected) densify(line, range.side(1 - axis) / pieces);
      const std::string value = fmt::format("{:.12g}", (first + n) * spacing + 0.0);
      if (Shape shape = within(box, line, to_map); !shape.parts.empty())
        layer.features.push_back({std::move(shape), {{name, '"' + name + '"'}, {value, value}}});
    }
  }
  return layer;
}

/// The map's box, in cells of the raster's size.
Geometry canvas_for(const Geometry& box, const Geometry& raster) {
  Geometry canvas{.dimension = 2, .lower = box.lower, .upper = box.upper};
  for (const int axis : {0, 1})
    canvas.cells[axis] = static_cast<int>(std::clamp<double>(
        std::round((box.upper[axis] - box.lower[axis]) / raster.spacing(axis)), 1, Geometry::longest_axis));
  return canvas;
}

Raster open_warp_raster(const Run& run, const fs::path& path) {
  return {run.comm(),
          path,
          {.dataset = run.deck().find<std::string>("warp.layer"),
           .band = run.deck().find_int("warp.band"),
           .needs_cell_areas = false}};
}

}  // namespace

WarpInput classify_warp_input(const Comm& comm, const fs::path& path) {
  const auto ends_in = [&](const char* ending) { return same_letters(path.extension().string(), ending); };
  WarpInput kind = WarpInput::table;
  comm.agree([&] {
    if ((ends_in(".csv") || ends_in(".tsv") || ends_in(".txt")) && !is_ascii_grid(path)) return;
    kind = is_vector_file(path) ? WarpInput::layer : WarpInput::raster;
  });
  return kind;
}

Geometry read_warped_geometry(const Run& run, const Geometry& box, const fs::path& path) {
  const RasterInfo info = open_warp_raster(run, path).info();
  return info.has_coordinates ? canvas_for(box, info.geometry) : info.geometry;
}

void draw_before_and_after(Results& results, const std::string& name, const SavedMap& map,
                           std::span<const Shape* const> before, std::span<const Shape* const> after) {
  if (!results.wants_plots() || map.warp.grid().dimension() != 2) return;
  std::vector<Drawing> drawings{{"Before"}, {"After"}};
  for (const Shape* shape : before) drawings[0].shapes.emplace_back(shape, NAN);
  for (const Shape* shape : after) drawings[1].shapes.emplace_back(shape, NAN);
  results.draw(name, [&](const fs::path& path) { plot_drawings(path, drawings, extent_of(map), {}, ""); });
}

void add_undefined(Run& run, Results& results, std::int64_t count) {
  results.summary().add("unmoved_points", count);
  if (count > 0)
    run.notice(fmt::format("{} point(s) lie outside the map's walls, and stay where they are", count));
}

void warp_layer(Run& run, Results& results, const SavedMap& map, const fs::path& path) {
  require_plane(map, "a vector file");
  Layer layer;
  run.timed(Phase::read, [&] {
    run.comm().agree([&] {
      layer = read_layer(path, run.deck().find<std::string>("warp.layer"));
      if (drop_false_lon_lat(layer))
        run.notice(
            "the input's coordinates cannot be longitude and latitude, so they are taken as the map's");
      concerning(path.string(),
                 [&] { project_onto_grid(layer, map.warp.grid().geometry(), Clipping::none); });
      if (!layer.extent().meets(extent_of(map)))
        throw InputError("{} lies wholly outside the map; are both in the same coordinates?", path.string());
    });
  });
  std::int64_t undefined = 0;
  const Layer after = carry_layer(run, results, map, "shapes", layer, undefined);
  std::vector<std::string> spoiled;
  run.comm().on_root([&] {
    for (std::size_t n = 0; n < after.features.size(); ++n) {
      const Shape& shape = after.features[n].shape;
      if (shape.kind == Shape::Kind::polygons && !flaw_in(shape).empty() &&
          flaw_in(layer.features[n].shape).empty())
        spoiled.push_back(layer.describe(n));
    }
  });
  results.summary().add("features", std::ssize(layer.features));
  results.summary().add("invalid_features", spoiled);
  if (!spoiled.empty())
    run.notice(
        fmt::format("{} polygon(s) cross a fold of the map, and are no longer valid, such as {}; "
                    "transform.tolerance mends folds",
                    spoiled.size(), spoiled[0]));
  add_undefined(run, results, undefined);
}

void warp_graticule(Run& run, Results& results, const SavedMap& map, double spacing) {
  require_plane(map, "a graticule");
  Layer lines;
  run.deck().about("warp.graticule", [&] { run.comm().agree([&] { lines = graticule(map, spacing); }); });
  std::int64_t outside_walls = 0;
  carry_layer(run, results, map, "graticule", lines, outside_walls);
  results.summary().add("graticule_lines", std::ssize(lines.features));
}

void warp_raster(Run& run, Results& results, const SavedMap& map, const fs::path& path) {
  require_plane(map, "a raster");
  Raster raster = open_warp_raster(run, path);
  const Geometry& box = map.warp.grid().geometry();
  raster.align_longitudes(box, get_west_longitude(box));
  Geometry source = raster.info().geometry;
  if (source.dimension != 2 || raster.info().times.size() > 1)
    throw InputError("{} must be one raster in 2 dimensions", path.string());
  if (!raster.info().has_coordinates) source.lower = box.lower, source.upper = box.upper;
  concerning(path.string(), [&] { run.comm().agree([&] { check_same_crs(raster.info().crs, box); }); });

  const Grid target(run.comm(), canvas_for(box, source));
  require_memory(
      run.comm(),
      9 * (static_cast<double>(target.owned().count()) + target.geometry().cell_count() / run.comm().size()),
      fmt::format("a raster of {} cells", target.geometry().describe()));
  const auto read = [&](const Box& window) {
    RasterWindow part = run.timed(Phase::read, [&] { return raster.read(window); });
    part.fill_nodata(NAN);
    return std::move(part.values);
  };
  const Block<double> values = run.timed(Phase::solve, [&] { return map.warp.carry(source, read, target); });
  run.timed(Phase::write, [&] {
    if (write_geotiff(results.stage("warped.tif"), target, map.crs, values))
      results.stage("warped.tif.aux.xml");
    if (!results.wants_plots()) return;
    const Image image = thumbnail(target, values);
    results.draw("warped", [&](const fs::path& file) {
      plot_image(file, image, {path.filename().string() + ", warped", "x", "y", "value"},
                 Scale::for_colours(image.values));
    });
  });
  results.summary().add("cells",
                        std::vector<std::int64_t>{target.geometry().cells[0], target.geometry().cells[1]});
}

}  // namespace equipart
