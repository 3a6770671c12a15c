#pragma once

#include "equipart/io/result_file.hpp"

namespace equipart {

/// Describes the datasets of the HDF5 file `file_name` to ParaView.
std::string describe_in_xdmf(const std::string& file_name, const Geometry& geometry,
                             const std::vector<Quantity>& quantities, const std::vector<double>& times);

}  // namespace equipart
