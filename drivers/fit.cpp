#include "app/fit_boundary.hpp"
#include "app/fit_results.hpp"
#include "commands.hpp"

namespace equipart {
namespace {

FitOptions read_options(const Deck& deck) {
  const auto loss = deck.get<std::string>("fit.loss");
  const FitOptions options{
      loss == "squared" ? FitLoss::squared : (loss == "hinge" ? FitLoss::hinge : FitLoss::logistic),
      {deck.get<double>("fit.l1"), deck.get<double>("fit.l2"), deck.get<double>("fit.l1_bound"),
       deck.get<double>("fit.l2_bound")},
      deck.get<double>("fit.tolerance")};
  concerning("fit", [&] { validate(options); });
  if (options.loss == FitLoss::squared && deck.gives("fit.positive"))
    throw InputError("{} needs fit.loss=hinge or logistic", deck.describe("fit.positive"));
  return options;
}

/// Takes the penalties that the path varies out of the regulariser.
std::optional<CrossValidationOptions> read_path(const Run& run, Regulariser& regulariser) {
  const Deck& deck = run.deck();
  const auto varied = deck.get<std::string>("fit.path");
  if (varied == "none") {
    if (deck.gives("fit.path_strengths")) run.notice("fit.path_strengths has no effect without fit.path");
    return std::nullopt;
  }
  const double l1 = varied == "l2" ? 0 : std::exchange(regulariser.l1, 0),
               l2 = varied == "l1" ? 0 : std::exchange(regulariser.l2, 0);
  if (varied != "both" && l1 + l2 > 0)
    run.notice(fmt::format("the path chooses fit.{}, so the value given for it is not used", varied));
  const double share = varied != "both" ? (varied == "l1" ? 1 : 0) : (l1 + l2 > 0 ? l1 / (l1 + l2) : 0.5);
  return CrossValidationOptions{
      .l1 = share,
      .l2 = 1 - share,
      .strengths = deck.find<std::vector<double>>("fit.path_strengths").value_or(std::vector<double>{}),
      .points = *deck.find_int("fit.path_points"),
      .folds = *deck.find_int("fit.folds"),
      .seed = deck.seed()};
}

ExitCode run_fit(Run& run) {
  const Deck& deck = run.deck();
  FitOptions options = read_options(deck);
  std::optional<CrossValidationOptions> search = read_path(run, options.regulariser);
  Results results(run);
  const SampleTable table = run.timed(Phase::read, [&] { return read_training_table(run); });
  const std::vector<int> shown = shown_features(deck, table.names);
  std::optional<SampleTable> fresh;
  if (deck.gives("fit.predict"))
    fresh = run.timed(Phase::read, [&] { return read_new_table(run, table.names); });

  std::optional<RegularisationPath> path;
  const LinearFit fit = run.timed(Phase::solve, [&] {
    if (!search) return deck.about("fit.data", [&] { return fit_linear(table.samples, options); });
    ProgressLine line = run.progress_line("cross-validating");
    search->progress = results.loop().watching(line);
    path = deck.about("fit.path", [&] { return cross_validate(table.samples, options, *search); });
    options.regulariser = path->points[path->best].regulariser;
    return path->fit;
  });

  run.timed(Phase::write, [&] {
    add_fit(run, results, table, options, fit);
    if (path) add_path(run, results, table.names, *path);
    if (fresh) add_predictions(results, *fresh, options.loss, fit.model);
  });
  SolveReport report = fit.report;
  if (!shown.empty()) {
    report.include(run.timed(Phase::solve, [&] { return add_boundary(run, results, table, options, shown); }),
                   "the fit to the features of fit.show");
  }
  return results.commit(report);
}

}  // namespace

Command fit_command() {
  return {"fit",
          "regularised regression and classification",
          {"fit", "output", "checkpoint", "random", "sweep"},
          {"coefficients.csv", "path.csv", "path_coefficients.csv", "path.png", "predictions.csv",
           "transformed.csv", "boundary.png"},
          run_fit,
          estimate_fit_resources};
}

}  // namespace equipart
