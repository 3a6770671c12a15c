#include <expat.h>

#include <algorithm>

#include "io/graph_builder.hpp"
#include "io/html_entities.hpp"

// The formats that list nodes and edges as nested records: GML and GraphML.

namespace equipart {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_element = 1000;        // the parser keeps a record of each that is open
constexpr std::size_t most_defaults = 1000;  // each node or edge gets a copy of them

/// A node or an edge, as it is read.
struct Record {
  struct Entry {
    std::string key, value;
    long line;
  };

  long line = 0;
  std::vector<Entry> entries{};

  std::string_view required(std::string_view key, std::string_view kind) const {
    const auto found = std::ranges::find(entries, key, &Entry::key);
    if (found == entries.end()) throw InputError("{} has no {}", kind, key);
    return found->value;
  }

  void add_node(GraphBuilder& builder, std::string_view label_key) const {
    builder.line = line;
    const int node = builder.declare_node(required("id", "a node"));
    for (const auto& [key, value, own_line] : entries) {
      builder.line = own_line;
      if (key == label_key) builder.label(node, value);
      if (key != label_key && key != "id") builder.set_on_node(node, key, value);
    }
  }

  void add_edge(GraphBuilder& builder) const {
    builder.line = line;
    const int source = builder.node(required("source", "an edge"));
    builder.add_edge(source, builder.node(required("target", "an edge")));
    for (const auto& [key, value, own_line] : entries) {
      builder.line = own_line;
      if (key != "source" && key != "target" && key != "id" && key != "label")
        builder.set_on_edge(key, value);
    }
  }
};

class GmlTokens {
 public:
  GmlTokens(const fs::path& path, GraphBuilder& builder) : lines_(path), builder_(builder) {}

  /// A word, a bracket, or a text in quotes. Empty at the end.
  std::string next() {
    while ((rest_ = stripped(rest_)).empty() || rest_[0] == '#') {
      if (!next_line()) return "";
    }
    if (rest_[0] != '"') return take(std::max<std::size_t>(rest_.find_first_of(" \t[]\""), 1));
    std::string text = take(1);
    while (!rest_.contains('"')) {
      (text += rest_) += '\n';
      if (!next_line()) throw InputError("the file ends within quotes");
    }
    text += take(rest_.find('"') + 1);
    return text;
  }

 private:
  bool next_line() {
    const auto text = lines_.next();
    builder_.line = lines_.number();
    rest_ = text.value_or("");
    return text.has_value();
  }
  std::string take(std::size_t count) {
    const std::string_view token = rest_.substr(0, count);
    rest_.remove_prefix(token.size());
    return std::string(token);
  }

