#include "app/fit_results.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "equipart/io/table.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

std::int64_t count_nonzero(const std::vector<double>& weights) {
  return std::ssize(weights) - std::ranges::count(weights, 0);
}

/// Lists features in the summary, and says on the screen what follows from that.
void point_out(const Run& run, Results& results, const std::string& figure,
               const std::vector<std::string>& names, std::string_view remark) {
  if (names.empty()) return;
  results.summary().add(figure, names);
  const std::size_t shown = std::min<std::size_t>(names.size(), 8);
  run.notice(fmt::format("{}: {}{}", remark, fmt::join(std::span(names).first(shown), ", "),
                         shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : ""));
}

std::string coefficient_table(const SampleNames& names, const LinearModel& model) {
  std::string text = "feature,coefficient,unscaled,mean,deviation\n";
  const std::vector<double> slopes = model.slopes();
  for (std::size_t j = 0; j < slopes.size(); ++j) {
    text += fmt::format("{},{},{},{},{}\n", csv_cell(names.features[j]), model.weights[j], slopes[j],
                        model.means[j], model.deviations[j]);
  }
  return text + fmt::format("intercept,{},{},,\n", model.intercept, model.offset());
}

void plot_path(Results& results, const SampleNames& names, const RegularisationPath& path, bool by_l2) {
  const auto norm = [&](const PathPoint& point) { return (by_l2 ? l2_norm : l1_norm)(point.weights); };
  const PathPoint& best = path.points[path.best];
  // The seven largest weights, for which there are colours.
  std::vector<std::size_t> order(names.features.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t j) {
    return std::pair(-std::abs(best.weights[j]), -std::abs(path.points.back().weights[j]));
  });
  std::vector<Curve> weights(std::min<std::size_t>(order.size(), 7));

  Curve test{"test, ± standard error"}, training{.label = "training", .style = Curve::Style::dashed};
  for (const PathPoint& point : path.points) {
    test.x.push_back(norm(point));
    test.y.push_back(point.test_risk);
    test.error.push_back(point.test_risk_error);
    training.y.push_back(point.training_risk);
    for (std::size_t n = 0; n < weights.size(); ++n) weights[n].y.push_back(point.weights[order[n]]);
  }
  training.x = test.x;
  for (std::size_t n = 0; n < weights.size(); ++n) {
    weights[n].x = test.x;
    weights[n].label = fmt::format("{:.26}", names.features[order[n]]);
  }
  const Curve chosen{"chosen", {norm(best)}, {best.test_risk}, Curve::Style::dots};
  const std::string axis = by_l2 ? "L2 norm of the coefficients" : "L1 norm of the coefficients";
  results.plot("path",
               {{{.title = "Cross-validated risk", .x = axis, .y = "mean loss"}, {test, training, chosen}},
                {{.title = "The largest coefficients", .x = axis, .y = "coefficient"}, weights}});
}

}  // namespace

std::string label_cell(const std::string& label) {
  return could_be_number(label) && !label.contains(',') ? label : csv_cell(label);
}

void add_fit(const Run& run, Results& results, const SampleTable& table, const FitOptions& options,
             const LinearFit& fit) {
  const SampleNames& names = table.names;
  const LinearModel& model = fit.model;
  Summary& summary = results.summary();
  summary.add("rows", table.samples.global_size());
  if (table.dropped > 0) summary.add("rows_dropped", table.dropped);
  summary.add("features", std::ssize(names.features));
  summary.add("l1", options.regulariser.l1);
  summary.add("l2", options.regulariser.l2);
  summary.add("cost", fit.cost);
  summary.add("multipliers", std::vector(fit.multipliers.begin(), fit.multipliers.end()));
  summary.add("risk", fit.risk);
  if (!names.classes.empty()) {
    summary.add("error_rate", performance_of(model, options.loss, table.samples).error_rate);
    summary.add("positive_class", names.classes[1]);
    summary.add("negative_class", names.classes[0]);
  }
  summary.add("intercept", model.intercept);
  summary.add("nonzero", count_nonzero(model.weights));
  summary.add("l1_norm", l1_norm(model.weights));
  summary.add("l2_norm", l2_norm(model.weights));
  summary.add("iterations", std::int64_t{fit.report.iterations});

  std::vector<std::string> constant, collinear(fit.collinear.size());
  for (std::size_t j = 0; j < names.features.size(); ++j) {
    if (model.deviations[j] == 0) constant.push_back(names.features[j]);
  }
  std::ranges::transform(fit.collinear, collinear.begin(), [&](int j) { return names.features[j]; });
  point_out(run, results, "constant_features", constant, "constant features get the coefficient 0");
  point_out(
      run, results, "collinear_features", collinear,
      "other coefficients may fit as well, unless fit.l2 is given, since some features are collinear with "
      "those before them");
  if (options.regulariser.is_absent() && table.samples.features() >= table.samples.global_size())
    run.notice(
        "there are no more rows than features, so other coefficients fit as well; give fit.l1 or fit.l2");
  results.write_text("coefficients.csv", coefficient_table(names, model));
}

