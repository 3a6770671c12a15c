#include "app/sweep.hpp"

#include <fmt/format.h>

#include <ranges>

#include "app/deck_values.hpp"
#include "app/dry_run.hpp"
#include "app/identity.hpp"
#include "app/run_loop.hpp"
#include "app/signals.hpp"
#include "app/sweep_directory.hpp"
#include "equipart/runtime/checksum.hpp"
#include "equipart/runtime/memory.hpp"

namespace equipart {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_members = 100000;

/// Its folder is named by its values, so it keeps it when the lists grow.
Member member_of(const Deck& deck, std::size_t number) {
  Member member{number};
  std::string all;
  for (const auto& [key, choices] : std::views::reverse(deck.sweep())) {
    member.values.emplace(key, choices[number % choices.size()]);
    number /= choices.size();
  }
  for (const auto& [key, value] : member.values) {
    const auto* path = std::get_if<fs::path>(&value);
    all += fmt::format("{}={}\n", key,
                       path != nullptr ? fs::absolute(*path).lexically_normal().string() : in_words(value));
    for (const unsigned char c :
         (path != nullptr ? path->stem().string() : in_words(value)).substr(0, 20) + "_") {
      if (std::isalnum(c) != 0 ||
          (!member.folder.empty() && (c == '.' || c == '-' || member.folder.back() != '_')))
        member.folder += std::isalnum(c) != 0 || c == '.' || c == '-' ? static_cast<char>(c) : '_';
    }
  }
  member.folder = fmt::format("{:.60}{:010x}", member.folder, checksum(all) >> 24);
  return member;
}

std::vector<Member> members_of(const Run& sweep) {
  std::size_t count = 1;
  for (const auto& [key, values] : sweep.deck().sweep()) {
    if (!sweep.command().reads(find_key(key).section()))
      throw InputError("the sweep lists {}, which {} does not read", key, sweep.command().name);
    count *= values.size();
    if (count > most_members) throw InputError("a sweep may have up to {} members", most_members);
  }
  std::vector<Member> members;
  members.reserve(count);
  for (std::size_t number = 0; number < count; ++number) members.push_back(member_of(sweep.deck(), number));
  return members;
}

using MemberList = std::vector<const Member*>;

/// Those that this job runs.
MemberList select_members(const Deck& deck, std::span<const Member> members) {
  const auto first = deck.find<double>("sweep.member");
  if (first && (*first < 0 || *first >= static_cast<double>(members.size())))
    throw InputError("{} is {}, but the members are 0 to {}", deck.describe("sweep.member"), *first,
                     members.size() - 1);
  const int stride = deck.find_int("sweep.stride").value_or(first ? members.size() : 1);
  if (stride < 1 || (deck.gives("sweep.stride") && !first))
    throw InputError("{} is {}; it must be at least 1, and needs sweep.member", deck.describe("sweep.stride"),
                     stride);
  MemberList selected;
  for (auto index = static_cast<std::size_t>(first.value_or(0)); index < members.size(); index += stride)
    selected.push_back(&members[index]);
  return selected;
}

int get_group_size(const Deck& deck, int rank_count, std::size_t member_count) {
  const std::size_t group_count = deck.gives("sweep.member") ? 1 : std::max<std::size_t>(member_count, 1);
  const double size =
      deck.find<double>("sweep.ranks").value_or(std::max<std::size_t>(rank_count / group_count, 1));
  if (size < 1 || size > rank_count)
    throw InputError("{} is {}, but the job has {} rank(s)", deck.describe("sweep.ranks"), size, rank_count);
  return static_cast<int>(size);
}

Run make_member_run(const Run& sweep, const Comm& comm, const Member& member) {
  CommandLine line = sweep.line();
  line.folder /= member.folder;
  line.quiet = true;
  line.resume = !line.force && comm.any(comm.is_root() && Checkpoints::exist_in(line.folder));
  line.force = !line.resume;  // over what a killed member has left
  return {comm, sweep, std::move(line), sweep.deck().with(member.values)};
}

/// On one rank. Nothing unless the member is finished. One with a checkpoint goes on from it if evolve.times
/// has changed, or is refused there.
std::optional<ExitCode> find_earlier_exit_code(const Run& sweep, const Member& member) {
  const fs::path directory = sweep.line().folder / member.folder;
  const auto finished = sweep.line().force ? std::nullopt : read_finished_run(directory);
  if (!finished) return std::nullopt;
  const Run run = make_member_run(sweep, MPI_COMM_SELF, member);
  if (const auto change = Identity(run, Identity::Purpose::reusing).find_difference(finished->identity)) {
    if (change->starts_with("evolve.times") && Checkpoints::exist_in(directory)) return std::nullopt;
    throw InputError(
        "{} holds the result of another problem: {}. Name another folder with -o, or replace it with --force",
        directory.string(), *change);
  }
  note_failure(directory, "");
  if (!finished->failure_reason) return ExitCode::done;
  run.notice(fmt::format("member {}: not converged: {}", member.number, *finished->failure_reason));
  return ExitCode::not_converged;
}

/// Removes the finished members from `members`, and returns their highest exit code.
ExitCode remove_finished(const Run& sweep, MemberList& members) {
  constexpr int unfinished = -1;
  const Comm& comm = sweep.comm();
  std::vector<int> codes(members.size(), unfinished);
  comm.agree([&] {
    for (std::size_t index = comm.rank(); index < members.size(); index += comm.size()) {
      if (const auto code = find_earlier_exit_code(sweep, *members[index]))
        codes[index] = std::to_underlying(*code);
    }
  });
  comm.reduce(std::span(codes), MPI_MAX);
  const MemberList selected = std::exchange(members, {});
  for (std::size_t index = 0; index < selected.size(); ++index) {
    if (codes[index] == unfinished) members.push_back(selected[index]);
  }
  return std::max(ExitCode::done, static_cast<ExitCode>(std::ranges::max(codes)));
}

Ending run_member(const Run& sweep, const Comm& group, const Member& member) {
  Run run = make_member_run(sweep, group, member);
  Ending ending = ending_of([&] { return run.command().action(run); });
  if (!ending.message.empty()) run.notice(fmt::format("member {}: {}", member.number, ending.message));
  if (!group.is_root()) return ending;
  note_failure(run.line().folder, ending.code == ExitCode::stopped ? "" : ending.message);
  if (!ending.message.empty()) return ending;
  OutputFolder::discard_set_aside(run.line().folder);
  if (!sweep.line().quiet) {
    fmt::print("member {} finished in {:.2f} s: {}\n", member.number, run.total_seconds(),
               run.line().folder.string());
    std::fflush(stdout);
  }
  return ending;
}

struct SweepOutcome {
  ExitCode code = ExitCode::done;  // the highest
  bool has_saved_work = false;     // a member has finished, or saved its state
};

/// A member that is short may never look at the signals and the clock.
bool is_stop_due(const Run& sweep, const Comm& group) {
  return group.any(get_stop_signal() != 0 ||
                   sweep.process_seconds() > 0.95 * sweep.deck().get<double>("checkpoint.wall_time"));
}

SweepOutcome run_members(const Run& sweep, const MemberList& members, int group_size) {
  const Comm& comm = sweep.comm();
  const std::size_t group_count = comm.size() / group_size, group_index = comm.rank() / group_size;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(comm.get(), static_cast<int>(group_index), 0, &group);
  std::optional<SharedMemoryAccount> memory;
  if (group_count > 1) memory.emplace(comm, group_index);
  SweepOutcome outcome;
  for (std::size_t index = group_index;
       group_index < group_count && index < members.size() && outcome.code < ExitCode::cannot_write;
       index += group_count) {
    const Ending ending = index != group_index && is_stop_due(sweep, group)
                              ? Ending{ExitCode::stopped, "stopped"}
                              : run_member(sweep, group, *members[index]);
    outcome = {std::max(outcome.code, ending.code),
               outcome.has_saved_work || ending.has_saved_work || ending.message.empty()};
    if (memory) memory->release();
  }
  MPI_Comm_free(&group);
  // Requeueing would not free a full disk.
  const bool cannot_write = comm.any(outcome.code == ExitCode::cannot_write);
  const auto highest = static_cast<ExitCode>(comm.max(std::to_underlying(outcome.code)));
  return {cannot_write ? ExitCode::cannot_write : highest, comm.any(outcome.has_saved_work)};
}

/// On one rank. Returns the number of finished members. `example` is one whose inputs this job has
/// fingerprinted.
std::size_t update_sweep_table(const Run& sweep, std::span<const Member> members, const Member& example) {
  const Run run = make_member_run(sweep, MPI_COMM_SELF, example);
  Identity identity(run, Identity::Purpose::reusing);
  const std::vector<std::string_view> swept_keys(std::from_range, std::views::keys(example.values));
  return write_sweep_table(sweep.line().folder, members, [&](const std::string& stored) {
    return !identity.find_difference(stored, swept_keys);
  });
}

void compare_members(const Run& sweep, std::span<const Member> members) {
  const std::vector<Ensemble> ensembles = ensembles_of(sweep.line().folder, members);
  if (sweep.deck().sweep().contains("random.seed")) write_means(sweep.line().folder, ensembles);
  if (sweep.command().compare != nullptr) sweep.command().compare(sweep, ensembles);
}

std::string format_member_list(std::span<const Member> members, const Member& described) {
  std::string text = fmt::format("# members: {}; the above is member {}\n", members.size(), described.number);
  for (const Member& member : members) text += fmt::format("#   {}: {}\n", member.number, member.folder);
  return text;
}

}  // namespace

