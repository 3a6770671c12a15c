#include "harness.hpp"

#include <sys/mman.h>

#include <fstream>

#include "equipart/runtime/error.hpp"
#include "equipart/runtime/memory.hpp"
#include "equipart/runtime/session.hpp"

namespace equipart {

/// A machine so small that whatever fits in it is also quick.
void require_memory(const Comm& /*comm*/, double bytes, std::string_view what) {
  if (bytes > 1e6) throw InputError("{} does not fit", what);
}

namespace fuzz {

std::filesystem::path file_with(std::string_view text) {
  static const std::filesystem::path path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return {text.substr(0, at), at != std::string_view::npos ? text.substr(at + 1) : ""};
}

void expect(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "it is not true that {}\n", claim);
  std::abort();
}

}  // namespace fuzz
}  // namespace equipart

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const equipart::Session session({"-no_signal_handler"});
  try {
    equipart::fuzz::try_input({data, size});
  } catch (const equipart::InputError&) {
    return 0;  // a refusal is a right answer
  } catch (const std::exception& error) {
    equipart::fuzz::expect(false, fmt::format("only InputError is thrown: {}", error.what()));
  }
  return 0;
}
