#include "app/infer_inputs.hpp"

#include <cmath>

#include "app/deck_values.hpp"
#include "app/grid_inputs.hpp"
#include "app/problem.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

using Texts = std::vector<std::string>;

constexpr std::string_view observed_key = "infer.observed";

Texts listed(const Deck& deck, std::string_view key) { return deck.find<Texts>(key).value_or(Texts{}); }

Footprint footprint(const Deck& deck, int /*dimension*/, bool /*density_changes*/) {
  const auto densities = static_cast<double>(listed(deck, "infer.densities").size() + 1),
             models = static_cast<double>(listed(deck, "infer.losses").size() + 1);
  return {.memory = 96 + 8 * densities * (1 + models), .result = 32};
}

/// The cells of an observed raster, inside the mask of [grid].
Landscape landscape_of_observation(const Comm& comm, const Deck& deck, const std::filesystem::path& path) {
  RasterOptions options = matrix_options(deck);
  options.likely_dataset = find_key(observed_key).dataset;
  const RasterInfo info = deck.about(observed_key, [&] { return Raster(comm, path, options).info(); });
  if (!info.has_coordinates && deck.gives("grid.cells"))
    return {read_grid(comm, deck, footprint(deck, 0, false))};
  if (!info.geometry.has_equal_cells() && !deck.gives("density.kind")) {
    throw InputError(
        "{}: its cells differ in area, so say what the values are: density.kind=count or "
        "density.kind=density",
        deck.describe(observed_key));
  }
  return {make_grid(comm, deck, info.geometry, info.crs, footprint(deck, 0, false)), info.georeferenced,
          info.crs};
}

/// With the density of [density], if there is one.
Landscape read_region(const Comm& comm, const Deck& deck) {
  const auto path = deck.find<std::filesystem::path>(observed_key);
  if (!path || deck.gives("density.file") || deck.gives("density.points")) {
    return has_density(deck) ? read_landscape(comm, deck, footprint)
                             : Landscape{read_grid(comm, deck, footprint(deck, 0, false))};
  }
  Landscape land = landscape_of_observation(comm, deck, *path);
  if (has_density(deck))
    land.density = sample(land.grid.measure(),
                          read_formula_at_start(deck, "density.formula", axis_names(land.grid.dimension())));
  return land;
}

/// Takes the cells without an observation out of the landscape.
Observation read_observation(const Deck& deck, Landscape& land) {
  constexpr double absent = std::numeric_limits<double>::lowest();
  const Grid whole = land.grid;
  const Field seen = read_field(deck, observed_key, whole, absent);
  Field present = seen.clone();
  for (double& value : present) value = value != absent ? 1 : 0;
  land.grid = deck.about(observed_key, [&] { return whole.masked(present); });
  if (has_density(deck)) land.density = land.grid.to_field(whole.to_block(land.density, 0));

  Observation observed{land.grid, land.grid.to_field(whole.to_block(seen, 0))};
  require_values(observed.resource, deck.describe(observed_key), "it must be finite",
                 [](double y) { return std::isfinite(y); });
  const bool is_raster = deck.find<std::filesystem::path>(observed_key).has_value();
  if (is_raster) to_unit_area(deck, observed.resource);
  if (!deck.gives("infer.noise")) return observed;
  Field noise = read_field(deck, "infer.noise", land.grid);
  require_values(noise, deck.describe("infer.noise"), "it must be positive and finite",
                 [](double sigma) { return sigma > 0 && std::isnormal(sigma * sigma); });
  if (is_raster) to_unit_area(deck, noise);
  observed.noise = std::move(noise);
  return observed;
}

Named<Field> read_listed_density(const Deck& deck, const std::string& text, const Grid& grid) {
  if (!names_a_file(text)) return {text, sample(grid, text)};
  Field density = Raster(grid.comm(), text, matrix_options(deck)).read_on(grid, 0.0);
  to_unit_area(deck, density);
  return {std::filesystem::path(text).filename(), std::move(density)};
}

/// The landscape gets the first of them.
std::vector<Named<Field>> read_densities(const Deck& deck, Landscape& land) {
  std::vector<Named<Field>> densities;
  const auto normalize_last = [&] {
    const double total = normalize(densities.back().value);
    if (land.given_total == 0) land.given_total = total;
  };
  for (const char* key : {"density.formula", "density.file", "density.points"}) {
    if (!deck.gives(key)) continue;
    const auto path = deck.find<std::filesystem::path>(key);
    densities.push_back(
        {path ? path->filename().string() : deck.get<std::string>(key), land.density.clone()});
    deck.about(key, normalize_last);
  }
  for (const std::string& text : listed(deck, "infer.densities")) {
    concerning(fmt::format("{}: entry \"{:.80}\"", deck.describe("infer.densities"), text), [&] {
      densities.push_back(read_listed_density(deck, text, land.grid));
      normalize_last();
    });
  }
  if (densities.empty()) throw InputError("no candidate density is given; set infer.densities or [density]");
  land.density = densities.front().value.clone();
  return densities;
}

std::vector<Named<Model>> read_models(const Deck& deck, const Grid& grid) {
  const bool has_goal = deck.gives("model.loss") || deck.gives("model.benefit");
  const Texts losses = listed(deck, "infer.losses");
  Deck::Values defaults;
  if (!has_goal) defaults["model.loss"] = std::string("1/S");
  if (!deck.gives("model.constraints")) defaults["model.constraints"] = Texts{"integral(S) = 1"};
  const Deck filled = deck.with(defaults);
  const Model shared = read_model(filled, grid);

  std::vector<Named<Model>> models;
  if (const auto benefit = deck.find<std::string>("model.benefit")) {
    models.push_back({fmt::format("-({})", *benefit), shared});
  } else if (has_goal || losses.empty()) {
    models.push_back({filled.get<std::string>("model.loss"), shared});
  }
  for (const std::string& text : losses) {
    Model model = shared;
    model.loss = deck.about("infer.losses", [&] { return parse_site_formula(text, grid.dimension()); });
    deck.about("infer.losses", [&] { model.validate(*grid.measure()); });
    models.push_back({text, model});
  }
  return models;
}

}  // namespace

bool has_density(const Deck& deck) {
  return deck.gives("density.formula") || deck.gives("density.file") || deck.gives("density.points");
}

std::string Inquiry::describe(std::size_t candidate) const {
  return fmt::format("{} with {}", densities[density_of(candidate)].name, models[model_of(candidate)].name);
}

Inquiry read_inquiry(const Run& run) {
  const Deck& deck = run.deck();
  if (!deck.find<std::filesystem::path>(observed_key))
    deck.get<std::string>(observed_key);  // refuses a missing one first
  Landscape land = read_region(run.comm(), deck);
  Observation observed = read_observation(deck, land);
  std::vector<Named<Field>> densities = read_densities(deck, land);
  std::vector<Named<Model>> models = read_models(deck, land.grid);
  return {std::move(land), std::move(observed), std::move(densities), std::move(models)};
}

}  // namespace equipart
