#include "app/infer_results.hpp"

#include <cmath>

#include "equipart/io/table.hpp"
#include "equipart/transform/transform.hpp"

namespace equipart {
namespace {

constexpr std::size_t max_candidate_panels = 12;

/// Of the loss S^-gamma, whose optimum is p^exponent.
double gamma_of(double exponent) { return 1 / exponent - 1; }

std::string table_of(const Inquiry& inquiry, const Findings& findings) {
  const auto number = [](double value) { return std::isnan(value) ? "" : fmt::format("{}", value); };
  std::string table =
      "rank,density,loss,score,gradient_norm,scale,noise,chi_squared,p_value,fits,ties,exponent,gamma\n";
  for (const Match& match : findings.matches) {
    const std::size_t density = inquiry.density_of(match.candidate);
    const double exponent = findings.exponents[density];
    table += fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{},{}\n", match.rank, csv_cell(inquiry.densities[density].name),
        csv_cell(inquiry.models[inquiry.model_of(match.candidate)].name), match.score, match.gradient_norm,
        match.scale, number(inquiry.observed.noise ? NAN : match.noise), match.chi_squared, match.p_value,
        match.fits, match.ties, number(exponent), number(gamma_of(exponent)));
  }
  return table;
}

void summarise(Summary& summary, const Inquiry& inquiry, const Findings& findings) {
  const Match& best = findings.matches.front();
  std::vector<std::string> ties;
  for (const Match& match : findings.matches) {
    if (match.ties && &match != &best) ties.push_back(inquiry.describe(match.candidate));
  }
  const bool any_fits =
      std::ranges::any_of(findings.matches, [](const Match& match) { return match.ties && match.fits; });
  summary.add("verdict", std::string(!any_fits ? "none fits" : (ties.empty() ? "identified" : "tie")));
  summary.add("best_density", inquiry.densities[inquiry.density_of(best.candidate)].name);
  summary.add("best_loss", inquiry.models[inquiry.model_of(best.candidate)].name);
  summary.add("ties", ties);
  summary.add("score", best.score);
  summary.add("gradient_norm", best.gradient_norm);
  summary.add("scale", best.scale);
  if (!inquiry.observed.noise) summary.add("noise", best.noise);
  summary.add("chi_squared", best.chi_squared);
  summary.add("degrees_of_freedom", inquiry.land.grid.measure()->global_size() - 1);
  summary.add("p_value", best.p_value);
  const double exponent = findings.exponents[inquiry.density_of(best.candidate)];
  if (std::isnan(exponent)) return;
  summary.add("exponent", exponent);
  summary.add("gamma", gamma_of(exponent));
}

}  // namespace

void add_findings(Results& results, const Inquiry& inquiry, const Findings& findings) {
  summarise(results.summary(), inquiry, findings);
  results.write_text("ranking.csv", table_of(inquiry, findings));

  const Match& best = findings.matches.front();
  Field fitted = findings.predictions[best.candidate].clone(), residual = inquiry.observed.resource.clone();
  for (std::size_t site = 0; site < fitted.size(); ++site) {
    fitted[site] *= best.scale;
    residual[site] -= fitted[site];
  }
  const auto add = [&](const char* name, const char* description, const Field& field) {
    results.add({.name = name, .description = description, .has_gaps = true}, results.cells(field));
  };
  add("observed", "Observed resource Y", inquiry.observed.resource);
  add("density", "Density of the best candidate",
      inquiry.densities[inquiry.density_of(best.candidate)].value);
  add("resource", "Resource c s of the best candidate", fitted);
  add("residual", "Residual Y − c s", residual);
}

void draw_diffused(Results& results, const Inquiry& inquiry, const Findings& findings,
                   const Progress& progress) {
  const Grid& grid = inquiry.land.grid;
  std::vector<Panel> panels;
  for (const Match& match : findings.matches) {
    const Field& prediction = findings.predictions[match.candidate];
    // Only a density can be diffused.
    const Interval range = extremes(prediction);
    if (panels.size() == max_candidate_panels || range.low < 0 || range.high == 0) continue;
    const Transform map = transform(grid, prediction, {.progress = progress});
    panels.push_back(
        {fmt::format("Rank {}: {:.44}", match.rank, inquiry.describe(match.candidate)),
         mapped_thumbnail(grid, map.map, results.cells(equalised(inquiry.observed, prediction, match.scale))),
         Scale{{0, 2}}});
  }
  if (!panels.empty())
    results.draw("diffused", [&](const std::filesystem::path& path) { plot_panels(path, panels); });
}

}  // namespace equipart
