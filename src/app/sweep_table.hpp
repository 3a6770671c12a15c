#pragma once

#include "app/run.hpp"

namespace equipart {

/// One combination of a sweep's values.
struct Member {
  std::size_t number;
  Deck::Values values{};
  std::string folder{};
};

/// The members that differ only in their seed.
struct Ensemble {
  Deck::Values values;
  std::vector<std::filesystem::path> folders{};

  /// "candidates 4, cells [64, 64]"
  std::string label() const;
};

// These work on one rank.

/// Throws OutputError.
void prepare_sweep_folder(const std::filesystem::path& folder);

struct FinishedRun {
  std::string identity;
  std::optional<std::string> failure_reason;  ///< if it did not converge
};

/// From the summary of a run that came to its end there, if one did.
std::optional<FinishedRun> read_finished_run(const std::filesystem::path& member_folder);

inline constexpr SweepFile sweep_table_file{"sweep.csv", "sweep.csv", "member,folder,"},
    means_file{"means.csv", "means.csv", "figure,members,mean,error,least,greatest"};

/// Keeps why a member failed beside its folder, for the table. An empty message takes that back.
void note_failure(const std::filesystem::path& member_folder, const std::string& message);

/// Whether a finished run, given its identity, has the settings that the members of this sweep share.
using IdentityPredicate = std::function<bool(const std::string& identity)>;

/// Writes sweep.csv, with a row for each member, and returns how many are finished. Several jobs may do so at
/// once. Throws OutputError.
std::size_t write_sweep_table(const std::filesystem::path& folder, std::span<const Member> members,
                              const IdentityPredicate& is_current);

std::vector<Ensemble> ensembles_of(const std::filesystem::path& folder, std::span<const Member> members);

/// Writes means.csv: the mean of each figure over each ensemble's finished members, and its standard error.
/// Throws OutputError.
void write_means(const std::filesystem::path& folder, std::span<const Ensemble> ensembles);

}  // namespace equipart
