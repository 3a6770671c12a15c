#include "resources.hpp"

#include <cmath>
#include <ranges>

#include "app/grid_inputs.hpp"
#include "app/infer_inputs.hpp"
#include "app/network_inputs.hpp"
#include "app/network_models.hpp"
#include "app/region_map.hpp"
#include "app/warp_jobs.hpp"

namespace equipart {
namespace {

/// Two coordinates that read back exactly, with their punctuation.
constexpr double text_bytes_per_vertex = 42;

template <class Entry>
double count_entries(const Deck& deck, std::string_view key) {
  return static_cast<double>(deck.find<std::vector<Entry>>(key).value_or(std::vector<Entry>()).size());
}

struct LayerSize {
  double vertex_count = 0, property_bytes = 0;
  Vertex relative_length{};  // of all edges along each axis, over the layer's extent
};

LayerSize measure_layer(const Layer& layer) {
  LayerSize size;
  const Extent extent = layer.extent();
  for (const Feature& feature : layer.features) {
    size.property_bytes += 100;
    for (std::size_t field = 0; field < feature.properties.size(); ++field)
      size.property_bytes +=
          static_cast<double>(layer.fields[field].size() + feature.properties[field].json.size() + 6);
    for (const Path& path : std::views::join(feature.shape.parts)) {
      size.vertex_count += static_cast<double>(path.size());
      for (std::size_t index = 1; index < path.size(); ++index) {
        for (const int axis : {0, 1}) {
          if (extent.side(axis) > 0)
            size.relative_length[axis] +=
                std::abs(path[index][axis] - path[index - 1][axis]) / extent.side(axis);
        }
      }
    }
  }
  return size;
}

}  // namespace

ResourceEstimate estimate_warp_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  const RasterInfo map = read_saved_map_info(run.comm(), deck);
  const Geometry& box = map.geometry;
  ResourceEstimate estimate = estimate_grid_resources(
      run, rank_count, {box},
      {.memory = 12.0 + 12 * box.dimension + (deck.get<bool>("warp.inverse") ? 32 : 0), .result = 0});
  estimate.has_crs = !map.crs.empty();
  // A line gets a vertex wherever it crosses a side or a diagonal of a cell.
  const auto add_lines = [&](const LayerSize& size, double crossings_per_cell) {
    const double vertex_count =
        size.vertex_count + crossings_per_cell * (size.relative_length[0] * box.cells[0] +
                                                  size.relative_length[1] * box.cells[1]);
    estimate.rank_memory += 100 * vertex_count + 4 * size.property_bytes;
    estimate.result_bytes += text_bytes_per_vertex * vertex_count + size.property_bytes;
  };
  if (const auto spacing = deck.find<double>("warp.graticule"); spacing > 0) {
    const auto count_lines = [&](int axis) { return (box.upper[axis] - box.lower[axis]) / *spacing + 1; };
    add_lines({.relative_length = {count_lines(1), count_lines(0)}}, 1.1);
  }
  const auto input = deck.find<std::filesystem::path>("warp.input");
  if (!input) return estimate;
  switch (classify_warp_input(run.comm(), *input)) {
    case WarpInput::table: {
      const auto [row_count, column_count] = count_rows_and_columns(run, "warp.input");
      std::error_code unknown;
      const auto file_bytes = static_cast<double>(std::filesystem::file_size(*input, unknown));
      estimate.result_bytes += text_bytes_per_vertex / 2 * box.dimension * row_count +
                               (column_count > box.dimension ? file_bytes : 0);
      break;
    }
    case WarpInput::layer:
      run.comm().agree(
          [&] { add_lines(measure_layer(read_layer(*input, deck.find<std::string>("warp.layer"))), 1.6); });
      break;
    case WarpInput::raster: {
      const double cell_count = read_warped_geometry(run, box, *input).cell_count();
      estimate.rank_memory += (32 * box.cell_count() + 20 * cell_count) / rank_count;
      estimate.result_bytes += 8 * cell_count;
    }
  }
  return estimate;
}

