#pragma once

#include <string_view>

#include "equipart/space/field.hpp"

namespace equipart {

/// A Program whose formulas may also use the coordinates of a measure's sites.
class SiteProgram : public Program {
 public:
  /// The slots of `variables` are their places in that list.
  SiteProgram(const Measure& measure, const std::vector<Formula>& outputs,
              const std::vector<std::string>& variables = {});

  /// Gives x, y and z their values at `count` sites from `first`.
  void move_to(std::size_t first, int count);

 private:
  const Measure* measure_;
  int first_axis_;
  std::vector<Batch> coordinates_;
};

/// The values of a formula in x, y and z at the sites.
[[nodiscard]] Field sample(std::shared_ptr<const Measure> measure, const Formula& formula);

/// The same in place.
void sample_into(Field& field, const Formula& formula);

/// As sample, but a constant stays one number.
[[nodiscard]] Coefficient sample_coefficient(std::shared_ptr<const Measure> measure, const Formula& formula);

}  // namespace equipart
