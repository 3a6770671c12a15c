#include "forest/division.hpp"

#include <bit>
#include <optional>

#include "forest/theory.hpp"

namespace equipart {
namespace {

/// A piece that is to become so many stands. `origin` is the caller's.
struct Job {
  Piece piece;
  int stands;
  std::size_t origin;
};

/// How many of a job's stands go below its cut. It is as if the piece were sliced into layers one stand
/// thick, and the cut ran between two of them.
int stands_below(const Job& job, int dimension, int extent) {
  const double size = job.piece.content.size, count = job.stands;
  const double in_layer = size / extent / theory::cross_section(dimension, size / count);
  const double layers = std::clamp(std::round(count / in_layer), 2.0, count);
  return std::clamp(static_cast<int>(std::lround(count * std::floor(layers / 2) / layers)), 1,
                    job.stands - 1);
}

/// Cuts each piece across its longest diagonal, over and over, and calls found(origin, stand) for each stand.
template <class Found>
void divide(const Cutter& cutter, std::vector<Job> jobs, const Found& found) {
  const std::vector<Triple> normals = cutter.diagonals();
  const auto is_done = [&](const Content& content, int stands, std::size_t origin) {
    const bool done = stands == 1 || content.mass == 0;
    if (done) found(origin, content);
    return done;
  };
  std::erase_if(jobs, [&](const Job& job) { return is_done(job.piece.content, job.stands, job.origin); });
  while (!jobs.empty()) {
    std::vector<Cut> tried, cuts;
    for (const Job& job : jobs) {
      for (const Triple& normal : normals) tried.push_back({&job.piece, normal});
    }
    cutter.find_reaches(tried);
    for (const Job& job : jobs) {
      const auto own = std::span(tried).subspan(cuts.size() * normals.size(), normals.size());
      Cut& cut =
          cuts.emplace_back(std::ranges::max(own, {}, [](const Cut& one) { return one.reach.size(); }));
      cut.share = 1.0 * stands_below(job, cutter.dimension(), cut.reach.size()) / job.stands;
    }
    cutter.place(cuts);
    std::vector<Job> next;
    for (std::size_t n = 0; n < cuts.size(); ++n) {
      const auto below = static_cast<int>(std::lround(cuts[n].share * jobs[n].stands));
      for (const Side side : {Side::below, Side::above}) {
        const int stands = side == Side::below ? below : jobs[n].stands - below;
        if (!is_done(cuts[n].content(side), stands, jobs[n].origin))
          next.push_back({cuts[n].part(side), stands, jobs[n].origin});
      }
    }
    jobs = std::move(next);
  }
}

/// The survivors that each cut leads to, if each side is divided equally into the nearest number of stands;
/// or into the better of the two nearest, if those are few.
std::vector<double> foresee(const Cutter& cutter, const std::vector<Cut>& cuts, double mass) {
  constexpr int few = 8;
  std::vector<Job> jobs;
  for (std::size_t origin = 0; const Cut& cut : cuts) {
    for (const Side side : {Side::below, Side::above}) {
      const double share = std::max(cut.content(side).mass / mass, 1.0);
      for (const int stands : {static_cast<int>(share), static_cast<int>(share) + 1}) {
        if (share < few || stands == std::lround(share))
          jobs.push_back({stands > 1 ? cut.part(side) : Piece{{}, cut.content(side)}, stands, origin});
        ++origin;
      }
    }
  }
  std::vector<double> survivors(4 * cuts.size()), prospects;
  divide(cutter, std::move(jobs),
         [&](std::size_t origin, const Tally& stand) { survivors[origin] += stand.survivors(); });
  for (std::size_t n = 0; n < survivors.size(); n += 4)
    prospects.push_back(std::max(survivors[n], survivors[n + 1]) +
                        std::max(survivors[n + 2], survivors[n + 3]));
  return prospects;
}

/// At the optimum a stand's fires cost about one cross-section, and halving it would save half of that.
bool may_pay_to_cut(const Content& content, int dimension) {
  return content.size * content.chance > 1.2 * theory::cross_section(dimension, content.size);
}

/// A piece, and the best cut that has been found for it.
struct Choice {
  Piece piece;
  std::optional<Piece> sample{};  // stands in for it while diagonal cuts are tried
  std::optional<Cut> cut{};
  double gain = 0;  // trees
};

/// Some hundreds of rows in each stand are enough to choose by, unless they miss what the others hold.
void take_samples(const Cutter& cutter, std::vector<Choice>& choices, double mass) {
  constexpr double rows_in_a_stand = 100, tolerance = 0.02;
  std::vector<const Piece*> pieces;
  std::vector<int> strides;
  for (const Choice& choice : choices) {
    const Content& all = pieces.emplace_back(&choice.piece)->content;
    const double rows = theory::cross_section(cutter.dimension(), all.size * std::min(mass / all.mass, 1.0));
    strides.push_back(
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(rows / rows_in_a_stand, 1.0)))));
  }
  for (std::size_t n = 0; Piece& sample : cutter.thinned(pieces, strides)) {
    Choice& choice = choices[n++];
    if (sample.weight > 1 && std::abs(sample.content.chance / choice.piece.content.chance - 1) < tolerance)
      choice.sample = std::move(sample);
  }
}

