#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <limits>
#include <vector>

#include "equipart/numerics/random.hpp"
#include "equipart/runtime/comm.hpp"
#include "equipart/runtime/error.hpp"

namespace equipart {

/// The temperature, in units of energy, when a share of the steps has been taken.
using Schedule = std::function<double(double share)>;

// These throw InputError unless hot >= cold > 0, both finite.

/// T = hot (cold / hot)^share.
[[nodiscard]] Schedule geometric_cooling(double hot, double cold);
/// T falls in a straight line.
[[nodiscard]] Schedule linear_cooling(double hot, double cold);
/// 1 / T rises in a straight line, so most steps are cold.
[[nodiscard]] Schedule inverse_cooling(double hot, double cold);

struct AnnealOptions {
  Schedule schedule;
  std::int64_t steps = 100000;
  /// It ends early after this many steps without a new best, all within twice the last temperature.
  std::int64_t patience = std::numeric_limits<std::int64_t>::max();
  std::uint64_t seed = 0;
};

/// A state that can weigh a small change without making it.
template <class System>
concept Annealable = requires(System system, Random& random) {
  { system.energy() } -> std::convertible_to<double>;
  { system.propose(random) } -> std::convertible_to<double>;  // the change in energy; NaN is refused
  system.accept();                                            // makes the change last proposed
  system.keep_as_best();                                      // the state is the lowest so far
};

/// The Metropolis rule: a change is made if log u < -change / T.
inline bool is_accepted(double change, double temperature, Random& random) {
  constexpr double least_log_u = -37;
  return change <= 0 ||
         (-change > least_log_u * temperature && temperature * std::log(random.uniform()) < -change);
}

/// Simulated annealing on one rank, in as many portions as the caller likes.
class Annealer {
 public:
  /// All that it remembers.
  struct Course {
    std::int64_t step = 0;
    std::int64_t last_hope = 0;  ///< the last step that was warm, or found a new best
    double best_energy = std::numeric_limits<double>::infinity();
  };

  explicit Annealer(AnnealOptions options, std::uint64_t replica = 0)
      : options_(std::move(options)), random_(options_.seed, replica) {}

  Course& course() { return course_; }
  double share_done() const {
    return static_cast<double>(course_.step) / static_cast<double>(std::max<std::int64_t>(options_.steps, 1));
  }
  bool has_ended() const {
    return course_.step >= options_.steps || course_.step - course_.last_hope >= options_.patience;
  }

  /// Takes up to `steps` more.
  template <Annealable System>
  void advance(System& system, std::int64_t steps) {
    constexpr std::int64_t steps_at_one_temperature = 16;
    constexpr int log2_draws = 24;  // set aside for each step
    const double cold = 2 * options_.schedule(1);
    double temperature = options_.schedule(share_done());
    note_if_best(system);
    for (; steps > 0 && !has_ended(); --steps) {
      if (course_.step % steps_at_one_temperature == 0) temperature = options_.schedule(share_done());
      Random random = random_.from(static_cast<std::uint64_t>(course_.step++) << log2_draws);
      if (temperature > cold) course_.last_hope = course_.step;
      if (!is_accepted(system.propose(random), temperature, random)) continue;
      system.accept();
      note_if_best(system);
    }
  }

 private:
  template <class System>
  void note_if_best(System& system) {
    if (!(system.energy() < course_.best_energy)) return;
    course_.best_energy = system.energy();
    course_.last_hope = course_.step;
    system.keep_as_best();
  }

  AnnealOptions options_;
  Random random_;
  Course course_;
};

template <class State>
struct Annealed {
  State state;  ///< the best that was met
  double energy;
  std::int64_t steps;
};

/// Looks for the state of least energy(state), on one rank. move(state, random) changes a state a little;
/// anneal_moves.hpp has some. Each step copies the state, so a large one is better made Annealable.
template <std::copyable State, class Energy, class Move>
[[nodiscard]] Annealed<State> anneal(const State& start, const Energy& energy, const Move& move,
                                     const AnnealOptions& options, std::uint64_t replica = 0) {
  struct Walk {
    double energy() const { return now; }
    double propose(Random& random) {
      change(trial = state, random);
      tried = weigh(trial);
      return tried == now ? 0 : tried - now;  // so that it can cross states of infinite energy
    }
    void accept() {
      std::swap(state, trial);
      now = tried;
    }
    void keep_as_best() { best = state; }

    const Energy& weigh;
    const Move& change;
    State state, trial, best;
    double now, tried = 0;
  } walk{energy, move, start, start, start, static_cast<double>(energy(start))};
  if (std::isnan(walk.now)) throw InputError("the energy of the starting state is NaN");
  Annealer annealer(options, replica);
  annealer.advance(walk, options.steps);
  return {std::move(walk.best), annealer.course().best_energy, annealer.course().step};
}

template <class State>
struct Replicas {
  Annealed<State> best;
  std::vector<double> energies;  ///< of each replica
};

/// Collective. Independent replicas, shared among the ranks, with the same result on any number of them.
/// A vector of numbers is sent from the rank that found it. Any other state cannot be sent, so the other
/// ranks repeat the best replica.
template <std::copyable State, class Energy, class Move>
[[nodiscard]] Replicas<State> anneal_replicas(const Comm& comm, int count, const State& start,
                                              const Energy& energy, const Move& move,
                                              const AnnealOptions& options) {
  if (count < 1) throw InputError("there must be at least one replica, not {}", count);
  Replicas<State> all{{start, 0, 0}, std::vector<double>(count)};
  comm.agree([&] {
    for (int replica = comm.rank(); replica < count; replica += comm.size()) {
      Annealed<State> found = anneal(start, energy, move, options, replica);
      all.energies[replica] = found.energy;
      if (replica == comm.rank() || found.energy < all.best.energy) all.best = std::move(found);
    }
  });
  comm.reduce(std::span(all.energies), MPI_SUM);
  const auto winner = static_cast<int>(std::ranges::min_element(all.energies) - all.energies.begin());
  const int finder = winner % comm.size();
  if constexpr (requires { comm.broadcast(all.best.state, finder); }) {
    comm.broadcast(all.best.state, finder);
    all.best.energy = all.energies[winner];
    all.best.steps = comm.sum(comm.rank() == finder ? all.best.steps : 0);
  } else if (comm.rank() != finder) {
    all.best = anneal(start, energy, move, options, winner);
  }
  return all;
}

}  // namespace equipart
