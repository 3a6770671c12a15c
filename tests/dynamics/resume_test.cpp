#include "dynamics/evolution_fixture.hpp"
#include "equipart/io/checkpoint.hpp"

namespace equipart {
namespace {

struct Case {
  Dynamics kind;
  double alpha = 2;
  bool moves = false, changes = false;
  const char* petsc = "";
};

/// One problem on some ranks.
class Stage {
 public:
  Stage(const Comm& comm, const std::vector<int>& cells)
      : grid_(comm, test::box(cells)), density_(test::density(grid_, "1.3 + sin(4 * x)")) {}

  Evolution start(const Case& run) const {
    EvolveOptions options{
        .kind = run.kind, .friction = 0.6, .alpha = run.alpha, .horizon = 1, .tolerance = 1e-4};
    if (run.changes)
      options.changing_density = ChangingDensity::of_formula(parse_timed_formula("1.3 + sin(4 * x - t)"));
    if (run.moves) options.motion = Motion{grid_, std::vector(grid_.dimension(), Formula(0))};
    if (run.moves) options.motion->velocity[0] = parse_timed_formula("0.3 * sin(pi * x) * (1 + t)");
    return {density_, model_, std::move(options)};
  }

  void save(Evolution& evolution, const std::filesystem::path& path) const {
    Checkpoint::save(grid_.comm(), path, "a = 1\n", &grid_,
                     [&](Archive& archive) { evolution.keep(archive); });
  }

  std::vector<double> resumed(const Case& run, const std::filesystem::path& path) const {
    Evolution evolution = start(run);
    Checkpoint(grid_.comm(), path).load(grid_, [&](Archive& archive) { evolution.keep(archive); });
    return finished(evolution);
  }

  std::vector<double> finished(Evolution& evolution) const {
    EXPECT_TRUE(evolution.advance_to(1));
    std::vector<double> all = test::gathered(grid_, evolution.resource());
    all.insert(all.end(), {evolution.moment().transport_cost, evolution.moment().energy()});
    return all;
  }

 private:
  Grid grid_;
  Field density_;
  Model model_{"1/S", {"integral(S) = 1", "integral(S^2) <= 1.03"}};
};

using ResumeTest = test::EvolutionTest;

TEST_F(ResumeTest, IsBitForBitOnTheSameRanksAndWithinTheToleranceOnOthers) {
  const test::Scratch scratch;
  using enum Dynamics;
  const std::vector<Case> cases{{gradient},
                                {gradient, 2, true, true},
                                {gradient, 2, false, false, "-ts_type rk"},
                                {hamiltonian},
                                {hamiltonian, 1.5, true},
                                {hamiltonian, 1, false, true},
                                {least_cost, 2, false, true}};
  for (const std::vector<int>& cells : {std::vector{19}, {9, 6}, {6, 4, 3}}) {
    const Stage shared(test::comm(), cells), alone(MPI_COMM_SELF, cells);
    for (std::size_t n = 0; n < cases.size(); ++n) {
      SCOPED_TRACE(fmt::format("case {} in {}D", n, cells.size()));
      give_petsc(cases[n].petsc);
      const auto early = scratch / "early.h5", late = scratch / "late.h5",
                 own = scratch / fmt::format("{}.h5", test::comm().rank());
      Evolution unbroken = shared.start(cases[n]), serial = alone.start(cases[n]);
      if (!unbroken.prepare()) unbroken.advance(1);
      shared.save(unbroken, early);
      for (int step = 0; step < 4; ++step) unbroken.advance(1), serial.advance(1);
      shared.save(unbroken, late);
      alone.save(serial, own);
      const std::vector<double> expected = shared.finished(unbroken);

      EXPECT_EQ(shared.resumed(cases[n], early), expected);
      EXPECT_EQ(shared.resumed(cases[n], late), expected);
      EXPECT_TRUE(test::all_close(alone.resumed(cases[n], late), expected, 1e-4, 1e-4));
      EXPECT_TRUE(test::all_close(shared.resumed(cases[n], scratch / "0.h5"), expected, 1e-4, 1e-4));
      MPI_Barrier(test::comm().get());
    }
  }
}

}  // namespace
}  // namespace equipart
