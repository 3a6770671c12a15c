#include <fmt/ranges.h>

#include "app/dry_run.hpp"
#include "app/help.hpp"
#include "app/key_usage.hpp"
#include "app/petsc_options.hpp"
#include "app/signals.hpp"
#include "app/sweep.hpp"
#include "commands.hpp"
#include "equipart/runtime/session.hpp"

namespace equipart {
namespace {

const std::vector<Command> commands{allocate_command(), transform_command(),  evolve_command(),
                                    warp_command(),     cartogram_command(),  forest_command(),
                                    network_command(),  place_command(),      fit_command(),
                                    estimate_command(), misspecify_command(), infer_command()};

const Command& find_command(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.empty())
    throw InputError("a command is missing: one of {}; see equipart --help", fmt::join(names, ", "));
  throw InputError("unknown command {}; the commands are {}", name, fmt::join(names, ", "));
}

std::optional<std::string> requested_text(const CommandLine& line) {
  if (line.version) return "equipart " EQUIPART_VERSION "\n";
  if (line.reference) return key_reference(commands);
  if (line.help)
    return line.command.empty() ? general_help(commands) : command_help(find_command(line.command));
  return std::nullopt;
}

/// The launcher of another MPI starts its processes as separate jobs of one rank.
void require_matching_launcher(const Comm& world) {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const char* value = std::getenv(variable);
    if (world.size() > 1 || value == nullptr || std::strtol(value, nullptr, 10) <= 1) continue;
    std::string library(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
    int length = 0;
    MPI_Get_library_version(library.data(), &length);
    throw InputError(
        "the launcher started {} processes, but MPI has 1 rank, so the launcher belongs to another MPI than "
        "this program's "
        "({}); use its own mpirun, or unset {} for independent runs",
        value, library.substr(0, library.find_first_of(std::string_view(",\n\0", 3))), variable);
  }
}

ExitCode dispatch(const Comm& comm, const CommandLine& line, Run::Clock::time_point start) {
  const auto print = [&](const std::string& text) {
    if (comm.is_root()) fmt::print("{}", text);
    return ExitCode::done;
  };
  if (const auto text = requested_text(line)) return print(*text);
  Run run(comm, find_command(line.command), line, start);
  reject_unread_keys(run.command(), run.deck());
  const bool sweeps = !run.deck().sweep().empty();
  if (line.check) return print(sweeps ? check_sweep(run) : check_deck(run));
  if (line.dry_run)
    return print(
        (sweeps ? describe_sweep : describe_dry_run)(run, line.ranks > 0 ? line.ranks : comm.size()));

  require_matching_launcher(comm);
  get_petsc_options();
  const ExitCode code = sweeps ? run_sweep(run) : run.command().action(run);
  if (code != ExitCode::done && code != ExitCode::not_converged) return code;
  for (const std::string& option : list_unused_petsc_options(comm))
    run.notice(fmt::format(
        "the PETSc option {} was not used; it is misspelt, or belongs to a solver that did not run", option));
  return code;
}

ExitCode run_program(const Comm& comm, const std::vector<std::string>& words, Run::Clock::time_point start) {
  const Ending ending = ending_of([&] { return dispatch(comm, CommandLine::parse(words), start); });
  if (comm.is_root() && !ending.message.empty()) fmt::print(stderr, "equipart: {}\n", ending.message);
  return ending.code;
}

}  // namespace
}  // namespace equipart

// NOLINTNEXTLINE(bugprone-exception-escape): Session ends the job on any other exception
int main(int argc, char** argv) {
  const auto start = equipart::Run::Clock::now();
  char** const end = argv + argc;
  char** const divider = std::find(argv + 1, end, std::string_view("--"));
  const std::vector<std::string> words(argv + 1, divider);
  // A login node may forbid MPI programs.
  if (std::ranges::contains(words, "--check"))
    return std::to_underlying(equipart::run_program(MPI_COMM_SELF, words, start));

  equipart::install_signal_handlers();
  const equipart::Session session({std::min(divider + 1, end), end});
  equipart::install_signal_handlers();  // unless its MPI is Open MPI, PETSc has replaced that of SIGTERM
  const equipart::ExitCode code = equipart::run_program(PETSC_COMM_WORLD, words, start);
  if (code == equipart::ExitCode::cannot_write) {
    // HDF5 crashes as it shuts down if a file could not be closed.
    std::fflush(nullptr);
    MPI_Barrier(PETSC_COMM_WORLD);
    std::_Exit(std::to_underlying(code));
  }
  return std::to_underlying(code);
}
