#include <fmt/ranges.h>

#include <cmath>

#include "equipart/runtime/error.hpp"
#include "io/gdal.hpp"
#include "io/readers.hpp"

namespace equipart {
namespace {

GDALDatasetUniquePtr open_raster(const std::string& name) {
  GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
  if (!dataset) throw InputError("it cannot be read as a raster: {}", gdal_error());
  return dataset;
}

/// A container such as HDF4 or GeoPackage lists its rasters as subdatasets, named FORMAT:"FILE":VARIABLE.
GDALDatasetUniquePtr open_variable(const std::filesystem::path& path,
                                   const std::optional<std::string>& variable) {
  GDALDatasetUniquePtr file = open_raster(std::filesystem::absolute(path));
  const CPLStringList entries(file->GetMetadata("SUBDATASETS"), FALSE);
  std::vector<std::string> names;
  while (const char* entry =
             entries.FetchNameValue(fmt::format("SUBDATASET_{}_NAME", names.size() + 1).c_str())) {
    const std::string_view full = entry;
    if (names.emplace_back(full.substr(full.find_last_of(":/") + 1)) == variable) return open_raster(entry);
  }
  if (file->GetRasterCount() > 0 && !variable) return file;
  if (names.empty()) throw InputError("it has no {}", variable ? "named datasets" : "raster");
  throw InputError("the dataset must be one of: {}", fmt::join(names, ", "));
}

/// A palette in which each index has its own grey level only describes how to show the values.
bool has_colour_palette(GDALRasterBand& band) {
  const GDALColorTable* palette = band.GetColorTable();
  for (int index = 0; palette != nullptr && index < palette->GetColorEntryCount(); ++index) {
    const GDALColorEntry& colour = *palette->GetColorEntry(index);
    if (colour.c1 != index || colour.c2 != index || colour.c3 != index) return true;
  }
  return false;
}

class GdalReader final : public Raster::Reader {
 public:
  GdalReader(const std::filesystem::path& path, const RasterOptions& options)
      : dataset_(open_variable(path, options.dataset)) {
    const int bands = dataset_->GetRasterCount();
    const int band = options.band.value_or(bands == 1 ? 1 : 0);
    if (band < 1 || band > bands)
      throw InputError("it has {} band(s); the band must be one from 1 to {}", bands, bands);
    band_ = dataset_->GetRasterBand(band);
    info.has_palette = has_colour_palette(*band_);
    if (GDALDataTypeIsComplex(band_->GetRasterDataType()) != 0)
      throw InputError("its values are complex numbers");
    int has_nodata = 0;
    if (const double nodata = band_->GetNoDataValue(&has_nodata); has_nodata != 0) info.nodata = nodata;
    place();
  }

  RasterWindow read(const Box& window, std::size_t /*entry*/) override {
    RasterWindow result{Block<double>(window), {}};
    const bool masked = band_->GetMaskFlags() != GMF_ALL_VALID;
    if (masked) result.present = Block<std::uint8_t>(window);
    // The mask reads the values again, so both go through GDAL's cache in strips that fit there.
    const int strip = std::max(1, (4 << 20) / window[0].size());
    for_each_tile(window, {window[0].size(), strip, 1}, [&](const Box& rows) {
      read_into(*band_, rows, GDT_Float64, result.values);
      if (masked) read_into(*band_->GetMaskBand(), rows, GDT_Byte, result.present);
    });
    if (const double scale = band_->GetScale(), offset = band_->GetOffset(); scale != 1 || offset != 0) {
      for (double& value : std::span(result.values.data(), window.count())) value = value * scale + offset;
    }
    return result;
  }

 private:
  void place() {
    info.geometry = unit_cells(
        {static_cast<std::size_t>(band_->GetXSize()), static_cast<std::size_t>(band_->GetYSize())});
    std::array<double, 6> affine{};
    info.georeferenced = info.has_coordinates = dataset_->GetGeoTransform(affine.data()) == CE_None;
    if (!info.has_coordinates) return;
    if (affine[2] != 0 || affine[4] != 0) throw InputError("it is rotated; turn it north-up with gdalwarp");
    for (const int axis : {0, 1}) {
      const double origin = affine[axis == 0 ? 0 : 3], step = affine[axis == 0 ? 1 : 5];
      descending_[axis] = step < 0;
      info.geometry.lower[axis] = std::min(origin, origin + step * info.geometry.cells[axis]);
      info.geometry.upper[axis] = std::max(origin, origin + step * info.geometry.cells[axis]);
    }
    info.crs = dataset_->GetProjectionRef();
  }

  /// An axis that descends in the file is stored backwards, by a negative stride.
  template <class T>
  void read_into(GDALRasterBand& band, const Box& box, GDALDataType type, Block<T>& target) const {
    std::array<int, 2> start{}, first{};
    std::array<GSpacing, 2> stride{};
    for (const int axis : {0, 1}) {
      start[axis] = descending_[axis] ? info.geometry.cells[axis] - box[axis].end : box[axis].begin;
      first[axis] = descending_[axis] ? box[axis].end - 1 : box[axis].begin;
      stride[axis] = (descending_[axis] ? -1 : 1) * target.stride(axis) * GSpacing{sizeof(T)};
    }
    if (band.RasterIO(GF_Read, start[0], start[1], box[0].size(), box[1].size(),
                      target.at(first[0], first[1]), box[0].size(), box[1].size(), type, stride[0], stride[1],
                      nullptr) != CE_None) {
      throw InputError("reading failed: {}", gdal_error());
    }
  }

  GDALDatasetUniquePtr dataset_;
  GDALRasterBand* band_ = nullptr;
  std::array<bool, 2> descending_{false, true};  // a picture starts at the top
};

}  // namespace

std::string identify_raster_format(const std::filesystem::path& path, std::vector<const char*> drivers) {
  start_gdal();
  drivers.push_back(nullptr);
  GDALDriverH driver =
      GDALIdentifyDriverEx(std::filesystem::absolute(path).c_str(), GDAL_OF_RASTER, drivers.data(), nullptr);
  return driver != nullptr ? GDALGetDriverShortName(driver) : "";
}

std::unique_ptr<Raster::Reader> open_gdal_raster(const std::filesystem::path& path,
                                                 const RasterOptions& options) {
  start_gdal();
  // Otherwise the decimals of an ASCII grid are rounded to single precision.
  const CPLConfigOptionSetter doubles("AAIGRID_DATATYPE", "Float64", true);
  return std::make_unique<GdalReader>(path, options);
}

}  // namespace equipart