ResourceEstimate estimate_cartogram_resources(const Run& run, int /*rank_count*/) {
  const RegionMap map = read_region_map(run);
  const LayerSize size = measure_layer(map.layer);
  const auto region_count = static_cast<double>(map.join.regions.size());
  return {.root_memory = 500 * size.vertex_count + 30e3 * region_count,
          .result_bytes =
              2.2 * text_bytes_per_vertex * size.vertex_count + 850 * region_count + 2 * size.property_bytes,
          .has_crs = true,
          .description = fmt::format("# map: {} regions, {} vertices\n", region_count, size.vertex_count)};
}

ResourceEstimate estimate_network_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  Summary unused;
  const NetworkInput input(run, unused);
  const Network& network = input.network;
  const double node_count = network.graph.node_count(), edge_count = network.graph.edge_count(),
               site_count = node_count + edge_count;
  const auto model = deck.get<std::string>("network.model");
  // A column takes about this much, in a table and in the GraphML file together.
  constexpr double column_bytes = 75;
  const bool is_on_nodes = model == "nodes";
  const double node_columns =
                   (is_on_nodes || model == "general" ? 3 : 2) + (network.nodes.contains("x") ? 2 : 0),
               edge_columns = (is_on_nodes ? 1.5 : 3) + (input.has_lengths ? 1 : 0);
  ResourceEstimate estimate{
      .rank_memory = is_on_nodes ? 150 * node_count + 170 * edge_count : 100 * node_count + 130 * edge_count,
      .result_bytes = column_bytes * (node_columns * node_count + edge_columns * edge_count),
      .description = fmt::format("# graph: {} nodes, {} edges\n", node_count, edge_count)};
  if (needs_path_weights(deck, network)) {
    estimate.rank_memory += (input.has_lengths ? 700 : 1500) * node_count + 330 * edge_count;
    estimate.checkpoint_bytes = 8 * site_count;
  }
  if (model != "general") return estimate;
  const auto dynamics = deck.get<std::string>("network.dynamics");
  const double step_count = dynamics == "least-cost" ? deck.find<double>("network.steps").value_or(100) : 1;
  const double time_count = dynamics == "none" ? 0 : count_entries<double>(deck, "network.times") + 1;
  estimate.rank_memory += (dynamics == "least-cost" ? 1600 : 600) * edge_count * step_count / rank_count +
                          8 * site_count * std::max(time_count, step_count);
  estimate.result_bytes += 50 * site_count * time_count;
  return estimate;
}

ResourceEstimate estimate_place_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  const Outline outline = read_outline(run.comm(), deck, 0);
  const int dimension = outline.geometry.dimension;
  const double cell_count = outline.geometry.cell_count(),
               facility_count = std::max(deck.find<double>("place.count").value_or(1), 1.0);
  // The search works on the events, or on blocks of cells of which each facility has at least 100.
  double point_count = cell_count;
  while (point_count / (1 << dimension) >= std::max(16384.0, 100 * facility_count))
    point_count /= 1 << dimension;
  if (deck.gives("density.points")) point_count = count_rows_and_columns(run, "density.points")[0];

  const bool draws_map = deck.get<bool>("output.plots") && deck.get<std::string>("place.transform") != "none";
  const double solving_bytes = 12 + (40 + 24 * dimension) * point_count / cell_count,
               writing_bytes = draws_map ? 44 + 16 * dimension : 30;
  ResourceEstimate estimate = estimate_grid_resources(
      run, rank_count, outline, {.memory = std::max(solving_bytes, writing_bytes), .result = 16});
  // The outline of a service area has about two vertices for each cell across it. Rank 0 traces them after
  // the search.
  const double outline_bytes = dimension == 2 ? 850 + 85 * std::sqrt(cell_count / facility_count) : 150;
  const double freed_bytes = std::max(solving_bytes - writing_bytes, 0.0) * cell_count / rank_count;
  estimate.rank_memory += 400 * facility_count;
  estimate.root_memory += std::max((2700 + outline_bytes) * facility_count - freed_bytes, 0.0) +
                          (rank_count > 1 ? 4 * cell_count : 0);
  estimate.result_bytes += outline_bytes * facility_count;
  estimate.checkpoint_bytes = 24 * facility_count;
  return estimate;
}

