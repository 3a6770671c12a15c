#include "dynamics/scheme.hpp"

namespace equipart {

void Scheme::read_within_bounds(const double* state, Field& target) const {
  const Model& model = setting_.model();
  for (std::size_t site = 0; site < target.size(); ++site)
    target[site] = std::clamp(state[site], model.lower[site], model.upper[site]);
}

void Scheme::keep(Archive& archive) {
  Appraisal& now = moment_.appraisal;
  archive.field("resource", resource_);
  archive.scalars("moment", moment_.kinetic_energy, moment_.transport_cost, now.cost, now.cost_size,
                  now.residual, now.sites_at_lower, now.sites_at_upper, now.sites_held);
  archive.numbers("spent", now.spent);
  archive.numbers("spent_size", now.spent_size);
}

}  // namespace equipart
