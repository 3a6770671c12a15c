#include "equipart/assessment/misspecification.hpp"

#include "equipart/space/site_program.hpp"

namespace equipart {

Field expected_loss(const Field& density, const Model& model, const Field& resource) {
  SiteProgram program(density.measure(), {weigh(Formula::variable("p"), model.loss)}, {"p", resource_name});
  Field loss(density.shared_measure());
  for_each_batch(loss.size(), [&](std::size_t first, int count) {
    program.move_to(first, count);
    program.bind(0, density.data() + first);
    program.bind(1, resource.data() + first);
    program.run(count);
    std::copy_n(program.output(0), count, loss.data() + first);
  });
  return loss;
}

bool is_sparse_histogram(const Grid& grid, const Field& truth) {
  const auto get_mass = [&](std::size_t site) { return truth[site] * *truth.measure().weights(site); };
  double event_mass = INFINITY;
  for (std::size_t site = 0; site < truth.size(); ++site) {
    if (truth[site] > 0) event_mass = std::min(event_mass, get_mass(site));
  }
  event_mass = grid.comm().min(event_mass);

  bool has_fraction = false, has_multiple = false;
  double isolated_mass = 0;
  for (const CellRun& run : grid.runs()) {
    for (std::size_t site = run.first_site, end = site + run.i.size(); site < end; ++site) {
      const double count = get_mass(site) / event_mass;
      has_fraction |= std::abs(count - std::round(count)) > 1e-5 * count;
      has_multiple |= count > 1.5;
      if (std::round(count) == 1 && site + 1 < end && truth[site + 1] == 0) isolated_mass += event_mass;
    }
  }
  return !grid.comm().any(has_fraction) && grid.comm().any(has_multiple) &&
         grid.comm().sum(isolated_mass) > 0.02 * integral(truth);
}

Misspecification misspecification(const Model& model, const Field& assumed, const Field& planned,
                                  const Field& truth, const Field& ideal) {
  return {.expected_cost = integral(expected_loss(assumed, model, planned)),
          .actual_cost = integral(expected_loss(truth, model, planned)),
          .least_cost = integral(expected_loss(truth, model, ideal))};
}

}  // namespace equipart
