#include "io/cf_decoder.hpp"

#include <algorithm>

#include "io/text_fields.hpp"

namespace equipart {
namespace {

/// Some writers store a number as text.
ArrayVariable::NumericAttribute get_numeric_attribute(const ArrayVariable& variable,
                                                      const std::string& name) {
  if (variable.numeric_attributes.contains(name)) return variable.numeric_attributes.at(name);
  const auto value = plain_number(stripped(variable.get_text(name), " f"));
  return {value ? std::vector{*value} : std::vector<double>{}, variable.is_integer};
}

}  // namespace

CfDecoder::CfDecoder(const ArrayVariable& variable) {
  if (variable.is_integer && same_letters(variable.get_text("_Unsigned"), "true"))
    unsigned_offset_ = std::ldexp(1, 8 * static_cast<int>(variable.element_bytes));
  for (const double scale : get_numeric_attribute(variable, "scale_factor").values) scale_ = scale;
  for (const double offset : get_numeric_attribute(variable, "add_offset").values) offset_ = offset;

  const auto to_stored_type = [&](double value) -> double {
    if (!variable.is_integer && variable.element_bytes == sizeof(float)) return static_cast<float>(value);
    return value < 0 ? value + unsigned_offset_ : value;
  };
  missing_values_ = get_numeric_attribute(variable, "_FillValue").values;
  if (missing_values_.empty() && variable.default_fill && unsigned_offset_ == 0)
    missing_values_.push_back(*variable.default_fill);
  missing_values_.append_range(get_numeric_attribute(variable, "missing_value").values);
  std::erase_if(missing_values_, [](double value) { return std::isnan(value); });
  std::ranges::transform(missing_values_, missing_values_.begin(), to_stored_type);

  const auto read_limit = [&](const char* name, std::size_t index, double& limit) {
    const auto [values, is_integer] = get_numeric_attribute(variable, name);
    if (index >= values.size()) return;
    // A floating-point limit of packed integers is in unpacked units.
    const bool is_unpacked = variable.is_integer && !is_integer && scale_ > 0;
    limit = is_unpacked ? std::round((values[index] - offset_) / scale_) : to_stored_type(values[index]);
  };
  read_limit("valid_range", 0, valid_min_);
  read_limit("valid_range", 1, valid_max_);
  read_limit("valid_min", 0, valid_min_);
  read_limit("valid_max", 0, valid_max_);
}

void CfDecoder::decode(std::span<double> values) const {
  if (const double shift = unsigned_offset_; shift != 0) {
    for (double& value : values) value += value < 0 ? shift : 0;
  }
  for (const double missing : missing_values_) {
    for (double& value : values) value = value == missing ? NAN : value;
  }
  if (const double low = valid_min_, high = valid_max_; std::isfinite(low) || std::isfinite(high)) {
    for (double& value : values) value = value < low || value > high ? NAN : value;
  }
  if (const double scale = scale_, offset = offset_; scale != 1 || offset != 0) {
    for (double& value : values) value = value * scale + offset;
  }
}

std::optional<double> CfDecoder::get_nodata() const {
  if (missing_values_.empty()) return std::nullopt;
  return std::ranges::contains(missing_values_, 0.0) ? 0.0 : missing_values_.front();
}

}  // namespace equipart
