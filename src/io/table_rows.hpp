#pragma once

#include <limits>

#include "equipart/runtime/comm.hpp"
#include "io/text_fields.hpp"

namespace equipart {

/// The rows of a file. One goes on over the next line while a quote is open.
class TableRows {
 public:
  TableRows(const std::filesystem::path& path, char separator) : lines_(path), separator_(separator) {}

  /// Passes over empty rows. False if none is left. Throws InputError.
  bool next();
  /// Collective. Of the rows to come in a file of this size, a rank keeps those that begin in its part of the
  /// bytes. Returns how many lines do.
  long share(const Comm& comm, std::int64_t bytes);

  std::vector<std::string_view> fields;
  long line = 0;
  bool starts_with_quote = false;
  bool skips_comments = false;  ///< lines that begin with "# ", as NumPy writes a footer

 private:
  Lines lines_;
  char separator_;
  std::string joined_;
  std::int64_t end_ = std::numeric_limits<std::int64_t>::max();  // no row begins at this byte or later
};

}  // namespace equipart
