#include "equipart/forest/census.hpp"

#include <map>
#include <numeric>
#include <ranges>

#include "equipart/space/halo.hpp"
#include "forest/tally.hpp"
#include "numerics/simd.hpp"

// Each rank joins its rows of trees into stands. Only the stands that touch another rank's go to rank 0, to
// be joined there.

namespace equipart {
namespace {

/// Sets that can be joined, each with the sum of its members' tallies.
class Unions {
 public:
  std::size_t size() const { return parents_.size(); }
  void add(Tally tally) {
    parents_.push_back(size());
    tallies_.push_back(tally);
  }
  std::size_t root(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(std::size_t a, std::size_t b) {
    const auto [first, later] = std::minmax({root(a), root(b)});
    if (first != later) tallies_[parents_[later] = first] += take(later);
  }
  /// Leaves it empty.
  Tally take(std::size_t root) { return std::exchange(tallies_[root], {}); }

 private:
  std::vector<std::size_t> parents_;
  std::vector<Tally> tallies_;
};

/// The unbroken rows of trees on this rank. Each is the member of `stands` with its number.
class Rows {
 public:
  Rows(const Grid& grid, const Field& density, const Field& trees)
      : owned_(grid.owned()), starts_(owned_.count() / owned_[0].size() + 1) {
    for (const CellRun& run : grid.runs()) {
      const double *first = trees.data() + run.first_site, *last = first + run.i.size();
      for (const double *begin = first, *end = first; (begin = std::find(end, last, 1)) != last;) {
        end = std::find(begin, last, 0);
        const std::size_t site = begin - trees.data();
        const auto length = static_cast<int>(end - begin), i = run.i.begin + static_cast<int>(begin - first);
        const double sum = simd::sum(length, [&](int n) { return simd::load(density.data() + site + n); });
        stands.add({1.0 * length, sum * *density.measure().weights(site)});
        spans_.push_back({i, i + length});
        ++starts_[line(run.j, run.k) + 1];
      }
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for_each_row(owned_, [&](int j, int k) {
      if (j > owned_[1].begin) join_lines(line(j, k), line(j - 1, k));
      if (k > owned_[2].begin) join_lines(line(j, k), line(j, k - 1));
    });
  }

  /// The stand of each tree in the box, counted from `first`, and 0 where there is none.
  Block<double> names_on(const Box& box, double first) {
    Block<double> names(box);
    for_each_row(box, [&](int j, int k) {
      for (std::size_t row = starts_[line(j, k)]; row < starts_[line(j, k) + 1]; ++row) {
        if (const Range i = spans_[row] & box[0]; i.size() > 0)
          std::fill_n(names.at(i.begin, j, k), i.size(), first + static_cast<double>(stands.root(row)));
      }
    });
    return names;
  }

  Unions stands;

 private:
  std::size_t line(int j, int k) const {
    return (j - owned_[1].begin) + static_cast<std::size_t>(k - owned_[2].begin) * owned_[1].size();
  }

  void join_lines(std::size_t one, std::size_t other) {
    for (std::size_t a = starts_[one], b = starts_[other]; a < starts_[one + 1] && b < starts_[other + 1];
         ++(spans_[a].end < spans_[b].end ? a : b)) {
      if ((spans_[a] & spans_[b]).size() > 0) stands.join(a, b);
    }
  }

  Box owned_;
  std::vector<std::size_t> starts_;  // of each line's rows
  std::vector<Range> spans_;
};

/// The stands that may go on past a rank's faces, by names that all ranks know.
struct Border {
  struct Stand {
    double name;
    Tally tally;
  };
  std::vector<Stand> stands;
  std::vector<std::array<double, 2>> contacts;
};

/// Takes those stands out of `rows`.
Border border_of(const Partition& partition, Rows& rows) {
  const double first = 1 + partition.comm().sum_before(static_cast<double>(rows.stands.size()));
  const Box owned = partition.owned();
  Border border;
  for (int axis = 0; axis < 3; ++axis) {
    if (partition.parts(axis) == 1) continue;
    const auto layer = [](int index) { return Range{index, index + 1}; };
    const Block<double> bottom = rows.names_on(owned.with(axis, layer(owned[axis].begin)), first),
                        top = rows.names_on(owned.with(axis, layer(owned[axis].end - 1)), first);
    const Wanted layer_below = [&](int along, int part) {
      return along == axis ? layer(partition.range(along, part).begin - 1) : partition.range(along, part);
    };
    Block<double> below(wanted_box(partition, layer_below));
    exchange(partition, top, layer_below, below);
    for (std::size_t n = 0; n < top.box().count(); ++n) {
      const std::array contact{bottom.data()[n], below.data()[n]};
      if (contact[0] * contact[1] > 0 && (border.contacts.empty() || border.contacts.back() != contact))
        border.contacts.push_back(contact);
      for (const double name : {bottom.data()[n], top.data()[n]}) {
        const Tally tally = name > 0 ? rows.stands.take(static_cast<std::size_t>(name - first)) : Tally{};
        if (tally.size > 0) border.stands.push_back({name, tally});
      }
    }
  }
  return border;
}

Unions joined_on_root(const Comm& comm, const Border& border) {
  std::vector<Border::Stand> stands = comm.gather(border.stands);
  std::ranges::sort(stands, {}, &Border::Stand::name);
  Unions unions;
  for (const Border::Stand& stand : stands) unions.add(stand.tally);
  const auto place = [&](double name) {
    return std::ranges::lower_bound(stands, name, {}, &Border::Stand::name) - stands.begin();
  };
  for (const auto& [one, other] : comm.gather(border.contacts)) unions.join(place(one), place(other));
  return unions;
}

class SizeTable {
 public:
  void add(const SizeClass& more) {
    SizeClass& all = classes_[more.size];
    all = {more.size, all.stands + more.stands, all.chance + more.chance,
           all.chance_squares + more.chance_squares};
  }
  void add(Unions& stands) {
    for (std::size_t n = 0; n < stands.size(); ++n) {
      if (const auto [size, chance] = stands.take(n); size > 0) add({size, 1, chance, chance * chance});
    }
  }
  std::vector<SizeClass> classes() const {
    return classes_ | std::views::values | std::ranges::to<std::vector>();
  }

 private:
  std::map<double, SizeClass> classes_;
};

}  // namespace

void require_forest(const Field& trees) {
  require_values(trees, "the forest", "it must be 1 for a tree or 0 for none",
                 [](double value) { return value == 0 || value == 1; });
}

Census take_census(const Grid& grid, const Field& density, const Field& trees) {
  require_forest(trees);
  const Comm& comm = grid.comm();
  Rows rows(grid, density, trees);
  Unions crossing = joined_on_root(comm, border_of(grid.partition(), rows));
  SizeTable own, all;
  own.add(rows.stands);
  own.add(crossing);
  for (const SizeClass& some : comm.gather(own.classes())) all.add(some);

  Census census{.sites = grid.measure()->global_size(), .classes = all.classes()};
  comm.broadcast(census.classes);
  for (const SizeClass& some : census.classes) {
    census.stands += std::llround(some.stands);
    census.trees += std::llround(some.stands * some.size);
    census.mean_event += some.size * some.chance;
  }
  census.yield = std::max(static_cast<double>(census.trees) - census.mean_event, 0.0) /
                 static_cast<double>(census.sites);
  return census;
}

}  // namespace equipart
