#pragma once

#include "allocation/multipliers.hpp"
#include "dynamics/setting.hpp"

namespace equipart {

/// Brings a Hamiltonian field back to its constraints in place, as RATTLE does: S to the budgets along give
/// f_j', and Pi along f_j' until int f_j' (v - g . grad S) = 0.
class Projection {
 public:
  struct Target {
    Field &resource, &momentum;
    const Field& give;   ///< a site with 0 is left alone
    const Field* drift;  ///< -g . grad S, or null
    /// If not 0, a site's share of an impulse is its give over this. A stiff site would only ring with a full
    /// share.
    double mean_give = 0;

    simd::Doubles share_of_impulse(simd::Doubles site_give) const {
      return mean_give != 0 ? site_give * (1 / mean_give)
                            : (site_give != 0 ? simd::splat(1.0) : simd::Doubles{});
    }
  };

  /// For each constraint, the multiplier that acts on S and the impulse that acts on Pi. Those of an
  /// inequality keep their sign.
  struct Reactions {
    std::vector<double> multipliers, impulses;
  };

  struct Outcome {
    Reactions reactions{};
    double moved = 0;   ///< the root mean square of the change in S, relative to |S| plus the floor
    double kicked = 0;  ///< that of the change in Pi
    double kinetic_energy = 0;
    double first_leak = 0;  ///< the largest relative rate at which a budget was being broken before
  };

  explicit Projection(const Setting& setting);

  /// Collective. `felt` are the reactions that the state has already had. Nothing if the constraints cannot
  /// be met.
  std::optional<Outcome> onto_constraints(const Target& target, const Reactions& felt);
  /// Collective. The same for Pi alone.
  std::optional<Outcome> along_constraints(const Target& target, std::vector<double> impulses);

 private:
  std::optional<Outcome> project(const Target& target, const Reactions& felt, bool moves);
  void pass(const Target& target, const Reactions& next);
  void change(const Target& target, const Reactions& next, std::size_t first, int count,
              std::array<double, 3>& sums);

  const Setting& setting_;
  TermProgram program_;
  Outcome outcome_;
  Spending spending_, leak_;  // of int f_j, and of its rate
};

}  // namespace equipart
