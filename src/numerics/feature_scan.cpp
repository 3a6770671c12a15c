#include "numerics/feature_scan.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace equipart {
namespace {

/// The values of all variables. The scanned one comes first.
using VariableBox = std::vector<Enclosure>;

/// The argument of a smooth nonlinear operation.
struct ScaleMonitor {
  enum class Kind { saturating, periodic, logarithmic };

  Formula argument;
  Kind kind;

  /// A coordinate in which the operation varies over distances of about 1.
  double stretch(double value) const {
    if (kind == Kind::periodic) return value / 2;
    if (kind == Kind::logarithmic) return 4 * std::asinh(std::min(std::log(std::abs(value)), 100.0) / 6);
    return std::asinh(std::clamp(value, -50.0, 50.0) / 3);
  }
};

class FeatureScanner {
 public:
  FeatureScanner(const std::string& variable, const ParameterDomain& domain,
                 const FeatureScanOptions& options)
      : domain_(domain), options_(options), names_{variable}, whole_box_{{options.low, options.high}} {
    names_.append_range(domain.names);
    for (const std::vector<Enclosure>& pieces : domain.pieces)
      whole_box_.push_back({pieces.front().low, pieces.back().high});
  }

  FeatureScan scan(const std::vector<Formula>& formulas) {
    for (const Formula& formula : formulas) collect_operations(formula);
    for (const Formula& branch : branches_) find_switches(branch);
    merge_switches();
    build_mesh();
    return std::move(result_);
  }

 private:
  double get_resolution(double value) const { return 1e-12 * (options_.scale + std::abs(value)); }

  Enclosure enclose_on_whole_box(const Formula& formula) const {
    IntervalEvaluator evaluator({formula}, names_);
    evaluator.evaluate(whole_box_);
    return evaluator.get_output(0);
  }

  /// Every combination of the pieces of the parameters that `formulas` use.
  std::vector<VariableBox> list_boxes(const std::vector<Formula>& formulas) const {
    std::vector<VariableBox> boxes{whole_box_};
    for (std::size_t n = 0; n < domain_.names.size(); ++n) {
      if (std::ranges::none_of(formulas, [&](const Formula& f) { return f.uses(domain_.names[n]); }))
        continue;
      std::vector<VariableBox> split;
      for (const VariableBox& box : boxes) {
        for (const Enclosure& piece : domain_.pieces[n]) split.emplace_back(box)[n + 1] = piece;
      }
      boxes = std::move(split);
    }
    return boxes;
  }

  void add_branch(const Formula& branch) {
    if (branch.uses(names_[0])) branches_.push_back(branch);
  }

  void add_sign_change(const Formula& value) { add_branch(Formula::apply(Op::less, {value, 0.0})); }

  void add_monitor(const Formula& argument, ScaleMonitor::Kind kind) {
    if (argument.uses(names_[0])) monitors_.push_back({argument, kind});
  }

  /// A pole has no scale, so it counts as a switch.
  void add_denominator(const Formula& value) {
    if (!value.uses(names_[0])) return;
    const double least = enclose_operation(Op::abs, enclose_on_whole_box(value)).low;
    if (least > 0) return add_monitor(value / least, ScaleMonitor::Kind::logarithmic);
    add_branch(Formula::apply(Op::less_equal, {value, 0.0}));
  }

  /// An exponential also varies near the maximum of its exponent, wherever that lies.
  void add_exponent(const Formula& exponent) {
    if (!exponent.uses(names_[0])) return;
    add_monitor(exponent, ScaleMonitor::Kind::saturating);
    const double maximum = enclose_on_whole_box(exponent).high;
    if (std::abs(maximum) > 3 && std::isfinite(maximum))
      add_monitor(exponent - maximum, ScaleMonitor::Kind::saturating);
  }

