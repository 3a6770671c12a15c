#include "io/xdmf.hpp"

#include <fmt/ranges.h>

namespace equipart {
namespace {

/// Slowest axis first. ParaView puts a 2D mesh in the y-z plane, so every mesh here has three axes.
std::vector<std::size_t> shape(const Geometry& geometry, int axes, bool corners) {
  std::vector<std::size_t> sizes;
  for (int axis = axes - 1; axis >= 0; --axis)
    sizes.push_back(geometry.cells[axis] + (corners && axis < geometry.dimension ? 1 : 0));
  return sizes;
}

/// VTK finds cells only between two planes of nodes, so an axis that is not in use is one cell thick.
std::vector<std::size_t> get_node_shape(const Geometry& geometry) {
  return {geometry.cells[2] + 1UZ, geometry.cells[1] + 1UZ, geometry.cells[0] + 1UZ};
}

/// Repeats the values at the corners on each plane of nodes of the axes that are not in use.
std::string repeat_on_node_planes(const Geometry& geometry, const std::string& item) {
  const bool is_line = geometry.dimension == 1;
  return fmt::format(
      R"xml(<DataItem ItemType="Function" Function="JOIN({})" Dimensions="{}">{}</DataItem>)xml",
      is_line ? "$0 ; $1 ; $2 ; $3" : "$0 ; $1", fmt::join(get_node_shape(geometry), " "),
      fmt::join(std::vector(is_line ? 4 : 2, item), ""));
}

std::string data_item(const std::string& file_name, const std::string& dataset,
                      const std::vector<std::size_t>& sizes) {
  return fmt::format(
      R"(<DataItem Format="HDF" NumberType="Float" Precision="8" Dimensions="{}">{}:/{}</DataItem>)",
      fmt::join(sizes, " "), file_name, dataset);
}

std::string attribute(const std::string& file_name, const Geometry& geometry, const Quantity& quantity,
                      std::size_t snapshot, std::size_t snapshots) {
  std::vector<std::size_t> stored = shape(geometry, geometry.dimension, quantity.on_corners);
  std::string item = data_item(file_name, quantity.name, shape(geometry, 3, quantity.on_corners));
  if (quantity.in_time) {
    const std::vector<int> zeros(stored.size(), 0), ones(stored.size(), 1);
    const std::string slab = fmt::format("{} {} 1 {} 1 {}", snapshot, fmt::join(zeros, " "),
                                         fmt::join(ones, " "), fmt::join(stored, " "));
    stored.insert(stored.begin(), snapshots);
    item = fmt::format(
        R"(<DataItem ItemType="HyperSlab" Precision="8" Dimensions="{}"><DataItem Format="XML" Dimensions="3 {}">{}</DataItem>{}</DataItem>)",
        fmt::join(shape(geometry, 3, quantity.on_corners), " "), stored.size(), slab,
        data_item(file_name, quantity.name, stored));
  }
  if (quantity.on_corners && geometry.dimension < 3) item = repeat_on_node_planes(geometry, item);
  return fmt::format("  <Attribute Name=\"{}\" Center=\"{}\">{}</Attribute>\n", quantity.name,
                     quantity.on_corners ? "Node" : "Cell", item);
}

}  // namespace

std::string describe_in_xdmf(const std::string& file_name, const Geometry& geometry,
                             const std::vector<Quantity>& quantities, const std::vector<double>& times) {
  const auto get_spacing = [&](int axis) { return geometry.spacing(axis < geometry.dimension ? axis : 0); };
  const std::string mesh = fmt::format(
      "  <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"{}\"/>\n"
      "  <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n"
      "   <DataItem Format=\"XML\" Precision=\"8\" Dimensions=\"3\">{} {} {}</DataItem>\n"
      "   <DataItem Format=\"XML\" Precision=\"8\" Dimensions=\"3\">{} {} {}</DataItem>\n"
      "  </Geometry>\n",
      fmt::join(get_node_shape(geometry), " "), geometry.lower[2], geometry.lower[1], geometry.lower[0],
      get_spacing(2), get_spacing(1), get_spacing(0));

  std::string grids;
  for (std::size_t snapshot = 0; snapshot < std::max<std::size_t>(times.size(), 1); ++snapshot) {
    grids += " <Grid Name=\"result\" GridType=\"Uniform\">\n";
    if (!times.empty()) grids += fmt::format("  <Time Value=\"{}\"/>\n", times[snapshot]);
    grids += mesh;
    for (const Quantity& quantity : quantities)
      grids += attribute(file_name, geometry, quantity, snapshot, times.size());
    grids += " </Grid>\n";
  }
  if (!times.empty())
    grids = "<Grid GridType=\"Collection\" CollectionType=\"Temporal\">\n" + grids + "</Grid>\n";
  return "<?xml version=\"1.0\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n" + grids + "</Domain>\n</Xdmf>\n";
}

}  // namespace equipart
