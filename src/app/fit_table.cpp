#include "app/fit_table.hpp"

#include <climits>
#include <set>

#include "app/fit_labels.hpp"
#include "equipart/learning/fit.hpp"
#include "equipart/runtime/memory.hpp"

namespace equipart {
namespace {

using Names = std::vector<std::string>;

/// An open table, and the columns to take from it.
struct Source {
  std::filesystem::path path;
  std::optional<TableReader> table{};
  std::vector<std::size_t> features{};
  std::optional<std::size_t> target{};
};

std::vector<std::size_t> listed_columns(const Deck& deck, std::string_view key, const TableReader& table) {
  std::vector<std::size_t> columns;
  for (const std::string& name : deck.find<Names>(key).value_or(Names{})) {
    columns.push_back(deck.about(key, [&] { return table.column(name); }));
    if (std::ranges::count(columns, columns.back()) > 1)
      throw InputError("{} has {} twice", deck.describe(key), name);
  }
  return columns;
}

std::vector<std::size_t> choose_features(const Run& run, const TableReader& table, std::size_t target) {
  const Deck& deck = run.deck();
  std::vector<std::size_t> features = listed_columns(deck, "fit.features", table);
  if (std::ranges::contains(features, target))
    throw InputError("{} has the target", deck.describe("fit.features"));
  const std::vector<std::size_t> ignored = listed_columns(deck, "fit.ignore", table);
  for (std::size_t column = 0; column < table.columns().size() && !deck.gives("fit.features"); ++column) {
    if (table.columns()[column].empty()) {
      run.notice(fmt::format("column {} has no name, and is not used", column + 1));
    } else if (column != target && !std::ranges::contains(ignored, column)) {
      features.push_back(column);
    }
  }
  if (features.empty() || features.size() > most_features) {
    throw InputError("{} has {} features besides the target, and needs from 1 to {}",
                     deck.describe("fit.data"), features.size(), most_features);
  }
  std::set<std::string_view> distinct;
  for (const std::size_t column : features) {
    if (const std::string& name = table.columns()[column]; !distinct.insert(name).second)
      throw InputError("{} has several columns called {}", deck.describe("fit.data"), name);
  }
  return features;
}

/// Takes the present row, unless it has an empty cell and may be dropped.
class RowReader {
 public:
  RowReader(const Source& source, ClassLabels* labels, bool may_drop)
      : table_(*source.table),
        columns_(source.features),
        has_target_(source.target),
        labels_(labels),
        may_drop_(may_drop) {
    if (has_target_) columns_.push_back(*source.target);
  }

  bool read(double* row) const {
    const std::size_t numeric = columns_.size() - (has_target_ && labels_ != nullptr ? 1 : 0);
    bool is_whole = read_numbers(numeric, row);
    if (numeric < columns_.size())
      is_whole &= !std::isnan(row[numeric] = labels_->place_of(table_, columns_.back()));
    if (!has_target_) row[numeric] = NAN;
    for (std::size_t n = 0; !is_whole && n < columns_.size(); ++n) {
      const std::string& name = table_.columns()[columns_[n]];
      if (std::isinf(row[n])) throw InputError("{}: {} is not finite", table_.place(), name);
      if (std::isnan(row[n]) && !may_drop_)
        throw InputError("{}: {} has no value; fit.missing=drop leaves out such rows", table_.place(), name);
    }
    return is_whole;
  }

 private:
  bool read_numbers(std::size_t count, double* row) const {
    try {
      return table_.numbers(std::span(columns_).first(count), row);
    } catch (const InputError& error) {
      throw InputError("{}{}", error.what(), advice(count));
    }
  }

  /// For a column of words.
  std::string_view advice(std::size_t count) const {
    for (std::size_t n = 0; n < count; ++n) {
      if (table_.holds_numbers(columns_[n]) || table_.text(columns_[n]).empty()) continue;
      return has_target_ && n + 1 == columns_.size() ? "; labels need fit.loss=hinge or logistic"
                                                     : "; features must be numbers, so code this one as "
                                                       "columns of 0 and 1, or name it in fit.ignore";
    }
    return "";
  }

  const TableReader& table_;
  std::vector<std::size_t> columns_;  // the features, and then any target
  bool has_target_;
  ClassLabels* labels_;
  bool may_drop_;
};

SampleTable read_rows(const Run& run, Source& source, SampleNames names) {
  const Comm& comm = run.comm();
  const Deck& deck = run.deck();
  const std::size_t features = source.features.size(), width = features + 1;
  const std::int64_t room = source.table->share_rows(comm);
  if (comm.max(room) > INT_MAX)
    throw InputError("{} has over {} rows for a rank; use more ranks", source.path.string(), INT_MAX);
  require_memory(comm, 8.0 * static_cast<double>(room * (width + 1)), source.path.string());

  const bool has_classes = deck.get<std::string>("fit.loss") != "squared" && source.target;
  ClassLabels labels(names.classes);
  Buffer<double> values(room * width);
  std::vector<long> lines;
  lines.reserve(room);
  std::int64_t dropped = 0;
  comm.agree([&] {
    const RowReader reader(source, has_classes ? &labels : nullptr,
                           deck.get<std::string>("fit.missing") == "drop");
    while (!labels.overflows() && source.table->next()) {
      if (std::ssize(lines) == room) throw InputError("{} changed while it was read", source.path.string());
      reader.read(&values[lines.size() * width]) ? lines.push_back(source.table->line()) : void(++dropped);
    }
  });
  dropped = comm.sum(dropped);
  if (!comm.any(!lines.empty()))
    throw InputError("{} has no rows{}", source.path.string(), dropped > 0 ? " without an empty cell" : "");
  if (dropped > 0)
    run.notice(fmt::format("{}: rows with an empty cell are left out: {}", source.path.string(), dropped));

  if (has_classes) {
    if (names.classes.empty()) {
      names.classes = concerning(source.path.string() + ": " + names.target,
                                 [&] { return labels.settle(comm, deck.find<std::string>("fit.positive")); });
    }
    const std::vector<double> signs = labels.signs(names.classes);
    for (std::size_t at = features; at < lines.size() * width; at += width)
      values[at] = signs[static_cast<std::size_t>(values[at])];
  }
  Samples samples(comm, static_cast<int>(features), static_cast<int>(lines.size()), std::move(values));
  return {std::move(names), std::move(samples), std::move(lines), dropped, source.target.has_value()};
}

}  // namespace

SampleTable read_training_table(const Run& run) {
  const Deck& deck = run.deck();
  Source source{deck.get<std::filesystem::path>("fit.data")};
  const auto target = deck.get<std::string>("fit.target");
  SampleNames names;
  run.comm().agree([&] {
    const TableReader& table = source.table.emplace(source.path);
    source.target = deck.about("fit.target", [&] { return table.column(target); });
    source.features = choose_features(run, table, *source.target);
    for (const std::size_t column : source.features) names.features.push_back(table.columns()[column]);
    names.target = table.columns()[*source.target];
  });
  return read_rows(run, source, std::move(names));
}

SampleTable read_new_table(const Run& run, const SampleNames& names) {
  Source source{run.deck().get<std::filesystem::path>("fit.predict")};
  run.comm().agree([&] {
    const TableReader& table = source.table.emplace(source.path);
    for (const std::string& name : names.features) source.features.push_back(table.column(name));
    // A column for the target that has been left empty is not one to score against.
    if (const auto target = table.find(names.target); target && table.has_values(*target))
      source.target = target;
  });
  return read_rows(run, source, names);
}

}  // namespace equipart
