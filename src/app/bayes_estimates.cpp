#include "app/bayes_estimates.hpp"

#include "app/dirichlet_estimate.hpp"
#include "app/particle_estimate.hpp"
#include "equipart/estimation/dirichlet.hpp"

namespace equipart {

ExitCode estimate_by_updating(Run& run) {
  return run.deck().get<std::string>("estimate.method") == "particles" ? estimate_by_particles(run)
                                                                       : estimate_by_dirichlet(run);
}

void require_events_inside(const Deck& deck, std::string_view key, const EventCount& count) {
  if (count.inside > 0) return;
  throw InputError("{}: none of its {} events is inside the grid, its mask or the categories",
                   deck.describe(key), count.outside);
}

void report_events(const Run& run, std::string_view key, const EventCount& count, Summary& summary) {
  summary.add("events", count.inside);
  summary.add("events_outside", count.outside);
  if (count.outside == 0) return;
  run.notice(fmt::format("{}: left out {} of {} events, as outside the grid, its mask or the categories", key,
                         count.outside, count.inside + count.outside));
}

}  // namespace equipart
