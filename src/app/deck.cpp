#include "app/deck.hpp"

#include <fstream>
#include <sstream>

#include "app/deck_values.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_deck = 1 << 20;  // bytes
constexpr int most_parts_of_key = 32;

/// The dot that follows the one at `dot`, if the text there could be a key such as a."b".c.
std::size_t next_dot(std::string_view text, std::size_t dot) {
  const auto past_blanks = [&](std::size_t at) {
    return std::min(text.find_first_not_of(" \t", at), text.size());
  };
  const auto is_bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  const std::size_t start = past_blanks(dot + 1);
  std::size_t at = start;
  if (at < text.size() && (text[at] == '"' || text[at] == '\'')) {
    for (++at; at < text.size() && text[at] != text[start]; ++at)
      at += text[start] == '"' && text[at] == '\\' ? 1 : 0;
    ++at;
  } else {
    while (at < text.size() && is_bare(text[at])) ++at;
  }
  return at > start && text.substr(past_blanks(at)).starts_with('.') ? past_blanks(at) : text.npos;
}

/// toml++ limits the nesting of values, but a key of very many parts overflows its stack.
void require_short_keys(std::string_view text, const fs::path& path) {
  for (std::size_t first = text.find('.'); first != text.npos; first = text.find('.', first + 1)) {
    int parts = 1;
    for (std::size_t dot = first; dot != text.npos; dot = next_dot(text, dot)) {
      if (++parts <= most_parts_of_key) continue;
      throw InputError("{}:{}: a key has more than {} parts", path.string(),
                       1 + std::ranges::count(text.substr(0, first), '\n'), most_parts_of_key);
    }
  }
}

std::string read_deck_text(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(largest_deck + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    throw InputError("the deck {} cannot be read: {}", path.string(), std::generic_category().message(errno));
  }
  text.resize(file.gcount());
  if (text.contains('\0')) {
    throw InputError("{} is not a TOML deck in UTF-8; a raster is given as density.file={}", path.string(),
                     path.string());
  }
  if (text.size() > largest_deck) throw InputError("{} is larger than a deck may be, 1 MiB", path.string());
  require_short_keys(text, path);
  return text;
}

/// The key that "sweep.SECTION.KEY" varies, or null for any other name.
const Key* swept_key(std::string_view name) {
  constexpr std::string_view prefix = "sweep.";
  return name.starts_with(prefix) && name.rfind('.') >= prefix.size() ? &find_key(name.substr(prefix.size()))
                                                                      : nullptr;
}

void require_seed(double seed) {
  if (seed < 0 || seed > std::numeric_limits<int>::max())
    throw InputError("the seed {} is not from 0 to 2^31 - 1", seed);
}

}  // namespace

Deck::Deck(const Comm& comm, const std::optional<fs::path>& file, const std::vector<std::string>& overrides) {
  for (const Key& key : all_keys()) {
    if (!key.fallback.empty())
      entries_[key.name] = {value_from_words(key, key.fallback), Source::fallback, ""};
  }
  if (file) read_file(comm, *file);
  for (const std::string_view assignment : overrides) {
    const std::size_t equals = assignment.find('=');
    if (const Key* swept = swept_key(assignment.substr(0, equals))) {
      concerning(assignment.substr(0, equals),
                 [&] { vary(*swept, values_from_words(*swept, assignment.substr(equals + 1))); });
      command_line_keys_.push_back(swept->name);
      continue;
    }
    const Key& key = find_key(assignment.substr(0, equals));
    command_line_keys_.push_back(key.name);
    sweep_.erase(key.name);  // one value replaces the deck's list
    Value value = concerning(key.name, [&] { return value_from_words(key, assignment.substr(equals + 1)); });
    entries_[key.name] = {std::move(value), Source::command_line, ""};
  }
  settle_rivals();
  require_seed(get<double>("random.seed"));
  if (const auto seeds = find<std::vector<double>>("sweep.seeds");
      seeds && entries_.at("random.seed").source != Source::command_line) {
    std::ranges::for_each(*seeds, require_seed);
    about("sweep.seeds", [&] { vary(find_key("random.seed"), {seeds->begin(), seeds->end()}); });
  }
  if (sweep_.empty() && gives("sweep.member"))
    throw InputError("{} is given, but no key has a list of values", describe("sweep.member"));
}

void Deck::vary(const Key& key, std::vector<Value> values) {
  if (key.section() == "sweep") throw InputError("the sweep's own keys cannot vary");
  if (values.empty()) throw InputError("the list of values is empty");
  if (values.size() > 10000) throw InputError("a list may have up to 10000 values");
  for (auto value = values.begin(); value != values.end(); ++value) {
    if (std::find(values.begin(), value, *value) != value)
      throw InputError("{:.80} is listed twice", in_words(*value));
  }
  sweep_[key.name] = std::move(values);
}

