#include <cmath>

#include "equipart/io/graph_file.hpp"
#include "equipart/io/raster.hpp"
#include "equipart/io/table.hpp"
#include "support/support.hpp"

// Text and graph files as other programs write them.

namespace equipart {
namespace {

class ConventionsTest : public testing::Test {
 protected:
  /// The cells along x and y, and then the values from the bottom row.
  std::vector<double> read_matrix(std::string_view text, const RasterOptions& options = {}) const {
    const Raster raster(test::comm(), scratch.write("m.txt", text), options);
    const Triple cells = raster.info().geometry.cells;
    RasterWindow window = raster.read(Box::of(cells));
    window.fill_nodata(-1);
    std::vector<double> result{1.0 * cells[0], 1.0 * cells[1]};
    result.insert(result.end(), window.values.data(), window.values.data() + window.values.box().count());
    return result;
  }
  GraphFile read_graph_text(const std::string& name, std::string_view text) const {
    return read_graph(scratch.write(name, text), graph_format_of(name));
  }

  test::Scratch scratch;
};

TEST_F(ConventionsTest, ReadsOneMatrixFromNumPyPandasRAndArcGis) {
  for (const char* text :
       {"# made by savetxt\n1.5e+00 2.0e+00 nan\n4.0e+00 5.0e+00 6.0e+00\n",
        ",a,b,c\n0,1.5,2.0,\n1,4.0,5.0,6.0\n", ",0,1,2\nnorth,1.5,2,\nsouth,4,5,6\n",
        "0,1,2\n1.5,2.0,\n4.0,5.0,6.0\n", "a,b,c\n1.5,2,\n4,5,6\n", "id,a,b,c\n0,1.5,2,\n1,4,5,6\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,NA\n\"2\",4,5,6\n",
        "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1,5;2;NA\n\"2\";4;5;6\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 2 NA\n\"2\" 4 5 6\n",
        "ncols 3\nnrows 2\nxllcorner 5\nyllcorner 4\ncellsize 1\nNODATA_value 255\n1.5 2 255\n4 5 6\n"})
    EXPECT_THAT(read_matrix(text), testing::ElementsAre(3, 2, 4, 5, 6, 1.5, 2, -1)) << text;
}

TEST_F(ConventionsTest, RejectsAmbiguousHeaderAndTableOfPoints) {
  EXPECT_THAT(test::refusal([&] { read_matrix("0,1,2\n3,4,5\n"); }), testing::HasSubstr("density.header"));
  EXPECT_THAT(read_matrix("0,1,2\n3,4,5\n", {.has_header = true}), testing::ElementsAre(3, 1, 3, 4, 5));
  EXPECT_THAT(read_matrix("0,1,2\n3,4,5\n", {.has_header = false}),
              testing::ElementsAre(3, 2, 3, 4, 5, 0, 1, 2));
  for (const char* text : {"longitude,latitude,people\n1,2,3\n4,5,6\n", "# x y value\n1 2 3\n4 5 6\n",
                           ",X,density\n0,1,2\n1,2,3\n"})
    EXPECT_THAT(test::refusal([&] { read_matrix(text); }), testing::HasSubstr("density.points")) << text;
}

TEST_F(ConventionsTest, FindsCoordinatesInTablesOfNumPyRAndArcGis) {
  for (const char* text :
       {"# x y t\n0.5 100 2000\n", "# seed 42, and a longer comment\n# x y t\n0.5 100 2000\n# end of data\n",
        "# x,y,t\n0.5,100,2000\n", "# a comment of many words\nx y\n0.5 100\n", "#,x,y\n1,0.5,100\n",
        "\"x\" \"y\"\n\"1\" 0.5 100\n", ",x,y\n0,0.5,100\n", "OID_,POINT_X,POINT_Y\n1,0.5,100\n",
        "X,Y,Z\n0.5,100,97\n"}) {
    TableReader table(scratch.write("t.txt", text));
    const auto columns = find_coordinates(table, std::nullopt, {table.find("Z")}).columns;
    ASSERT_TRUE(columns.size() == 2 && table.next()) << text;
    EXPECT_EQ(table.finite_number(columns[0]), 0.5) << text;
    EXPECT_EQ(table.finite_number(columns[1]), 100) << text;
    EXPECT_FALSE(table.next()) << text;
  }
}

TEST_F(ConventionsTest, ReadsOneGraphFromNetworkXOsmnxAndNumPy) {
  for (
      const auto& [name, text] : std::vector<std::pair<const char*, const char*>>{
          {"a.edgelist",
           "a b {'name': 'Main St, {west}', 'length': 3}\nb c {'length': np.float64(1.5), 'lanes': [1, "
           "2]}\n"},
          {"a.csv", "a,b,{'length': 3, 'oneway': True}\nb,c,{'length': 1.5}\n"},
          {"a.csv", "u,v,key,length\n7,8,0,3\n8,9,0,1.5\n"},
          {"a.txt", "# source target length\n1 2 3.0e+00\n2 3 1.5e+00\n"},
          {"a.gml",
           R"(<?xml version="1.0"?><graphml><key id="length" for="edge"/><graph><node id="a"/><node id="b"/><node id="c"/>
              <edge source="a" target="b"><data key="length">3</data></edge><edge source="b" target="c"><data key="length">1.5</data></edge></graph></graphml>)"}}) {
    const GraphFile file = read_graph_text(name, text);
    EXPECT_EQ(file.names.size(), 3) << text;
    EXPECT_THAT(file.network.edges.at("length"), testing::ElementsAre(3, 1.5)) << text;
  }
}

TEST_F(ConventionsTest, RejectsAdjacencyMatrixAsEdgeList) {
  EXPECT_THAT(test::refusal([&] { read_graph_text("a.txt", "0 1 0 0\n1 0 1 1\n0 1 0 0\n0 1 0 0\n"); }),
              testing::HasSubstr("adjacency matrix"));
}

TEST_F(ConventionsTest, DecodesGmlEntitiesAndMatrixMarketEntries) {
  const GraphFile file = read_graph_text(
      "a.gml",
      R"(graph [ node [ id 1 label "M&uuml;nchen" ] node [ id 2 label "R&D; &#8364;&amp;&#x1F600;" ] ])");
  EXPECT_EQ(file.names[0], "München");
  EXPECT_EQ(file.names[1], "R&D; €&\U0001F600");
  EXPECT_THAT(
      read_graph_text("a.mtx",
                      "%%MatrixMarket matrix coordinate complex hermitian\n3 3 2\n2 1 0 2.0D+00\n3 2 3 4\n")
          .network.edges.at("weight"),
      testing::ElementsAre(2, 5));
}

TEST_F(ConventionsTest, ReadsMatlabSyntaxAndReportsSkippedCode) {
  const GraphFile file = read_graph_text("a.m", R"(function mpc = feeder
mpc.version = '2'; mpc.baseMVA = 10;
mpc.bus = [1 1 10 0 0 0 1 1 0 135; 2 1 10 0 0 0 1 1 0 135; 3 1 10 0 0 0 1 1 0 135];
mpc.branch = [
 1 2 0.1 0.2 0 100 ... continued
 0 0 0 0 1;
%{
 1 3 0.1 0.2 0 100 0 0 0 0 1;
%}
];
mpc.dcline = [2 3 1 10 8.9 0 0 1.01 1 1 40; 1 3 0 10 8.9 0 0 1.01 1 1 50];
mpc.bus_name = {
 'a';
};
mpc.branch(:, 3:4) = mpc.branch(:, 3:4) / 10;
)");
  EXPECT_THAT(file.network.edges.at("rating"), testing::ElementsAre(100, 40));
  EXPECT_EQ(file.out_of_service, 1);
  EXPECT_THAT(file.skipped, testing::ElementsAre(testing::StartsWith("line 15: code that is not executed")));
}

}  // namespace
}  // namespace equipart