void add_path(const Run& run, Results& results, const SampleNames& names, const RegularisationPath& path) {
  const bool has_classes = !names.classes.empty();
  std::string figures =
                  fmt::format("l1,l2,l1_norm,l2_norm,nonzero,training_risk,test_risk,test_risk_error{}\n",
                              has_classes ? ",test_error_rate" : ""),
              weights = "l1,l2";
  for (const std::string& name : names.features) weights += ',' + csv_cell(name);
  for (const PathPoint& point : path.points) {
    const std::string penalties = fmt::format("{},{}", point.regulariser.l1, point.regulariser.l2);
    figures +=
        fmt::format("{},{},{},{},{},{},{}{}\n", penalties, l1_norm(point.weights), l2_norm(point.weights),
                    count_nonzero(point.weights), point.training_risk, point.test_risk, point.test_risk_error,
                    has_classes ? fmt::format(",{}", point.test_error_rate) : "");
    weights += fmt::format("\n{},{}", penalties, fmt::join(point.weights, ","));
  }
  results.write_text("path.csv", figures);
  results.write_text("path_coefficients.csv", weights + '\n');

  const PathPoint& best = path.points[path.best];
  results.summary().add("test_risk", best.test_risk);
  results.summary().add("test_risk_error", best.test_risk_error);
  if (has_classes) results.summary().add("test_error_rate", best.test_error_rate);
  if (path.best + 1 == path.points.size())
    run.notice(
        "the test risk is least at the weakest penalty that was tried; fit.path_strengths can list others");
  if (results.wants_plots()) plot_path(results, names, path, run.deck().get<std::string>("fit.path") == "l2");
}

void add_predictions(Results& results, const SampleTable& table, FitLoss loss, const LinearModel& model) {
  const Comm& comm = table.samples.comm();
  const std::vector<double> scores = comm.gather(model.scores(table.samples));
  const std::vector<long> lines = comm.gather(table.lines);
  std::vector<std::string> labels = table.names.classes;
  std::ranges::transform(labels, labels.begin(), label_cell);

  std::string text = fmt::format("line,prediction{}{}\n", labels.empty() ? "" : ",score",
                                 loss == FitLoss::logistic ? ",probability" : "");
  for (std::size_t n = 0; n < scores.size(); ++n) {
    const auto out = fmt::format_to(std::back_inserter(text), "{},", lines[n]);
    if (!labels.empty()) fmt::format_to(out, "{},", labels[scores[n] > 0 ? 1 : 0]);
    fmt::format_to(out, "{}", scores[n]);
    if (loss == FitLoss::logistic) fmt::format_to(out, ",{}", 1 / (1 + std::exp(-scores[n])));
    text += '\n';
  }
  results.write_text("predictions.csv", text);
  results.summary().add("predictions", table.samples.global_size());
  if (!table.has_targets) return;
  const Performance performance = performance_of(model, loss, table.samples);
  results.summary().add("prediction_risk", performance.risk);
  if (!labels.empty()) results.summary().add("prediction_error_rate", performance.error_rate);
}

}  // namespace equipart
