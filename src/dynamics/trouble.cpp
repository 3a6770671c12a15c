#include "dynamics/trouble.hpp"

#include <cmath>

namespace equipart {
namespace {

std::string edge_of_domain(const Setting& setting, const Field& resource, const Field& heading) {
  const Model& model = setting.model();
  const SiteTerms terms(model);
  TermProgram program(setting.measure(), terms, {terms.loss + terms.price + terms.slope});
  program.set_density(1);
  program.set_multipliers(std::vector<double>(model.constraints.size(), 1));
  std::string found;
  Batch ahead{};
  for_each_batch(resource.size(), [&](std::size_t first, int count) {
    for (int i = 0; i < count; ++i) {
      const double s = resource[first + i],
                   next = s + std::copysign(1e-3 * (std::abs(s) + setting.floor()), heading[first + i]);
      ahead[i] = model.lower[first + i] < next && next < model.upper[first + i] ? next : NAN;
    }
    program.move_to(first, count);
    program.evaluate(ahead.data(), count, 0, 1);
    for (int i = 0; i < count && found.empty(); ++i) {
      if (std::isnan(ahead[i]) || std::isfinite(program.output(0)[i])) continue;
      found = fmt::format(
          "at {}, S = {:.8g} is about to leave the values for which the model is finite; a bound would stop "
          "it",
          setting.measure().describe(first + i), resource[first + i]);
    }
  });
  return setting.measure().comm().first_text(found);
}

}  // namespace

std::string locate_trouble(const Setting& setting, const Field& resource, const Field& heading) {
  if (std::string edge = edge_of_domain(setting, resource, heading); !edge.empty()) return edge;
  const Comm& comm = setting.measure().comm();
  const double* fastest = std::ranges::max_element(heading, {}, [](double rate) { return std::abs(rate); });
  const double speed = fastest != heading.end() ? std::abs(*fastest) : -1;
  const std::size_t site = fastest - heading.begin();
  const bool mine = comm.max(speed) == speed;
  return comm.first_text(mine ? fmt::format("S changes fastest at {}, where it is {:.8g}",
                                            setting.measure().describe(site), resource[site])
                              : "");
}

}  // namespace equipart
