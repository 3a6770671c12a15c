#include "app/summary.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "app/petsc_options.hpp"

namespace equipart {

void Summary::add(const std::string& name, const Figure& figure) { figures_.emplace_back(name, figure); }

std::string Summary::json(const Run& run, const SolveReport& report, const std::vector<ListedFile>& files,
                          const std::string& identity) const {
  nlohmann::ordered_json json;
  json["command"] = run.command().name;
  json["status"] = report.converged() ? "converged" : "not converged";
  if (!report.converged()) json["message"] = report.shortfall;
  json["version"] = EQUIPART_VERSION;
  json["ranks"] = run.comm().size();
  json["seconds"] = {{"total", run.comm().max(run.total_seconds())},
                     {"read", run.comm().max(run.seconds(Phase::read))},
                     {"solve", run.comm().max(run.seconds(Phase::solve))},
                     {"write", run.comm().max(run.seconds(Phase::write))},
                     {"checkpoint", run.comm().max(run.seconds(Phase::checkpoint))}};
  for (const auto& figure : figures_)
    std::visit([&](const auto& value) { json[figure.first] = value; }, figure.second);
  if (!get_petsc_options().empty()) json["petsc_options"] = get_petsc_options();
  for (const ListedFile& file : files) {
    json["files"].push_back(file.name);
    if (file.checksum) json["checksums"].push_back(*file.checksum);
  }
  if (!identity.empty()) json["identity"] = identity;
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string Summary::table() const {
  const auto show = []<class T>(const T& value) {
    if constexpr (std::is_same_v<T, double>) {
      return fmt::format("{:.8g}", value);
    } else if constexpr (std::is_same_v<T, std::vector<double>>) {
      return fmt::format("{:.8g}", fmt::join(value, ", "));
    } else if constexpr (std::is_same_v<T, std::vector<std::int64_t>>) {
      return fmt::format("{}", fmt::join(value, " x "));
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      return fmt::format("{}", value.size());
    } else {
      return fmt::format("{}", value);
    }
  };
  std::string text;
  for (const auto& [name, figure] : figures_)
    text += fmt::format("  {:<20} {}\n", name, std::visit(show, figure));
  return text;
}

std::vector<Summary::ListedFile> Summary::read_file_list(const std::filesystem::path& path) {
  try {
    if (!std::filesystem::is_regular_file(path)) return {};
    const auto summary = nlohmann::json::parse(std::ifstream(path));
    if (!summary.contains("command") || !summary.contains("ranks")) return {};  // it is another program's
    const auto checksums = summary.value("checksums", std::vector<std::string>());
    std::vector<ListedFile> files;
    for (const auto& name : summary.at("files"))
      files.push_back(
          {name, files.size() < checksums.size() ? std::optional(checksums[files.size()]) : std::nullopt});
    return files;
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace equipart
