#include "app/fit_boundary.hpp"

#include <fmt/ranges.h>

#include "app/fit_results.hpp"
#include "equipart/estimation/kernel.hpp"
#include "equipart/io/scatter.hpp"
#include "equipart/io/table.hpp"
#include "equipart/numerics/random.hpp"
#include "equipart/transform/transform.hpp"
#include "equipart/transform/warp.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

constexpr double most_transformed = 100000, most_drawn = 6000;

struct Sample {
  Position place;
  double target;
  long line;
};

/// Where the score is 0 for classes, and where it is the mean target in a regression.
struct Plane {
  Position normal{};
  double offset = 0;

  double height(const Position& x) const {
    return offset + normal[0] * x[0] + normal[1] * x[1] + normal[2] * x[2];
  }
};

bool is_drawn(std::int64_t index, double wanted, double count, int stream) {
  return Random(0, stream).from(index).uniform() * count < wanted;
}

/// On rank 0.
std::vector<Sample> gather_some(const Samples& samples, const std::vector<long>& lines) {
  std::vector<Sample> some;
  for (int row = 0; row < samples.size(); ++row) {
    if (!is_drawn(samples.global_index(row), most_transformed, static_cast<double>(samples.global_size()), 0))
      continue;
    some.push_back({{}, samples.target(row), lines[row]});
    std::copy_n(samples[row], samples.features(), some.back().place.begin());
  }
  return samples.comm().gather(some);
}

Geometry box_around(const Events& events, int dimension) {
  Geometry box = unit_box(dimension, dimension == 2 ? 256 : 48);
  for (int axis = 0; axis < dimension; ++axis) {
    const auto [low, high] = std::ranges::minmax(events.places[axis]);
    box.lower[axis] = low - (high - low) / 25;
    box.upper[axis] = high + (high - low) / 25;
  }
  return box;
}

/// The plane within the box: a line in 2D, and a net of lines in 3D. Each runs along one axis, and is solved
/// for the axis across which the plane's height changes most.
Scatter::Points lines_on(const Plane& plane, const Geometry& box) {
  constexpr int points = 600;
  const int dimension = box.dimension, lines = dimension == 2 ? 1 : 13;
  const auto change = [&](int axis) {
    return std::abs(plane.normal[axis]) * (box.upper[axis] - box.lower[axis]);
  };
  const int solved = std::max({0, 1, 2}, [&](int a, int b) { return change(a) < change(b); });
  Scatter::Points net;
  for (int turn = 1; turn < dimension && change(solved) > 0; ++turn) {
    const int along = (solved + turn) % dimension, across = 3 - solved - along;
    for (int line = 0; line < lines; ++line) {
      for (int n = 0; n <= points; ++n) {
        Position x{};
        x[along] = std::lerp(box.lower[along], box.upper[along], 1.0 * n / points);
        if (lines > 1) x[across] = std::lerp(box.lower[across], box.upper[across], line / (lines - 1.0));
        x[solved] = -plane.height(x) / plane.normal[solved];
        net.push_back(x[solved] >= box.lower[solved] && x[solved] <= box.upper[solved] ? x : Position{NAN});
      }
      net.push_back({NAN});
    }
  }
  return net;
}

/// Leaves the breaks between lines as they are.
Scatter::Points carried(const Warp& warp, const Scatter::Points& points) {
  Scatter::Points moved = points;
  for (Position& point : moved) point[0] = std::isnan(point[0]) ? 0 : point[0];
  warp.carry(moved);
  for (std::size_t n = 0; n < points.size(); ++n) moved[n] = std::isnan(points[n][0]) ? points[n] : moved[n];
  return moved;
}

/// The share of the box on the plane's positive side, before and after the map.
std::vector<double> positive_shares(const Grid& grid, const CornerMap& map, const Plane& plane) {
  const Geometry& box = grid.geometry();
  const Block<double> growth = expansion(grid, map);
  std::vector<double> shares(2);
  const double* cell = growth.data();
  for (int k = 0; k < box.cells[2]; ++k) {
    for (int j = 0; j < box.cells[1]; ++j) {
      for (int i = 0; i < box.cells[0]; ++i, ++cell) {
        if (plane.height({box.centre(0, i), box.centre(1, j), box.centre(2, k)}) <= 0) continue;
        shares[0] += 1 / box.cell_count();
        shares[1] += *cell / box.cell_count();
      }
    }
  }
  return shares;
}

struct Equalised {
  Geometry box;
  Scatter::Points places{};  ///< of the samples, afterwards
  Scatter before{}, after{};
  std::vector<double> shares{};
  double sample_share = 0;
};

