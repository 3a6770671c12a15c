#include "equipart/io/layer.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "equipart/runtime/error.hpp"
#include "io/gdal_offline.hpp"
#include "io/ogr.hpp"
#include "io/readers.hpp"

namespace equipart {
namespace {

using Json = nlohmann::json;

std::string dumped(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json value_of(const OGRFeature::FieldValue& field) {
  if (field.IsNull()) return nullptr;
  switch (field.GetType()) {
    case OFTInteger:
    case OFTInteger64:
      return field.GetSubType() == OFSTBoolean ? Json(field.GetAsInteger() != 0)
                                               : Json(field.GetAsInteger64());
    case OFTReal: return field.GetAsDouble();
    case OFTIntegerList: return field.GetAsIntegerList();
    case OFTInteger64List: return field.GetAsInteger64List();
    case OFTRealList: return field.GetAsDoubleList();
    case OFTStringList: return field.GetAsStringList();
    default: break;
  }
  const Json nested =
      field.GetSubType() == OFSTJSON ? Json::parse(field.GetAsString(), nullptr, false) : Json();
  return nested.is_null() || nested.is_discarded() ? Json(field.GetAsString()) : nested;
}

Feature::Property property_of(const OGRFeature::FieldValue& field) {
  if (field.IsUnset()) return {};
  const std::string json = dumped(value_of(field));
  if (field.IsNull()) return {"", json};
  return {field.GetType() == OFTReal ? fmt::format("{}", field.GetAsDouble()) : field.GetAsString(), json};
}

OGRLayer& chosen_layer(GDALDataset& file, const std::optional<std::string>& name) {
  std::vector<std::string> names;
  const std::vector<OGRLayer*> layers = layers_with_shapes(file);
  for (OGRLayer* layer : layers) {
    if (names.emplace_back(layer->GetName()) == name || (!name && layers.size() == 1)) return *layer;
  }
  if (layers.empty()) throw InputError("it holds no shapes");
  throw InputError("name one of its layers: {}", fmt::join(names, ", "));
}

/// GDAL reads a GeoJSON `id` that is a string as a property. Only the source text tells the two apart.
void restore_text_ids(const std::filesystem::path& path, Layer& layer) {
  const std::size_t field = std::ranges::find(layer.fields, "id") - layer.fields.begin();
  const auto has_text_id = [=](const Feature& feature) {
    return feature.properties[field].json.starts_with('"');
  };
  if (field == layer.fields.size() || std::ranges::none_of(layer.features, has_text_id)) return;
  const GDALDatasetUniquePtr file = open_vectors(path, true);
  if (!file) return;
  for (Feature& feature : layer.features) {
    const OGRFeatureUniquePtr source(file->GetLayer(0)->GetNextFeature());
    if (!source || source->GetNativeData() == nullptr) return;
    const auto skip_geometry = [](int /*depth*/, Json::parse_event_t event, const Json& key) {
      return event != Json::parse_event_t::key || key != "geometry";
    };
    const Json members = Json::parse(source->GetNativeData(), skip_geometry, false);
    if (!members.contains("id")) continue;
    feature.text_id = dumped(members["id"]);
    // Its text stays, so that a table can be joined on it.
    if (!members.contains("properties") || !members["properties"].contains("id"))
      feature.properties[field].json.clear();
  }
}

Layer read_features(GDALDataset& file, const std::filesystem::path& path,
                    const std::optional<std::string>& name) {
  OGRLayer& source = chosen_layer(file, name);
  const bool is_geojson = std::string_view(file.GetDriverName()) == "GeoJSON";
  if (is_geojson && !get_blocked_address().empty())
    throw InputError("its coordinate system cannot be read: {}; name it by its EPSG code", gdal_error());
  get_blocked_address().clear();
  Layer layer{.crs = wkt_of(source.GetSpatialRef())};
  for (int n = 0; n < source.GetLayerDefn()->GetFieldCount(); ++n)
    layer.fields.emplace_back(source.GetLayerDefn()->GetFieldDefn(n)->GetNameRef());
  CPLErrorReset();
  for (const auto& given : source) {
    const std::size_t index = layer.features.size();
    Feature& feature = layer.features.emplace_back();
    for (const auto& field : *given) feature.properties.push_back(property_of(field));
    if (given->GetFID() != static_cast<GIntBig>(index)) feature.id = given->GetFID();
    if (const OGRGeometry* geometry = given->GetGeometryRef())
      feature.shape = concerning(layer.describe(index), [&] { return shape_of(*geometry); });
  }
  if (CPLGetLastErrorType() >= CE_Failure) throw InputError("it is damaged: {}", gdal_error());
  if (is_geojson) restore_text_ids(path, layer);
  return layer;
}

void append(std::string& text, const Vertex& vertex) {
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("[{},{}]"), vertex[0], vertex[1]);
}

template <class Item, class Append>
void append_list(std::string& text, const std::vector<Item>& items, const Append& append_item) {
  text += '[';
  for (const Item& item : items) {
    if (&item != items.data()) text += ',';
    append_item(item);
  }
  text += ']';
}

void append(std::string& text, const Shape& shape) {
  const auto path = [&](const Path& vertices) {
    append_list(text, vertices, [&](const Vertex& vertex) { append(text, vertex); });
  };
  const auto part = [&](const std::vector<Path>& paths) {
    if (shape.kind == Shape::Kind::polygons) return append_list(text, paths, path);
    shape.kind == Shape::Kind::lines ? path(paths[0]) : append(text, paths[0][0]);
  };
  const bool is_multiple = shape.is_multiple || shape.parts.size() > 1;
  text += fmt::format(R"({{"type":"{}{}","coordinates":)", is_multiple ? "Multi" : "",
                      std::array{"Point", "LineString", "Polygon"}[static_cast<int>(shape.kind)]);
  is_multiple ? append_list(text, shape.parts, part) : part(shape.parts[0]);
  text += '}';
}

}  // namespace

std::string Layer::describe(std::size_t feature) const {
  const auto& properties = features[feature].properties;
  const auto name = std::ranges::find_if(
      properties, [](const Feature::Property& one) { return one.json.starts_with('"'); });
  return fmt::format("feature {}{}", feature + 1,
                     name != properties.end() ? fmt::format(" ({:.60})", name->text) : "");
}

Extent Layer::extent() const {
  Extent all;
  for (const Feature& feature : features) all.add(feature.shape);
  return all;
}

bool is_vector_file(const std::filesystem::path& path) {
  concerning(path.string(), [&] { require_readable(path); });
  const GDALDatasetUniquePtr file = open_vectors(path);
  return file && !layers_with_shapes(*file).empty();
}

Layer read_layer(const std::filesystem::path& path, const std::optional<std::string>& name) {
  return concerning(path.string(), [&] {
    require_readable(path);
    const GDALDatasetUniquePtr file = open_vectors(path);
    if (!file)
      throw InputError("it cannot be read as a map{}{}", gdal_error().empty() ? "" : ": ", gdal_error());
    return read_features(*file, path, name);
  });
}

std::optional<Layer> try_read_layer(const std::filesystem::path& path,
                                    const std::optional<std::string>& name) {
  return concerning(path.string(), [&]() -> std::optional<Layer> {
    require_readable(path);
    const GDALDatasetUniquePtr file = open_vectors(path);
    // Some drivers read both rasters and shapes, and report an error for a file that has only a raster.
    if (const std::string error = gdal_error();
        !file && CPLGetLastErrorType() >= CE_Failure &&
        GDALIdentifyDriverEx(std::filesystem::absolute(path).c_str(), GDAL_OF_RASTER, nullptr, nullptr) ==
            nullptr)
      throw InputError("it is damaged: {}", error);
    if (!file || layers_with_shapes(*file).empty()) return std::nullopt;
    return read_features(*file, path, name);
  });
}

std::string as_geojson(const Layer& layer) {
  std::string text = R"({"type":"FeatureCollection",)";
  if (!is_wgs84(layer.crs)) {
    // Without one, readers would take a plane for longitude and latitude.
    const std::string crs = layer.crs.empty() ? R"(LOCAL_CS["plane",UNIT["metre",1]])" : layer.crs;
    text += fmt::format(R"("crs":{{"type":"name","properties":{{"name":{}}}}},)", dumped(crs));
  }
  std::vector<std::string> names;
  names.reserve(layer.fields.size());
  for (const std::string& field : layer.fields) names.push_back(dumped(field) + ':');
  const bool has_ids =
      std::ranges::any_of(layer.features, [](const Feature& feature) { return feature.id.has_value(); });
  text += R"("features":)";
  append_list(text, layer.features, [&](const Feature& feature) {
    text +=
        "\n"
        R"({"type":"Feature",)";
    if (!feature.text_id.empty())
      text += fmt::format(R"("id":{},)", feature.text_id);
    else if (has_ids)
      text += fmt::format(R"("id":{},)", feature.id.value_or(&feature - layer.features.data()));
    text += R"("properties":{)";
    for (std::size_t n = 0; n < names.size(); ++n) {
      if (!feature.properties[n].json.empty())
        text += (text.ends_with('{') ? "" : ",") + names[n] + feature.properties[n].json;
    }
    text += R"(},"geometry":)";
    feature.shape.parts.empty() ? void(text += "null") : append(text, feature.shape);
    text += '}';
  });
  return text + "}\n";
}

}  // namespace equipart
