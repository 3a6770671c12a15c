#include "cartogram/sheet.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace equipart {

namespace {

constexpr double twist_weight = 0.55;  // turning a shape harms it less than stretching
constexpr double knee = 5;             // a distortion past this is beyond help, and counts by its logarithm

}  // namespace

/// J = [a b; c d].
struct Sheet::Strain {
  double a = 0, b = 0, c = 0, d = 0;

  double expansion() const { return a * d - b * c; }
  /// All are zero if J only scales.
  std::array<double, 3> distortions() const { return {a - d, b + c, twist_weight * (b - c)}; }
  double distortion() const {
    const auto [stretch, shear, twist] = distortions();
    return (stretch * stretch + shear * shear + twist * twist) / expansion();
  }

  // By the place of a corner whose linear function has this slope.
  Pair expansion_gradient(const Pair& slope) const {
    return {d * slope[0] - c * slope[1], a * slope[1] - b * slope[0]};
  }
  static std::array<Pair, 3> distortion_gradients(const Pair& slope) {
    return {
        {{slope[0], -slope[1]}, {slope[1], slope[0]}, {twist_weight * slope[1], -twist_weight * slope[0]}}};
  }
};

Sheet::Sheet(Mesh& mesh, const Overlay& overlay, std::span<const Demand> demands, double firmness)
    : mesh_(mesh), demands_(demands), firmness_(firmness), areas_(demands.size()), misfits_(demands.size()) {
  add_elements(overlay, mesh.leaves());
  make_system();
  evaluate(mesh.moved(), {});
}

void Sheet::add_elements(const Overlay& overlay, const std::vector<int>& leaves) {
  // Every triangle has some weight, or the sea would be crushed until it stopped every step.
  const double least_weight = 0.1 / static_cast<double>(leaves.size());
  for (const int leaf : leaves) {
    Element element{mesh_.triangles()[leaf].corners, {}, least_weight, 0, overlay.covers(leaf)};
    const double area = mesh_.rest_area(leaf);
    for (int n = 0; n < 3; ++n) {
      const Vertex &from = mesh_.rest()[element.corners[(n + 1) % 3]],
                   &to = mesh_.rest()[element.corners[(n + 2) % 3]];
      element.slopes[n] = {(from[1] - to[1]) / (2 * area), (to[0] - from[0]) / (2 * area)};
    }
    double land = 0, wanted = 0;
    for (const auto& [region, covered] : element.covers) {
      const Demand& demand = demands_[region];
      land += covered;
      wanted += covered / demand.area * demand.target;
      element.weight += covered / demand.area * demand.weight;
    }
    element.log_wanted = std::log((wanted + std::max(area - land, 0.0)) / area);
    elements_.push_back(element);
  }
}

/// Each element lists the six blocks of its corners, and then three for each region that it covers. The
/// diagonal blocks of all rows follow.
void Sheet::make_system() {
  const auto vertices = static_cast<int>(mesh_.rest().size()),
             count = vertices + static_cast<int>(demands_.size());
  std::vector<Range> touched(count, {0, 0});
  std::vector<std::array<int, 2>> blocks;
  for (int index = 0; const Element& element : elements_) {
    const auto touch = [&](int thing) {
      touched[thing] = {touched[thing].end == 0 ? index : touched[thing].begin, index + 1};
    };
    for (int i = 0; i < 3; ++i) {
      touch(element.corners[i]);
      for (int j = 0; j <= i; ++j) blocks.push_back({element.corners[i], element.corners[j]});
    }
    for (const Overlay::Cover& cover : element.covers) {
      touch(vertices + cover.region);
      for (const int corner : element.corners) blocks.push_back({vertices + cover.region, corner});
    }
    ++index;
  }
  for (int thing = 0; thing < count; ++thing) blocks.push_back({thing, thing});
  rows_.resize(count);
  for (int row = 0; const int thing : mesh_.dissection_order(touched)) rows_[thing] = row++;
  for (auto& [one, other] : blocks) one = rows_[one], other = rows_[other];
  system_.emplace(count, blocks);
}

Sheet::Strain Sheet::strain_of(const Element& element, const std::vector<Vertex>& places) {
  Strain strain;
  const Vertex& origin = places[element.corners[0]];
  for (const int n : {1, 2}) {
    const double x = places[element.corners[n]][0] - origin[0], y = places[element.corners[n]][1] - origin[1];
    const auto [along_x, along_y] = element.slopes[n];
    strain = {strain.a + x * along_x, strain.b + x * along_y, strain.c + y * along_x, strain.d + y * along_y};
  }
  return strain;
}

/// Infinite if a triangle has lost most of its present area. Otherwise it also finds the areas and misfits.
double Sheet::evaluate(const std::vector<Vertex>& places, Objective objective) {
  constexpr double least_share = 0.1;
  std::ranges::fill(areas_, 0);
  double sum = 0;
  for (const Element& element : elements_) {
    const Strain strain = strain_of(element, places);
    if (!(strain.expansion() > least_share * strain_of(element, mesh_.moved()).expansion())) return INFINITY;
    const double swelling = std::log(strain.expansion()) - element.log_wanted;
    sum += objective.elasticity * element.weight *
           (knee * std::log1p(strain.distortion() / knee) + firmness_ * swelling * swelling);
    for (const auto& [region, covered] : element.covers) areas_[region] += covered * strain.expansion();
  }
  for (std::size_t region = 0; region < areas_.size(); ++region) {
    misfits_[region] = std::log(areas_[region] / demands_[region].target);
    sum += objective.pressure / static_cast<double>(areas_.size()) * misfits_[region] * misfits_[region];
  }
  return sum;
}