ResourceEstimate estimate_fit_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  const auto [row_count, column_count] = count_rows_and_columns(run, "fit.data");
  const double predicted_count =
      deck.gives("fit.predict") ? count_rows_and_columns(run, "fit.predict")[0] : 0;
  const double width = deck.gives("fit.features")
                           ? count_entries<std::string>(deck, "fit.features") + 1
                           : column_count - count_entries<std::string>(deck, "fit.ignore");
  const bool is_regression = deck.get<std::string>("fit.loss") == "squared",
             has_path = deck.get<std::string>("fit.path") != "none";
  const double matrix_count = 6 + (is_regression && has_path ? deck.get<double>("fit.folds") : 0);
  const double point_count = has_path ? deck.get<double>("fit.path_points") : 0;
  return {.rank_memory =
              (8 * (width + 1) * (row_count + predicted_count) + (is_regression ? 8 : 64) * row_count) /
                  rank_count +
              8 * matrix_count * width * width,
          .root_memory = 100 * predicted_count,
          .result_bytes = (is_regression ? 30 : 50) * predicted_count + (50 + 20 * point_count) * width,
          .description = fmt::format("# table: up to {} rows of {} features\n", row_count, width - 1)};
}

ResourceEstimate estimate_estimation_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  const auto method = deck.get<std::string>("estimate.method");
  if (method == "dirichlet" && deck.gives("bayes.category_column")) return {};
  const Outline outline = read_outline(run.comm(), deck, 0);
  if (method == "dirichlet")
    return estimate_grid_resources(run, rank_count, outline, {.memory = 48, .result = 24});
  if (method == "particles") {
    ResourceEstimate estimate =
        estimate_grid_resources(run, rank_count, outline, {.memory = 24, .result = 8});
    const double particle_count = deck.get<double>("bayes.particles"),
                 parameter_count = count_entries<std::string>(deck, "bayes.parameters");
    estimate.rank_memory +=
        particle_count * (16 + (56 + 40 * parameter_count) / rank_count) + 40 * outline.geometry.cell_count();
    estimate.checkpoint_bytes = 8 * particle_count * (parameter_count + 2);
    return estimate;
  }
  const double time_count = count_entries<double>(deck, "estimate.times");
  const bool selects_bandwidth = !deck.gives("estimate.bandwidth");
  const double kernel_bytes = gives_mask(deck) ? 300 : (selects_bandwidth ? 38 : 28),
               cross_validation_bytes = selects_bandwidth ? 14e6 : 0;
  ResourceEstimate estimate = estimate_grid_resources(
      run, rank_count, outline,
      {.memory = kernel_bytes + 16 * time_count, .result = std::max(8.0, 16 * time_count)});
  estimate.rank_memory += cross_validation_bytes;
  return estimate;
}

ResourceEstimate estimate_infer_resources(const Run& run, int rank_count) {
  const Deck& deck = run.deck();
  const auto observed = deck.find<std::filesystem::path>("infer.observed");
  Outline outline;
  if (deck.gives("density.file") || deck.gives("density.points")) {
    outline = read_outline(run.comm(), deck, 0);
  } else if (observed && !deck.gives("grid.cells")) {
    RasterOptions options = matrix_options(deck);
    options.likely_dataset = find_key("infer.observed").dataset;
    const RasterInfo info =
        deck.about("infer.observed", [&] { return Raster(run.comm(), *observed, options).info(); });
    outline = {.geometry = info.geometry, .georeferenced = info.georeferenced};
  } else {
    outline = {read_geometry(deck, nullptr)};
  }
  const bool has_loss = deck.gives("model.loss") || deck.gives("model.benefit");
  const double density_count =
                   count_entries<std::string>(deck, "infer.densities") + (has_density(deck) ? 1 : 0),
               model_count =
                   std::max(count_entries<std::string>(deck, "infer.losses") + (has_loss ? 1 : 0), 1.0);
  return estimate_grid_resources(run, rank_count, outline,
                                 {.memory = 60 + density_count * (8 + 12 * model_count), .result = 32});
}

}  // namespace equipart
