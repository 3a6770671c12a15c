#include "equipart/estimation/particle_filter.hpp"

#include "equipart/model/changing_density.hpp"
#include "equipart/runtime/memory.hpp"
#include "estimation/particle_formulas.hpp"

namespace equipart {
namespace {

constexpr double least_effective_size = 10;
constexpr double kernel_stride = 0.25;  // Liu and West's discount of 0.94

/// Each resampling adds a variance of about 1 / (effective size) posterior variances to the mean of a
/// parameter that no noise renews, and a like error to the logarithm of its spread. Against Kalman filters,
/// this sum leaves errors of about 0.4 deviations in the mean and 30% in the spread.
constexpr double max_sampling_variance = 0.125;

/// For each parameter: whether its law of drift uses noise, or a parameter whose law does.
std::vector<bool> find_noisy_parameters(const ParticleModel& model) {
  std::vector<bool> is_noisy(model.parameters.size());
  std::vector<std::string> sources{ParticleModel::noise_name};
  for (std::size_t next = 0; next < sources.size(); ++next) {
    for (std::size_t j = 0; j < is_noisy.size(); ++j) {
      const ParticleModel::Parameter& parameter = model.parameters[j];
      if (is_noisy[j] || !parameter.drift || !parameter.drift->uses(sources[next])) continue;
      is_noisy[j] = true;
      sources.push_back(parameter.name);
    }
  }
  return is_noisy;
}

/// Those inside that have weight, in the order of their times. A density that is scaled over the cells must
/// be read at their centres too, or a peak between them would seem more likely than any density can be.
Events usable_events(const Grid& grid, const EventSource& source, bool at_centres, EventCount& count) {
  struct Event {
    double time, weight;
    std::array<double, 3> place{};
  };
  std::vector<Event> kept;
  source([&](const Events& batch) {
    const std::vector<Landing> landings = land(grid, batch);
    for (std::size_t n = 0; n < batch.size(); ++n) {
      count.add(landings[n]);
      if (!landings[n].is_inside || batch.weight(n) == 0) continue;
      Event& event =
          kept.emplace_back(Event{batch.times.empty() ? kept.size() + 1.0 : batch.times[n], batch.weight(n)});
      for (int axis = 0; axis < grid.dimension(); ++axis)
        event.place[axis] =
            at_centres ? grid.geometry().centre(axis, landings[n].cell[axis]) : batch.places[axis][n];
    }
  });
  std::ranges::stable_sort(kept, {}, &Event::time);
  Events events;
  for (const Event& event : kept) {
    events.times.push_back(event.time);
    events.weights.push_back(event.weight);
    for (int axis = 0; axis < grid.dimension(); ++axis) events.places[axis].push_back(event.place[axis]);
  }
  return events;
}

}  // namespace

struct ParticleFilter::State {
  State(const Grid& grid, const ParticleModel& given, const EventSource& source, ParticleOptions options)
      : comm(grid.comm()),
        model(given),
        particle_count(static_cast<double>(options.particles)),
        events(usable_events(grid, source, !given.is_normalised, count)),
        formulas(grid, given),
        cloud(comm, options.particles, given.parameters.size(), options.seed) {
    for (const auto& parameter : model.parameters) drifting.push_back(parameter.drift.has_value());
    formulas.start(cloud.positions);
    history.means.resize(drifting.size());
    history.deviations.resize(drifting.size());
  }

  std::size_t end_of_time(std::size_t event) const {
    return std::ranges::upper_bound(events.times, events.times[event]) - events.times.begin();
  }

  void drift(ParticleCloud& moved, double time, double gap) {
    if (!model.drifts()) return;
    Positions noise;
    for (const bool drifts : drifting) noise.push_back(drifts ? moved.draw_normal() : Column(moved.size()));
    formulas.drift(moved.positions, noise, time, gap);
  }

  /// The log likelihood of the events from `begin` up to `end`. The particles' totals must be those for the
  /// events before, and are kept up to date.
  Column score(Particles& particles, std::size_t begin, std::size_t end) {
    const bool changes = model.drifts() || model.density.uses(time_name);
    Column sums(cloud.size());
    while (begin < end) {
      if (changes || begin == 0)
        particles.log_total = formulas.log_totals(particles.positions, events.times[begin]);
      const std::size_t last = changes ? end_of_time(begin) : end;
      formulas.add_log_likelihood(particles, events, begin, last, sums);
      begin = last;
    }
    return sums;
  }

