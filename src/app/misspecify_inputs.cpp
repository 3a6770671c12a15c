#include "app/misspecify_inputs.hpp"

#include "app/landscape.hpp"
#include "app/problem.hpp"
#include "equipart/numerics/calculus.hpp"
#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

using Numbers = std::vector<double>;

constexpr std::string_view truth_key = "misspecify.truth";

std::vector<Interval> read_box(const Deck& deck) {
  const Numbers upper = deck.find<Numbers>("grid.upper").value_or(Numbers{}),
                lower = deck.find<Numbers>("grid.lower").value_or(Numbers(upper.size()));
  if (lower.size() > 3 || (deck.gives("grid.upper") && upper.size() != lower.size()))
    throw InputError("{} and grid.upper must both have 1, 2 or 3 entries", deck.describe("grid.lower"));
  std::vector<Interval> box;
  for (std::size_t axis = 0; axis < lower.size(); ++axis) {
    box.push_back({lower[axis], upper.empty() ? 1 : upper[axis]});
    if (box[axis].low < box[axis].high) continue;
    throw InputError("{} must be above grid.lower, but {} runs from {} to {}", deck.describe("grid.upper"),
                     axis_names()[axis], box[axis].low, box[axis].high);
  }
  return box;
}

}  // namespace

Truths::Truths(const Deck& deck) : deck_(deck), parameter_(deck.get<std::string>("misspecify.parameter")) {
  if (!is_raster()) deck.get<std::string>(truth_key);  // refuses a missing one before anything is solved
  const auto range = deck.find<Numbers>("misspecify.range");
  if (!range) return;
  if (is_raster())
    throw InputError("{} needs a formula as misspecify.truth, not a raster",
                     deck.describe("misspecify.range"));
  if (range->size() != 2 || !std::isfinite(range->back() - range->front()))
    throw InputError("{} needs two finite entries, the first and the last",
                     deck.describe("misspecify.range"));
  const auto count = deck.get<double>("misspecify.count");
  if (count < 2 || count > 10000)
    throw InputError("{} must be from 2 to 10000", deck.describe("misspecify.count"));
  if (parameter_ == time_name || std::ranges::contains(axis_names(), parameter_))
    throw InputError("{} cannot be a coordinate or the time", deck.describe("misspecify.parameter"));
  for (int n = 0; n < count; ++n)
    values_.push_back(std::lerp(range->front(), range->back(), n / (count - 1)));
}

bool Truths::is_raster() const { return deck_.find<std::filesystem::path>(truth_key).has_value(); }

std::string Truths::describe(std::size_t n) const {
  const std::string key = deck_.describe(truth_key);
  return values_.empty() ? key : fmt::format("{} with {} = {:.8g}", key, parameter_, values_[n]);
}

Formula Truths::formula(std::size_t n, int dimension) const {
  std::vector<std::string> variables = axis_names(dimension);
  if (values_.empty()) return read_formula_at_start(deck_, truth_key, variables);
  variables.push_back(parameter_);
  const Formula family = read_formula_at_start(deck_, truth_key, variables);
  if (!family.uses(parameter_))
    throw InputError("{} does not use {}, which misspecify.range varies", deck_.describe(truth_key),
                     parameter_);
  return substitute(family, parameter_, values_[n]);
}

Field Truths::density(std::size_t n, const Grid& grid) const {
  if (is_raster()) return read_other_density(deck_, truth_key, grid);
  Field truth = sample(grid.measure(), formula(n, grid.dimension()));
  concerning(describe(n), [&] { normalize(truth); });
  return truth;
}

bool is_unbounded(const Deck& deck) {
  return std::ranges::any_of(std::array{"grid.lower", "grid.upper"}, [&](const char* key) {
    return std::ranges::any_of(deck.find<Numbers>(key).value_or(Numbers{}),
                               [](double end) { return std::isinf(end); });
  });
}

UnboundedProblem read_unbounded_problem(const Deck& deck, const Truths& truths) {
  for (const char* key : {"density.file", "density.points", "grid.mask_file", "misspecify.truth",
                          "model.lower", "model.upper"}) {
    if (deck.find<std::filesystem::path>(key))
      throw InputError("{} is a file, but an unbounded domain takes only formulas", deck.describe(key));
  }
  for (const char* key : {"model.fixed_region", "model.fixed_value"}) {
    if (deck.gives(key))
      throw InputError("{} needs a bounded domain; make model.lower and model.upper equal there instead",
                       deck.describe(key));
  }
  const std::vector<Interval> box = read_box(deck);
  const int dimension = static_cast<int>(box.size());
  return {.box = box,
          .assumed = read_formula_at_start(deck, "density.formula", axis_names(dimension)),
          .truth = truths.formula(0, dimension),
          .model = read_model_formulas(deck, dimension),
          .lower = read_formula(deck, "model.lower", dimension),
          .upper = read_formula(deck, "model.upper", dimension),
          .mask = deck.gives("grid.mask") ? read_formula(deck, "grid.mask", dimension) : 1.0};
}

}  // namespace equipart
