#include "allocation/dual_bound.hpp"

#include <cmath>
#include <queue>

#include "allocation/probes.hpp"
#include "equipart/numerics/calculus.hpp"
#include "numerics/enclosure.hpp"
#include "numerics/root.hpp"

namespace equipart {
namespace {

/// Bounds on one term of phi = p L + price over an interval of S.
struct TermBounds {
  Enclosure value, slope, curvature;
  double centre_value, centre_slope;
};

/// The minimum of slope d + curvature d^2 / 2 for d from `low` to `high`.
double minimise_parabola(double slope, double curvature, double low, double high) {
  const auto evaluate_at = [&](double d) { return d * (slope + curvature * d / 2); };
  return curvature > 0 ? evaluate_at(std::clamp(-slope / curvature, low, high))
                       : std::min(evaluate_at(low), evaluate_at(high));
}

/// Branch and bound on a bisection tree of S. Sites share the tree's enclosures unless the terms depend on
/// the coordinates.
class MinimumBounder {
 public:
  MinimumBounder(const Formula& loss, const Formula& price, Interval range, double scale)
      : evaluator_(list_outputs(loss, price), {resource_name, "x", "y", "z"}), range_(range), scale_(scale) {}

  void set_coordinate(int axis, double value) {
    if (box_[axis + 1].low != value) nodes_.clear();
    box_[axis + 1] = {value, value};
  }

  /// A lower bound on phi from `lower` to `upper`.
  double bound_minimum(double density, double lower, double upper) {
    constexpr int max_bisections = 2000;
    if (nodes_.empty() || nodes_.size() > 500'000) {
      nodes_.clear();
      add_node(range_.low, range_.high);
    }
    std::priority_queue<std::pair<double, std::size_t>> queue;  // by the negative of the bound
    double best_value = INFINITY, tolerance = 0, leaf_bound = INFINITY;
    const auto visit = [&](std::size_t index) {
      const Node& node = nodes_[index];
      if (node.high < lower || node.low > upper) return;
      const double loss = density > 0 ? density * node.loss.centre_value : 0,
                   value = loss + node.price.centre_value;
      if (value < best_value && lower <= node.centre && node.centre <= upper) {
        best_value = value;
        tolerance = 1e-11 * (std::abs(loss) + std::abs(node.price.centre_value));
      }
      const double bound = bound_node(node, density, lower, upper);
      if (bound < best_value) queue.emplace(-bound, index);
    };

    visit(0);
    for (int bisections = 0; !queue.empty(); ++bisections) {
      const double bound = -queue.top().first;
      const std::size_t index = queue.top().second;
      if (bound >= std::min(best_value, leaf_bound) - tolerance || bisections == max_bisections)
        return std::min({bound, best_value, leaf_bound});
      queue.pop();
      const double low = nodes_[index].low, centre = nodes_[index].centre, high = nodes_[index].high;
      if (high - low <= 1e-14 * std::abs(centre) + 1e-100 * scale_) {
        // An enclosure such as that of S log S at 0 stays unbounded, and its neighbours bound the limit.
        if (bound > -INFINITY) leaf_bound = std::min(leaf_bound, bound);
        continue;
      }
      if (nodes_[index].first_child == 0) {
        nodes_[index].first_child = nodes_.size();
        add_node(low, centre);
        add_node(centre, high);
      }
      visit(nodes_[index].first_child);
      visit(nodes_[index].first_child + 1);
    }
    return std::min(best_value, leaf_bound);
  }

 private:
  struct Node {
    double low, centre, high;
    TermBounds loss{}, price{};
    std::size_t first_child = 0;
  };

  static std::vector<Formula> list_outputs(const Formula& loss, const Formula& price) {
    std::vector<Formula> outputs;
    for (const Formula& term : {loss, price}) {
      const Formula slope = derivative(term, resource_name);
      outputs.insert(outputs.end(), {term, slope, derivative(slope, resource_name)});
    }
    return outputs;
  }

  void add_node(double low, double high) {
    Node& node = nodes_.emplace_back(low, choose_split_point(low, high, scale_), high);
    const std::array terms{&node.loss, &node.price};
    box_[0] = {low, high};
    evaluator_.evaluate(box_);
    for (std::size_t n = 0; n < terms.size(); ++n)
      *terms[n] = {evaluator_.get_output(3 * n), evaluator_.get_output(3 * n + 1),
                   evaluator_.get_output(3 * n + 2), 0, 0};
    box_[0] = {node.centre, node.centre};
    evaluator_.evaluate(box_);
    for (std::size_t n = 0; n < terms.size(); ++n) {
      terms[n]->centre_value = evaluator_.get_output(3 * n).high;
      terms[n]->centre_slope = evaluator_.get_output(3 * n + 1).high;
    }
  }

