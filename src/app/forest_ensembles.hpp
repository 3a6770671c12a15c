#pragma once

#include "app/run.hpp"
#include "app/sweep_table.hpp"

namespace equipart {

/// On one rank. Writes each ensemble's mean curves of the yield and of the event tail, with their standard
/// errors, and a picture of one forest from each. Throws InputError or OutputError.
void compare_forests(const Run& sweep, std::span<const Ensemble> ensembles);

/// The files that it may write.
inline constexpr std::array<SweepFile, 5> forest_comparison_files{
    {{"mean_yield.png", "mean_yield.csv", "ensemble,density,yield,error"},
     {"mean_yield.csv", "mean_yield.csv", "ensemble,density,yield,error"},
     {"mean_events.png", "mean_events.csv", "ensemble,size,tail,error"},
     {"forests.png", "mean_events.csv", "ensemble,size,tail,error"},
     {"mean_events.csv", "mean_events.csv", "ensemble,size,tail,error"}}};

}  // namespace equipart
