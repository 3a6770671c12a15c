#include "app/dry_run.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "app/problem.hpp"
#include "equipart/io/table.hpp"

namespace equipart {
namespace {

// Resident memory that does not depend on the problem: the libraries, the fonts and canvases, and PROJ's
// database.
constexpr double mebibyte = 1 << 20, program_bytes = 76 * mebibyte, plotting_bytes = 16 * mebibyte,
                 projection_bytes = 18 * mebibyte;
// The summary and the other small files, and the pictures.
constexpr double metadata_bytes = 0.05 * mebibyte, picture_bytes = 1.5 * mebibyte;

std::string format_bytes(double bytes) {
  return bytes < 1024 * mebibyte ? fmt::format("{:.1f} MiB", std::ceil(10 * bytes / mebibyte) / 10)
                                 : fmt::format("{:.2f} GiB", bytes / (1024 * mebibyte));
}

/// infer has a default model, and transform may have none.
bool needs_model(const Run& run) {
  const Command& command = run.command();
  return command.reads("model") && !command.reads("infer") &&
         (has_model(run.deck()) || !command.reads("transform"));
}

}  // namespace

std::string check_deck(const Run& run) {
  const Deck& deck = run.deck();
  for (const Key& key : all_keys()) {
    const auto path =
        run.command().reads(key.section()) ? deck.find<std::filesystem::path>(key.name) : std::nullopt;
    if (std::error_code absent; path && !std::filesystem::exists(*path, absent))
      throw InputError("{}: {}: there is no such file", deck.describe(key.name), path->string());
  }
  if (needs_model(run)) read_model_formulas(deck, 3);
  return deck.resolved(run.command().sections) + "\n";
}

ResourceEstimate estimate_grid_resources(const Run& run, int rank_count, const Outline& outline,
                                         const Footprint& bytes) {
  constexpr double max_gdal_cache_bytes = 128 * mebibyte;
  const Geometry& geometry = outline.geometry;
  const Triple parts = Partition::parts_for(rank_count, geometry.dimension, geometry.cells);
  Geometry largest{.dimension = geometry.dimension};
  for (int axis = 0; axis < geometry.dimension; ++axis)
    largest.cells[axis] = (geometry.cells[axis] + parts[axis] - 1) / parts[axis];
  const double cell_count = geometry.cell_count();
  const auto geotiff_count = static_cast<double>(
      outline.georeferenced
          ? std::ranges::count_if(run.command().files,
                                  [](std::string_view name) { return name.ends_with(".tif"); })
          : 0);
  const double cache_bytes =
      outline.georeferenced ? std::min(4 * largest.cell_count(), max_gdal_cache_bytes) : 0;
  return {.rank_memory = (bytes.memory + bytes.later_memory) * largest.cell_count() + cache_bytes,
          .root_memory = bytes.root_memory * cell_count,
          .result_bytes = (bytes.result + 8 * geotiff_count) * cell_count,
          .checkpoint_bytes = bytes.checkpoint * cell_count,
          .has_crs = outline.georeferenced,
          .description = fmt::format("# grid: {} cells\n# ranks: {}, split {}, with up to {} cells each\n",
                                     geometry.describe(), rank_count,
                                     fmt::join(parts.begin(), parts.begin() + geometry.dimension, " x "),
                                     largest.describe())};
}

ResourceEstimate estimate_density_resources(const Run& run, int rank_count, FootprintOf footprint,
                                            double duration) {
  const Outline outline = read_outline(run.comm(), run.deck(), duration);
  const int dimension = outline.geometry.dimension;
  if (needs_model(run)) read_model_formulas(run.deck(), dimension);
  return estimate_grid_resources(run, rank_count, outline, footprint(run.deck(), dimension, outline.changes));
}

std::array<double, 2> count_rows_and_columns(const Run& run, std::string_view key) {
  std::array<double, 2> counts{};
  run.comm().on_root([&] {
    TableReader table(run.deck().get<std::filesystem::path>(key));
    counts = {static_cast<double>(table.share_rows(MPI_COMM_SELF)),
              static_cast<double>(table.columns().size())};
  });
  run.comm().broadcast(std::span<double>(counts));
  return counts;
}

std::string describe_dry_run(const Run& run, int ranks) {
  const ResourceEstimate estimate = run.command().estimate_resources(run, ranks);
  const bool has_plots = run.deck().get<bool>("output.plots");
  const double rank_memory = program_bytes + (estimate.has_crs ? projection_bytes : 0) + estimate.rank_memory,
               root_memory = (has_plots ? plotting_bytes : 0) + estimate.root_memory;
  std::string text =
      fmt::format("{}\n{}# memory: {} for each rank, {} in all\n# disk: {} of results",
                  run.format_resolved_deck(), estimate.description, format_bytes(rank_memory + root_memory),
                  format_bytes(rank_memory * ranks + root_memory),
                  format_bytes(estimate.result_bytes + metadata_bytes + (has_plots ? picture_bytes : 0)));
  if (estimate.checkpoint_bytes > 0)
    text += fmt::format(", and up to {} for each of two checkpoints and the one being written",
                        format_bytes(estimate.checkpoint_bytes + metadata_bytes));
  return text + "\n" + estimate.remarks;
}

}  // namespace equipart
