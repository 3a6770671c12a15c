#include "equipart/numerics/random.hpp"
#include "program/program_fixture.hpp"

namespace equipart {
namespace {

/// The parameter is a command with its arguments. The jobs are large enough that the memory of the problem is
/// comparable to that of the program.
class DryRun : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void write_table(const std::string& name, const std::string& header, int row_count) const {
    if (!GetParam().contains(name)) return;
    std::string text = header + "\n";
    const auto column_count = std::ranges::count(header, ',') + 1;
    Random random(3);
    for (int cell = 0; cell < row_count * column_count; ++cell)
      text.append(std::to_string(0.001 + 0.998 * random.uniform()))
          .push_back((cell + 1) % column_count == 0 ? '\n' : ',');
    scratch.write(name, text);
  }

  void write_square_regions(const std::string& name, int side) const {
    if (!GetParam().contains(name)) return;
    nlohmann::json features;
    for (int index = 0; index < side * side; ++index) {
      const int column = index % side, row = index / side;
      nlohmann::json ring;
      for (const auto [right, up] : {std::array{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}})
        ring.push_back({(column + right) * 0.01, (row + up) * 0.01});
      features.push_back(
          {{"type", "Feature"},
           {"properties", {{"value", 1 + index % 3}}},
           {"geometry", {{"type", "Polygon"}, {"coordinates", nlohmann::json::array({ring})}}}});
    }
    scratch.write(name, nlohmann::json{{"type", "FeatureCollection"}, {"features", features}}.dump());
  }

  /// The figure in MiB that follows `label`, in bytes.
  static double parse_bytes(const std::string& plan, const std::string& label) {
    return std::stod(plan.substr(plan.find(label) + label.size())) * (1 << 20);
  }
};

TEST_P(DryRun, EstimatesAreFromOneToOneAndAHalfTimesTheMeasuredValues) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's shadow memory is not part of the estimate";
#endif
  write_table("events.csv", "x,y", 200'000);
  write_table("samples.csv", "a,b,c,d,e,f,g,h,i,y", 200'000);
  write_square_regions("regions.geojson", 24);
  if (GetParam().starts_with("warp"))
    run("transform 'grid.cells=[1000,1000]' density.formula=1+x output.plots=false -o map");

  const Outcome plan = run(GetParam() + " --dry-run"),
                outcome = run(GetParam() + " checkpoint.at_end=false -o out", 1,
                              "env time -f %M -o peak_kibibytes");

  ASSERT_EQ(plan.code, 0) << plan.errors;
  ASSERT_EQ(outcome.code, 0) << outcome.errors;
  double disk_bytes = 0;
  for (const auto& entry : fs::directory_iterator(scratch / "out"))
    disk_bytes += static_cast<double>(entry.file_size());
  const double memory_estimate = parse_bytes(plan.output, "# memory: "),
               disk_estimate = parse_bytes(plan.output, "# disk: ");
  EXPECT_THAT(memory_estimate / (1024 * std::stod(read_file("peak_kibibytes"))),
              testing::AllOf(testing::Ge(1), testing::Le(1.5)));
  EXPECT_GE(disk_estimate, disk_bytes);
  EXPECT_LE(disk_estimate, 1.5 * disk_bytes + 0.1 * (1 << 20));  // it is printed in tenths of a MiB
}

const std::string hill_density = " 'density.formula=0.1+exp(-9*(x^2+y^2))' ",
                  square_grid = " 'grid.cells=[1000,1000]'" + hill_density,
                  inverse_loss = " model.loss=1/S 'model.constraints=integral(S) = 1' ",
                  no_plots = " output.plots=false ";

INSTANTIATE_TEST_SUITE_P(
    Program, DryRun,
    testing::Values(
        "allocate 'grid.cells=[1500,1500]'" + hill_density + inverse_loss, "transform" + square_grid,
        "transform 'grid.cells=[400,400]' transform.outside=wall" + hill_density + no_plots,
        "evolve evolve.times=1e-3" + square_grid + inverse_loss + no_plots,
        "warp warp.map=map warp.input=events.csv warp.inverse=true" + no_plots,
        "cartogram cartogram.map=regions.geojson cartogram.column=value" + no_plots,
        "forest" + square_grid + no_plots,
        "network network.generator=random network.size=100000 network.model=nodes" + no_plots,
        "network network.generator=random network.size=30000 network.model=subgraph "
        "'network.node_p=random<0.005'" +
            no_plots,
        "place 'grid.cells=[400,400]' place.count=10000" + hill_density + no_plots,
        "place place.count=50" + square_grid,
        "fit fit.data=samples.csv fit.target=y fit.predict=samples.csv" + no_plots,
        "estimate density.points=events.csv 'grid.cells=[1500,1500]'" + no_plots,
        "misspecify misspecify.truth=1+x" + square_grid + inverse_loss + no_plots,
        R"x(infer 'grid.cells=[1000,1000]' 'infer.observed=sqrt(1+x)' 'infer.densities=["1+x","1+y"]')x" +
            no_plots));

}  // namespace
}  // namespace equipart
