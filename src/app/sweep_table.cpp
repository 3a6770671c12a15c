#include "app/sweep_table.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "app/checkpoints.hpp"
#include "app/deck_values.hpp"
#include "equipart/io/output_folder.hpp"
#include "equipart/io/table.hpp"
#include "numerics/regression.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

fs::path failure_file(const fs::path& member_folder) { return member_folder.string() + ".failed"; }

/// Not an object if there is none.
Json summary_in(const fs::path& member_folder) {
  return Json::parse(std::ifstream(member_folder / "summary.json"), nullptr, false);
}

std::string cell(const Json& value) {
  if (value.is_string()) return csv_cell(value.get<std::string>());
  return value.is_null() ? "" : value.dump();
}

/// A formula that is a number stays one.
Json json_of(std::string_view key, const Deck::Value& value) {
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && find_key(key).type == KeyType::integer) return std::llround(*number);
  const Json parsed = Json::parse(in_words(value), nullptr, false);
  return parsed.is_number() ? parsed : Json(in_words(value));
}

/// One entry for each number or word of a summary.
Json figures_in(const Json& summary) {
  Json figures;
  for (const auto& [name, figure] : summary.items()) {
    if (name == "files" || name == "identity" || name == "command" || name == "version") continue;
    if (figure.is_array() && (figure.empty() || figure[0].is_string())) continue;  // a list of names
    if (!figure.is_structured()) {
      figures[name] = figure;
      continue;
    }
    for (int place = 0; const auto& [part, value] : figure.items())
      figures[fmt::format("{}_{}", name, figure.is_array() ? std::to_string(++place) : part)] = value;
  }
  return figures;
}

Json row_of(const fs::path& folder, const Member& member, const IdentityPredicate& is_current) {
  Json row{{"member", member.number}, {"folder", member.folder}};
  for (const auto& [key, value] : member.values) row[std::string(key)] = json_of(key, value);
  std::string failure;
  std::getline(std::ifstream(failure_file(folder)), failure, '\0');
  const Json summary = summary_in(folder);
  row["status"] = !failure.empty() ? "failed" : (Checkpoints::exist_in(folder) ? "stopped" : "waiting");
  row["message"] = failure.empty() ? Json() : Json(failure);
  if (!failure.empty() || !summary.is_object()) return row;
  row.update(
      is_current(summary.value("identity", ""))
          ? figures_in(summary)
          : Json{{"status", "waiting"}, {"message", "its directory holds a result with other settings"}});
  return row;
}

std::string table_of(const std::vector<Json>& rows) {
  std::vector<std::string> columns;
  for (const Json& row : rows) {
    for (const auto& entry : row.items()) {
      if (!std::ranges::contains(columns, entry.key())) columns.push_back(entry.key());
    }
  }
  std::string text = fmt::format("{}\n", fmt::join(columns, ","));
  for (const Json& row : rows) {
    for (const std::string& column : columns)
      text += cell(row.value(column, Json())) + (column == columns.back() ? "\n" : ",");
  }
  return text;
}

}  // namespace

void prepare_sweep_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw OutputError("{} cannot be written: {}", folder.string(), error.message());
}

std::optional<FinishedRun> read_finished_run(const fs::path& member_folder) {
  const Json summary = summary_in(member_folder);
  if (!summary.is_object()) return std::nullopt;
  return FinishedRun{summary.value("identity", ""), summary.value("status", "") == "converged"
                                                        ? std::nullopt
                                                        : std::optional(summary.value("message", ""))};
}

void note_failure(const fs::path& member_folder, const std::string& message) {
  std::error_code absent;
  fs::remove(failure_file(member_folder), absent);
  if (!message.empty()) std::ofstream(failure_file(member_folder)) << message;
}

/// Another job may finish a member meanwhile, and have its table replaced by this older one. So this looks
/// again.
std::size_t write_sweep_table(const fs::path& folder, std::span<const Member> members,
                              const IdentityPredicate& is_current) {
  for (std::string written;;) {
    std::vector<Json> rows;
    for (const Member& member : members) rows.push_back(row_of(folder / member.folder, member, is_current));
    const std::string table = table_of(rows);
    if (table == written)
      return std::ranges::count_if(rows, [](const Json& row) { return row.contains("ranks"); });
    replace_text(folder / sweep_table_file.name, written = table);
  }
}

std::vector<Ensemble> ensembles_of(const fs::path& folder, std::span<const Member> members) {
  std::vector<Ensemble> ensembles;
  std::map<Deck::Values, std::size_t> places;
  for (const Member& member : members) {
    Deck::Values values = member.values;
    values.erase("random.seed");
    const auto [place, is_new] = places.try_emplace(values, ensembles.size());
    if (is_new) ensembles.push_back({values});
    ensembles[place->second].folders.push_back(folder / member.folder);
  }
  return ensembles;
}

std::string Ensemble::label() const {
  std::vector<std::string> settings;
  for (const auto& [key, value] : values) {
    const auto* path = std::get_if<fs::path>(&value);
    settings.push_back(fmt::format("{} {}", key.substr(key.find('.') + 1),
                                   path != nullptr ? path->filename().string() : in_words(value)));
  }
  return fmt::format("{}", fmt::join(settings, ", "));
}

void write_means(const fs::path& folder, std::span<const Ensemble> ensembles) {
  std::vector<Json> rows;
  for (const Ensemble& ensemble : ensembles) {
    Json samples = Json::object();
    for (const fs::path& member : ensemble.folders) {
      const Json figures = figures_in(summary_in(member));
      for (const auto& [name, value] : figures.items()) {
        if (value.is_number()) samples[name].push_back(value);
      }
    }
    for (const auto& [name, sample] : samples.items()) {
      Json& row = rows.emplace_back();
      for (const auto& [key, value] : ensemble.values) row[std::string(key)] = json_of(key, value);
      const auto values = sample.get<std::vector<double>>();
      const Mean mean = mean_of(values);
      row.update({{"figure", name},
                  {"members", values.size()},
                  {"mean", mean.value},
                  {"error", values.size() > 1 ? Json(mean.error) : Json()},
                  {"least", std::ranges::min(values)},
                  {"greatest", std::ranges::max(values)}});
    }
  }
  replace_text(folder / means_file.name, table_of(rows));
}

}  // namespace equipart
