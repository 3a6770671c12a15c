#pragma once

#include <optional>

#include "equipart/facility/surface.hpp"
#include "equipart/runtime/report.hpp"
#include "equipart/space/events.hpp"
#include "equipart/space/long_solver.hpp"

namespace equipart::facility {

/// Shows the weighted points that this rank holds, a batch at a time, in the grid's coordinates and within
/// its box. Any rank may hold any of them. It may be called again.
using Demand = std::function<void(const std::function<void(const Events&)>& visit)>;

struct Options {
  static constexpr int most_facilities = 20'000'000;

  std::int64_t count = 1;         ///< of new facilities
  int power = 1;                  ///< 1 for medians, 2 for means
  std::vector<Place> existing{};  ///< held fixed, in the grid's coordinates
  bool is_confined = true;        ///< whether new ones must lie in the grid's box and mask
  /// The seeds have the density p^this. If absent: the theory's.
  std::optional<double> seed_exponent{};
  bool relocates = true;  ///< whether to try moving the least useful facilities to where they are needed
  /// It ends when a pass gains less than this share of the cost. If absent: 3e-10 for each point, up to 2e-4.
  std::optional<double> tolerance{};
  std::uint64_t seed = 0;
};

/// The existing facilities come first, and then the new ones by x, y and z. All ranks have the same.
struct Plan {
  std::vector<Place> sites{};            ///< in the grid's coordinates
  std::vector<double> populations{};     ///< the weight that is nearest to each
  std::vector<double> mean_distances{};  ///< NaN for one that serves nobody
  std::vector<double> max_distances{};
  double mean_distance = 0;
  double cost = 0;  ///< the mean of distance^power
  SolveReport report{};
};

/// Finds facilities c that are a good local minimum of
///
///     sum_i w_i min_j distance(x_i, c_j)^power / sum_i w_i
///
/// from seeds with the theory's density. Every method is collective.
class Placement final : public LongSolver {
 public:
  // Both throw InputError if an option is out of range, or there are more new facilities than populated
  // places.

  /// For the centres of the cells, each weighing density x volume. The density integrates to 1. It and the
  /// grid must outlive the placement.
  Placement(const Grid& grid, const Surface& surface, const Field& density, Options options);
  Placement(const Grid& grid, const Surface& surface, const Demand& demand, Options options);
  ~Placement() override;

  bool advance() override;
  double share_done() const override;
  void keep(Archive& archive) override;

  [[nodiscard]] Plan plan() const;

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

}  // namespace equipart::facility
