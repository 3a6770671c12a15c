#include "app/petsc_options.hpp"

#include <petscoptions.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "equipart/runtime/petsc.hpp"

namespace equipart {
namespace {

/// PetscFinalize reads these, after the check.
constexpr std::array<std::string_view, 13> finalization_options{
    "-citations",    "-get_total_flops", "-log_mpe", "-malloc_dump", "-malloc_view",
    "-memory_view",  "-mpidump",         "-nox",     "-nox_warning", "-objects_dump",
    "-options_left", "-options_view",    "-log_view"};

}  // namespace

const std::string& get_petsc_options() {
  static const std::string options = [] {
    char* all = nullptr;
    check(PetscOptionsGetAll(nullptr, &all));
    std::string text = all != nullptr ? all : "";
    check(PetscFree(all));
    text.erase(text.find_last_not_of(' ') + 1);
    return text;
  }();
  return options;
}

std::vector<std::string> list_unused_petsc_options(const Comm& comm) {
  std::vector<std::string> unused;
  const std::string options = comm.first_text(get_petsc_options());
  for (const auto word : std::views::split(options, ' ')) {
    const std::string name(word.begin(), word.end());
    PetscBool is_name = PETSC_FALSE, is_used = PETSC_FALSE;
    check(PetscOptionsValidKey(name.c_str(), &is_name));
    if (is_name == PETSC_FALSE || std::ranges::contains(finalization_options, name)) continue;
    check(PetscOptionsUsed(nullptr, name.c_str() + 1, &is_used));
    if (!comm.any(is_used == PETSC_TRUE)) unused.push_back(name);
  }
  return unused;
}

}  // namespace equipart
