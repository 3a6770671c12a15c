#include "app/recorded_evolution.hpp"

#include <cmath>

namespace equipart {
namespace {

Quantity in_time(Quantity quantity) {
  quantity.in_time = true;
  return quantity;
}

}  // namespace

RecordedEvolution::RecordedEvolution(Run& run, const Landscape& land, const Model& model,
                                     Evolution& evolution, std::vector<double> times, Frames& frames,
                                     Results& results, OnlineRun* online)
    : run_(run),
      land_(land),
      model_(model),
      evolution_(evolution),
      times_(std::move(times)),
      frames_(frames),
      results_(results),
      online_(online),
      history_(model, online != nullptr ? online->gauges() : std::vector<Gauge>()) {}

std::vector<RecordedEvolution::Changing> RecordedEvolution::changing_fields() {
  const Quantity momentum{.name = "momentum", .description = "Momentum Π", .has_gaps = true};
  std::vector<Changing> fields{{in_time(quantities::resource), evolution_.resource()}};
  if (evolution_.momentum() != nullptr) fields.push_back({in_time(momentum), *evolution_.momentum()});
  if (land_.changing_density) fields.push_back({in_time(quantities::density), evolution_.density()});
  return fields;
}

double RecordedEvolution::next_snapshot() const {
  const auto next =
      stored_times_.empty() ? times_.begin() : std::ranges::upper_bound(times_, stored_times_.back());
  return next != times_.end() ? *next : INFINITY;
}

bool RecordedEvolution::advance() {
  if (evolution_.prepare()) return true;
  if (history_.empty()) history_.record(evolution_);
  const bool wrote = write_what_is_due();
  const double snapshot = next_snapshot();
  // A frame within rounding of a snapshot is taken with it.
  if (std::isinf(snapshot) ||
      !evolution_.advance(frames_.next_time() < snapshot * (1 - 1e-12) ? frames_.next_time() : snapshot))
    return wrote;
  history_.record(evolution_);
  write_what_is_due();
  return true;
}

bool RecordedEvolution::write_what_is_due() {
  const double now = evolution_.time();
  const auto frame_is_due = [&] { return frames_.next_time() <= now * (1 + 1e-12); };
  if (!frame_is_due() && next_snapshot() > now) return false;
  run_.timed(Phase::write, [&] {
    while (frame_is_due()) frames_.take(results_.cells(evolution_.resource()));
    if (next_snapshot() <= now) store_snapshot();
  });
  return true;
}

void RecordedEvolution::store_snapshot() {
  results_.append_time(stored_times_.emplace_back(evolution_.time()));
  for (const Changing& changing : changing_fields())
    results_.store(changing.quantity, results_.cells(changing.field));
}

double RecordedEvolution::share_done() const {
  return evolution_.share_prepared().value_or(history_.share_done(times_.back()));
}

void RecordedEvolution::keep(Archive& archive) {
  double end = times_.back(), now = evolution_.time();
  archive.scalars("end_and_time", end, now);
  archive.numbers("snapshot_times", stored_times_);
  if (archive.is_loading()) require_compatible_times(end, now);
  if (online_ != nullptr) online_->keep(archive, now);
  evolution_.keep(archive);
  history_.keep(archive);
  frames_.keep(archive);
  keep_snapshots(archive);
}

void RecordedEvolution::require_compatible_times(double saved_end, double now) const {
  const std::string key = run_.deck().describe("evolve.times");
  if (times_.back() < now)
    throw InputError("{} ends at {}, but the run has come to {}", key, times_.back(), now);
  for (const double time : times_) {
    if (time < now && !std::ranges::contains(stored_times_, time))
      throw InputError("{} has {}, which the run has passed without writing", key, time);
  }
  const bool plans_to_the_end = run_.deck().get<std::string>("evolve.kind") == "least-cost";
  if (times_.back() != saved_end && (plans_to_the_end || run_.deck().get<double>("output.frames") > 0)) {
    throw InputError("{} must still end at {}, since {} on that", key, saved_end,
                     plans_to_the_end ? "a least-cost path depends" : "the times of the frames depend");
  }
}

/// They pass between the result and the checkpoint one at a time.
void RecordedEvolution::keep_snapshots(Archive& archive) {
  for (std::size_t entry = 0; entry < stored_times_.size(); ++entry) {
    if (archive.is_loading()) results_.append_time(stored_times_[entry]);
    for (const Changing& changing : changing_fields()) {
      Field values =
          archive.is_loading() ? Field() : land_.grid.to_field(results_.stored(changing.quantity, entry));
      archive.field(fmt::format("snapshot_{}_{}", entry, changing.quantity.name), values);
      if (archive.is_loading()) results_.store(changing.quantity, results_.cells(values));
    }
  }
}

void RecordedEvolution::finish() {
  const std::vector<double> multipliers = run_.timed(Phase::solve, [&] { return evolution_.multipliers(); });
  run_.timed(Phase::write, [&] {
    if (stored_times_.empty() || stored_times_.back() < evolution_.time()) store_snapshot();
    if (!land_.changing_density) results_.add(quantities::density, results_.cells(land_.density));
    for (Changing& changing : changing_fields()) {
      changing.quantity.description += fmt::format(" at t = {:g}", evolution_.time());
      results_.show(changing.quantity, results_.cells(changing.field));
    }
    history_.add_to(results_);
    frames_.add_to(results_);
    results_.summarise(appraise(evolution_.density(), model_, evolution_.resource(), multipliers),
                       multipliers);
  });
  Summary& summary = results_.summary();
  summary.add("time", evolution_.time());
  summary.add("transport_cost", evolution_.moment().transport_cost);
  if (const auto total = evolution_.total_cost()) summary.add("total_cost", *total);
  summary.add("energy", evolution_.moment().energy());
  if (!std::isnan(history_.last_distance())) summary.add("distance", history_.last_distance());
  summary.add("steps", std::int64_t{evolution_.report().iterations});
  summary.add("rejected_steps", std::int64_t{evolution_.rejected_steps()});
  summary.add("budget_drift", history_.largest_drift());
  if (online_ != nullptr) online_->summarise(results_, evolution_);
  if (run_.deck().get<bool>("evolve.steady")) summary.add("steady", evolution_.has_stopped_steady());
}

}  // namespace equipart
