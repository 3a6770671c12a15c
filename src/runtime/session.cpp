#include "equipart/runtime/session.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>

#include "equipart/runtime/error.hpp"
#include "equipart/runtime/petsc.hpp"

namespace equipart {
namespace {

constexpr const char* session_directory_variable = "OMPI_MCA_orte_top_session_dir";

/// Without a launcher there is no network to look for, which saves 0.4 s of start-up. Open MPI then gives all
/// such processes of a user the same session directory, and each deletes it at its end, so this makes a
/// private one and returns its path.
std::string configure_singleton() {
  constexpr std::array launchers{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID"};
  if (std::ranges::any_of(launchers, [](const char* name) { return std::getenv(name) != nullptr; }))
    return {};
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  setenv("HWLOC_COMPONENTS", "-gl,-opencl,-pci,-linuxio", 0);
  std::error_code error;
  std::string directory = std::filesystem::temp_directory_path(error) / "equipart-XXXXXX";
  if (error || std::getenv(session_directory_variable) != nullptr || mkdtemp(directory.data()) == nullptr)
    return {};
  setenv(session_directory_variable, directory.c_str(), 1);
  return directory;
}

[[noreturn]] void abort_on_uncaught_exception() {
  try {
    if (const auto thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    abort_job(fmt::format("internal error: {}", error.what()));
  }
  abort_job("internal error");
}

}  // namespace

void abort_job(std::string_view cause, int exit_code) noexcept {
  std::fprintf(stderr, "equipart: %.*s\n", static_cast<int>(cause.size()), cause.data());
  int running = 0;
  MPI_Initialized(&running);
  if (running != 0) MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

Session::Session(std::vector<std::string> petsc_options)
    : words_(std::move(petsc_options)), session_directory_(configure_singleton()) {
  std::set_terminate(abort_on_uncaught_exception);
  words_.insert(words_.begin(), "equipart");
  for (std::string& word : words_) arguments_.push_back(word.data());
  int count = static_cast<int>(arguments_.size());
  arguments_.push_back(nullptr);
  char** arguments = arguments_.data();
  check(PetscInitialize(&count, &arguments, nullptr, nullptr));
  if (!session_directory_.empty()) unsetenv(session_directory_variable);  // a child process must not share it
}

Session::~Session() {
  PetscFinalize();
  if (!session_directory_.empty()) std::remove(session_directory_.c_str());
}

}  // namespace equipart
