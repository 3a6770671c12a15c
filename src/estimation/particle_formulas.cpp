#include "estimation/particle_formulas.hpp"

#include "equipart/model/changing_density.hpp"
#include "equipart/numerics/calculus.hpp"

namespace equipart {
namespace {

using Parameter = ParticleModel::Parameter;

enum Output { density_output, logarithm_output };

std::string noise_of(const Parameter& parameter) { return "noise of " + parameter.name; }

std::vector<std::string> slots_of(const ParticleModel& model) {
  std::vector<std::string> slots = axis_names();
  slots.insert(slots.end(), {time_name, ParticleModel::gap_name});
  slots.append_range(model.names());
  std::ranges::transform(model.parameters, std::back_inserter(slots), noise_of);
  return slots;
}

/// A formula in the parameters, as one in what the particles hold.
Formula in_positions(const ParticleModel& model, Formula formula) {
  for (const Parameter& parameter : model.parameters) {
    if (!parameter.drift) formula = substitute(formula, parameter.name, parameter.prior);
  }
  return formula;
}

/// With an output for each parameter.
template <class OutputOf>
Program program_for(const ParticleModel& model, OutputOf output_of) {
  std::vector<Formula> outputs;
  outputs.reserve(model.parameters.size());
  for (const Parameter& parameter : model.parameters)
    outputs.push_back(output_of(parameter, Formula::variable(parameter.name)));
  return {outputs, slots_of(model)};
}

Program density_program(const ParticleModel& model) {
  const Formula density = in_positions(model, model.density);
  return {{density, Formula::apply(Op::log, {density})}, slots_of(model)};
}

Events all_cells(const Measure& measure) {
  const auto of_all_sites = [&](const auto& value_at) {
    std::vector<double> own(measure.size());
    for (std::size_t site = 0; site < own.size(); ++site) own[site] = value_at(site);
    return everywhere(measure.comm(), own);
  };
  Events cells{.weights = of_all_sites([&](std::size_t site) { return *measure.weights(site); })};
  for (int axis = 0; axis < measure.dimension(); ++axis)
    cells.places[axis] = of_all_sites([&](std::size_t site) { return measure.coordinate(axis, site); });
  return cells;
}

}  // namespace

ParticleFormulas::ParticleFormulas(const Grid& grid, const ParticleModel& model)
    : grid_(grid),
      is_normalised_(model.is_normalised),
      cells_(all_cells(*grid.measure())),
      starts_(program_for(model,
                          [](const Parameter& p, const Formula& held) { return p.drift ? p.prior : held; })),
      drifts_(program_for(model,
                          [&](const Parameter& p, const Formula& held) {
                            return p.drift
                                       ? substitute(in_positions(model, *p.drift), ParticleModel::noise_name,
                                                    Formula::variable(noise_of(p)))
                                       : held;
                          })),
      values_(program_for(model,
                          [](const Parameter& p, const Formula& held) { return p.drift ? held : p.prior; })),
      density_(density_program(model)),
      bound_(2 * model.parameters.size()) {}

void ParticleFormulas::bind(Program& program, const Positions& columns, std::size_t first, int count,
                            std::size_t skipped) {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    std::copy_n(&columns[j][first], count, bound_[skipped + j].begin());
    program.bind(static_cast<int>(first_parameter_slot + skipped + j), bound_[skipped + j].data());
  }
}

Positions ParticleFormulas::outputs_of(Program& program, const Positions& positions, const Positions& noise) {
  Positions outputs = positions;
  for_each_batch(positions[0].size(), [&](std::size_t first, int count) {
    bind(program, positions, first, count);
    bind(program, noise, first, count, positions.size());
    program.run(count);
    for (int j = 0; j < std::ssize(outputs); ++j) std::copy_n(program.output(j), count, &outputs[j][first]);
  });
  return outputs;
}

void ParticleFormulas::drift(Positions& positions, const Positions& noise, double time, double gap) {
  drifts_.set(time_slot, time);
  drifts_.set(gap_slot, gap);
  positions = outputs_of(drifts_, positions, noise);
}

template <class Visit>
void ParticleFormulas::sweep(const Positions& positions, const Events& places, std::size_t begin,
                             std::size_t end, int output, Visit visit) {
  for_each_batch(positions[0].size(), [&](std::size_t first, int count) {
    bind(density_, positions, first, count);
    for (std::size_t place = begin; place < end; ++place) {
      for (int axis = 0; axis < grid_.dimension(); ++axis) density_.set(axis, places.places[axis][place]);
      if (!places.times.empty() && density_.reads(time_slot)) density_.set(time_slot, places.times[place]);
      density_.run(count, output, output + 1);
      visit(place, first, count, density_.output(output));
    }
  });
}

Column ParticleFormulas::log_totals(const Positions& positions, double time) {
  Column totals(positions[0].size());
  if (is_normalised_) return totals;
  density_.set(time_slot, time);
  sweep(positions, cells_, 0, cells_.size(), density_output,
        [&](std::size_t cell, std::size_t first, int count, const double* p) {
          const double volume = cells_.weights[cell];
          for (int i = 0; i < count; ++i) totals[first + i] += p[i] >= 0 ? volume * p[i] : NAN;
        });
  for (double& total : totals) total = std::isnormal(total) ? std::log(total) : NAN;
  return totals;
}

void ParticleFormulas::add_log_likelihood(const Particles& particles, const Events& events, std::size_t begin,
                                          std::size_t end, Column& sums) {
  sweep(particles.positions, events, begin, end, logarithm_output,
        [&](std::size_t event, std::size_t first, int count, const double* log_p) {
          const double weight = events.weight(event);
          for (int i = 0; i < count; ++i)
            sums[first + i] += weight * (log_p[i] - particles.log_total[first + i]);
        });
  std::ranges::replace_if(sums, [](double sum) { return !std::isfinite(sum); }, -INFINITY);
}

Field ParticleFormulas::mixture(const Positions& positions, const Column& weights, double time) {
  Column factors = log_totals(positions, time);
  for (std::size_t i = 0; i < factors.size(); ++i) factors[i] = weights[i] * std::exp(-factors[i]);
  std::vector<double> sums(cells_.size());
  density_.set(time_slot, time);
  sweep(positions, cells_, 0, cells_.size(), density_output,
        [&](std::size_t cell, std::size_t first, int count, const double* p) {
          double sum = 0;
          for (int i = 0; i < count; ++i)
            sum += factors[first + i] > 0 && p[i] > 0 ? factors[first + i] * p[i] : 0;
          sums[cell] += sum;
        });
  grid_.comm().reduce(std::span(sums), MPI_SUM);
  Field density(grid_.measure());
  const auto first_cell =
      static_cast<std::size_t>(grid_.comm().sum_before(static_cast<double>(density.size())));
  std::copy_n(sums.data() + first_cell, density.size(), density.begin());
  return density;
}

}  // namespace equipart
