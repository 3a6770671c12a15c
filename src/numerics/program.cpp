#include "equipart/numerics/program.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <tuple>
#include <unordered_map>

#include "equipart/runtime/error.hpp"
#include "numerics/operations.hpp"
#include "numerics/simd.hpp"

namespace equipart {
namespace {

/// Slots or outputs past 63 share a bit, which only makes a run redo more.
std::uint64_t bit_of(int slot) { return std::uint64_t{1} << std::min(slot, 63); }

}  // namespace

/// Gives each distinct subexpression a register.
class Program::Compiler {
 public:
  Compiler(const std::vector<std::string>& names, Program& program) : names_(names), program_(program) {
    for (int slot = 0; slot < std::ssize(names); ++slot) variables_.push_back(bit_of(slot));
  }

  int register_count() const { return static_cast<int>(variables_.size()); }
  const std::map<std::uint64_t, int>& constants() const { return constants_; }

  int compile(const Formula& formula) {
    if (const auto found = compiled_.find(formula.identity()); found != compiled_.end()) return found->second;
    return compiled_[formula.identity()] = compile_node(formula);
  }

 private:
  int compile_node(const Formula& formula) {
    if (const auto value = formula.constant()) return constant(*value);
    if (formula.op() == Op::variable) return variable(formula.variables()[0]);
    const auto& arguments = formula.arguments();
    const int first = compile(arguments[0]);
    if (const auto exponent = arguments.back().constant(); formula.op() == Op::power && exponent) {
      return power(first, *exponent);
    }
    if (formula.op() == Op::divide && arguments[0].constant() == 1.0) return power(compile(arguments[1]), -1);
    std::array<int, 3> sources{first, first, first};
    for (std::size_t i = 1; i < arguments.size(); ++i) sources[i] = compile(arguments[i]);
    return emit(formula.op(), sources);
  }

  int variable(const std::string& name) {
    const auto slot = std::ranges::find(names_, name) - names_.begin();
    if (slot == std::ssize(names_)) throw InputError("a formula uses {}, which has no value here", name);
    program_.read_[slot] = true;
    return static_cast<int>(slot);
  }

  int constant(double value) {
    const auto [entry, is_new] =
        constants_.try_emplace(std::bit_cast<std::uint64_t>(value), register_count());
    if (is_new) variables_.push_back(0);
    return entry->second;
  }

  /// Small whole and half exponents become products, which S^-1, S^-2 and S^-3 then share.
  int power(int base, double exponent) {
    const double halves = 2 * exponent;
    if (halves != std::round(halves) || std::abs(exponent) > 16)
      return emit(Op::power, base, constant(exponent));
    if (exponent < 0) return power(emit(Op::divide, constant(1), base), -exponent);
    if (exponent == 1) return base;
    if (exponent == 0.5) return emit(Op::sqrt, base, base);
    const double part = exponent != std::floor(exponent) ? 0.5 : std::floor(exponent / 2);
    return emit(Op::multiply, power(base, part), power(base, exponent - part));
  }

  int emit(Op op, int a, int b) { return emit(op, {a, b, a}); }

  int emit(Op op, const std::array<int, 3>& sources) {
    const auto [entry, is_new] = emitted_.try_emplace({op, sources}, register_count());
    if (is_new) {
      variables_.push_back(variables_[sources[0]] | variables_[sources[1]] | variables_[sources[2]]);
      program_.instructions_.push_back({op, entry->second, sources, variables_.back()});
    }
    return entry->second;
  }

  const std::vector<std::string>& names_;
  Program& program_;
  std::vector<std::uint64_t> variables_;  // that each register depends on
  std::unordered_map<const void*, int> compiled_;
  std::map<std::uint64_t, int> constants_;
  std::map<std::tuple<Op, std::array<int, 3>>, int> emitted_;
};

Program::Program(const std::vector<Formula>& outputs, const std::vector<std::string>& variables)
    : read_(variables.size()), bound_(variables.size()) {
  Compiler compiler(variables, *this);
  for (const Formula& output : outputs) outputs_.push_back(compiler.compile(output));
  std::vector<std::uint64_t> users(compiler.register_count());
  for (int index = 0; index < std::ssize(outputs_); ++index) users[outputs_[index]] |= bit_of(index);
  for (Instruction& step : std::views::reverse(instructions_)) {
    step.outputs = users[step.target];
    for (const int source : step.sources) users[source] |= step.outputs;
  }

  storage_ = Buffer<double>(static_cast<std::size_t>(compiler.register_count()) * batch_size);
  for (int index = 0; index < compiler.register_count(); ++index) values_.push_back(storage(index));
  for (const auto& [bits, index] : compiler.constants()) {
    std::fill_n(storage(index), batch_size, std::bit_cast<double>(bits));
  }
}

void Program::set(int slot, double value) {
  if (!bound_[slot] && std::bit_cast<std::uint64_t>(*storage(slot)) == std::bit_cast<std::uint64_t>(value))
    return;
  std::fill_n(storage(slot), batch_size, value);
  values_[slot] = storage(slot);
  bound_[slot] = false;
  changed_ |= bit_of(slot);
  if (slot < 63) varying_ &= ~bit_of(slot);
}

void Program::bind(int slot, const double* values) {
  values_[slot] = values;
  bound_[slot] = true;
  changed_ |= bit_of(slot);
  varying_ |= bit_of(slot);
}

void Program::gather(const Program& source, std::span<const int> sites) {
  for (int slot = 0; slot < std::ssize(read_); ++slot) {
    if (!read_[slot]) continue;
    const double* values = source.values_[slot];
    if (source.bound_[slot]) {
      std::ranges::transform(sites, storage(slot), [values](int site) { return values[site]; });
      bind(slot, storage(slot));
    } else {
      set(slot, values[0]);
    }
  }
}

void Program::run(int count, int first, int last) {
  std::uint64_t wanted = 0;
  for (int index = first; index < last; ++index) wanted |= bit_of(index);
  simd::fused([&] {
    for (Instruction& instruction : instructions_) {
      instruction.stale |= (instruction.variables & changed_) != 0;
      if (!instruction.stale || (instruction.outputs & wanted) == 0) continue;
      instruction.stale = false;
      // Whole packs only, since libm's scalar and vector functions round differently.
      const int length = (instruction.variables & varying_) != 0 ? simd::padded(count) : batch_size;
      double* target = storage(instruction.target);
      const double* a = values_[instruction.sources[0]];
      const double* b = values_[instruction.sources[1]];
      const double* c = values_[instruction.sources[2]];
      with_operation(instruction.op, [=](auto f) {
#pragma omp simd simdlen(8)
        for (int i = 0; i < length; ++i) target[i] = f(a[i], b[i], c[i]);
      });
    }
  });
  changed_ = 0;
}

double evaluate(const Formula& formula, const std::vector<std::string>& variables,
                const std::vector<double>& values) {
  Program program({formula}, variables);
  for (int slot = 0; slot < std::ssize(values); ++slot) program.set(slot, values[slot]);
  program.run(1);
  return program.output(0)[0];
}

}  // namespace equipart