  /// The best of the natural enclosure, and the Taylor forms of first and second order about the centre.
  static double bound_node(const Node& node, double density, double lower, double upper) {
    static constexpr TermBounds zero{};
    const TermBounds &loss = density > 0 ? node.loss : zero, &price = node.price;
    if (loss.value.is_empty() || price.value.is_empty()) return INFINITY;
    const double natural_bound = std::fmax(density * loss.value.low + price.value.low, -INFINITY);
    const double value = density * loss.centre_value + price.centre_value;
    if (!loss.value.is_continuous || !price.value.is_continuous || !std::isfinite(value))
      return natural_bound;

    const double low = std::max(node.low, lower) - node.centre,
                 high = std::min(node.high, upper) - node.centre;
    const Enclosure slopes{density * loss.slope.low + price.slope.low,
                           density * loss.slope.high + price.slope.high};
    double change = std::fmax(enclose_operation(Op::multiply, slopes, {low, high}).low, -INFINITY);
    const double slope = density * loss.centre_slope + price.centre_slope,
                 curvature = density * loss.curvature.low + price.curvature.low;
    if (loss.slope.is_continuous && price.slope.is_continuous && std::isfinite(slope + curvature))
      change = std::fmax(change, minimise_parabola(slope, curvature, low, high));
    // Far from the minimum, the value and its change cancel.
    return std::fmax(natural_bound, value + change - 1e-15 * std::abs(change));
  }

  IntervalEvaluator evaluator_;
  Interval range_;
  double scale_;
  std::array<Enclosure, 4> box_{};
  std::vector<Node> nodes_;
};

struct DualSite {
  std::array<double, 5> parameters;  // the coordinates that the terms use, and the bounds on S
  double density, weight;
};

/// Bounds the weighted sum of min phi over sites that differ only in p, ascending. That minimum is concave in
/// p, so its chords lie below it. They are bisected until they are within the relative `tolerance`.
double bound_site_group(MinimumBounder& bounder, std::span<const DualSite> sites, double tolerance) {
  const std::array<double, 5>& parameters = sites[0].parameters;
  for (int axis = 0; axis < 3; ++axis) bounder.set_coordinate(axis, parameters[axis]);
  const auto bound_at = [&](double density) {
    return Probe{density, bounder.bound_minimum(density, parameters[3], parameters[4])};
  };
  const auto sum_chord = [&](this const auto& self, std::span<const DualSite> part, Probe low,
                             Probe high) -> double {
    double sum = 0;
    if (part.size() <= 2 && low.at < high.at) {
      for (const DualSite& site : part) sum += site.weight * bound_at(site.density).value;
      return sum;
    }
    if (low.at < high.at * (1 - 1e-14)) {
      const Probe middle = bound_at((low.at + high.at) / 2);
      if (!(middle.value - (low.value + high.value) / 2 <= tolerance * std::abs(middle.value))) {
        const auto split = std::ranges::lower_bound(part, middle.at, {}, &DualSite::density);
        return self({part.begin(), split}, low, middle) + self({split, part.end()}, middle, high);
      }
    }
    for (const DualSite& site : part) {
      const double fraction = low.at < high.at ? (site.density - low.at) / (high.at - low.at) : 0;
      sum += site.weight *
             (low.value == high.value ? low.value : low.value + fraction * (high.value - low.value));
    }
    return sum;
  };
  const Probe first = bound_at(sites.front().density);
  return sum_chord(sites, first, sites.back().density > first.at ? bound_at(sites.back().density) : first);
}

}  // namespace

double bound_dual_function(const Field& density, const Model& model, std::span<const double> multipliers,
                           double scale, double tolerance) {
  const Measure& measure = density.measure();
  Formula price;
  double budget_term = 0;
  for (std::size_t j = 0; j < multipliers.size(); ++j) {
    price = price + multipliers[j] * model.constraints[j].integrand;
    budget_term += multipliers[j] * model.constraints[j].budget;
  }
  std::vector<int> used_axes;
  for (int axis = 0; axis < measure.dimension(); ++axis) {
    if ((model.loss + price).uses(axis_names()[axis])) used_axes.push_back(axis);
  }

  std::vector<DualSite> sites(density.size());
  for (std::size_t n = 0; n < sites.size(); ++n) {
    sites[n] = {{0, 0, 0, model.lower[n], model.upper[n]}, density[n], *measure.weights(n)};
    for (const int axis : used_axes) sites[n].parameters[axis] = measure.coordinate(axis, n);
  }
  std::ranges::sort(sites, {}, [](const DualSite& site) { return std::tie(site.parameters, site.density); });

  MinimumBounder bounder(model.loss, price, get_resource_range(model), scale);
  long double sum = 0;
  for (auto first = sites.begin(), last = first; first != sites.end(); first = last) {
    last = std::ranges::upper_bound(first, sites.end(), first->parameters, {}, &DualSite::parameters);
    sum += bound_site_group(bounder, {first, last}, tolerance);
  }
  return std::fmax(measure.comm().sum(static_cast<double>(sum)) - budget_term, -INFINITY);
}

}  // namespace equipart
