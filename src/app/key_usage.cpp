#include "app/key_usage.hpp"

#include <fmt/ranges.h>

namespace equipart {
namespace {

/// The keys are read only if one of the conditions holds. A key that ends in a dot stands for its section.
///
/// A condition is "KEY" if that key must be given, "KEY=VALUE" for a choice, or the name of a command.
struct KeyRule {
  std::vector<std::string_view> keys, conditions;
};

// clang-format off
const std::vector<KeyRule> key_rules{
  {{"output.frames"}, {"evolve"}},
  {{"density.columns", "density.weight", "density.time_column", "density.period"},
   {"density.points", "evolve.events", "place.existing"}},
  {{"density.dataset", "density.band"}, {"density.file", "infer", "misspecify.truth", "forest.other_density"}},
  {{"grid.mask_dataset"}, {"grid.mask_file"}},
  {{"estimate."}, {"density.points", "estimate"}},
  {{"estimate.at"}, {"estimate"}},
  {{"estimate.kernel", "estimate.bandwidth", "estimate.edges", "estimate.times", "estimate.time_bandwidth", "estimate.at"},
   {"estimate.method=kernel"}},
  {{"bayes.prior", "bayes.prior_weight", "bayes.prior_counts", "bayes.category_column", "bayes.categories"},
   {"estimate.method=dirichlet"}},
  {{"bayes.categories"}, {"bayes.category_column"}},
  {{"bayes.formula", "bayes.parameters", "bayes.drift", "bayes.normalised", "bayes.particles", "bayes.ahead"},
   {"estimate.method=particles"}},
  {{"model.lower", "model.upper", "model.fixed_region", "model.fixed_value", "model.gap"},
   {"model.loss", "model.benefit", "model.constraints", "allocate", "evolve", "misspecify", "infer"}},
  {{"evolve.momentum"}, {"evolve.kind=hamiltonian"}},
  {{"evolve.friction"}, {"evolve.kind=gradient", "evolve.kind=hamiltonian"}},
  {{"evolve.steps"}, {"evolve.kind=least-cost"}},
  {{"evolve.prior_weight", "evolve.truth"}, {"evolve.events"}},
  {{"misspecify.parameter", "misspecify.count"}, {"misspecify.range"}},
  {{"forest.candidates"}, {"forest.method=greedy"}},
  {{"forest.steps", "forest.temperatures"}, {"forest.method=anneal"}},
  {{"fit.path_points", "fit.path_strengths", "fit.folds"}, {"fit.path=l1", "fit.path=l2", "fit.path=both"}},
  {{"network.format"}, {"network.file"}},
  {{"network.size", "network.degree"}, {"network.generator"}},
  {{"network.gamma"}, {"network.model=nodes", "network.model=general"}},
  {{"network.decay"}, {"network.model=subgraph", "network.model=general"}},
  {{"network.replicas"}, {"network.method=anneal"}},
  {{"network.steps"}, {"network.method=anneal", "network.dynamics=least-cost"}},
  {{"network.friction", "network.tolerance"}, {"network.dynamics=gradient"}},
  {{"network.times", "network.initial"}, {"network.dynamics=gradient", "network.dynamics=least-cost"}},
};
// clang-format on

/// In a sweep, whether it holds for any member.
bool is_condition_met(std::string_view condition, const Command& command, const Deck& deck) {
  if (!condition.contains('.')) return condition == command.name;
  const std::string_view key = condition.substr(0, condition.find('='));
  if (!command.reads(find_key(key).section())) return false;
  const auto swept = deck.sweep().find(key);
  if (key == condition) return deck.gives(key) || swept != deck.sweep().end();
  const Deck::Value expected = std::string(condition.substr(key.size() + 1));
  return swept != deck.sweep().end() ? std::ranges::contains(swept->second, expected)
                                     : *deck.value(key) == expected;
}

}  // namespace

void reject_unread_keys(const Command& command, const Deck& deck) {
  for (const std::string_view key : deck.get_command_line_keys()) {
    const std::string_view section = find_key(key).section();
    if (!command.reads(section))
      throw InputError("{} is given, but {} reads no key of [{}]", key, command.name, section);
    for (const KeyRule& rule : key_rules) {
      const auto covers = [&](std::string_view name) {
        return name.ends_with('.') ? key.starts_with(name) : key == name;
      };
      const auto is_met = [&](std::string_view condition) {
        return is_condition_met(condition, command, deck);
      };
      if (std::ranges::none_of(rule.keys, covers) || std::ranges::any_of(rule.conditions, is_met)) continue;
      std::vector<std::string> conditions;
      conditions.reserve(rule.conditions.size());
      for (const std::string_view condition : rule.conditions)
        conditions.push_back(fmt::format("{}{}", condition.contains('.') ? "" : "the command ", condition));
      throw InputError("{} is given, but this run does not read it; it needs {}", key,
                       fmt::join(conditions, " or "));
    }
  }
}

}  // namespace equipart
