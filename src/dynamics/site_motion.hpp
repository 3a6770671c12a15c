#pragma once

#include "dynamics/forecast.hpp"
#include "dynamics/setting.hpp"

/// At given multipliers each site of a Hamiltonian field moves on its own:
///
///     dS/dt = v(Pi),   dPi/dt = F(S, t) - k v,   F = -(p L' + sum lambda_j f_j').
///
/// This is what its two integrators share.
namespace equipart {

/// What drives the sites through one step.
struct Drive {
  double step;
  std::array<const Field*, 3> densities;  ///< at its start, middle and end
  std::vector<Trend> multipliers;
  /// int dv/dPi over the sites that a budget ties together; infinite if none does.
  double tied_compliance = INFINITY;
};

/// The part of a step that one sweep covers, as fractions of it, and the fields that the sweep writes.
struct Leg {
  const Drive& drive;
  double from, to;
  Field &resource, &momentum;
  Field& give;  ///< how far S falls if a force of 1 holds it back throughout the step; 0 for a site at rest
                ///< on a wall
};

/// The sizes against which a site's errors are measured.
struct MotionScales {
  double tolerance;
  double floor;     ///< of S
  double energy;    ///< for each unit of measure
  double momentum;  ///< that carries this energy

  /// A site has met a wall once it is this near.
  double reach() const { return tolerance * floor; }

  /// Over the tolerance. It also counts the energy that the error in S holds, which is large near a steep
  /// wall.
  simd::Doubles error(simd::Doubles s, simd::Doubles s_error, simd::Doubles pi, simd::Doubles pi_error,
                      simd::Doubles force) const {
    const simd::Doubles s_size = simd::abs(s) + floor, pi_size = simd::abs(pi) + momentum;
    const simd::Doubles at_hand = energy / (momentum * momentum) * pi_size * pi_size;
    const simd::Doubles of_s = simd::abs(s_error) * (at_hand + s_size * simd::abs(force));
    return (of_s * pi_size + simd::abs(pi_error) * s_size * at_hand) /
           (tolerance * s_size * pi_size * at_hand);
  }
};

/// Evaluates F in a step. A density that changes is a parabola through its three values.
class ForceProgram : public SiteProgram {
 public:
  enum Output { force, curvature, trend, first_kink };  ///< F, -dF/dS, dF/dfraction
  enum Slot {
    resource_slot,
    fraction_slot,
    first_density_slot,
    first_multiplier_slot = first_density_slot + 3
  };

  explicit ForceProgram(const Setting& setting) : ForceProgram(setting, SiteTerms(setting.model())) {}

  int kinks() const { return kinks_; }
  int axis_slot(int axis) const { return first_axis_slot_ + axis; }
  void set_multipliers(std::span<const Trend> multipliers);

 private:
  ForceProgram(const Setting& setting, const SiteTerms& terms);

  int kinks_, first_axis_slot_;
};

/// Sums over the sites of a sweep, each with its weight.
template <class Number>
struct MotionSums {
  Number weight{};
  Number transport{};
  Number pace{};         ///< of the errors, which says what the next step should be
  Number liveliness{};   ///< of min(1, z^2), where z is the step over the site's own time scale
  Number compliance{};   ///< of w = dv/dPi. The next two are weighted by it
  Number impulse{};      ///< of the share of a steady force's impulse that friction leaves
  Number stiff_share{};  ///< of the share of such a force that the site's own spring takes up
  Number give{};
  Number contacts{};  ///< with a wall
  Number stops{};     ///< those of them that took energy

  static constexpr std::array members{
      &MotionSums::weight,     &MotionSums::transport, &MotionSums::pace,        &MotionSums::liveliness,
      &MotionSums::compliance, &MotionSums::impulse,   &MotionSums::stiff_share, &MotionSums::give,
      &MotionSums::contacts,   &MotionSums::stops};

  void add(const MotionSums<simd::Doubles>& packs) {
    simd::unrolled<members.size()>([&](int n) { this->*members[n] += simd::total(packs.*packs.members[n]); });
  }
};

/// A site's linear response over a step.
struct SiteResponse {
  using Doubles = simd::Doubles;
  /// Past this z^2 an explicit step is not stable.
  static constexpr double stiff = 9;

  Doubles compliance, curvature, impulse, give, z_squared;

  static SiteResponse of(double step, Doubles compliance, Doubles friction, Doubles curvature) {
    // Padé forms of (1 - e^-x) / x and of its integral, over one denominator.
    const Doubles w = compliance + 1e-200, x = step * friction * w,
                  c = simd::clamp(curvature, Doubles{}, simd::splat(1e60));
    const Doubles damping = 6 + x * (4 + x), loose = step * step * w * (3 + x), y = loose * c;
    const Doubles springing = damping * (damping + y) + y * y, share = 1 / (damping * springing);
    return {compliance, curvature, (6 + x) * springing * share, loose * (damping + y) * damping * share,
            step * step * w * c + x * x};
  }

  /// `weight` is 0 for the sites that do not count.
  void add_to(MotionSums<Doubles>& sums, Doubles weight) const {
    const Doubles pull = weight != 0 ? weight * compliance : Doubles{};
    const auto share = [](Doubles value) {
      return simd::clamp(value, Doubles{}, simd::splat(1.0));
    };  // never NaN
    sums.liveliness += weight * share(z_squared);
    sums.give += weight != 0 ? weight * give : Doubles{};
    sums.compliance += pull;
    sums.impulse += pull * share(impulse);
    sums.stiff_share += pull * share(give * curvature);
  }
};

}  // namespace equipart
