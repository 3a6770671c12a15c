#include "network/site_sums.hpp"

#include "equipart/model/changing_density.hpp"
#include "equipart/numerics/calculus.hpp"
#include "numerics/simd.hpp"

namespace equipart {

/// The program's slots are the arguments, the weights, t and the attributes. Its outputs are the formulas,
/// the weighted gradient, and what `linearise` keeps.
struct SiteSums::Layout {
  Layout(const Network& network, const Unknowns& unknowns, Part part, const std::vector<Formula>& formulas)
      : ways(part == Part::edges && tells_ends_apart(formulas) ? 2 : 1),
        share(unknowns.comm, std::int64_t{ways} * count_of(network.graph, part)),
        formula_count(static_cast<int>(formulas.size())) {
    const auto is_read = [&](std::string_view name) {
      return std::ranges::any_of(formulas, [&](const Formula& formula) { return formula.uses(name); });
    };
    for (const Argument& argument : all_arguments) {
      if (argument.read_on != part || !is_read(argument.name)) continue;
      arguments.push_back(argument);
      slots.emplace_back(argument.name);
    }
    for (int n = 0; n < formula_count; ++n) slots.push_back(fmt::format("#{}", n));
    slots.push_back(time_name);
    for (const std::string& name : attribute_names(network, part)) {
      if (!is_read(name) || std::ranges::contains(slots, name)) continue;
      slots.push_back(name);
      const std::vector<double> values = attribute_values(network, part, name, share.first, share.size, ways);
      if (unknowns.comm.any(std::ranges::any_of(values, [](double value) { return std::isnan(value); })))
        throw InputError("a formula reads {}, which some {} lack", name,
                         part == Part::nodes ? "nodes" : "edges");
      std::ranges::copy(values, attributes.emplace_back(values.size()).begin());
    }
    for (const Formula& formula : formulas) outputs.push_back(formula * (1.0 / ways));
    differentiate();
    list_rows(network.graph, unknowns);
  }

  void differentiate() {
    const auto count = static_cast<int>(arguments.size());
    std::vector<Formula> kept;
    for (int a = 0; a < count; ++a) {
      Formula gradient;
      for (int f = 0; f < formula_count; ++f) {
        if (!outputs[f].uses(slots[a])) continue;
        kept.push_back(derivative(outputs[f], slots[a]));
        gradients_kept.push_back({f, a});
        gradient = gradient + weigh(Formula::variable(slots[count + f]), kept.back());
      }
      outputs.push_back(gradient);
    }
    for (int a = 0; a < count; ++a) {
      for (int b = a; b < count; ++b) {
        if (!outputs[formula_count + a].uses(slots[b])) continue;
        const Formula& slope = outputs[formula_count + a];
        kept.push_back(derivative(slope, slots[b]));
        if (a == b && arguments[a].is_rate) {
          // Newton's method swings for ever on abs(dT)^1.5, but settles with the secant from rest.
          const Formula secant = (slope - substitute(slope, slots[a], 0)) / Formula::variable(slots[a]);
          const Formula is_steeper = Formula::apply(Op::less, {1.001 * kept.back(), secant});
          kept.back() = Formula::apply(Op::select, {is_steeper, secant, kept.back()});
        }
        hessian_kept.push_back({a, b});
      }
    }
    outputs.append_range(kept);
  }

  void list_rows(const Graph& graph, const Unknowns& unknowns) {
    for (const TimePoint& point : unknowns.points) {
      for (const Argument& argument : arguments) {
        for (std::int64_t site = share.first; site < share.first + share.size; ++site, rows.end_row()) {
          auto holder = static_cast<int>(site / ways);
          if (argument.lies_on != argument.read_on) holder = graph.edges()[holder][(site + argument.end) % 2];
          if (!argument.is_rate) {
            rows.add(unknowns.index(argument.lies_on, holder, point.level), 1);
          } else if (unknowns.levels > 1) {
            rows.add(unknowns.index(argument.lies_on, holder, point.step), -1 / unknowns.step);
            rows.add(unknowns.index(argument.lies_on, holder, point.step + 1), 1 / unknowns.step);
          }
        }
      }
    }
  }

  /// Their transposes take the Hessian's diagonal in the arguments to its diagonal in x, or to the entries
  /// that join each level to the next.
  SparseMap::Rows band_rows(int offset) const {
    SparseMap::Rows band;
    for (std::size_t row = 0; row + 1 < rows.starts.size(); ++row, band.end_row()) {
      for (PetscInt at = rows.starts[row]; at + offset < rows.starts[row + 1]; ++at)
        band.add(rows.columns[at], rows.values[at] * rows.values[at + offset]);
    }
    return band;
  }

