#include "app/identity.hpp"

#include <ranges>
#include <sstream>

#include "app/deck_values.hpp"
#include "app/fingerprint.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

bool is_compared(const Key& key, Identity::Purpose purpose) {
  if (key.section() == "checkpoint" || key.section() == "sweep") return false;
  return purpose == Identity::Purpose::reusing || (key.name != "evolve.times" && key.name != "output.plots");
}

std::map<std::string, std::string> parse_settings(const std::string& identity) {
  std::map<std::string, std::string> settings;
  std::istringstream lines(identity);
  for (std::string line; std::getline(lines, line);)
    settings[line.substr(0, line.find(" = "))] = line.substr(line.find(" = ") + 3);
  return settings;
}

}  // namespace

// The strings "the command" and "a table" are stored in checkpoints.
std::string Identity::format_settings(const FingerprintFunction& fingerprint) const {
  const auto format_value = [&](const Key& key, const Deck::Value& value) -> std::string {
    // It may grow. EventStream checks the part that the run has passed.
    if (purpose_ == Purpose::resuming && key.name == "evolve.events") return "a table";
    if (const auto* path = std::get_if<fs::path>(&value)) return fingerprint(*path);
    if (key.type != KeyType::profiles) return in_words(value);
    auto entries = std::get<std::vector<std::string>>(value);
    for (std::string& entry : entries) {
      if (names_a_file(entry)) entry = fingerprint(entry);
    }
    return in_words(entries);
  };
  std::string text = fmt::format("the command = {}\n", run_.command().name);
  for (const Key& key : all_keys()) {
    const Deck::Value* value = run_.deck().value(key.name);
    if (value == nullptr || !run_.command().reads(key.section()) || !is_compared(key, purpose_)) continue;
    if (!key.fallback.empty() && *value == value_from_words(key, key.fallback)) continue;
    std::string formatted = format_value(key, *value);
    std::erase_if(formatted, [&](unsigned char c) {
      return c == '\n' || (c == ' ' && key.holds_formulas() && !std::holds_alternative<fs::path>(*value));
    });
    text += fmt::format("{} = {}\n", key.name, formatted);
  }
  return text;
}

const std::string& Identity::get_text() {
  if (!text_) text_ = format_settings(std::bind_front(compute_fingerprint, run_.comm()));
  return *text_;
}

std::optional<std::string> Identity::find_difference(const std::string& stored,
                                                     std::span<const std::string_view> ignored_keys) {
  const Comm& comm = run_.comm();
  const bool has_digests = stored.contains(digest_marker);
  if (!has_digests && !sampled_text_)
    sampled_text_ = comm.first_text(comm.is_root() ? format_settings(compute_sampled_fingerprint) : "");
  const auto before = parse_settings(stored), now = parse_settings(has_digests ? get_text() : *sampled_text_);
  auto either = before;
  either.insert(now.begin(), now.end());
  const auto get_value = [](const auto& settings, const std::string& key) {
    return settings.contains(key) ? settings.at(key) : "at its default";
  };
  for (const std::string& key :
       either | std::views::keys | std::views::reverse) {  // so that the command comes first
    if (get_value(before, key) != get_value(now, key) && !std::ranges::contains(ignored_keys, key))
      return fmt::format("{} was {:.200}, and is now {:.200}", key, get_value(before, key),
                         get_value(now, key));
  }
  return std::nullopt;
}

}  // namespace equipart
