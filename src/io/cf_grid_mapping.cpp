#include "io/cf_grid_mapping.hpp"

#include <cmath>

#include "equipart/runtime/error.hpp"
#include "io/gdal.hpp"

namespace equipart {
namespace {

struct CfProjection {
  std::string_view wkt_name, cf_name;
  /// The name in WKT 1, and the attribute. Values for one attribute form a list.
  std::vector<std::pair<const char*, const char*>> parameters;
};

const std::vector<CfProjection>& get_cf_projections() {
  constexpr const char *origin_longitude = "longitude_of_projection_origin",
                       *meridian = "longitude_of_central_meridian",
                       *origin_latitude = "latitude_of_projection_origin", *parallel = "standard_parallel",
                       *origin_scale = "scale_factor_at_projection_origin";
  // GDAL treats central_meridian and longitude_of_center as different parameters.
  static const std::vector<CfProjection> projections{
      {"Albers_Conic_Equal_Area",
       "albers_conical_equal_area",
       {{"standard_parallel_1", parallel},
        {"standard_parallel_2", parallel},
        {"longitude_of_center", meridian},
        {"latitude_of_center", origin_latitude}}},
      {"Azimuthal_Equidistant",
       "azimuthal_equidistant",
       {{"longitude_of_center", origin_longitude}, {"latitude_of_center", origin_latitude}}},
      {"Lambert_Azimuthal_Equal_Area",
       "lambert_azimuthal_equal_area",
       {{"longitude_of_center", origin_longitude}, {"latitude_of_center", origin_latitude}}},
      {"Lambert_Conformal_Conic_2SP",
       "lambert_conformal_conic",
       {{"standard_parallel_1", parallel},
        {"standard_parallel_2", parallel},
        {"central_meridian", meridian},
        {"latitude_of_origin", origin_latitude}}},
      {"Cylindrical_Equal_Area",
       "lambert_cylindrical_equal_area",
       {{"central_meridian", meridian}, {"standard_parallel_1", parallel}}},
      {"Mercator_1SP", "mercator", {{"central_meridian", origin_longitude}, {"scale_factor", origin_scale}}},
      {"Mercator_2SP",
       "mercator",
       {{"central_meridian", origin_longitude}, {"standard_parallel_1", parallel}}},
      {"Orthographic",
       "orthographic",
       {{"central_meridian", origin_longitude}, {"latitude_of_origin", origin_latitude}}},
      {"Polar_Stereographic",
       "polar_stereographic",
       {{"central_meridian", "straight_vertical_longitude_from_pole"},
        {"latitude_of_origin", parallel},
        {"scale_factor", origin_scale}}},
      {"Sinusoidal", "sinusoidal", {{"longitude_of_center", origin_longitude}}},
      {"Stereographic",
       "stereographic",
       {{"central_meridian", origin_longitude},
        {"latitude_of_origin", origin_latitude},
        {"scale_factor", origin_scale}}},
      {"Transverse_Mercator",
       "transverse_mercator",
       {{"central_meridian", meridian},
        {"latitude_of_origin", origin_latitude},
        {"scale_factor", "scale_factor_at_central_meridian"}}}};
  return projections;
}

void add_projection_parameters(const OGRSpatialReference& system, CfGridMapping& mapping) {
  const auto found =
      std::ranges::find(get_cf_projections(), get_projection_name(system), &CfProjection::wkt_name);
  if (found == get_cf_projections().end()) return;
  mapping.name = found->cf_name;
  for (const auto& [wkt_name, attribute] : found->parameters)
    mapping.parameters[attribute].push_back(
        system.GetNormProjParm(wkt_name, std::string_view(wkt_name) == "scale_factor" ? 1 : 0));
  for (const char* offset : {"false_easting", "false_northing"})
    mapping.parameters[offset] = {system.GetProjParm(offset)};
  if (mapping.name != "polar_stereographic") return;
  const double latitude = mapping.parameters.at("standard_parallel")[0];
  mapping.parameters["latitude_of_projection_origin"] = {std::copysign(90, latitude)};
  mapping.parameters.erase(std::abs(latitude) == 90 ? "standard_parallel"
                                                    : "scale_factor_at_projection_origin");
}

std::string make_rotated_pole_crs(const ArrayVariable& mapping) {
  const auto get_angle = [&](const std::string& name) {
    if (mapping.numeric_attributes.contains(name)) return mapping.numeric_attributes.at(name).values[0];
    if (name.starts_with("grid_")) throw InputError("its grid mapping {} has no {}", mapping.path, name);
    return 0.0;
  };
  OGRSpatialReference system = parse_crs(lon_lat_crs());
  system.SetDerivedGeogCRSWithPoleRotationNetCDFCFConvention(
      "Rotated pole", get_angle("grid_north_pole_latitude"), get_angle("grid_north_pole_longitude"),
      get_angle("north_pole_grid_longitude"));
  return wkt_of(&system);
}

}  // namespace

std::string read_cf_crs(const std::filesystem::path& path, const ArrayVariable& variable,
                        const ArrayVariable& mapping) {
  for (const char* attribute : {"crs_wkt", "spatial_ref", "esri_pe_string"}) {
    if (std::string wkt = mapping.get_text(attribute); !wkt.empty()) return wkt;
  }
  const std::string name = mapping.get_text("grid_mapping_name");
  if (name.empty()) return "";
  if (name == "rotated_latitude_longitude") return make_rotated_pole_crs(mapping);
  // GDAL's netCDF driver translates the parameters, for HDF5 files too.
  start_gdal();
  const GDALDatasetUniquePtr dataset(GDALDataset::Open(
      fmt::format("NETCDF:\"{}\":{}", std::filesystem::absolute(path).string(), variable.path).c_str(),
      GDAL_OF_RASTER));
  std::string crs = dataset ? wkt_of(dataset->GetSpatialRef()) : "";
  if (crs.empty() && name != "latitude_longitude")
    throw InputError("its grid mapping {} cannot be interpreted; add the attribute crs_wkt to {}", name,
                     mapping.path);
  return crs;
}

double get_factor_to_crs_unit(const std::string& units, const std::string& crs) {
  const bool is_metres = units == "m" || units.starts_with("met");
  if (crs.empty() || !(is_metres || units == "km" || units.starts_with("kilomet"))) return 1;
  const OGRSpatialReference system = parse_crs(crs);
  return system.IsProjected() != 0 ? (is_metres ? 1 : 1000) / system.GetLinearUnits() : 1;
}

CfGridMapping describe_cf_grid_mapping(const std::string& crs) {
  const OGRSpatialReference system = parse_crs(crs);
  CfGridMapping mapping;
  if (system.IsDerivedGeographic() != 0) {
    mapping = {
        .name = "", .standard_names = {"grid_longitude", "grid_latitude"}, .units = {"degrees", "degrees"}};
  } else if (system.IsGeographic() != 0) {
    mapping = {"latitude_longitude", {}, {"longitude", "latitude"}, {"degrees_east", "degrees_north"}};
  } else {
    const std::string unit =
        system.GetLinearUnits() == 1 ? "m" : fmt::format("{} m", system.GetLinearUnits());
    mapping = {"", {}, {"projection_x_coordinate", "projection_y_coordinate"}, {unit, unit}};
    add_projection_parameters(system, mapping);
  }
  if (mapping.name.empty()) return mapping;
  // Web Mercator applies the sphere's formulas to an ellipsoid's latitudes.
  if (system.GetInvFlattening() == 0 || crs.contains("Pseudo") || crs.contains("Auxiliary_Sphere")) {
    mapping.parameters["earth_radius"] = {system.GetSemiMajor()};
  } else {
    mapping.parameters["semi_major_axis"] = {system.GetSemiMajor()};
    mapping.parameters["inverse_flattening"] = {system.GetInvFlattening()};
  }
  mapping.parameters["longitude_of_prime_meridian"] = {system.GetPrimeMeridian()};
  return mapping;
}

}  // namespace equipart
