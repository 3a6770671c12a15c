#include "estimation/particle_cloud.hpp"

#include <algorithm>
#include <numeric>

namespace equipart {
namespace {

void add_multiple(Column& target, double factor, const Column& values) {
  for (std::size_t i = 0; i < target.size(); ++i) target[i] += factor * values[i];
}

}  // namespace

std::vector<Column*> Particles::columns() {
  std::vector<Column*> all{&log_total, &log_past, &log_now};
  for (Column& column : positions) all.push_back(&column);
  return all;
}

ParticleCloud::ParticleCloud(const Comm& comm, std::int64_t count, std::size_t parameters, std::uint64_t seed)
    : comm_(comm), share_(comm, count), seed_(seed), weights_(share_.size, 1.0 / count) {
  for (Column* column : columns()) column->resize(size());
  while (positions.size() < parameters) positions.push_back(draw_normal());
}

Column ParticleCloud::draw(double (Random::*law)()) {
  Column values(size());
  for (std::size_t i = 0; i < size(); ++i) values[i] = (Random(seed_, share_.first + i).from(draws_).*law)();
  draws_ += 2;
  return values;
}

double ParticleCloud::mean(const Column& values) const { return mean_product(values, Column(size(), 1)); }

/// A particle without weight may have drifted to values that are not numbers.
double ParticleCloud::mean_product(const Column& a, const Column& b) const {
  double sum = 0;
  for (std::size_t i = 0; i < size(); ++i) sum += weights_[i] > 0 ? weights_[i] * a[i] * b[i] : 0;
  return comm_.sum(sum);
}

ParticleCloud::Weighing ParticleCloud::weigh(double share) const {
  double peak = -INFINITY;
  for (std::size_t i = 0; i < size(); ++i) {
    if (weights_[i] > 0) peak = std::max(peak, log_now[i]);
  }
  peak = comm_.max(peak);
  Column weights(size());
  std::array<double, 2> sums{};
  auto& [total, squares] = sums;
  for (std::size_t i = 0; i < size(); ++i) {
    if (weights_[i] > 0) weights[i] = weights_[i] * std::exp(share * (log_now[i] - peak));
    total += weights[i];
    squares += weights[i] * weights[i];
  }
  comm_.reduce(std::span<double>(sums), MPI_SUM);
  for (double& weight : weights) weight /= total;
  return {std::move(weights), share * peak + std::log(total), total * total / squares};
}

void ParticleCloud::resample() {
  std::vector<double> below = everywhere(comm_, weights_);
  std::partial_sum(below.begin(), below.end(), below.begin());
  const double offset = Random(seed_, share_.all).from(draws_++).uniform();
  std::vector<std::size_t> parents(size());
  for (std::size_t i = 0; i < size(); ++i)
    parents[i] = std::ranges::lower_bound(below, (share_.first + i + offset) / share_.all * below.back()) -
                 below.begin();
  for (Column* column : columns()) {
    const std::vector<double> all = everywhere(comm_, *column);
    std::ranges::transform(parents, column->begin(), [&](std::size_t parent) { return all[parent]; });
  }
  std::ranges::fill(weights_, 1.0 / share_.all);
}

/// Gram and Schmidt's method gives uncorrelated coordinates w. Those of the held parameters come first, so
/// that they do not depend on the others.
ParticleCloud::Proposal ParticleCloud::propose(double stride, const std::vector<bool>& held) {
  std::vector<std::size_t> order(positions.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_partition(order, [&](std::size_t j) { return held[j]; });

  Proposal proposal{positions, Column(size())};
  std::vector<Column> whitened, steps;
  for (const std::size_t j : order) {
    Column w = positions[j], step(size());
    add_multiple(w, -mean(w), Column(size(), 1));
    for (std::size_t k = 0; k < whitened.size(); ++k) {
      const double slope = mean_product(w, whitened[k]);
      add_multiple(w, -slope, whitened[k]);
      add_multiple(proposal.positions[j], slope, steps[k]);
    }
    const double spread = std::sqrt(mean_product(w, w));
    if (spread == 0) continue;
    for (double& value : w) value /= spread;
    if (!held[j]) {
      add_multiple(step, stride, draw_normal());
      add_multiple(step, std::sqrt(1 - stride * stride) - 1, w);
      add_multiple(proposal.positions[j], spread, step);
      for (std::size_t i = 0; i < size(); ++i) proposal.log_correction[i] += step[i] * (w[i] + step[i] / 2);
    }
    whitened.push_back(std::move(w));
    steps.push_back(std::move(step));
  }
  return proposal;
}

void ParticleCloud::keep(Archive& archive) {
  archive.scalars("draws", draws_);
  std::vector<Column*> kept = columns();
  kept.push_back(&weights_);
  for (std::size_t j = 0; j < kept.size(); ++j) {
    std::vector<double> all = comm_.gather(*kept[j]);
    archive.numbers(fmt::format("particles_{}", j), all);
    if (archive.is_loading()) std::copy_n(all.begin() + share_.first, size(), kept[j]->begin());
  }
}

}  // namespace equipart
