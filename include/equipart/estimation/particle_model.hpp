#pragma once

#include "equipart/numerics/formula.hpp"

namespace equipart {

/// A density of events that is a formula with unknown parameters. Every method that reads text throws
/// InputError. The parameters are added first.
struct ParticleModel {
  /// What a law of drift may use besides the parameters and t: the time since the last events, and a standard
  /// normal number of its own.
  static constexpr const char *gap_name = "dt", *noise_name = "noise";

  struct Parameter {
    std::string name;
    Formula prior;                   ///< turns a standard normal variable of this name into a draw
    std::optional<Formula> drift{};  ///< its next value; it is fixed if absent
  };

  /// "mu ~ normal(0, 2)", or with uniform(low, high), lognormal(mean, sd) or exponential(mean).
  void add_parameter(std::string_view text);
  /// "mu = mu + 0.3 * noise"
  void add_drift(std::string_view text);
  /// In the parameters, t and the coordinates.
  void set_density(std::string_view text, int dimension);

  std::vector<std::string> names() const;
  bool drifts() const;

  std::vector<Parameter> parameters{};
  Formula density{};
  /// If not, it is taken at the centres of the cells, and scaled to integrate to 1 over them.
  bool is_normalised = false;
};

}  // namespace equipart