  void add_power(const Formula& base, const Formula& exponent) {
    const double n = exponent.constant().value_or(INFINITY);
    if (n < 1) add_denominator(base);
    if (std::abs(n) > 4) add_exponent(exponent * Formula::apply(Op::log, {Formula::apply(Op::abs, {base})}));
  }

  void collect_operations(const Formula& node) {
    if (node.arguments().empty() || !node.uses(names_[0]) || !visited_.insert(node.identity()).second) return;
    for (const Formula& argument : node.arguments()) collect_operations(argument);
    const Formula &a = node.arguments().front(), &b = node.arguments().back();
    switch (node.op()) {
      case Op::less:
      case Op::less_equal:
      case Op::equal:
      case Op::not_equal:
      case Op::sign:
      case Op::floor:
      case Op::ceil: return add_branch(node);
      case Op::min:
      case Op::max: return add_branch(Formula::apply(Op::less, {a, b}));
      case Op::abs: return add_sign_change(a);
      case Op::atan2: add_sign_change(a); return add_sign_change(b);
      case Op::divide:
      case Op::sqrt:
      case Op::log: return add_denominator(b);
      case Op::log1p: return add_denominator(1 + a);
      case Op::power: return add_power(a, b);
      case Op::exp:
      case Op::expm1: return add_exponent(a);
      case Op::atan:
      case Op::sinh:
      case Op::cosh:
      case Op::tanh:
      case Op::erf:
      case Op::erfc: return add_monitor(a, ScaleMonitor::Kind::saturating);
      case Op::sin:
      case Op::cos:
      case Op::tan:
        if (options_.resolves_oscillations) add_monitor(a, ScaleMonitor::Kind::periodic);
        return;
      default: return;
    }
  }

  /// Bisects each interval on which the piecewise constant `branch` may take other values than at its ends.
  void find_switches(const Formula& branch) {
    IntervalEvaluator evaluator({branch}, names_);
    const std::size_t max_size = result_.switches.size() + options_.max_count;
    for (VariableBox& box : list_boxes({branch})) {
      const auto enclose = [&](double low, double high) {
        box[0] = {low, high};
        evaluator.evaluate(box);
        const Enclosure& values = evaluator.get_output(0);
        return values.is_empty() ? std::pair(0.5, 0.5) : std::pair(values.low, values.high);
      };
      FeatureScan::Switch run{NAN, NAN};  // of adjacent unresolved intervals
      const auto close_run = [&] {
        // A long run is an overestimate of the enclosure, as where both sides of a comparison stay equal.
        if (run.after - run.before <= 64 * get_resolution(run.before)) result_.switches.push_back(run);
      };
      const auto bisect = [&](this const auto& self, double low, double high) -> void {
        const auto values = enclose(low, high);
        if (values.first == values.second || (values == enclose(low, low) && values == enclose(high, high)))
          return;
        if (result_.switches.size() >= max_size) {
          result_.is_complete = false;
        } else if (high - low >
                   std::max(get_resolution(low), low == run.after ? (low - run.before) / 64 : 0)) {
          self(low, (low + high) / 2);
          self((low + high) / 2, high);
        } else if (low == run.after) {
          run.after = high;
        } else {
          close_run();
          run = {low, high};
        }
      };
      bisect(options_.low, options_.high);
      close_run();
    }
  }

  void merge_switches() {
    std::ranges::sort(result_.switches, {}, &FeatureScan::Switch::before);
    std::vector<FeatureScan::Switch> merged;
    for (const FeatureScan::Switch& next : result_.switches) {
      if (merged.empty() || next.before > merged.back().after + 16 * get_resolution(next.before))
        merged.push_back(next);
      merged.back().after = std::max(merged.back().after, next.after);
    }
    result_.switches = std::move(merged);
  }