/// On one rank. Samples whose target is over `threshold` are of the second kind.
Equalised equalise(const std::vector<Sample>& samples, int dimension, const Plane& plane, double threshold) {
  Events events;
  Equalised result;
  const auto count = static_cast<double>(samples.size());
  for (const Sample& sample : samples) {
    for (int axis = 0; axis < dimension; ++axis) events.places[axis].push_back(sample.place[axis]);
    result.places.push_back(sample.place);
    result.sample_share += plane.height(sample.place) > 0 ? 1 / count : 0;
  }
  const Grid grid(MPI_COMM_SELF, result.box = box_around(events, dimension));
  Transform map = transform(grid, estimate_by_kernels(grid, source_of(events)).densities[0], {.floor = 1e-2});
  result.shares = positive_shares(grid, map.map, plane);
  for (const Curve& line : dimension == 2 ? mapped_mesh(grid, map.map) : std::vector<Curve>{}) {
    for (std::size_t n = 0; n < line.x.size(); ++n) result.after.mesh.push_back({line.x[n], line.y[n]});
    result.after.mesh.push_back({NAN});
  }

  const Warp warp(grid, std::move(map.map), Warp::Direction::forward);
  warp.carry(result.places);
  result.before.boundary = lines_on(plane, result.box);
  result.after.boundary = carried(warp, result.before.boundary);
  for (int n = 0; n < std::ssize(samples); ++n) {
    if (!is_drawn(n, most_drawn, count, 1)) continue;
    const int kind = samples[n].target > threshold ? 1 : 0;
    result.before.kinds[kind].push_back(samples[n].place);
    result.after.kinds[kind].push_back(result.places[n]);
  }
  result.before.title =
      fmt::format("As given: the positive side is {:.0f}% of the box", 100 * result.shares[0]);
  result.after.title = fmt::format("Transformed: it is {:.0f}%, and holds {:.0f}% of the samples",
                                   100 * result.shares[1], 100 * result.sample_share);
  return result;
}

std::string table_of(const std::vector<Sample>& samples, const Scatter::Points& moved,
                     const SampleNames& names) {
  std::string text = "line," + csv_cell(names.target);
  for (const char* ending : {"", " transformed"}) {
    for (const std::string& name : names.features) text += ',' + csv_cell(name + ending);
  }
  for (std::size_t n = 0; n < samples.size(); ++n) {
    const auto coordinates = [&](const Position& x) {
      return fmt::join(x.begin(), x.begin() + names.features.size(), ",");
    };
    const double target = samples[n].target;
    text += fmt::format(
        "\n{},{},{},{}", samples[n].line,
        names.classes.empty() ? fmt::to_string(target) : label_cell(names.classes[target > 0 ? 1 : 0]),
        coordinates(samples[n].place), coordinates(moved[n]));
  }
  return text + '\n';
}

std::array<std::string, 2> legend_for(const SampleNames& names, double threshold) {
  if (names.classes.empty())
    return {fmt::format("{} ≤ {:.4g}", names.target, threshold),
            fmt::format("{} > {:.4g}", names.target, threshold)};
  return {names.target + " = " + names.classes[0], names.target + " = " + names.classes[1]};
}

}  // namespace

std::vector<int> shown_features(const Deck& deck, const SampleNames& names) {
  if (!deck.gives("fit.show")) return {};
  std::vector<int> shown;
  const std::vector<std::string>& all = names.features;
  for (const std::string& name : deck.get<std::vector<std::string>>("fit.show")) {
    auto found = std::ranges::find(all, name);
    if (found == all.end())
      found = std::ranges::find_if(all, [&](const auto& own) { return same_letters(own, name); });
    if (found == all.end()) {
      throw InputError("{}: {} is not a feature; the nearest is {}", deck.describe("fit.show"), name,
                       nearest_word(name, {all.begin(), all.end()}));
    }
    if (std::ranges::contains(shown, found - all.begin()))
      throw InputError("{} has {} twice", deck.describe("fit.show"), name);
    shown.push_back(static_cast<int>(found - all.begin()));
  }
  if (shown.size() < 2 || shown.size() > 3)
    throw InputError("{} must name two or three features", deck.describe("fit.show"));
  return shown;
}

SolveReport add_boundary(Run& run, Results& results, const SampleTable& table, const FitOptions& options,
                         const std::vector<int>& shown) {
  const Samples samples = table.samples.with_features(shown);
  const LinearFit fit = fit_linear(samples, options);
  SampleNames names{{}, table.names.target, table.names.classes};
  // Least squares has the mean target as its intercept.
  const double threshold = names.classes.empty() ? fit.model.intercept : 0;
  Plane plane{.offset = fit.model.offset() - threshold};
  std::ranges::copy(fit.model.slopes(), plane.normal.begin());
  for (std::size_t axis = 0; axis < shown.size(); ++axis) {
    names.features.push_back(table.names.features[shown[axis]]);
    if (fit.model.deviations[axis] == 0)
      throw InputError("{}: {} is constant", run.deck().describe("fit.show"), names.features.back());
  }

  const std::vector<Sample> some = gather_some(samples, table.lines);
  Equalised result;
  run.comm().on_root([&] {
    result =
        run.deck().about("fit.show", [&] { return equalise(some, samples.features(), plane, threshold); });
  });
  Summary& summary = results.summary();
  const Performance performance = performance_of(fit.model, options.loss, samples);
  summary.add("shown_risk", performance.risk);
  if (!names.classes.empty()) summary.add("shown_error_rate", performance.error_rate);
  summary.add("positive_samples", result.sample_share);
  summary.add("positive_volume", result.shares);

  run.timed(Phase::write, [&] {
    results.write_text("transformed.csv", table_of(some, result.places, names));
    if (!results.wants_plots()) return;
    results.draw("boundary", [&](const std::filesystem::path& path) {
      plot_scatters(path, {result.before, result.after},
                    {result.box, names.features, legend_for(names, threshold), plane.normal});
    });
  });
  return fit.report;
}

}  // namespace equipart
