#include "support/support.hpp"

#include <cmath>
#include <fstream>
#include <sstream>

#include "equipart/space/halo.hpp"

namespace equipart::test {
namespace {

bool has_mpi() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0;
}

/// Runs `work` on one rank, between two barriers.
void once(const std::function<void()>& work) {
  if (!has_mpi()) return work();
  MPI_Barrier(comm().get());
  comm().on_root(work);
}

}  // namespace

Comm comm() { return MPI_COMM_WORLD; }

Geometry box(const std::vector<int>& cells, const std::vector<double>& upper) {
  Geometry geometry{.dimension = static_cast<int>(cells.size())};
  std::ranges::copy(cells, geometry.cells.begin());
  std::ranges::copy(upper, geometry.upper.begin());
  return geometry;
}

Field density(const Grid& grid, std::string_view formula) {
  Field field = sample(grid, formula);
  normalize(field);
  return field;
}

Block<double> gathered(const Partition& partition, const Block<double>& values) {
  Block<double> whole(partition.whole());
  exchange(partition, values, [&](int axis, int) { return partition.whole()[axis]; }, whole);
  return whole;
}

std::vector<double> gathered(const Grid& grid, const Field& field) {
  const Block<double> whole = gathered(grid.partition(), grid.to_block(field, NAN));
  return {whole.data(), whole.data() + whole.box().count()};
}

double max_difference(const Field& a, const Field& b) {
  double largest = 0;
  bool undefined = false;
  for (std::size_t site = 0; site < a.size(); ++site) {
    largest = std::max(largest, std::abs(a[site] - b[site]));
    undefined |= std::isnan(a[site] - b[site]);
  }
  largest = a.measure().comm().max(largest);
  return a.measure().comm().any(undefined) ? NAN : largest;
}

testing::AssertionResult all_close(const std::vector<double>& got, const std::vector<double>& want,
                                   double relative, double absolute) {
  if (got.size() != want.size())
    return testing::AssertionFailure() << got.size() << " values, not " << want.size();
  for (std::size_t n = 0; n < got.size(); ++n) {
    if (std::abs(got[n] - want[n]) <= absolute + relative * std::abs(want[n])) continue;
    if (std::isnan(got[n]) && std::isnan(want[n])) continue;
    return testing::AssertionFailure() << fmt::format("value {} is {}, not {}", n, got[n], want[n]);
  }
  return testing::AssertionSuccess();
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

Scratch::Scratch() {
  std::string name;
  once([&] {
    name = std::filesystem::temp_directory_path() / "equipart-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw OutputError("no scratch folder");
  });
  path_ = has_mpi() ? comm().first_text(name) : name;
}

Scratch::~Scratch() {
  once([&] { std::filesystem::remove_all(path_); });
}

std::filesystem::path Scratch::write(const std::string& name, std::string_view text) const {
  once([&] { std::ofstream(path_ / name, std::ios::binary) << text; });
  return path_ / name;
}

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace equipart::test