  int ways;
  Share share;
  int formula_count;
  std::vector<Argument> arguments;
  std::vector<std::string> slots;
  std::vector<Buffer<double>> attributes;
  std::vector<Formula> outputs;
  std::vector<std::array<int, 2>> gradients_kept, hessian_kept;
  SparseMap::Rows rows;
};

SiteSums::SiteSums(const Network& network, const Unknowns& unknowns, Part part,
                   const std::vector<Formula>& formulas)
    : SiteSums(unknowns, Layout(network, unknowns, part, formulas)) {}

SiteSums::SiteSums(const Unknowns& unknowns, Layout layout)
    : unknowns_(unknowns),
      sites_(layout.share.size),
      arguments_(static_cast<int>(layout.arguments.size())),
      formulas_(layout.formula_count),
      points_(static_cast<int>(unknowns.points.size())),
      gradients_kept_(layout.gradients_kept),
      hessian_kept_(layout.hessian_kept),
      attributes_(std::move(layout.attributes)),
      program_(layout.outputs, layout.slots),
      gather_(unknowns.comm, layout.rows, static_cast<std::int64_t>(unknowns.size())),
      bands_{SparseMap(unknowns.comm, layout.band_rows(0), static_cast<std::int64_t>(unknowns.size())),
             SparseMap(unknowns.comm, layout.band_rows(1), static_cast<std::int64_t>(unknowns.size()))},
      y_(row(points_, arguments_, 0)),
      along_(y_.size()),
      work_(y_.size()),
      linear_(row(points_, static_cast<int>(gradients_kept_.size() + hessian_kept_.size()), 0)),
      scattered_(unknowns.size()) {}

/// Calls visit(point, output, first site, values, count) for each batch of each output.
template <class Visit>
void SiteSums::run(const Table& weights, int first_output, int outputs, Visit visit) {
  for (int point = 0; point < points_; ++point) {
    for (int f = 0; f < formulas_; ++f) program_.set(arguments_ + f, weights[point * formulas_ + f]);
    program_.set(arguments_ + formulas_, time_ + unknowns_.points[point].time);
    for_each_batch(sites_, [&](std::size_t first, int count) {
      for (int a = 0; a < arguments_; ++a) program_.bind(a, &y_[row(point, arguments_, a) + first]);
      for (int slot = arguments_ + formulas_; const Buffer<double>& values : attributes_)
        program_.bind(++slot, &values[first]);
      program_.run(count, first_output, first_output + outputs);
      for (int n = 0; n < outputs; ++n) visit(point, n, first, program_.output(first_output + n), count);
    });
  }
}

void SiteSums::add_transposed(const SparseMap& map, Vector& sum) {
  map.apply_transpose(work_.data(), scattered_.data());
  std::ranges::transform(sum, scattered_, sum.begin(), std::plus());
}

void SiteSums::move_to(const Vector& x, double time) {
  gather_.apply(x.data(), y_.data());
  time_ = time;
}

void SiteSums::add_values(Table& sums) {
  run(Table(sums.size()), 0, formulas_,
      [&](int point, int f, std::size_t /*first*/, const double* values, int count) {
        sums[point * formulas_ + f] += simd::sum(count, [&](int i) { return simd::load(values + i); });
      });
}

void SiteSums::add_gradient(const Table& weights, Vector& gradient) {
  run(weights, formulas_, arguments_,
      [&](int point, int a, std::size_t first, const double* values, int count) {
        std::copy_n(values, count, &work_[row(point, arguments_, a) + first]);
      });
  add_transposed(gather_, gradient);
}

void SiteSums::linearise(const Table& weights) {
  const auto kept = static_cast<int>(gradients_kept_.size() + hessian_kept_.size());
  run(weights, formulas_ + arguments_, kept,
      [&](int point, int n, std::size_t first, const double* values, int count) {
        // Such as that of abs(dT)^1.5 at rest.
        std::transform(values, values + count, &linear_[row(n, points_, point) + first],
                       [](double value) { return std::isfinite(value) ? value : 0; });
      });
}

void SiteSums::add_bands(std::array<Vector, 2>& bands) {
  std::ranges::fill(work_, 0);
  for (auto n = static_cast<int>(gradients_kept_.size()); const auto [a, b] : hessian_kept_) {
    for (int point = 0; point < points_ && a == b; ++point)
      std::copy_n(&linear_[row(n, points_, point)], sites_, &work_[row(point, arguments_, a)]);
    ++n;
  }
  for (const int offset : {0, 1}) add_transposed(bands_[offset], bands[offset]);
}

void SiteSums::add_slopes(const Vector& direction, Table& slopes) {
  gather_.apply(direction.data(), along_.data());
  for (int n = 0; const auto [f, a] : gradients_kept_) {
    for (int point = 0; point < points_ && f > 0; ++point)
      slopes[point * formulas_ + f] += simd::dot(
          &linear_[row(n, points_, point)], &along_[row(point, arguments_, a)], static_cast<int>(sites_));
    ++n;
  }
}

void SiteSums::add_product(const Table& weights, Vector& product) {
  for (int point = 0; point < points_; ++point) {
    std::fill_n(&work_[row(point, arguments_, 0)], row(1, arguments_, 0), 0);
    int n = 0;
    const auto add = [&](int argument, auto factor) {
      double* sum = &work_[row(point, arguments_, argument)];
      const double* kept = &linear_[row(n, points_, point)];
#pragma omp simd
      for (std::size_t site = 0; site < sites_; ++site) sum[site] += kept[site] * factor(site);
    };
    const auto along = [&](int argument) {
      return [values = &along_[row(point, arguments_, argument)]](std::size_t site) { return values[site]; };
    };
    for (const auto [f, a] : gradients_kept_) {
      if (const double weight = weights[point * formulas_ + f]; weight != 0)
        add(a, [=](std::size_t) { return weight; });
      ++n;
    }
    for (const auto [a, b] : hessian_kept_) {
      add(a, along(b));
      if (a != b) add(b, along(a));
      ++n;
    }
  }
  add_transposed(gather_, product);
}

}  // namespace equipart
