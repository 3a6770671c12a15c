#include "io/table_rows.hpp"

#include <algorithm>

#include "equipart/runtime/error.hpp"
#include "runtime/share.hpp"

namespace equipart {

bool TableRows::next() {
  constexpr std::size_t longest_row = 1 << 26;
  std::optional<std::string_view> text;
  do text = lines_.offset() < end_ ? lines_.next() : std::nullopt;
  while (text && (is_blank(*text) || (skips_comments && text->starts_with("# "))));
  if (!text) return false;
  line = lines_.number();
  starts_with_quote = text->starts_with('"');
  if (split_fields(*text, separator_, fields)) return true;
  std::size_t bytes_split = 0;  // in vain
  for (joined_ = *text; (text = lines_.next()) && joined_.size() + bytes_split < longest_row;) {
    (joined_ += '\n') += *text;
    if (std::ranges::count(*text, '"') % 2 == 0) continue;
    if (split_fields(joined_, separator_, fields)) return true;
    bytes_split += joined_.size();
  }
  throw InputError("a quote on line {} is never closed", line);
}

long TableRows::share(const Comm& comm, std::int64_t bytes) {
  const std::int64_t first = lines_.offset();
  const Share own(comm, bytes - first);
  const std::int64_t begin = first + own.first, end = begin + own.size;
  const long above = lines_.number();
  long count = 0;
  bool has_open_quote = false;
  comm.agree([&] {
    lines_.seek(begin, 0);
    for (std::optional<std::string_view> text; lines_.offset() < end && (text = lines_.next()); ++count)
      has_open_quote |= text->contains('"') && !split_fields(*text, separator_, fields);
  });
  const long before = above + static_cast<long>(comm.sum_before(static_cast<double>(count)));
  // Where a cell may span lines, only reading from the top shows which of them begin a row.
  const bool must_skim = comm.any(has_open_quote);
  comm.agree([&] {
    must_skim ? lines_.seek(first, above) : lines_.seek(begin, before);
    for (end_ = begin; next();) continue;
  });
  end_ = end;
  return count;
}

}  // namespace equipart
