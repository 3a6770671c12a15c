#include <equipart/allocation/allocate.hpp>
#include <equipart/io/geotiff.hpp>
#include <equipart/runtime/session.hpp>
#include <equipart/space/grid.hpp>

int main() {
  using namespace equipart;
  const Session session;
  const Grid grid(PETSC_COMM_WORLD, unit_box(2, 512));
  Field density = sample(grid, "exp(-9 * (x^2 + y^2))");
  normalize(density);

  const Allocation best = allocate(density, Model("1/S", {"integral(S) = 1"}));

  write_geotiff("resource.tif", grid, "", grid.to_block(best.resource, 0));
  if (grid.comm().is_root()) fmt::print("cost {:.5f}\n", best.appraisal.cost);
}
