#include "network/budgets.hpp"

#include "network/requirements.hpp"

namespace equipart {

void require_limits(const Limits& limits, int sites, std::string_view site_name) {
  for (const std::vector<double>* values : {&limits.lower, &limits.upper}) {
    if (!values->empty() && std::ssize(*values) != sites)
      throw InputError("there are {} bounds for {} {}s", values->size(), sites, site_name);
  }
  for (int site = 0; site < sites; ++site) {
    const double lower = limits.lower_at(site), upper = limits.upper_at(site);
    if (!(lower <= upper && lower < INFINITY && upper > -INFINITY))
      throw InputError("no resource lies between the bounds {} and {} of a {}", lower, upper, site_name);
  }
}

void require_budget(double budget, const Limits& limits, int sites, std::string_view site_name) {
  require_limits(limits, sites, site_name);
  if (!positive.holds(budget)) throw InputError("the budget is {}; it must be {}", budget, positive.words);
  if (!limits.lower.empty()) require_each(limits.lower, sites, "the lower bound", not_negative);
  double least = 0, most = 0;
  for (int site = 0; site < sites; ++site) least += limits.lower_at(site), most += limits.upper_at(site);
  if (budget < least * (1 - 1e-12))
    throw InputError("the budget is {}, but the lower bounds of the {} {}s take {}", budget, sites, site_name,
                     least);
  if (budget > most * (1 + 1e-12))
    throw InputError("the budget is {}, but the upper bounds of the {} {}s allow {}", budget, sites,
                     site_name, most);
}

void require_model(const NodeModel& model) {
  require_each(model.p, model.graph.edge_count(), "p", not_negative);
  require_each(model.gamma, model.graph.node_count(), "gamma", not_negative);
}

}  // namespace equipart
