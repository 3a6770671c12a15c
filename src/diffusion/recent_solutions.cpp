#include "diffusion/recent_solutions.hpp"

namespace equipart {

void serialize_vector(Archive& archive, const std::string& name, const Grid& grid, Vec vector) {
  const Writing entries(vector);
  Block<double> cells(grid.owned());
  for (const CellRun& run : grid.runs())
    std::copy_n(entries.data() + run.first_site, run.i.size(), cells.at(run.i.begin, run.j, run.k));
  archive.block(name, grid.partition(), cells);
  for (const CellRun& run : grid.runs())
    std::copy_n(cells.at(run.i.begin, run.j, run.k), run.i.size(), entries.data() + run.first_site);
}

void RecentSolutions::guess(double shift, Vec b, Vec x) const {
  check(VecZeroEntries(x));
  const int count = static_cast<int>(solutions_.size());
  if (count == 0) return;
  std::array<double, capacity> weights{};
  check(VecMDot(b, count, solutions_.data(), weights.data()));
  Products energy{};
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) energy[i][j] = shift * mass_[i][j] + stiffness_[i][j];
  }

  // Gauss-Jordan elimination from the newest solution, without those that nearly depend on newer ones.
  constexpr double least_pivot = 1e-9;  // of the diagonal entry
  for (int age = 1; age <= count; ++age) {
    const int n = (next_ + capacity - age) % capacity;
    const double pivot = energy[n][n];
    const double scale = pivot > least_pivot * (shift * mass_[n][n] + stiffness_[n][n]) ? 1 / pivot : 0;
    for (double& entry : energy[n]) entry *= scale;
    weights[n] *= scale;
    for (int i = 0; i < count; ++i) {
      const double factor = i == n ? 0 : energy[i][n];
      for (int j = 0; j < count; ++j) energy[i][j] -= factor * energy[n][j];
      weights[i] -= factor * weights[n];
    }
  }
  check(VecMAXPY(x, count, weights.data(), const_cast<Vec*>(solutions_.data())));
}

void RecentSolutions::remember(double shift, Vec x, Vec image) {
  if (std::ssize(solutions_) < capacity) {
    check(VecDuplicate(x, owners_[next_].out()));
    solutions_.push_back(owners_[next_].get());
  }
  check(VecCopy(x, solutions_[next_]));
  const int count = static_cast<int>(solutions_.size());
  check(VecMDot(x, count, solutions_.data(), mass_[next_].data()));
  check(VecMDot(image, count, solutions_.data(), stiffness_[next_].data()));
  for (int i = 0; i < count; ++i) {
    mass_[i][next_] = mass_[next_][i];
    stiffness_[i][next_] = stiffness_[next_][i] -= shift * mass_[next_][i];
  }
  next_ = (next_ + 1) % capacity;
}

void RecentSolutions::serialize(Archive& archive, const Grid& grid, Vec prototype) {
  std::size_t count = solutions_.size();
  archive.scalars("recent_solutions", count, next_);
  for (std::size_t n = 0; n < count; ++n) {
    if (n == solutions_.size()) {
      check(VecDuplicate(prototype, owners_.at(n).out()));
      solutions_.push_back(owners_[n].get());
    }
    serialize_vector(archive, fmt::format("recent_solution_{}", n), grid, solutions_[n]);
    std::apply([&](auto&... row) { archive.scalars(fmt::format("recent_mass_{}", n), row...); }, mass_[n]);
    std::apply([&](auto&... row) { archive.scalars(fmt::format("recent_stiffness_{}", n), row...); },
               stiffness_[n]);
  }
}

}  // namespace equipart
