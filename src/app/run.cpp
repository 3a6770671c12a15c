#include "app/run.hpp"

#include "app/petsc_options.hpp"
#include "app/run_loop.hpp"

namespace equipart {

void Run::notice(std::string_view text) const {
  if (comm_.is_root()) fmt::print(stderr, "equipart: {}\n", text);
}

std::string Run::format_resolved_deck() const {
  std::string text = deck_.resolved(command_.sections), options = get_petsc_options();
  std::ranges::replace(options, '\n', ' ');
  if (!options.empty())
    text += fmt::format("\n# To repeat the run, end the command line with: -- {}\n", options);
  return text;
}

Ending ending_of(const std::function<ExitCode()>& work) {
  try {
    return {work(), ""};
  } catch (const InputError& error) {
    return {ExitCode::bad_input, error.what()};
  } catch (const OutputError& error) {
    return {ExitCode::cannot_write, error.what()};
  } catch (const Stopped& error) {
    return {ExitCode::stopped, error.what(), error.has_saved_work()};
  }
}

}  // namespace equipart
