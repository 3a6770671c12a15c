#pragma once

#include "app/run.hpp"

namespace equipart {

/// Collective. Runs the members of the deck's sweep that are not finished, on groups of ranks, each into a
/// folder of its own, and then collects all summaries in sweep.csv. Bad input in one member does not stop the
/// others. Returns the gravest exit code.
ExitCode run_sweep(Run& sweep);

/// Collective. The dry run of its first member, or of the one that is chosen, and the list of members.
std::string describe_sweep(const Run& sweep, int ranks);

/// check_deck for its first member, and the list of members.
std::string check_sweep(const Run& sweep);

}  // namespace equipart
