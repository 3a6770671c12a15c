#pragma once

#include "forest/lattice.hpp"
#include "forest/tally.hpp"

namespace equipart {

/// What some sites hold. Their mass is the sum of chance^(d/(d+1)).
struct Content : Tally {
  double mass = 0;
};

/// A part of the grid, of which each rank has the sites that it owns.
struct Piece {
  struct Row {
    int first_site;  ///< of the grid's measure
    Range i;
    int j, k;
  };

  std::vector<Row> rows;
  Content content;    ///< over all ranks
  double weight = 1;  ///< how many rows each stands for
};

enum class Side { below, above };

/// The sites with normal . (i, j, k) = offset. No tree on one side touches one on the other.
struct Cut {
  const Piece* piece;
  Triple normal;     ///< its first entry is 0 or 1, and the others are from -1 to 1
  Range reach{};     ///< the offsets that meet the piece
  double share = 0;  ///< of the piece's mass, that is wanted below it
  int offset = 0;
  Content below{}, on{};

  Content content(Side side) const;
  Piece part(Side side) const;
};

/// Cuts pieces by planes. Running sums along the rows make the cost of a cut that of the rows, not of the
/// sites. The sums are exact, so that all rank counts choose alike.
class Cutter {
 public:
  /// Collective. The lattice is around the grid's owned cells, and its sums are exact.
  Cutter(const Grid& grid, const Lattice& lattice);

  int dimension() const { return grid_.dimension(); }
  /// The normals of the cuts that take the fewest sites for their extent.
  std::vector<Triple> diagonals() const;

  // These are collective.

  /// All that is inside the mask.
  Piece whole() const;
  /// Samples of the pieces, with one row in each of `strides`, which are powers of 2.
  std::vector<Piece> thinned(const std::vector<const Piece*>& pieces, const std::vector<int>& strides) const;
  /// The pieces must not be empty.
  void find_reaches(std::vector<Cut>& cuts) const;
  /// Finds what lies below and on each cut, where it is.
  void measure(const std::vector<Cut*>& cuts) const;
  /// Places each cut within its reach, where its share is met.
  void place(std::vector<Cut>& cuts) const;

 private:
  struct Sums {
    double chance, mass;
  };

  std::array<Content, 2> own_below_and_on(const Cut& cut) const;

  const Grid& grid_;
  Buffer<Sums> before_;  // the sums over the sites before each
};

}  // namespace equipart
