#include <set>

#include "equipart/io/graph_file.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

using testing::HasSubstr;

class GraphFiles : public testing::Test {
 protected:
  GraphFile read(const std::string& name, std::string_view text) const {
    return read_graph(scratch.write(name, text), graph_format_of(name));
  }

  /// "a-b:2 b-c:3", sorted, with the values of one attribute.
  static std::string listed(const GraphFile& file, const std::string& attribute = "") {
    std::multiset<std::string> edges;
    for (int edge = 0; const auto [a, b] : file.network.graph.edges()) {
      const std::string value =
          attribute.empty() ? "" : fmt::format(":{}", file.network.edges.at(attribute)[edge++]);
      edges.insert(std::min(file.names[a], file.names[b]) + "-" + std::max(file.names[a], file.names[b]) +
                   value);
    }
    std::string text;
    for (const std::string& edge : edges) text += (text.empty() ? "" : " ") + edge;
    return text;
  }

  std::string refusal(const std::string& name, std::string_view text) const {
    return test::refusal([&] { read(name, text); });
  }

  test::Scratch scratch;
};

constexpr std::string_view gml = R"(Creator "x" graph [ directed 1
  edge [ source 7 target 8 weight 0.5 ]
  node [ id 7 label "1" graphics [ x 4 y 5 ] ] node [ id 8 label "2" ] # a comment
  node [ id 9 label "3" ] edge [ source 9 target 8 weight 2 ]
])";
constexpr std::string_view graphml =
    R"(<graphml><key id="k" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<graph edgedefault="undirected"><node id="1"/><node id="2"/><node id="3"/>
<edge source="1" target="2"><data key="k">0.5</data></edge>
<edge source="2" target="3"/></graph></graphml>)";
constexpr std::string_view mtx =
    "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 3\n2 1 0.5\n3 3 9\n3 2 2\n";
constexpr std::string_view metis = "% note\n3 2 011\n7 2 0.5\n7 1 0.5 3 2\n7 2 2\n";
constexpr std::string_view matpower = R"(mpc.bus = [ 1 3 0 0 0 0 1 1 0 220; 2 1 5 0 0 0 1 1 0 220;
 3, 1, 0, 0, 0, 0, 1, 1, 0, 220 ];
mpc.branch = [
 1 2 0 0.5 0 0 0 0 0 0 1; % in service
 1 3 0 0.7 0 0 0 0 0 0 0;
 2 3 0 2 0 0 0 0 0 0 1;
];)";

TEST_F(GraphFiles, GiveOneGraphInEveryFormat) {
  const std::vector<std::pair<std::string, std::string_view>> files{
      {"a.gml", gml},
      {"a.GraphML", graphml},
      {"a.mtx", mtx},
      {"a.graph", metis},
      {"a.txt", "# note\n1\t2\t0.5\n\n3\t2\t2"},
      {"a.csv", "1,2,0.5\n2,3,2\n"},
      {"b.csv", "\xEF\xBB\xBFLines\r\nTarget;Source;weight;note\r\n2;1;0,5;old\r\n;;\r\n3;2;2;\r\n"}};
  for (const auto& [name, text] : files)
    EXPECT_EQ(listed(read(name, text), "weight"), "1-2:0.5 2-3:2") << name;
  const GraphFile grid = read("a.m", matpower);
  EXPECT_EQ(listed(grid, "reactance"), "1-2:0.5 2-3:2");
  EXPECT_EQ(grid.out_of_service, 1);
  EXPECT_EQ(read("a.mtx", mtx).loops, 1);
  EXPECT_TRUE(read("a.gml", gml).is_directed);
}