  bool is_resolved(IntervalEvaluator& evaluator, VariableBox& box, double low, double high) {
    const auto enclose = [&](double first, double last) {
      box[0] = {first, last};
      evaluator.evaluate(box);
    };
    enclose(low, high);
    for (std::size_t n = 0; n < monitors_.size(); ++n) {
      const Enclosure& values = evaluator.get_output(n);
      stretched_[n] = {monitors_[n].stretch(values.low), monitors_[n].stretch(values.high)};
    }
    for (const double end : {low, high}) {
      enclose(end, end);
      for (std::size_t n = 0; n < monitors_.size(); ++n) {
        const Enclosure& values = evaluator.get_output(n);
        if (std::abs(monitors_[n].stretch(values.low) - stretched_[n].low) > 1 ||
            std::abs(monitors_[n].stretch(values.high) - stretched_[n].high) > 1)
          return false;
      }
    }
    return true;
  }

  /// Takes nearly the longest resolved interval each time. The end of each piece between switches is a node
  /// only if the piece has others.
  void build_mesh() {
    std::vector<Formula> arguments(monitors_.size());
    std::ranges::transform(monitors_, arguments.begin(), &ScaleMonitor::argument);
    IntervalEvaluator evaluator(arguments, names_);
    std::vector<VariableBox> boxes = list_boxes(arguments);
    stretched_.resize(monitors_.size());
    std::vector<double>& mesh = result_.mesh;
    mesh = {options_.low};
    for (std::size_t n = 0; n <= result_.switches.size() && !monitors_.empty(); ++n) {
      const double first = n > 0 ? result_.switches[n - 1].after : options_.low,
                   last = n < result_.switches.size() ? result_.switches[n].before : options_.high;
      double length = last - first;
      for (double low = first; low < last; length *= 2) {
        length = std::min(length, last - low);
        for (VariableBox& box : boxes) {
          while (length > 1e3 * get_resolution(low) &&
                 !is_resolved(evaluator, box, low, std::min(low + length, last)))
            length *= 0.75;
        }
        if (length == last - first) break;
        if (mesh.back() < low) mesh.push_back(low);
        low = length == last - low ? last : low + length;
        mesh.push_back(low);
        if (mesh.size() <= options_.max_count) continue;
        result_.is_complete = false;
        n = result_.switches.size();
        break;
      }
    }
    if (mesh.size() == 1 || mesh.back() < options_.high) mesh.push_back(options_.high);
  }

  const ParameterDomain& domain_;
  const FeatureScanOptions& options_;
  std::vector<std::string> names_;
  VariableBox whole_box_;
  std::unordered_set<const void*> visited_;
  std::vector<Formula> branches_;
  std::vector<ScaleMonitor> monitors_;
  std::vector<Enclosure> stretched_;  // of each monitor, over the interval that is being tested
  FeatureScan result_;
};

}  // namespace

double FeatureScan::get_index(double value) const {
  const auto n = std::upper_bound(mesh.begin() + 1, mesh.end() - 1, value) - mesh.begin() - 1;
  return static_cast<double>(n) + (mesh[n + 1] > mesh[n] ? (value - mesh[n]) / (mesh[n + 1] - mesh[n]) : 0);
}

double FeatureScan::get_value(double index) const {
  const std::size_t n = std::min(static_cast<std::size_t>(std::max(index, 0.0)), mesh.size() - 2);
  return std::fma(index - static_cast<double>(n), mesh[n + 1] - mesh[n], mesh[n]);
}

std::vector<double> FeatureScan::subdivide(double low, double high, double max_span) const {
  const double first = get_index(low), span = get_index(high) - first, count = std::ceil(span / max_span);
  std::vector<double> points;
  for (int n = 1; n < count; ++n) points.push_back(get_value(first + span * n / count));
  return points;
}

FeatureScan scan_features(const std::vector<Formula>& formulas, const std::string& variable,
                          const ParameterDomain& domain, const FeatureScanOptions& options) {
  return FeatureScanner(variable, domain, options).scan(formulas);
}

}  // namespace equipart
