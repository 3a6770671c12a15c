#include <cpl_string.h>
#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "equipart/io/graph_file.hpp"
#include "equipart/io/table.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

/// A text file that is written piece by piece.
class TextFile {
 public:
  explicit TextFile(const fs::path& path) : path_(path), file_(path, std::ios::binary) {}

  TextFile& operator<<(std::string_view text) {
    pending_.append(text);
    if (pending_.size() > (1 << 16)) flush();
    return *this;
  }
  TextFile& operator<<(double value) {
    fmt::format_to(fmt::appender(pending_), FMT_COMPILE("{}"), value);
    return *this;
  }

  void close() {
    flush();
    file_.close();
    if (!file_)
      throw OutputError("{} cannot be written: {}", path_.filename().string(), std::strerror(errno));
  }

 private:
  void flush() {
    file_.write(pending_.data(), std::ssize(pending_));
    pending_.clear();
  }

  fs::path path_;
  std::ofstream file_;
  fmt::memory_buffer pending_;
};

/// The names, each passed through `escape` unless it has only letters and digits.
template <class Escape>
std::vector<std::string> spelt(const NodeNames& names, Escape escape) {
  std::vector<std::string> all(names.size());
  for (int node = 0; node < names.size(); ++node) {
    const bool is_plain =
        std::ranges::all_of(names[node], [](unsigned char c) { return std::isalnum(c) != 0; });
    all[node] = is_plain ? names[node] : escape(names[node]);
  }
  return all;
}

/// In an attribute, a bare tab or line break would be read as a space.
std::string xml_text(const std::string& text) {
  const std::unique_ptr<char, decltype(&VSIFree)> escaped(CPLEscapeString(text.c_str(), -1, CPLES_XML),
                                                          VSIFree);
  return CPLString(escaped.get())
      .replaceAll('\t', "&#9;")
      .replaceAll('\n', "&#10;")
      .replaceAll('\r', "&#13;");
}

template <class WriteSite>
void write_table(const fs::path& path, std::string_view header, std::size_t sites,
                 const GraphColumns& columns, WriteSite write_site) {
  TextFile file(path);
  file << header;
  for (const auto& column : columns) file << "," << column.first;
  for (std::size_t row = 0; row < (columns.empty() ? sites : columns[0].second.size()); ++row) {
    write_site(file << "\n", row % sites);
    for (const auto& [name, values] : columns)
      std::isnan(values[row]) ? file << "," : file << "," << values[row];
  }
  (file << "\n").close();
}

}  // namespace

void write_node_table(const fs::path& path, const NodeNames& names, const GraphColumns& columns) {
  const std::vector<std::string> cells = spelt(names, csv_cell);
  write_table(path, "node", cells.size(), columns,
              [&](TextFile& file, std::size_t node) { file << cells[node]; });
}

void write_edge_table(const fs::path& path, const Graph& graph, const NodeNames& names,
                      const GraphColumns& columns) {
  const std::vector<std::string> cells = spelt(names, csv_cell);
  write_table(path, "source,target", graph.edge_count(), columns, [&](TextFile& file, std::size_t edge) {
    file << cells[graph.edges()[edge][0]] << "," << cells[graph.edges()[edge][1]];
  });
}

void write_graphml(const fs::path& path, const Graph& graph, const NodeNames& names,
                   const GraphColumns& of_nodes, const GraphColumns& of_edges) {
  TextFile file(path);
  file << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml "
          "xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";
  // Gives a function that writes the data of one site.
  const auto declare = [&](std::string_view part, const GraphColumns& columns) {
    std::vector<std::string> tags;
    for (const auto& column : columns) {
      const std::string id = fmt::format("{}{}", part[0], tags.size());
      file << fmt::format(R"(<key id="{}" for="{}" attr.name="{}" attr.type="double"/>)", id, part,
                          xml_text(column.first))
           << "\n";
      tags.push_back(fmt::format(R"(<data key="{}">)", id));
    }
    return [&file, &columns, tags](int site) {
      for (std::size_t n = 0; n < tags.size(); ++n) {
        if (std::isfinite(columns[n].second[site])) file << tags[n] << columns[n].second[site] << "</data>";
      }
    };
  };
  const auto node_data = declare("node", of_nodes), edge_data = declare("edge", of_edges);
  const std::vector<std::string> ids = spelt(names, xml_text);
  file << "<graph edgedefault=\"undirected\">\n";
  for (int node = 0; node < graph.node_count(); ++node) {
    file << "<node id=\"" << ids[node] << "\">";
    node_data(node);
    file << "</node>\n";
  }
  for (int edge = 0; const auto [a, b] : graph.edges()) {
    file << "<edge source=\"" << ids[a] << "\" target=\"" << ids[b] << "\">";
    edge_data(edge++);
    file << "</edge>\n";
  }
  (file << "</graph>\n</graphml>\n").close();
}

}  // namespace equipart