TEST_F(GraphFiles, AreRefusedWhereverTheyAreCutShort) {
  for (const auto& [name, whole] : {std::pair{"a.gml", gml},
                                    {"a.graphml", graphml},
                                    {"a.mtx", mtx},
                                    {"a.graph", metis},
                                    {"a.m", matpower}}) {
    for (std::size_t size = 24; size + 1 < whole.size(); size += 3)
      EXPECT_THAT(refusal(fmt::format("{}{}", size, name), whole.substr(0, size)),
                  testing::ContainsRegex(":[0-9]+: "))
          << name << size;
  }
  EXPECT_THAT(refusal("a.txt", "# Nodes: 3 Edges: 3\n1 2\n2 3\n"),
              HasSubstr("a.txt:3: the file ends after 2 of the 3"));
  EXPECT_THAT(refusal("b.txt", "1 2\n2"), HasSubstr("b.txt:2: an edge needs two nodes"));
}

TEST_F(GraphFiles, NameTheLineOfAMistake) {
  EXPECT_THAT(refusal("a.csv", "source,target,Length\na,b,1\nb,c,-2\n"), HasSubstr("a.csv:3: length is -2"));
  EXPECT_THAT(refusal("b.csv", "here,there\n1,2\n"), HasSubstr("b.csv:1: a header must call"));
  EXPECT_THAT(refusal("a.gml", "graph [ node [ id 1 ]\nedge [ source 1 target 2 ] ]"),
              HasSubstr("a.gml:2: an edge ends at 2"));
  EXPECT_THAT(refusal("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n9000000000 9000000000 0"),
              HasSubstr("limit"));
  GraphFile file = read("c.csv", "source,target\na,b\n");
  EXPECT_THAT(test::refusal([&] { read_node_table(scratch.write("n.csv", "node,p\na,1\nc,2\n"), file); }),
              HasSubstr("n.csv:3: the graph has no node \"c\""));
}

TEST_F(GraphFiles, AreRefusedPastTheirLimits) {
  std::string nested, defaults, header = "source,target", row = "\na,b";
  for (int n = 0; n <= 1000; ++n) {
    nested += "<node>";
    defaults += R"(<key id="k" attr.name="a"><default>1</default></key>)";
    header += fmt::format(",c{}", n);
    row += ",1";
  }
  EXPECT_THAT(refusal("a.graphml", "<graphml>" + nested), HasSubstr("nested over 1000 deep"));
  EXPECT_THAT(refusal("b.graphml", "<graphml>" + defaults), HasSubstr("over 1000 keys have a default"));
  EXPECT_THAT(refusal("a.csv", header + row), HasSubstr("a.csv:1: there are over 100 numeric attributes"));
}

TEST_F(GraphFiles, KeepNamesAsText) {
  const GraphFile file = read("a.csv", "source,target\n=1+1,\"Zürich, <\"\"A\"\"> & B\"\n007,7\n");
  const std::vector<double> resource{0.1, 1e-300};
  const auto own = [&](const char* name) { return scratch / fmt::format("{}{}", test::comm().rank(), name); };
  write_graphml(own(".graphml"), file.network.graph, file.names, {}, {{"resource", resource}});
  EXPECT_EQ(listed(read_graph(own(".graphml"), "graphml"), "resource"),
            "007-7:1e-300 =1+1-Zürich, <\"A\"> & B:0.1");
  write_edge_table(own(".csv"), file.network.graph, file.names, {{"resource", resource}});
  EXPECT_THAT(test::read_text(own(".csv")), HasSubstr("\n\"'=1+1\",\"Zürich, <\"\"A\"\"> & B\",0.1\n"));
}

TEST_F(GraphFiles, KeepTabsAndLineBreaksInNamesAndRefuseWhatXmlCannotHold) {
  const GraphFile file = read("a.csv", "source,target\n\"a\tb\",\"c\nd\"\n");
  const auto path = scratch / fmt::format("{}.graphml", test::comm().rank());
  write_graphml(path, file.network.graph, file.names, {}, {});
  EXPECT_EQ(listed(read_graph(path, "graphml")), "a\tb-c\nd");
  EXPECT_THAT(refusal("a.txt", "a b\nb a\x01\n"),
              HasSubstr("a.txt:2: a node's name has a control character"));
  EXPECT_THAT(refusal("b.txt", "a \uFFFF\n"), HasSubstr("control character"));
}

}  // namespace
}  // namespace equipart
