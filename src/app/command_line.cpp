#include "app/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "equipart/runtime/error.hpp"

namespace equipart {

CommandLine CommandLine::parse(std::vector<std::string> words) {
  CommandLine line;
  std::string folder = line.folder;
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();  // as positional arguments, CLI11 would split a list at its commas
  parser.add_option("-o,--output", folder);
  parser.add_flag("--resume", line.resume)->excludes(parser.add_flag("--force", line.force));
  parser.add_option("--ranks", line.ranks)
      ->check(CLI::Range(1, 1 << 22))
      ->needs(parser.add_flag("--dry-run", line.dry_run));
  parser.add_flag("--check", line.check)->excludes("--dry-run");
  parser.add_flag("-q,--quiet", line.quiet);
  parser.add_flag("-h,--help", line.help);
  parser.add_flag("--version", line.version);
  parser.add_flag("--reference", line.reference);
  try {
    std::ranges::reverse(words);
    parser.parse(words);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see equipart --help", error.what());
  }
  if (folder.empty()) throw InputError("-o needs the name of a folder");
  line.folder = folder;

  for (const std::string& word : parser.remaining()) {
    if (word.starts_with('-')) throw InputError("unknown option {}; options for PETSc go after --", word);
    const std::size_t equals = word.find('=');
    if (equals != std::string::npos && word.find('/') > equals) {
      line.overrides.push_back(word);
    } else if (line.command.empty()) {
      line.command = word;
    } else if (!line.deck && (line.overrides.empty() || word.ends_with(".toml"))) {
      line.deck = word;
    } else {
      throw InputError(
          "\"{}\" is neither the one deck nor section.key=value; put quotes around a value with spaces",
          word);
    }
  }
  return line;
}

}  // namespace equipart
