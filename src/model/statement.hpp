#pragma once

#include "equipart/model/model.hpp"

namespace equipart {

/// The parts of "WORD(F) + WORD(G) <= NUMBER", or of the same with its sides swapped. They point into the
/// text.
struct BudgetStatement {
  /// Throws InputError.
  BudgetStatement(std::string_view typed, std::string_view word, std::size_t most_terms = SIZE_MAX);

  std::string_view text;
  std::vector<std::string_view> terms;
  Relation relation = Relation::equal;
  double budget = 0;
};

}  // namespace equipart
