#pragma once

#include <optional>

#include "cartogram/overlay.hpp"
#include "numerics/pair_system.hpp"

namespace equipart {

/// What is asked of a region.
struct Demand {
  double area, target;
  double weight;  ///< of its shape. All add up to 1
};

/// A mesh as an elastic sheet, whose vertices Newton's method moves. With J = [a b; c d] the gradient of the
/// map on a triangle, and its distortion D = ((a - d)^2 + (b + c)^2 + 0.3 (b - c)^2) / det J, it lowers
///
///     sum over triangles of  weight (5 log(1 + D / 5) + firmness log^2(det J / wanted))
///       + pressure x mean over regions of  log^2(area / target).
///
/// D is zero if J only scales, and infinite if the triangle collapses.
class Sheet {
 public:
  struct Step {
    double length;  ///< as a share of Newton's; 0 if none helped
    double gain;    ///< the share by which its objective fell
  };

  /// The mesh must not be split while this lives.
  Sheet(Mesh& mesh, const Overlay& overlay, std::span<const Demand> demands, double firmness);

  Step relax(double pressure);
  /// Heads for the targets alone, by the way that strains the sheet least.
  Step fit();

  /// log(area / target) of each region.
  const std::vector<double>& misfits() const { return misfits_; }

 private:
  using Pair = PairSystem::Pair;
  using Gradient = std::array<Pair, 3>;  // by a triangle's corners

  struct Element {
    Triple corners;
    Gradient slopes;  // of the corners' linear functions
    double weight, log_wanted;
    std::span<const Overlay::Cover> covers;
    double caution = 1;  // stiffens it in the Hessian
  };
  struct Strain;
  struct Objective {
    double elasticity, pressure;
  };

  void add_elements(const Overlay& overlay, const std::vector<int>& leaves);
  void make_system();
  static Strain strain_of(const Element& element, const std::vector<Vertex>& places);
  double evaluate(const std::vector<Vertex>& places, Objective objective);
  void assemble(double pressure);
  std::vector<Pair> direction(Objective objective);
  void adjust_cautions(const std::vector<Pair>& way);
  Step search(const std::vector<Pair>& way, Objective objective);

  Mesh& mesh_;
  std::span<const Demand> demands_;
  double firmness_;
  std::vector<Element> elements_;
  std::vector<int> rows_;  // of each vertex, and then of each region
  std::optional<PairSystem> system_;
  std::vector<Pair> forces_;  // by row
  std::vector<double> areas_, misfits_;
  bool may_reuse_factors_ = false;
};

}  // namespace equipart