/// Half of the gradient and of the Hessian. D is convex in J and det J together, so leaving out the
/// curvatures of det J and of the logarithm leaves a positive matrix. A region's row stands for its term of
/// rank one, which would be dense.
void Sheet::assemble(double pressure) {
  system_->clear();
  forces_.assign(rows_.size(), {});
  std::size_t block = 0;
  for (const Element& element : elements_) {
    const Strain strain = strain_of(element, mesh_.moved());
    const double expansion = strain.expansion(), swelling = std::log(expansion) - element.log_wanted;
    const std::array distortions = strain.distortions();
    const double stiffness = element.weight / (1 + strain.distortion() / knee);
    const std::array weights{stiffness / expansion, stiffness / expansion, stiffness / expansion,
                             element.weight * firmness_ * std::max(1 - swelling, 1.0)};
    std::array<Gradient, 4> factors{};  // of the Hessian's four terms of rank one; the last is of log det J
    for (int i = 0; i < 3; ++i) {
      if (mesh_.is_on_outline(element.corners[i])) continue;
      const Pair growth = strain.expansion_gradient(element.slopes[i]);
      const std::array bends = Strain::distortion_gradients(element.slopes[i]);
      for (const int axis : {0, 1}) {
        double& force = forces_[rows_[element.corners[i]]][axis];
        factors[3][i][axis] = growth[axis] / expansion;
        force -= (element.weight * firmness_ * swelling - stiffness * strain.distortion() / 2) *
                 factors[3][i][axis];
        for (int k = 0; k < 3; ++k) {
          factors[k][i][axis] = bends[k][axis] - distortions[k] * factors[3][i][axis];
          force -= weights[k] * distortions[k] * bends[k][axis];
        }
      }
    }
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j) {
        std::array<Pair, 2> sum{};
        for (int k = 0; k < 4; ++k) {
          for (const int row : {0, 1}) {
            for (const int column : {0, 1})
              sum[row][column] += element.caution * weights[k] * factors[k][i][row] * factors[k][j][column];
          }
        }
        system_->add(block++, sum);
      }
    }
    for (const auto& [region, covered] : element.covers) {
      const double share = covered * expansion / areas_[region];
      for (const Pair& growth : factors[3])
        system_->add(block++, {{{share * growth[0], share * growth[1]}, {}}});
    }
  }
  for (int vertex = 0; vertex < std::ssize(mesh_.rest()); ++vertex, ++block) {
    if (mesh_.is_on_outline(vertex)) system_->add(block, {{{1, 0}, {0, 1}}});
  }
  const double compliance = static_cast<double>(demands_.size()) / std::max(pressure, 1e-9);
  for (std::size_t region = 0; region < demands_.size(); ++region)
    system_->add(block++, {{{-compliance, 0}, {0, 1}}});
}

std::vector<Sheet::Pair> Sheet::direction(Objective objective) {
  std::vector<Pair> way = objective.elasticity > 0 ? forces_ : std::vector<Pair>(rows_.size());
  for (std::size_t region = 0; region < misfits_.size(); ++region)
    way[rows_[mesh_.rest().size() + region]][0] = -misfits_[region];
  system_->solve(way);
  return way;
}

/// One triangle that a step would strain too far shortens the step for all. So it is made stiffer for the
/// next.
void Sheet::adjust_cautions(const std::vector<Pair>& way) {
  constexpr double safe_strain = 0.5;
  std::vector<Vertex> moves(mesh_.rest().size());
  for (std::size_t vertex = 0; vertex < moves.size(); ++vertex) moves[vertex] = way[rows_[vertex]];
  for (Element& element : elements_) {
    const Strain now = strain_of(element, mesh_.moved()), change = strain_of(element, moves);
    const double first =
        (now.a * change.d + change.a * now.d - now.b * change.c - change.b * now.c) / now.expansion();
    const double strain = std::abs(first) + std::abs(change.expansion()) / now.expansion();
    element.caution = std::clamp(element.caution * std::clamp(strain / safe_strain, 0.5, 30.0), 1.0, 1e4);
  }
}

Sheet::Step Sheet::search(const std::vector<Pair>& way, Objective objective) {
  std::vector<Vertex>& places = mesh_.moved();
  adjust_cautions(way);
  const double before = evaluate(places, objective);
  std::vector<Vertex> trial(places.size());
  for (int shortenings = 0; shortenings < 30; ++shortenings) {
    const double length = std::pow(0.7, shortenings);
    for (std::size_t vertex = 0; vertex < places.size(); ++vertex) {
      for (const int axis : {0, 1})
        trial[vertex][axis] = places[vertex][axis] + length * way[rows_[vertex]][axis];
    }
    const double after = evaluate(trial, objective);
    if (!(after < before)) continue;
    places = std::move(trial);
    return {length, 1 - after / before};
  }
  evaluate(places, objective);
  return {0, 0};
}

Sheet::Step Sheet::relax(double pressure) {
  assemble(pressure);
  may_reuse_factors_ = false;
  return system_->factor() ? search(direction({1, pressure}), {1, pressure}) : Step{0, 0};
}

Sheet::Step Sheet::fit() {
  constexpr double pressure = 1e6;
  constexpr Objective areas_only{0, 1};
  if (may_reuse_factors_) {
    const Step step = search(direction(areas_only), areas_only);
    may_reuse_factors_ = step.gain > 0.5;
    if (step.gain > 0.1) return step;
  }
  assemble(pressure);
  if (!system_->factor()) return {0, 0};
  const Step step = search(direction(areas_only), areas_only);
  may_reuse_factors_ = step.gain > 0.5;
  return step;
}

}  // namespace equipart
