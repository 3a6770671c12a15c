#pragma once

#include "app/landscape.hpp"
#include "app/run.hpp"
#include "equipart/assessment/inference.hpp"
#include "equipart/model/model.hpp"

namespace equipart {

template <class T>
struct Named {
  std::string name;  ///< as typed; for a file, without its folder
  T value;
};

/// What was seen, and what might explain it. Each pair of a density and a model is a candidate.
struct Inquiry {
  Landscape land;  ///< with the first density
  Observation observed;
  std::vector<Named<Field>> densities;
  std::vector<Named<Model>> models;

  std::size_t candidate_count() const { return densities.size() * models.size(); }
  std::size_t density_of(std::size_t candidate) const { return candidate / models.size(); }
  std::size_t model_of(std::size_t candidate) const { return candidate % models.size(); }
  /// "exp(-x) with 1/S"
  std::string describe(std::size_t candidate) const;
};

/// Collective. Throws InputError, naming the key.
Inquiry read_inquiry(const Run& run);

/// Whether [density] gives a formula, a file or events.
bool has_density(const Deck& deck);

}  // namespace equipart
