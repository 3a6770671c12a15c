#pragma once

#include "equipart/network/general.hpp"

namespace equipart {

/// A resource or its rate, as a formula names it.
struct Argument {
  std::string_view name;
  Part read_on, lies_on;
  int end;  ///< of an edge, for a resource on the nodes
  bool is_rate;
};

inline constexpr std::array<Argument, 8> all_arguments{{{"S", Part::nodes, Part::nodes, 0, false},
                                                        {"dS", Part::nodes, Part::nodes, 0, true},
                                                        {"T", Part::edges, Part::edges, 0, false},
                                                        {"dT", Part::edges, Part::edges, 0, true},
                                                        {"S_i", Part::edges, Part::nodes, 0, false},
                                                        {"dS_i", Part::edges, Part::nodes, 0, true},
                                                        {"S_j", Part::edges, Part::nodes, 1, false},
                                                        {"dS_j", Part::edges, Part::nodes, 1, true}}};

/// Whether the formula reads an argument that passes the test.
template <class Test>
bool reads_any(const Formula& formula, Test test) {
  return std::ranges::any_of(all_arguments,
                             [&](const Argument& one) { return test(one) && formula.uses(one.name); });
}

template <class Test>
bool reads_any(const NetworkConstraint& constraint, Test test) {
  return reads_any(constraint.on_nodes, test) || reads_any(constraint.on_edges, test);
}

template <class Test>
bool reads_any(const GeneralModel& model, Test test) {
  return reads_any(model.loss, test) || std::ranges::any_of(model.constraints, [&](const auto& constraint) {
           return reads_any(constraint, test);
         });
}

}  // namespace equipart