  /// The share of the present events, up to `most`, that leaves about half of the particles effective.
  double bearable_share(double most) const {
    double low = 0, high = most;
    for (int halving = 0; halving < 60 && high - low > 0.05 * high; ++halving) {
      const double middle = (low + high) / 2;
      (cloud.weigh(middle).effective_size < particle_count / 2 ? high : low) = middle;
    }
    return high;
  }

  /// One Metropolis move, for the posterior with the share `taken` of the present events. Returns the share
  /// of the particles that moved.
  double move_once(double taken) {
    auto proposal = cloud.propose(stride, drifting);
    Particles proposed{std::move(proposal.positions)};
    proposed.log_past = score(proposed, 0, next);
    proposed.log_now = score(proposed, next, end_of_time(next));
    const auto log_posterior = [&](const Particles& particles, std::size_t i) {
      double sum = particles.log_past[i] + taken * particles.log_now[i];
      for (const Column& z : particles.positions) sum -= z[i] * z[i] / 2;
      return sum;
    };
    const Column chances = cloud.draw_uniform();
    const std::vector<Column*> from = proposed.columns(), to = cloud.columns();
    double moved = 0;
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      if (std::log(chances[i]) <
          log_posterior(proposed, i) - log_posterior(cloud, i) + proposal.log_correction[i]) {
        for (std::size_t j = 0; j < to.size(); ++j) (*to[j])[i] = (*from[j])[i];
        ++moved;
      }
    }
    return comm.sum(moved) / particle_count;
  }

  /// Moves go on until the mean square of the way is about the posterior's variance.
  void rejuvenate(double taken) {
    constexpr int most_moves = 12;
    cloud.resample();
    ++resamplings;
    if (model.drifts()) {
      cloud.positions = cloud.propose(kernel_stride, find_noisy_parameters(model)).positions;
      return;
    }
    double travelled = 0;
    for (int move = 0; move < most_moves && travelled < 1.5; ++move) {
      const double moved = move_once(taken);
      travelled += moved * stride * stride;
      stride = std::min(stride * std::exp(2 * (moved - 0.3)), 1.0);
    }
  }

  /// Returns the least effective size on the way.
  double take_in_events() {
    double least = particle_count;
    for (double left = 1; left > 0;) {
      double share = left;
      auto weighing = cloud.weigh(share);
      if (!std::isfinite(weighing.log_mean)) {
        throw InputError(
            "at the time {:.10g} an event is impossible for every particle: the density is 0 there, or is "
            "negative or not finite. Widen the priors, or add a uniform part to the formula",
            events.times[next]);
      }
      const bool is_depleted = weighing.effective_size < particle_count / 2;
      if (is_depleted && !model.drifts()) weighing = cloud.weigh(share = bearable_share(left));
      left -= share;
      log_evidence += weighing.log_mean;
      least = std::min(least, weighing.effective_size);
      cloud.adopt(std::move(weighing.weights));
      if (is_depleted) rejuvenate(1 - left);
    }
    return least;
  }

  void step() {
    const double time = events.times[next];
    drift(cloud, time, next > 0 ? time - events.times[next - 1] : 0);
    cloud.log_now = score(cloud, next, end_of_time(next));
    history.effective_size.push_back(take_in_events());
    std::ranges::transform(cloud.log_past, cloud.log_now, cloud.log_past.begin(), std::plus());
    next = end_of_time(next);
    record(time);
  }

  void record(double time) {
    history.times.push_back(time);
    history.events.push_back(static_cast<double>(next));
    history.log_evidence.push_back(log_evidence);
    Positions values = formulas.values(cloud.positions);
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double mean = history.means[j].emplace_back(cloud.mean(values[j]));
      for (double& value : values[j]) value -= mean;
      history.deviations[j].push_back(std::sqrt(cloud.mean_product(values[j], values[j])));
    }
  }

  Comm comm;
  ParticleModel model;
  double particle_count;
  EventCount count;
  Events events;
  ParticleFormulas formulas;
  ParticleCloud cloud;
  std::vector<bool> drifting;
  ParticleHistory history;
  std::size_t next = 0;  // the first event that is not taken in
  double log_evidence = 0, stride = 1;
  std::int64_t resamplings = 0;
};