ExitCode run_sweep(Run& sweep) {
  const Comm& comm = sweep.comm();
  const std::vector<Member> members = members_of(sweep);
  MemberList pending = select_members(sweep.deck(), members);
  const Member& example = *pending.front();
  // All ranks read the shared inputs together, and each keeps the digests.
  Identity(make_member_run(sweep, comm, example), Identity::Purpose::reusing).get_text();
  const ExitCode earlier_code = remove_finished(sweep, pending);
  const int group_size = get_group_size(sweep.deck(), comm.size(), pending.size());
  SweepDirectory directory(sweep, pending);

  if (sweep.line().force) directory.set_aside_results();
  if (!pending.empty()) {
    directory.remove_comparisons();
    comm.on_root([&] { update_sweep_table(sweep, members, example); });
  }
  const SweepOutcome outcome = run_members(sweep, pending, group_size);
  if (outcome.has_saved_work || outcome.code == ExitCode::stopped) {
    directory.discard_old_results();
  } else if (sweep.line().force) {
    directory.restore_results();
  }

  comm.on_root([&] {
    const std::size_t finished = update_sweep_table(sweep, members, example);
    if (finished == members.size()) compare_members(sweep, members);
    if (sweep.speaks())
      fmt::print("{} of {} members are finished; see {}\n", finished, members.size(),
                 (sweep.line().folder / sweep_table_file.name).string());
  });
  if (outcome.code == ExitCode::stopped)
    sweep.notice(outcome.has_saved_work ? "the sweep has stopped; continue with --resume"
                                        : "the sweep has stopped, and no new work was saved");
  return std::max(outcome.code, earlier_code);
}

std::string describe_sweep(const Run& sweep, int ranks) {
  const std::vector<Member> members = members_of(sweep);
  const MemberList selected = select_members(sweep.deck(), members);
  const int group_size = get_group_size(sweep.deck(), ranks, selected.size());
  return describe_dry_run(make_member_run(sweep, sweep.comm(), *selected.front()), group_size) +
         format_member_list(members, *selected.front());
}

std::string check_sweep(const Run& sweep) {
  const std::vector<Member> members = members_of(sweep);
  const Member& first = *select_members(sweep.deck(), members).front();
  return check_deck(make_member_run(sweep, sweep.comm(), first)) + format_member_list(members, first);
}

}  // namespace equipart