  Lines lines_;
  GraphBuilder& builder_;
  std::string_view rest_;
};

std::string unquoted(const std::string& token) {
  if (token[0] != '"') return token;
  return decode_html_entities(std::string_view(token).substr(1, token.size() - 2));
}

class GraphmlReader {
 public:
  explicit GraphmlReader(GraphBuilder& builder) : builder_(builder) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* tag, const char** pairs) {
          guarded(self, [&](auto& reader) { reader.open(tag, pairs); });
        },
        [](void* self, const char* tag) { guarded(self, [&](auto& reader) { reader.close(tag); }); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      static_cast<GraphmlReader*>(self)->text_.append(text, size);
    });
  }

  void read(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    for (std::string chunk(1 << 20, '\0'); file;) {
      file.read(chunk.data(), std::ssize(chunk));
      if (XML_Parse(parser_.get(), chunk.data(), static_cast<int>(file.gcount()), file ? 0 : 1) ==
          XML_STATUS_OK)
        continue;
      if (failure_) std::rethrow_exception(failure_);
      builder_.line = line();
      throw InputError("the XML is broken or cut short: {}",
                       XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }
  }

 private:
  struct Key {
    std::string name, part;
  };

  /// An exception must not pass through the parser.
  template <class Work>
  static void guarded(void* self, Work work) {
    auto& reader = *static_cast<GraphmlReader*>(self);
    if (reader.failure_) return;
    try {
      reader.builder_.line = reader.line();
      work(reader);
    } catch (...) {
      reader.failure_ = std::current_exception();
      XML_StopParser(reader.parser_.get(), XML_FALSE);
    }
  }

  long line() const { return static_cast<long>(XML_GetCurrentLineNumber(parser_.get())); }

  void open(std::string_view tag, const char** pairs) {
    const auto value = [&](std::string_view name) {
      for (const char** pair = pairs; *pair != nullptr; pair += 2) {
        if (*pair == name) return std::string(pair[1]);
      }
      return std::string();
    };
    if (++depth_ > deepest_element) throw InputError("elements are nested over {} deep", deepest_element);
    text_.clear();
    if (tag == "key") {  // attr.name is optional, and yEd's keys without one hold drawings
      const bool has_name = !value("attr.name").empty() || !value("yfiles.type").empty();
      keys_[key_ = value("id")] = {value(has_name ? "attr.name" : "id"), value("for")};
    }
    if (tag == "data") keys_.try_emplace(key_ = value("key"), Key{value("key"), ""});
    if (tag == "gexf") throw InputError("it is GEXF, which is not supported; save it as GraphML");
    if (tag == "hyperedge") throw InputError("hyperedges cannot be used");
    if (tag == "graph" && records_.empty() && ++graphs_ > 1)
      throw InputError("a second graph begins here; a file must hold one");
    builder_.file.is_directed |= value("edgedefault") == "directed" || value("directed") == "true";
    if (tag != "node" && tag != "edge") return;
    Record& record = records_.emplace_back(Record{line()});
    for (const char* name : {"id", "source", "target"}) {
      if (std::string text = value(name); !text.empty())
        record.entries.push_back({name, std::move(text), line()});
    }
    for (const auto& [part, entry] : fallbacks_) {
      if (part == tag || part == "all" || part.empty()) record.entries.push_back(entry);
    }
  }

  void close(std::string_view tag) {
    --depth_;
    if (tag == "default" && fallbacks_.size() == most_defaults)
      throw InputError("over {} keys have a default", most_defaults);
    if (const auto key = keys_.find(key_); key != keys_.end() && !key->second.name.empty()) {
      if (tag == "default")
        fallbacks_.emplace_back(key->second.part, Record::Entry{key->second.name, text_, line()});
      if (tag == "data" && !records_.empty())
        records_.back().entries.push_back({key->second.name, text_, line()});
    }
    if (tag != "node" && tag != "edge") return;
    tag == "node" ? records_.back().add_node(builder_, "name") : records_.back().add_edge(builder_);
    records_.pop_back();
  }

  GraphBuilder& builder_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::exception_ptr failure_;
  std::map<std::string, Key> keys_;
  std::vector<std::pair<std::string, Record::Entry>> fallbacks_;  // with the part that each is for
  std::vector<Record> records_;  // that are open, since a node may hold a graph
  std::string key_, text_;
  int graphs_ = 0, depth_ = 0;
};

}  // namespace

void read_gml(const fs::path& path, GraphBuilder& builder) {
  GmlTokens tokens(path, builder);
  std::array<std::string, 3> lists;  // the keys of the outer ones that are open
  std::size_t depth = 0;
  int graphs = 0;
  Record record;
  for (std::string key; !(key = tokens.next()).empty();) {
    const bool in_graph = depth > 0 && lists[0] == "graph";
    if (key == "]" && depth > 0) {
      if (--depth == 1 && in_graph && lists[1] == "node") record.add_node(builder, "label");
      if (depth == 1 && in_graph && lists[1] == "edge") record.add_edge(builder);
      continue;
    }
    if (std::isalpha(static_cast<unsigned char>(key[0])) == 0 && key[0] != '_')
      throw InputError("a key is needed in place of {:.40}", key);
    const std::string value = tokens.next();
    if (value.empty() || value == "]") throw InputError("{:.40} has no value", key);
    if (value == "[") {
      if (depth == 0 && key == "graph" && ++graphs > 1)
        throw InputError("a second graph begins here; a file must hold one");
      if (depth == 1) record = {builder.line};
      if (depth++ < lists.size()) lists[depth - 1] = key;
    } else if (depth == 2 || (depth == 3 && lists[2] == "graphics" && (key == "x" || key == "y"))) {
      record.entries.push_back({key, unquoted(value), builder.line});
    } else if (depth == 1 && in_graph && key == "directed") {
      builder.file.is_directed = value != "0";
    }
  }
  if (depth > 0) throw InputError("the file ends before its brackets close");
}

void read_graphml(const fs::path& path, GraphBuilder& builder) { GraphmlReader(builder).read(path); }

}  // namespace equipart
