#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "equipart/space/shape.hpp"

// These work on one rank.

namespace equipart {

struct Feature {
  struct Property {
    std::string text;
    std::string json;  ///< empty if it is not set
  };

  Shape shape;                         ///< without parts if it has no geometry
  std::vector<Property> properties{};  ///< one for each of the layer's fields
  std::optional<std::int64_t> id{};    ///< if it has one other than its index
  std::string text_id{};               ///< as JSON: a GeoJSON `id` that is a string, which replaces `id`
};

/// The features of a vector file.
struct Layer {
  std::vector<std::string> fields{};
  std::vector<Feature> features{};
  std::string crs{};  ///< as WKT; empty if unknown

  /// For messages: "feature 7 (Bayern)", counted from 1.
  std::string describe(std::size_t feature) const;
  Extent extent() const;
};

/// Whether OGR finds shapes in it.
[[nodiscard]] bool is_vector_file(const std::filesystem::path& path);

/// Any format of OGR. Curves become lines, and heights are left out. `name` picks a layer, and must if there
/// are several. Throws InputError, naming the file.
[[nodiscard]] Layer read_layer(const std::filesystem::path& path,
                               const std::optional<std::string>& name = {});

/// The same, but nothing if it is not a vector file.
[[nodiscard]] std::optional<Layer> try_read_layer(const std::filesystem::path& path,
                                                  const std::optional<std::string>& name = {});

/// With coordinates that read back exactly, and a `crs` member unless they are longitude and latitude on
/// WGS 84.
[[nodiscard]] std::string as_geojson(const Layer& layer);

/// Why polygons are not valid, by the rules of the OGC. Empty if they are.
[[nodiscard]] std::string flaw_in(const Shape& polygons);

/// The valid polygons that cover the same ground, with parts that touch joined.
[[nodiscard]] Shape mended(const Shape& polygons);

}  // namespace equipart
