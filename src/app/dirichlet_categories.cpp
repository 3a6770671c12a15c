#include "app/dirichlet_categories.hpp"

#include <set>

#include "app/event_table.hpp"

namespace equipart {
namespace {

using Names = std::vector<std::string>;

/// The category of each row. It appends their weights.
Names read_rows(const Deck& deck, std::vector<double>& weights) {
  TableReader table(deck.get<std::filesystem::path>("density.points"));
  const std::size_t column = deck.about(
      "bayes.category_column", [&] { return table.column(deck.get<std::string>("bayes.category_column")); });
  const auto weight = weight_column(deck, table);
  Names rows;
  while (table.next()) {
    if (rows.emplace_back(table.text(column)).empty())
      throw InputError("{}: the category is empty", table.place());
    if (weight) weights.push_back(read_weight(table, *weight));
  }
  return rows;
}

Names distinct(const Names& rows) {
  const std::set<std::string> sorted(rows.begin(), rows.end());
  return {sorted.begin(), sorted.end()};
}

}  // namespace

Categories::Categories(const Run& run) {
  const Deck& deck = run.deck();
  if (deck.gives("density.period"))
    throw InputError("{} cannot be used with bayes.category_column", deck.describe("density.period"));
  run.comm().on_root([&] {
    const Names rows = read_rows(deck, events.weights);
    names = deck.find<Names>("bayes.categories").value_or(distinct(rows));
    if (names.empty())
      throw InputError("{}: there are no categories", deck.describe("bayes.category_column"));
    std::map<std::string, double> centres;
    for (const std::string& name : names) {
      if (!centres.emplace(name, centres.size() + 0.5).second)
        throw InputError("{} has {} twice", deck.describe("bayes.categories"), name);
    }
    for (const std::string& row : rows)
      events.places[0].push_back(centres.contains(row) ? centres.at(row) : -1);
  });
  count = run.comm().max(static_cast<int>(names.size()));
  broadcast(run.comm(), events);
}

Geometry Categories::geometry() const { return {.cells = {count, 1, 1}, .upper = {1.0 * count, 1, 1}}; }

}  // namespace equipart