void try_cuts(const Cutter& cutter, std::span<Choice> choices, const Triple& normal,
              std::span<const double> shares, double mass) {
  std::vector<Cut> cuts;
  for (const Choice& choice : choices)
    cuts.push_back({choice.sample && normal[0] != 0 ? &*choice.sample : &choice.piece, normal});
  cutter.find_reaches(cuts);
  for (const double share : shares) {
    for (Cut& cut : cuts) cut.share = share;
    cutter.place(cuts);
    const std::vector<double> prospects = foresee(cutter, cuts, mass);
    for (std::size_t n = 0; n < cuts.size(); ++n) {
      const double gain = prospects[n] - cuts[n].piece->content.survivors();
      if (gain > choices[n].gain) choices[n].gain = gain, choices[n].cut = cuts[n];
    }
  }
}

/// Where a stand's fires cost far more than in theory, the density changes much within it. A cut far from the
/// middle, or along an axis, may then fence off a safe part.
void choose_cuts(const Cutter& cutter, std::vector<Choice>& choices, double mass) {
  constexpr std::array central{0.33, 0.42, 0.5, 0.58, 0.67}, lopsided{0.0, 0.1, 0.5, 0.9, 1.0};
  const auto is_uneven = [&](const Choice& choice) {
    const Content& all = choice.piece.content;
    const double even_mass =
        all.size * std::pow(all.chance / all.size, theory::mass_exponent(cutter.dimension()));
    return all.mass < 4 * mass && all.mass < 0.9 * even_mass;
  };
  const std::span uneven(choices.begin(), std::ranges::stable_partition(choices, is_uneven).begin());
  take_samples(cutter, choices, mass);
  for (const Triple& normal : cutter.diagonals()) {
    try_cuts(cutter, choices, normal, central, mass);
    try_cuts(cutter, uneven, normal, lopsided, mass);
  }
  for (int axis = 0; axis < cutter.dimension(); ++axis) {
    Triple normal{};
    normal[axis] = 1;
    try_cuts(cutter, uneven, normal, lopsided, mass);
  }
  std::vector<Cut*> chosen;
  for (Choice& choice : choices) {
    if (choice.cut) chosen.emplace_back(&*choice.cut)->piece = &choice.piece;
  }
  cutter.measure(chosen);
}

}  // namespace

std::vector<Tally> divide_equally(const Cutter& cutter, int count) {
  std::vector<Tally> stands;
  divide(cutter, {{cutter.whole(), count, 0}},
         [&](std::size_t /*origin*/, const Tally& stand) { stands.push_back(stand); });
  return stands;
}

std::vector<Piece> divide_with_foresight(const Cutter& cutter, double mass, const Progress& progress) {
  std::vector<Piece> done, open{cutter.whole()};
  const double levels = std::log2(1 + open[0].content.mass / std::max(mass, 1e-300)) + 2;
  for (int level = 0; !open.empty(); ++level) {
    std::vector<Choice> choices;
    for (Piece& piece : std::exchange(open, {})) {
      if (may_pay_to_cut(piece.content, cutter.dimension())) {
        choices.push_back({std::move(piece)});
      } else {
        done.push_back(std::move(piece));
      }
    }
    choose_cuts(cutter, choices, mass);
    for (auto& [piece, sample, cut, gain] : choices) {
      if (cut) {
        for (const Side side : {Side::below, Side::above}) open.push_back(cut->part(side));
      } else {
        done.push_back(std::move(piece));
      }
    }
    progress(std::min((level + 1) / levels, 1.0));
  }
  return done;
}

}  // namespace equipart
