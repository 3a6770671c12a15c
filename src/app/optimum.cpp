#include "app/optimum.hpp"

namespace equipart {

Allocation find_optimum(Run& run, RunLoop& loop, const Field& density, const Model& model) {
  ProgressLine progress = run.progress_line("optimum");
  const AllocateOptions options{.gap = run.deck().get<double>("model.gap"),
                                .progress = loop.watching(progress)};
  return run.timed(Phase::solve,
                   [&] { return concerning("model", [&] { return allocate(density, model, options); }); });
}

void add_optimum(Results& results, const Allocation& optimum) {
  results.add(quantities::resource, results.cells(optimum.resource));
  results.summarise(optimum.appraisal, optimum.multipliers);
  results.summary().add("duality_gap", optimum.duality_gap);
  results.summary().add("passes", std::int64_t{optimum.report.iterations});
}

}  // namespace equipart
