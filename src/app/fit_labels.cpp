#include "app/fit_labels.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "equipart/runtime/error.hpp"
#include "io/text_fields.hpp"

namespace equipart {
namespace {

/// Either decimal mark will do, since a label is only compared.
std::optional<double> parse_label_number(std::string label) {
  std::ranges::replace(label, ',', '.');
  char* end = nullptr;
  const double value = std::strtod(label.c_str(), &end);
  return !label.empty() && *end == 0 ? std::optional(value) : std::nullopt;
}

std::size_t place_among(const std::vector<std::string>& labels, const std::string& label) {
  auto found =
      std::ranges::find_if(labels, [&](const std::string& other) { return same_letters(label, other); });
  if (found == labels.end() && parse_label_number(label))
    found = std::ranges::find(labels, parse_label_number(label), parse_label_number);
  return found - labels.begin();
}

bool precedes(const std::string& a, const std::string& b) {
  if (parse_label_number(a) && parse_label_number(b)) return parse_label_number(a) < parse_label_number(b);
  const auto small = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::lexicographical_compare(a, b, {}, small, small);
}

}  // namespace

ClassLabels::ClassLabels(const std::vector<std::string>& known) : seen_(known), is_closed_(!known.empty()) {}

double ClassLabels::place_of(const TableReader& table, std::size_t column) {
  const std::string label = table.text(column);
  if (label.empty() || marks_no_value(label) || same_letters(label, "nan")) return NAN;
  const std::size_t place = place_among(seen_, label);
  if (place == seen_.size() && is_closed_) {
    throw InputError(R"({}: the label "{:.40}" is neither "{}" nor "{}")", table.place(), label, seen_[0],
                     seen_[1]);
  }
  if (place == seen_.size()) seen_.push_back(label);
  return static_cast<double>(place);
}

std::vector<std::string> ClassLabels::settle(const Comm& comm,
                                             const std::optional<std::string>& positive) const {
  ClassLabels all;
  std::vector<std::string>& labels = all.seen_;
  while (!all.overflows()) {
    const auto fresh = std::ranges::find_if(
        seen_, [&](const std::string& own) { return place_among(labels, own) == labels.size(); });
    std::string next = comm.first_text(fresh != seen_.end() ? *fresh : "");
    if (next.empty()) break;
    labels.push_back(std::move(next));
  }
  if (labels.size() == 1)
    throw InputError("every row has the label \"{:.40}\", and a single class leaves nothing to separate",
                     labels[0]);
  if (labels.size() > 2) {
    throw InputError("the hinge and logistic losses need two classes, but the labels are \"{:.40}\"{}",
                     fmt::join(labels, "\", \""), all.overflows() ? " and perhaps more" : "");
  }
  const std::size_t chosen =
      positive ? place_among(labels, *positive) : (precedes(labels[0], labels[1]) ? 1 : 0);
  if (chosen == 2)
    throw InputError(R"(fit.positive is "{}", but the labels are "{:.40}")", *positive,
                     fmt::join(labels, "\" and \""));
  return {labels[1 - chosen], labels[chosen]};
}

std::vector<double> ClassLabels::signs(const std::vector<std::string>& classes) const {
  std::vector<double> signs(seen_.size());
  std::ranges::transform(seen_, signs.begin(),
                         [&](const std::string& label) { return place_among(classes, label) == 1 ? 1 : -1; });
  return signs;
}

}  // namespace equipart
