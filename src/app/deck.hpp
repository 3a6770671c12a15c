#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <variant>

#include "app/schema.hpp"
#include "equipart/runtime/comm.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {

/// The settings of a run: defaults, under a TOML file, under the command line. Every value has the type that
/// the schema gives its key.
class Deck {
 public:
  /// A profile is a path if it names a file, and otherwise text.
  using Value = std::variant<bool, double, std::string, std::filesystem::path, std::vector<double>,
                             std::vector<std::string>>;
  using Values = std::map<std::string_view, Value>;

  /// Collective. `overrides` are "section.key=value". Throws InputError, naming the file and line or the key.
  Deck(const Comm& comm, const std::optional<std::filesystem::path>& file,
       const std::vector<std::string>& overrides);

  /// Null if the key has neither a value nor a default.
  const Value* value(std::string_view key) const;

  /// Nothing if it has none, or is a profile of the other kind.
  template <class T>
  std::optional<T> find(std::string_view key) const {
    const T* found = std::get_if<T>(value(key));
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }

  /// Throws InputError if there is none.
  template <class T>
  T get(std::string_view key) const {
    if (auto found = find<T>(key)) return *found;
    throw InputError("{} is missing; it must be {}. {}", key, find_key(key).expectation(),
                     find_key(key).help);
  }

  /// A whole number, kept within 1e9 either way so that it fits.
  std::optional<int> find_int(std::string_view key) const {
    const auto number = find<double>(key);
    return number ? std::optional(static_cast<int>(std::clamp(*number, -1e9, 1e9))) : std::nullopt;
  }

  /// Whether the file or the command line gives it.
  bool gives(std::string_view key) const;

  /// Runs `work`, and names the key and where it was given at the front of any InputError.
  template <class Work>
  decltype(auto) about(std::string_view key, Work&& work) const {
    return concerning(describe(key), std::forward<Work>(work));
  }
  /// "hot.toml:7: model.loss"
  std::string describe(std::string_view key) const;

  int seed() const { return static_cast<int>(get<double>("random.seed")); }

  /// The keys that a sweep varies, with their values. Empty if there is no sweep.
  const std::map<std::string_view, std::vector<Value>>& sweep() const { return sweep_; }
  /// The deck of the member that has these values.
  Deck with(const Values& values) const;
  bool is_member() const { return is_member_; }

  /// The keys that the command line gives or sweeps.
  const std::vector<std::string_view>& get_command_line_keys() const { return command_line_keys_; }

  /// Every file that it names.
  std::vector<std::filesystem::path> files() const;
  /// A deck that repeats the run from any folder, with the defaults of `sections` filled in.
  std::string resolved(const std::vector<std::string_view>& sections) const;

 private:
  enum class Source { fallback, file, command_line, sweep };
  struct Entry {
    Value value;
    Source source;
    std::string place;
  };

  void read_file(const Comm& comm, const std::filesystem::path& path);
  void settle_rivals();
  void vary(const Key& key, std::vector<Value> values);

  std::map<std::string_view, Entry> entries_;
  std::map<std::string_view, std::vector<Value>> sweep_;
  std::vector<std::string_view> command_line_keys_;
  bool is_member_ = false;
};

}  // namespace equipart
