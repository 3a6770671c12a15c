#include "app/infer_results.hpp"
#include "app/optimum.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

ExitCode run_infer(Run& run) {
  const Deck& deck = run.deck();
  const auto significance = deck.get<double>("infer.significance");
  if (significance <= 0 || significance >= 1)
    throw InputError("{} must be between 0 and 1", deck.describe("infer.significance"));
  Results results(run);
  const Inquiry inquiry = run.timed(Phase::read, [&] { return read_inquiry(run); });

  SolveReport report;
  Findings findings;
  for (std::size_t n = 0; n < inquiry.candidate_count(); ++n) {
    const std::string subject = "the candidate " + inquiry.describe(n);
    Allocation optimum = concerning(subject, [&] {
      return find_optimum(run, results.loop(), inquiry.densities[inquiry.density_of(n)].value,
                          inquiry.models[inquiry.model_of(n)].value);
    });
    report.include(optimum.report, subject);
    findings.predictions.push_back(std::move(optimum.resource));
  }
  run.timed(Phase::solve, [&] {
    findings.matches = deck.about("infer.observed", [&] {
      return rank_predictions(inquiry.observed, findings.predictions, significance);
    });
    for (const Named<Field>& density : inquiry.densities)
      findings.exponents.push_back(fitted_exponent(inquiry.observed, density.value));
  });

  run.timed(Phase::write, [&] {
    results.begin(inquiry.land);
    add_findings(results, inquiry, findings);
    if (!results.wants_plots()) return;
    ProgressLine progress = run.progress_line("maps");
    draw_diffused(results, inquiry, findings, results.loop().watching(progress));
  });
  return results.commit(report);
}

}  // namespace

Command infer_command() {
  return {"infer",
          "which density a resource was optimised for",
          {"grid", "density", "model", "infer", "output", "checkpoint", "random", "sweep"},
          {"observed.png", "observed.tif", "density.png", "density.tif", "resource.png", "resource.tif",
           "residual.png", "residual.tif", "ranking.csv", "diffused.png"},
          run_infer,
          estimate_infer_resources};
}

}  // namespace equipart
