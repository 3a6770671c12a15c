#include "app/help.hpp"

#include <fmt/ranges.h>

#include <sstream>

namespace equipart {
namespace {

std::string usage(std::string_view command) {
  return fmt::format(
      "Usage: equipart {} [DECK.toml] [section.key=value ...] [OPTIONS] [-- PETSc options]\n\n"
      "  -o DIR     the folder for the results (default: output)\n"
      "  --force    replace a result that is already there\n"
      "  --resume   continue from the checkpoint in the folder, on any number of ranks\n"
      "  --dry-run  print the resolved deck, the split, the memory and the disk, and run nothing\n"
      "  --ranks N  for --dry-run: plan for N ranks\n"
      "  --check    check the deck and print it resolved, without starting MPI\n"
      "  --quiet    print only errors\n\n",
      command);
}

std::string wrapped(std::string_view text, std::string_view indent) {
  constexpr std::size_t width = 100;
  std::string lines(indent);
  std::istringstream words{std::string(text)};
  std::size_t line_start = 0;
  for (std::string word; words >> word; lines += word) {
    if (lines.size() - line_start + word.size() >= width) {
      line_start = lines.size() + 1;
      lines += fmt::format("\n{}", indent);
    } else if (lines.size() > indent.size()) {
      lines += ' ';
    }
  }
  return lines + "\n";
}

}  // namespace

std::string general_help(std::span<const Command> commands) {
  std::string text = "equipart spreads a limited resource so that the expected loss is least.\n\n" +
                     usage("COMMAND") + "Commands:\n";
  for (const Command& command : commands) text += fmt::format("  {:<10} {}\n", command.name, command.job);
  return text + "\nequipart COMMAND --help lists a command's keys, and equipart --reference all of them.\n";
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("{}: {}.\n\n{}Keys, for the deck or the command line:\n", command.name,
                                 command.job, usage(command.name));
  for (const Key& key : all_keys()) {
    if (!command.reads(key.section())) continue;
    text += fmt::format("  {}: {}", key.name, key.expectation());
    if (!key.unit.empty()) text += fmt::format(", in units of {}", key.unit);
    if (!key.fallback.empty()) text += fmt::format(" (default: {})", key.fallback);
    text += fmt::format("\n{}", wrapped(key.help, "      "));
  }
  return text;
}

std::string key_reference(std::span<const Command> commands) {
  std::string text =
      "# Deck keys\n\nThis page is the output of `equipart --reference`. [Decks and formulas](decks.md) "
      "explains how values are "
      "written.\n";
  std::string_view section;
  for (const Key& key : all_keys()) {
    if (key.section() != section) {
      section = key.section();
      std::vector<std::string_view> readers;
      for (const Command& command : commands) {
        if (command.reads(section)) readers.push_back(command.name);
      }
      text += fmt::format(
          "\n## [{}]\n\nRead by `{}`.\n\n| key | value | default | unit | meaning |\n|---|---|---|---|---|\n",
          section, fmt::join(readers, "`, `"));
    }
    text +=
        fmt::format("| `{}` | {} | {} | {} | {} |\n", key.name.substr(section.size() + 1), key.expectation(),
                    key.fallback.empty() ? "" : fmt::format("`{}`", key.fallback), key.unit, key.help);
  }
  return text;
}

}  // namespace equipart
