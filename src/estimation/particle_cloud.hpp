#pragma once

#include "equipart/numerics/random.hpp"
#include "equipart/space/archive.hpp"
#include "runtime/share.hpp"

namespace equipart {

/// A value for each of a rank's particles.
using Column = std::vector<double>;
/// A column for each parameter. A fixed one is held as the standard normal variable behind its prior.
using Positions = std::vector<Column>;

struct Particles {
  Positions positions{};
  Column log_total{};  ///< of the formula over the grid
  Column log_past{};   ///< the likelihood of the earlier events
  Column log_now{};    ///< that of the events being taken in

  std::vector<Column*> columns();
};

/// Weighted particles, spread evenly over ranks. Each draws from the random stream of its number, so the
/// ranks make no difference. Methods are collective.
class ParticleCloud : public Particles {
 public:
  /// Standard normal, with equal weights.
  ParticleCloud(const Comm& comm, std::int64_t count, std::size_t parameters, std::uint64_t seed);

  std::size_t size() const { return weights_.size(); }
  /// They sum to 1 over the ranks.
  const Column& weights() const { return weights_; }
  double mean(const Column& values) const;
  double mean_product(const Column& a, const Column& b) const;

  Column draw_normal() { return draw(&Random::normal); }
  Column draw_uniform() { return draw(&Random::uniform); }

  struct Weighing {
    Column weights;
    double log_mean;        ///< of the factors; not finite if they are all 0
    double effective_size;  ///< 1 / sum of the squares of the weights
  };
  /// What would come of multiplying the weights by exp(share * log_now).
  Weighing weigh(double share) const;
  void adopt(Column weights) { weights_ = std::move(weights); }
  /// Systematic resampling, which leaves equal weights.
  void resample();

  struct Proposal {
    Positions positions;
    Column log_correction;  ///< of Hastings
  };
  /// A step of Crank and Nicolson that keeps the normal law with the cloud's mean and covariance, given the
  /// parameters that are `held`. With a stride of 1 it is a fresh draw from that law.
  Proposal propose(double stride, const std::vector<bool>& held);

  void keep(Archive& archive);

 private:
  Column draw(double (Random::*law)());

  Comm comm_;
  Share share_;
  std::uint64_t seed_, draws_ = 0;
  Column weights_;
};

}  // namespace equipart
