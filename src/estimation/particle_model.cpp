#include "equipart/estimation/particle_model.hpp"

#include <cctype>
#include <cmath>
#include <numbers>

#include "equipart/model/changing_density.hpp"
#include "runtime/text.hpp"

namespace equipart {
namespace {

/// What lies before and after the first `mark`, without the spaces around it.
std::array<std::string, 2> split(std::string_view text, char mark) {
  const std::size_t place = text.find(mark);
  return {std::string(stripped(text.substr(0, place))),
          std::string(place == text.npos ? "" : stripped(text.substr(place + 1)))};
}

bool is_name(const std::string& word) {
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
         std::ranges::all_of(word, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

double finite_constant(const std::string& text) {
  const double value = evaluate(Formula::parse(text, {}), {}, {});
  if (!std::isfinite(value)) throw InputError("{} is not finite", text);
  return value;
}

/// The quantile function of the law, at the normal distribution function of z.
Formula prior_of(const std::string& law, const std::array<std::string, 2>& arguments, const Formula& z) {
  const auto chance_below = [](const Formula& v) {
    return 0.5 * Formula::apply(Op::erfc, {-v / std::numbers::sqrt2});
  };
  if (law == "exponential" && arguments[1].empty()) {
    const double mean = finite_constant(arguments[0]);
    if (mean <= 0) throw InputError("the mean must be positive");
    return -mean * Formula::apply(Op::log, {chance_below(-z)});
  }
  if ((law != "normal" && law != "lognormal" && law != "uniform") || arguments[1].empty())
    throw InputError(
        "a prior is normal(mean, sd), uniform(low, high), lognormal(mean, sd) or exponential(mean)");
  const double first = finite_constant(arguments[0]), second = finite_constant(arguments[1]);
  if (law == "uniform") {
    if (first >= second) throw InputError("the low end must be under the high end");
    return first + (second - first) * chance_below(z);
  }
  if (second <= 0) throw InputError("the standard deviation must be positive");
  return law == "normal" ? first + second * z : Formula::apply(Op::exp, {first + second * z});
}

}  // namespace

void ParticleModel::add_parameter(std::string_view text) {
  concerning(text, [&] {
    const auto [name, prior] = split(text, '~');
    if (!is_name(name) || !prior.ends_with(')')) throw InputError("it must have the form mu ~ normal(0, 2)");
    std::vector<std::string> taken = names();
    taken.insert(taken.end(), {"x", "y", "z", "pi", time_name, gap_name, noise_name});
    if (std::ranges::contains(taken, name)) throw InputError("the name {} is taken", name);
    const auto [law, arguments] = split(prior.substr(0, prior.size() - 1), '(');
    parameters.push_back({name, prior_of(law, split(arguments, ','), Formula::variable(name))});
  });
}

void ParticleModel::add_drift(std::string_view text) {
  concerning(text, [&] {
    const auto [name, law] = split(text, '=');
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end() || law.empty())
      throw InputError("it must name a parameter and its next value, as in mu = mu + 0.3 * noise");
    if (parameter->drift) throw InputError("{} has a law already", name);
    std::vector<std::string> variables = names();
    variables.insert(variables.end(), {time_name, gap_name, noise_name});
    parameter->drift = Formula::parse(law, variables);
  });
}

void ParticleModel::set_density(std::string_view text, int dimension) {
  std::vector<std::string> variables = names();
  variables.append_range(axis_names(dimension));
  variables.push_back(time_name);
  density = Formula::parse(text, variables);
}

std::vector<std::string> ParticleModel::names() const {
  std::vector<std::string> all;
  std::ranges::transform(parameters, std::back_inserter(all), &Parameter::name);
  return all;
}

bool ParticleModel::drifts() const {
  return std::ranges::any_of(parameters,
                             [](const Parameter& parameter) { return parameter.drift.has_value(); });
}

}  // namespace equipart
