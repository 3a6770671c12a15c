#include "app/network_models.hpp"

#include <regex>

namespace equipart {
namespace {

using Values = std::vector<double>;

/// Whether a formula of the general model has this word.
bool mentions(const Deck& deck, std::string_view word) {
  std::vector<std::string> texts =
      deck.find<std::vector<std::string>>("network.constraints").value_or(std::vector<std::string>{});
  texts.push_back(deck.find<std::string>("network.loss").value_or(""));
  const std::regex pattern(fmt::format("\\b{}\\b", word));
  return std::ranges::any_of(texts,
                             [&](const std::string& text) { return std::regex_search(text, pattern); });
}

/// A key that is a formula for each resource, on the given part. Empty if the deck has none.
Values per_resource(const Deck& deck, std::string_view key, const Network& network, Part part) {
  const auto texts = deck.find<std::vector<std::string>>(key);
  if (!texts) return {};
  return deck.about(key, [&] {
    if (texts->empty() || texts->size() > (deck.get<std::string>("network.model") == "general" ? 2 : 1))
      throw InputError("it must be one formula; or for the model general two, for S and for T");
    return sample(
        network, part,
        Formula::parse(part == Part::nodes ? texts->front() : texts->back(), attribute_names(network, part)));
  });
}

}  // namespace

bool needs_path_weights(const Deck& deck, const Network& network) {
  return deck.get<std::string>("network.model") == "subgraph" ||
         (mentions(deck, "w") && !network.edges.contains("w"));
}

Limits read_limits(const Deck& deck, const Network& network, Part part) {
  return {per_resource(deck, "network.lower", network, part),
          per_resource(deck, "network.upper", network, part)};
}

GeneralModel read_general_model(const Deck& deck, const Network& network) {
  const auto loss = deck.get<std::string>("network.loss");
  GeneralModel model{deck.about("network.loss", [&] { return GeneralModel::parse_loss(loss, network); })};
  if (const auto texts = deck.find<std::vector<std::string>>("network.constraints")) {
    for (const std::string& text : *texts)
      model.constraints.push_back(
          deck.about("network.constraints", [&] { return NetworkConstraint::parse(text, network); }));
  } else {
    const bool on_nodes = model.has_resource_on(Part::nodes), on_edges = model.has_resource_on(Part::edges);
    const double sites =
        (on_nodes ? network.graph.node_count() : 0) + (on_edges ? network.graph.edge_count() : 0);
    const std::string text =
        fmt::format("{}{}{} = {}", on_nodes ? "sum(S)" : "", on_nodes && on_edges ? " + " : "",
                    on_edges ? "sum(T)" : "", deck.find<double>("network.budget").value_or(sites));
    model.constraints = {
        deck.about("network.budget", [&] { return NetworkConstraint::parse(text, network); })};
  }
  if (model.has_resource_on(Part::nodes)) model.nodes = read_limits(deck, network, Part::nodes);
  if (model.has_resource_on(Part::edges)) model.edges = read_limits(deck, network, Part::edges);
  return model;
}

PathSettings read_path_settings(const Deck& deck, const Network& network, const GeneralModel& model) {
  PathSettings settings{.times = deck.get<Values>("network.times"),
                        .friction = deck.get<double>("network.friction"),
                        .tolerance = deck.get<double>("network.tolerance")};
  settings.steps = deck.find_int("network.steps").value_or(settings.steps);
  if (model.has_resource_on(Part::nodes))
    settings.initial.nodes = per_resource(deck, "network.initial", network, Part::nodes);
  if (model.has_resource_on(Part::edges))
    settings.initial.edges = per_resource(deck, "network.initial", network, Part::edges);
  return settings;
}

}  // namespace equipart
