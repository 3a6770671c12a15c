#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace equipart {

/// A failure that every rank throws together. Work that can fail on one rank runs inside Comm::agree.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The problem or its data cannot be used as given.
class InputError : public Error {
 public:
  template <class... Args>
  [[gnu::cold]] explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : Error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A result could not be written.
class OutputError : public Error {
 public:
  template <class... Args>
  [[gnu::cold]] explicit OutputError(fmt::format_string<Args...> format, Args&&... args)
      : Error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Runs `work`, and names `subject` at the front of any InputError that it throws.
template <class Work>
decltype(auto) concerning(std::string_view subject, Work&& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError("{}: {}", subject, error.what());
  }
}

/// Ends the whole job without unwinding, which on one rank alone would deadlock the others.
[[noreturn]] void abort_job(std::string_view cause, int exit_code = 1) noexcept;

}  // namespace equipart
