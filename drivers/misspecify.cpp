#include "app/misspecify_results.hpp"
#include "app/optimum.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

Footprint estimate_misspecify_footprint(const Deck& /*deck*/, int /*dimension*/, bool /*density_changes*/) {
  return {.memory = 72, .result = 40};
}

ResourceEstimate estimate_misspecify_resources(const Run& run, int rank_count) {
  if (is_unbounded(run.deck())) return {};
  return estimate_density_resources(run, rank_count, estimate_misspecify_footprint);
}

ExitCode on_grid(Run& run, Results& results, const Truths& truths) {
  const Landscape land = run.timed(
      Phase::read, [&] { return read_landscape(run.comm(), run.deck(), estimate_misspecify_footprint); });
  const Model model = run.timed(Phase::read, [&] { return read_model(run.deck(), land.grid); });
  const Allocation planned = find_optimum(run, results.loop(), land.density, model);
  run.timed(Phase::write, [&] { results.begin(land); });

  SolveReport report = planned.report;
  std::vector<Misspecification> costs;
  for (std::size_t n = 0; n < truths.size(); ++n) {
    const Field truth = run.timed(Phase::read, [&] { return truths.density(n, land.grid); });
    std::optional<Allocation> ideal;
    if (truths.is_raster() && is_sparse_histogram(land.grid, truth)) {
      run.notice(truths.describe(n) +
                 " is a sparse histogram, which determines actual_cost but not least_cost or regret; "
                 "for those, give a kernel estimate of its events");
    } else {
      ideal = concerning(truths.describe(n), [&] { return find_optimum(run, results.loop(), truth, model); });
      report.include(ideal->report, truths.describe(n));
    }
    costs.push_back(run.timed(Phase::solve, [&] {
      return misspecification(model, land.density, planned.resource, truth,
                              (ideal ? *ideal : planned).resource);
    }));
    if (!ideal) costs.back().least_cost = NAN;
    if (costs.size() < truths.size()) continue;
    run.timed(Phase::write, [&] {
      add_costs(results, truths, costs);
      add_misspecified_fields(results, model, land.density, planned.resource, truth,
                              ideal ? &ideal->resource : nullptr);
    });
  }
  return results.commit(report);
}

ExitCode on_unbounded_domain(Run& run, Results& results, const Truths& truths) {
  const Deck& deck = run.deck();
  const auto tolerance = deck.get<double>("misspecify.tolerance");
  if (tolerance < 1e-10 || tolerance > 0.1)
    throw InputError("{} must be from 1e-10 to 0.1", deck.describe("misspecify.tolerance"));
  UnboundedProblem problem = read_unbounded_problem(deck, truths);

  SolveReport report;
  std::vector<Misspecification> costs;
  double error = 0;
  run.timed(Phase::solve, [&] {
    ProgressLine line = run.progress_line("integrals");
    const Progress progress = results.loop().watching(line);
    for (std::size_t n = 0; n < truths.size(); ++n) {
      progress(static_cast<double>(n) / static_cast<double>(truths.size()));
      problem.truth = truths.formula(n, static_cast<int>(problem.box.size()));
      const std::string subject = "density.formula against " + truths.describe(n);
      const UnboundedMisspecification found = concerning(subject, [&] {
        return misspecification(run.comm(), problem, tolerance, {.gap = deck.get<double>("model.gap")});
      });
      report.include(found.report, subject);
      costs.push_back(found.costs);
      error = std::max(error, found.error);
    }
  });
  run.timed(Phase::write, [&] { add_costs(results, truths, costs); });
  results.summary().add("quadrature_error", error);
  return results.commit(report);
}

ExitCode run_misspecify(Run& run) {
  const Truths truths(run.deck());
  Results results(run);
  return is_unbounded(run.deck()) ? on_unbounded_domain(run, results, truths) : on_grid(run, results, truths);
}

}  // namespace

Command misspecify_command() {
  return {"misspecify",
          "the cost of optimising for the wrong density",
          {"grid", "density", "model", "misspecify", "output", "checkpoint", "random", "sweep"},
          {"density.png", "density.tif", "resource.png", "resource.tif", "truth.png", "truth.tif",
           "ideal_resource.png", "ideal_resource.tif", "regret.png", "regret.tif", "costs.csv", "costs.png"},
          run_misspecify,
          estimate_misspecify_resources};
}

}  // namespace equipart
