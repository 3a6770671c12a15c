#pragma once

#include "app/run.hpp"

namespace equipart {

/// What makes a run the same as another: a line "KEY = VALUE" for its command, and for each setting that is
/// not at its default. An input is represented by its fingerprint, so it may be moved, but not changed.
class Identity {
 public:
  enum class Purpose {
    resuming,  ///< which may change when the run ends, what it draws, and the events yet to come
    reusing    ///< a finished result
  };

  /// `run` must outlive it. No input is read before it is needed.
  Identity(const Run& run, Purpose purpose) : run_(run), purpose_(purpose) {}

  bool is_computed() const { return text_.has_value(); }
  /// Collective. Throws InputError.
  const std::string& get_text();

  /// Collective. "model.loss was 1/S, and is now S^-2", or nothing if `stored` is the same but for
  /// `ignored_keys`. Throws InputError.
  std::optional<std::string> find_difference(const std::string& stored,
                                             std::span<const std::string_view> ignored_keys = {});

 private:
  using FingerprintFunction = std::function<std::string(const std::filesystem::path&)>;
  std::string format_settings(const FingerprintFunction& fingerprint) const;

  const Run& run_;
  Purpose purpose_;
  std::optional<std::string> text_, sampled_text_;  // with either kind of fingerprint
};

}  // namespace equipart
