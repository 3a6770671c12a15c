#include "network/lagrangian.hpp"

namespace equipart {

Lagrangian::Lagrangian(const Network& network, const GeneralModel& model, const Unknowns& of)
    : unknowns(of),
      formulas_(static_cast<int>(model.constraints.size()) + 1),
      totals_(of.points.size() * formulas_) {
  if (!network.edges.contains("p")) throw InputError("the edges have no attribute p");
  constexpr std::size_t most_constraints = 1000;
  if (model.constraints.size() > most_constraints)
    throw InputError("there are {} constraints; the limit is {}", model.constraints.size(), most_constraints);
  std::vector<Formula> on_nodes{0}, on_edges{weigh(Formula::variable("p"), model.loss)};
  for (int formula = 1; const NetworkConstraint& constraint : model.constraints) {
    on_nodes.push_back(constraint.on_nodes);
    on_edges.push_back(constraint.on_edges);
    const double sign = constraint.relation == Relation::at_least ? -1 : 1;
    const Row row{&constraint, formula++, {}, sign * constraint.budget};
    if (constraint.over_horizon) rows.push_back(row);
    for (int point = 0; point < std::ssize(of.points); ++point) {
      if (constraint.over_horizon) {
        rows.back().points.emplace_back(point, sign * point_weight());
      } else if (of.levels == 1 || point % 2 == 1) {
        rows.emplace_back(row).points = {{point, sign}};
      }
    }
  }
  sums_.emplace_back(network, of, Part::edges, on_edges);
  if (std::ranges::any_of(on_nodes, [](const Formula& formula) { return !formula.constant(); }))
    sums_.emplace_back(network, of, Part::nodes, on_nodes);
}

double Lagrangian::sum_of(const Row& row, const Table& table) const {
  double sum = 0;
  for (const auto& [point, weight] : row.points) sum += weight * table[point * formulas_ + row.formula];
  return sum;
}

void Lagrangian::add_weight(const Row& row, double weight, Table& table) const {
  for (const auto& [point, own] : row.points) table[point * formulas_ + row.formula] += weight * own;
}

Lagrangian::Table Lagrangian::cost_weights() const {
  Table weights(totals_.size());
  for (std::size_t at = 0; at < weights.size(); at += formulas_) weights[at] = cost_weight * point_weight();
  return weights;
}

Lagrangian::Table Lagrangian::all_weights() const {
  Table weights = cost_weights();
  for (const Row& row : rows) add_weight(row, row.pull(), weights);
  return weights;
}

double Lagrangian::cost() const {
  double sum = 0;
  for (std::size_t at = 0; at < totals_.size(); at += formulas_) sum += point_weight() * totals_[at];
  return sum;
}

double Lagrangian::move_to(const Vector& x) {
  x_ = x;
  std::ranges::fill(totals_, 0);
  for (SiteSums& sums : sums_) sums.move_to(x, time), sums.add_values(totals_);
  totals_.push_back(0);
  for (std::size_t i = 0; i < anchor.size(); ++i)
    totals_.back() += stiffness * std::pow(x[i] - anchor[i], 2) / 2;
  unknowns.comm.reduce(std::span(totals_), MPI_SUM);
  double value = totals_.back();
  totals_.pop_back();
  if (cost_weight != 0) value += cost_weight * cost();
  for (Row& row : rows) {
    row.excess = sum_of(row, totals_) - row.target;
    if (row.penalty == 0) continue;
    const double felt =
        row.is_inequality() ? std::max(row.excess, -row.multiplier / row.penalty) : row.excess;
    value += felt * (row.multiplier + row.penalty * felt / 2);
  }
  return value;
}

Lagrangian::Vector Lagrangian::gradient_with(const Table& weights, double anchor_weight) {
  Vector gradient(x_.size());
  for (std::size_t i = 0; i < anchor.size(); ++i) gradient[i] = anchor_weight * (x_[i] - anchor[i]);
  for (SiteSums& sums : sums_) sums.add_gradient(weights, gradient);
  return gradient;
}

Lagrangian::Vector Lagrangian::gradient() { return gradient_with(all_weights(), stiffness); }
Lagrangian::Vector Lagrangian::cost_gradient() { return gradient_with(cost_weights(), stiffness); }

Lagrangian::Vector Lagrangian::gradient_of(const Row& row) {
  Table weights(totals_.size());
  add_weight(row, 1, weights);
  return gradient_with(weights, 0);
}

void Lagrangian::linearise() {
  for (SiteSums& sums : sums_) sums.linearise(all_weights());
  active_penalties_.clear();
  for (const Row& row : rows)
    active_penalties_.push_back(row.is_inequality() && row.pull() == 0 ? 0 : row.penalty);
}

std::array<Lagrangian::Vector, 2> Lagrangian::bands() {
  std::array bands{Vector(x_.size(), stiffness), Vector(x_.size())};
  for (SiteSums& sums : sums_) sums.add_bands(bands);
  return bands;
}

Lagrangian::Vector Lagrangian::times(const Vector& direction) {
  Table slopes(totals_.size()), weights(totals_.size());
  for (SiteSums& sums : sums_) sums.add_slopes(direction, slopes);
  unknowns.comm.reduce(std::span(slopes), MPI_SUM);
  for (std::size_t n = 0; n < rows.size(); ++n)
    add_weight(rows[n], active_penalties_[n] * sum_of(rows[n], slopes), weights);
  Vector product = direction;
  for (double& entry : product) entry *= stiffness;
  for (SiteSums& sums : sums_) sums.add_product(weights, product);
  return product;
}

Standing Lagrangian::standing(int point) const {
  const auto own = totals_.begin() + std::ptrdiff_t{point} * formulas_;
  Standing now{
      time + unknowns.points[point].time, *own, {own + 1, own + formulas_}, Vector(formulas_ - 1, NAN)};
  // The trapezoid rule gives a level the weight of a step, and the last level half of it.
  const double duration = point_weight() * (point + 1 < std::ssize(unknowns.points) ? 2 : 1);
  for (const Row& row : rows) {
    const auto [first, weight] = row.points[0];
    if (row.constraint->over_horizon || first == point)
      now.multipliers[row.formula - 1] =
          (weight < 0 ? -1 : 1) * row.multiplier / (row.constraint->over_horizon ? 1 : duration);
  }
  return now;
}

}  // namespace equipart
