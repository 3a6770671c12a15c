// Answers computed independently, by quadrature and from cosine series.

#include <cmath>

#include "equipart/transform/transform.hpp"
#include "support/support.hpp"

namespace equipart {
namespace {

/// Where the points go, one coordinate after another, by linear interpolation between the corners.
std::vector<double> mapped(const Geometry& geometry, std::string_view density,
                           const std::vector<std::vector<double>>& points) {
  const Grid grid(test::comm(), geometry);
  const Transform result = transform(grid, test::density(grid, density));
  std::vector<double> places(points.size() * geometry.dimension);
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    const Block<double> map = test::gathered(grid.partition().corners(), result.map[axis]);
    for (std::size_t n = 0; n < points.size(); ++n) {
      for (int corner = 0; corner < 1 << geometry.dimension; ++corner) {
        Triple index{};
        double weight = 1;
        for (int a = 0; a < geometry.dimension; ++a) {
          const double at = points[n][a] / geometry.spacing(a);
          index[a] = static_cast<int>(at) + (corner >> a & 1);
          weight *= 1 - std::abs(at - index[a]);
        }
        places[n * geometry.dimension + axis] += weight * *map.at(index[0], index[1], index[2]);
      }
    }
  }
  return places;
}

TEST(TransformReference, Diffusion1d) {
  const std::vector<double> got =
      mapped(test::box({256}, {2}), "exp(1.5*cos(pi*x/2) + 0.5*cos(pi*x))", {{0.1}, {0.5}, {1}, {1.7}});
  EXPECT_TRUE(test::all_close(got, {0.37812505905, 1.43109248945, 1.79808594058, 1.94361018319}, 0, 5e-4));
}

TEST(TransformReference, Diffusion2dSeparable) {
  const std::vector<double> got =
      mapped(test::box({256, 256}, {2, 1}), "exp(cos(pi*x/2)) * (1 + 0.7*cos(2*pi*y))",
             {{0.3, 0.2}, {1, 0.45}, {1.6, 0.7}, {0, 0.9}});
  EXPECT_TRUE(test::all_close(got,
                              {0.62128693249, 0.30595574201, 1.56098438353, 0.484427107508, 1.87582196139,
                               0.59404425799, 0, 0.834515750135},
                              0, 5e-4));
}

TEST(TransformReference, Diffusion2d) {
  const std::vector<double> got =
      mapped(test::box({256, 256}, {1, 1}), "1 + 0.5*cos(pi*x)*cos(pi*y) + 0.3*cos(2*pi*x)",
             {{0.2, 0.3}, {0.45, 0.6}, {0.8, 0.15}, {0.6, 0.9}});
  EXPECT_TRUE(test::all_close(got,
                              {0.265924212525, 0.343976320805, 0.438742318397, 0.614016693685, 0.795250231931,
                               0.119472756899, 0.502791675378, 0.896168717703},
                              0, 5e-4));
}

TEST(TransformReference, Diffusion2dContrast) {
  const std::vector<double> got = mapped(test::box({256, 256}, {2, 1}),
                                         "exp(1.5*cos(pi*x/2)*cos(pi*y) + 0.8*cos(pi*x) + 0.5*cos(2*pi*y))",
                                         {{0.2, 0.1}, {1.1, 0.4}, {1.5, 0.25}, {0.7, 0.85}});
  EXPECT_TRUE(test::all_close(got,
                              {0.449204553972, 0.320941081236, 1.08864351652, 0.361659032178, 1.34751437115,
                               0.110040905554, 0.740790011475, 0.89861588469},
                              0, 5e-4));
}

TEST(TransformReference, Diffusion3d) {
  const std::vector<double> got =
      mapped(test::box({64, 64, 64}, {1, 1, 1}),
             "1 + 0.4*cos(pi*x)*cos(pi*y)*cos(pi*z) + 0.3*cos(2*pi*x)*cos(pi*z) + 0.2*cos(pi*y)",
             {{0.2, 0.3, 0.1}, {0.5, 0.6, 0.7}, {0.85, 0.15, 0.4}});
  EXPECT_TRUE(test::all_close(got,
                              {0.240570077103, 0.373113074087, 0.105562069513, 0.508751679471, 0.659179421188,
                               0.684896992137, 0.846074081241, 0.173339748057, 0.380857570266},
                              0, 2e-3));
}

}  // namespace
}  // namespace equipart
