#include "app/problem.hpp"

#include <cmath>

#include "equipart/space/site_program.hpp"

namespace equipart {

Formula read_formula(const Deck& deck, std::string_view key, int dimension) {
  const auto text = deck.get<std::string>(key);
  return deck.about(key, [&] { return Formula::parse(text, axis_names(dimension)); });
}

RasterOptions matrix_options(const Deck& deck) {
  return {.first_row_on_top = deck.get<std::string>("density.first_row") == "top",
          .has_header = deck.find<bool>("density.header")};
}

Coefficient read_profile(const Deck& deck, std::string_view key, const Grid& grid,
                         std::optional<double> absent) {
  if (const auto path = deck.find<std::filesystem::path>(key)) {
    RasterOptions options = matrix_options(deck);
    options.likely_dataset = find_key(key).dataset;
    return deck.about(key, [&] { return Raster(grid.comm(), *path, options).read_on(grid, absent); });
  }
  Coefficient values = sample_coefficient(grid.measure(), read_formula(deck, key, grid.dimension()));
  deck.about(key, [&] {
    require_values(values, "it", "it must be a number", [](double value) { return !std::isnan(value); });
  });
  return values;
}

Field read_field(const Deck& deck, std::string_view key, const Grid& grid, std::optional<double> absent) {
  const Coefficient values = read_profile(deck, key, grid, absent);
  return values.field() != nullptr ? values.field()->clone() : Field(grid.measure(), values[0]);
}

bool has_model(const Deck& deck) {
  return deck.gives("model.loss") || deck.gives("model.benefit") || deck.gives("model.constraints");
}

Model read_model_formulas(const Deck& deck, int dimension) {
  const std::string_view goal = deck.gives("model.benefit") ? "model.benefit" : "model.loss";
  const auto text = deck.get<std::string>(goal);
  const Formula typed = deck.about(goal, [&] { return parse_site_formula(text, dimension); });
  Model model(goal == "model.loss" ? typed : -typed, {});
  for (const std::string& constraint : deck.get<std::vector<std::string>>("model.constraints")) {
    model.constraints.push_back(
        deck.about("model.constraints", [&] { return Constraint::parse(constraint, dimension); }));
  }
  return model;
}

Model read_model(const Deck& deck, const Grid& grid) {
  Model model = read_model_formulas(deck, grid.dimension());
  model.lower = read_profile(deck, "model.lower", grid);
  model.upper = read_profile(deck, "model.upper", grid);
  concerning("model", [&] { model.validate(*grid.measure()); });
  if (deck.gives("model.fixed_region") || deck.gives("model.fixed_value")) {
    const Field region = read_field(deck, "model.fixed_region", grid, 0.0);
    const Coefficient value = read_profile(deck, "model.fixed_value", grid, INFINITY);
    deck.about("model.fixed_value", [&] { model.hold(region, value); });
  }
  return model;
}

}  // namespace equipart