ParticleFilter::ParticleFilter(const Grid& grid, const ParticleModel& model, const EventSource& events,
                               ParticleOptions options) {
  if (model.parameters.empty()) throw InputError("the model has no parameters");
  if (options.particles < 100 || options.particles > 1'000'000'000)
    throw InputError("the number of particles must be from 100 to 1e9");
  const double columns = 5.0 * model.parameters.size() + 12;
  const double doubles =
      options.particles * (2 + columns / grid.comm().size()) + 5.0 * grid.measure()->global_size();
  require_memory(grid.comm(), doubles * sizeof(double),
                 fmt::format("a filter of {} particles", options.particles));
  state_ = std::make_unique<State>(grid, model, events, options);
}

ParticleFilter::~ParticleFilter() = default;

bool ParticleFilter::advance() {
  if (state_->next == state_->events.size()) return false;
  state_->step();
  return true;
}

double ParticleFilter::share_done() const { return 1.0 * state_->next / state_->events.size(); }

void ParticleFilter::keep(Archive& archive) {
  State& state = *state_;
  archive.scalars("filter", state.next, state.log_evidence, state.stride, state.resamplings);
  state.cloud.keep(archive);
  ParticleHistory& kept = state.history;
  archive.numbers("history_time", kept.times);
  archive.numbers("history_events", kept.events);
  archive.numbers("history_log_evidence", kept.log_evidence);
  archive.numbers("history_effective_size", kept.effective_size);
  for (std::size_t j = 0; j < kept.means.size(); ++j) {
    archive.numbers(fmt::format("history_mean_{}", j), kept.means[j]);
    archive.numbers(fmt::format("history_deviation_{}", j), kept.deviations[j]);
  }
}

EventCount ParticleFilter::count() const { return state_->count; }
const ParticleHistory& ParticleFilter::history() const { return state_->history; }
std::int64_t ParticleFilter::resamplings() const { return state_->resamplings; }

SolveReport ParticleFilter::report() const {
  const std::vector<double>& sizes = history().effective_size;
  SolveReport report{static_cast<int>(sizes.size())};
  if (const auto least = std::ranges::min_element(sizes);
      least != sizes.end() && *least < least_effective_size) {
    report.shortfall = fmt::format(
        "at the time {:.10g} the weights rested on {:.2g} particles; use more of them, or priors and a drift "
        "that suit the events",
        history().times[least - sizes.begin()], *least);
  }
  const ParticleModel& model = state_->model;
  if (!report.converged() || !model.drifts() || !std::ranges::contains(find_noisy_parameters(model), false))
    return report;
  double sampling_variance = 0;
  for (const double size : sizes) sampling_variance += size < state_->particle_count / 2 ? 1 / size : 0;
  if (sampling_variance > max_sampling_variance) {
    report.shortfall = fmt::format(
        "after {} resamplings, the means of the parameters without noise may be off by {:.2g} of their true "
        "standard "
        "deviations, and their spreads are not reliable; these events need about {:.0f} particles",
        resamplings(), std::sqrt(sampling_variance),
        1000 * std::ceil(2e-3 * state_->particle_count * sampling_variance / max_sampling_variance));
  }
  return report;
}

ParticleFilter::Sample ParticleFilter::sample() {
  Sample all{state_->formulas.values(state_->cloud.positions), state_->comm.gather(state_->cloud.weights())};
  for (Column& values : all.values) values = state_->comm.gather(values);
  return all;
}

Field ParticleFilter::predictive(std::optional<double> ahead) {
  const std::vector<double>& times = history().times;
  const double gap =
      ahead.value_or(times.size() > 1 ? (times.back() - times.front()) / (times.size() - 1) : 1);
  ParticleCloud later = state_->cloud;
  state_->drift(later, times.back() + gap, gap);
  return state_->formulas.mixture(later.positions, later.weights(), times.back() + gap);
}

}  // namespace equipart
