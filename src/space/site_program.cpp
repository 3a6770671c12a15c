#include "equipart/space/site_program.hpp"

namespace equipart {
namespace {

std::vector<std::string> with_axes(std::vector<std::string> variables, int dimension) {
  variables.append_range(axis_names(dimension));
  return variables;
}

}  // namespace

SiteProgram::SiteProgram(const Measure& measure, const std::vector<Formula>& outputs,
                         const std::vector<std::string>& variables)
    : Program(outputs, with_axes(variables, measure.dimension())),
      measure_(&measure),
      first_axis_(static_cast<int>(variables.size())),
      coordinates_(measure.dimension()) {}

void SiteProgram::move_to(std::size_t first, int count) {
  for (int axis = 0; axis < measure_->dimension(); ++axis) {
    if (!reads(first_axis_ + axis)) continue;
    const auto [values, all_equal] = measure_->coordinates(axis, first, count, coordinates_[axis]);
    all_equal ? set(first_axis_ + axis, *values) : bind(first_axis_ + axis, values);
  }
}

void sample_into(Field& field, const Formula& formula) {
  SiteProgram program(field.measure(), {formula});
  for_each_batch(field.size(), [&](std::size_t first, int count) {
    program.move_to(first, count);
    program.run(count);
    std::copy_n(program.output(0), count, field.data() + first);
  });
}

Field sample(std::shared_ptr<const Measure> measure, const Formula& formula) {
  Field field(std::move(measure));
  sample_into(field, formula);
  return field;
}

Coefficient sample_coefficient(std::shared_ptr<const Measure> measure, const Formula& formula) {
  if (const auto value = formula.constant()) return *value;
  return sample(std::move(measure), formula);
}

}  // namespace equipart