Deck Deck::with(const Values& values) const {
  Deck member = *this;
  member.is_member_ = true;
  member.sweep_.clear();
  std::erase_if(member.entries_, [](const auto& entry) { return entry.first.starts_with("sweep."); });
  for (const auto& [key, value] : values) member.entries_[key] = {value, Source::sweep, "the sweep"};
  member.settle_rivals();
  return member;
}

const Deck::Value* Deck::value(std::string_view key) const {
  const auto entry = entries_.find(find_key(key).name);
  return entry != entries_.end() ? &entry->second.value : nullptr;
}

void Deck::read_file(const Comm& comm, const fs::path& path) {
  std::string text;
  comm.on_root([&] { text = read_deck_text(path); });
  toml::table root;
  try {
    root = toml::parse(comm.first_text(text));
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", path.string(), error.source().begin.line, error.description());
  }

  const auto take = [&](const std::string& name, const toml::node& node) {
    const std::string place = fmt::format("{}:{}", path.string(), node.source().begin.line);
    if (const Key* swept = concerning(place, [&] { return swept_key(name); }))
      return concerning(place + ": " + name,
                        [&] { vary(*swept, values_from_toml(*swept, node, path.parent_path())); });
    const Key& key = concerning(place, [&]() -> const Key& { return find_key(name); });
    Value value =
        concerning(place + ": " + name, [&] { return value_from_toml(key, node, path.parent_path()); });
    entries_[key.name] = {std::move(value), Source::file, place};
  };
  for (const auto& [section, content] : root) {
    if (const toml::table* table = content.as_table()) {
      for (const auto& [name, node] : *table) {
        const std::string full = fmt::format("{}.{}", section.str(), name.str());
        if (section != "sweep" || !node.is_table()) {
          take(full, node);
          continue;
        }
        for (const auto& [last, list] : *node.as_table()) take(fmt::format("{}.{}", full, last.str()), list);
      }
    } else {
      take(std::string(section.str()), content);
    }
  }
}

/// The command line replaces the deck's choice between two rivals. A file given there also replaces the grid
/// that the deck had set up for its formula.
void Deck::settle_rivals() {
  const auto from = [&](std::string_view key, Source source) {
    return gives(key) && entries_.at(key).source == source;
  };
  if ((from("density.file", Source::command_line) || from("density.file", Source::sweep)) &&
      from("density.formula", Source::file)) {
    for (const std::string_view key : {"grid.cells", "grid.lower", "grid.upper"}) {
      if (from(key, Source::file)) entries_.erase(key);
    }
  }
  for (const Key& key : all_keys()) {
    if (key.rival.empty() || !gives(key.name) || !gives(key.rival)) continue;
    const Source mine = entries_.at(key.name).source, theirs = entries_.at(key.rival).source;
    if (mine == theirs) throw InputError("{} and {} are both given; keep one", describe(key.name), key.rival);
    entries_.erase(mine < theirs ? key.name : key.rival);
  }
}

bool Deck::gives(std::string_view key) const {
  const auto entry = entries_.find(find_key(key).name);
  return entry != entries_.end() && entry->second.source != Source::fallback;
}

std::string Deck::describe(std::string_view key) const {
  const auto entry = entries_.find(key);
  if (entry == entries_.end() || entry->second.place.empty()) return std::string(key);
  return fmt::format("{}: {}", entry->second.place, key);
}

std::vector<fs::path> Deck::files() const {
  std::vector<fs::path> paths;
  for (const auto& [name, entry] : entries_) {
    if (const auto* path = std::get_if<fs::path>(&entry.value)) paths.push_back(*path);
    if (find_key(name).type == KeyType::profiles)
      std::ranges::copy_if(std::get<std::vector<std::string>>(entry.value), std::back_inserter(paths),
                           [](const std::string& text) { return names_a_file(text); });
  }
  return paths;
}

std::string Deck::resolved(const std::vector<std::string_view>& sections) const {
  toml::table root;
  for (const auto& [name, entry] : entries_) {
    const Key& key = find_key(name);
    if (entry.source == Source::fallback && !std::ranges::contains(sections, key.section())) continue;
    insert_value(*root.emplace<toml::table>(key.section()).first->second.as_table(), key, entry.value);
  }
  std::ostringstream text;
  text << root << '\n';
  return text.str();
}

}  // namespace equipart
