#include "dynamics/remap.hpp"

#include "numerics/simd.hpp"

namespace equipart {
namespace {

using simd::Doubles, simd::load;

constexpr int longest_piece = 256;

/// Where each face of a row came from: `shift` + `part` cells above where it is.
struct alignas(64) Cuts {
  using Row = std::array<double, longest_piece + 8>;
  Row shift, part;
  Row below;        // the amount in that cell up to there
  Row value, next;  // of that cell, and of the one above
};

Doubles widened(const float* values) {
  return simd::pack_of<Doubles>([=](int lane) { return double{values[lane]}; });
}

Doubles rounded(Doubles value) { return (value + 0x1.8p52) - 0x1.8p52; }

// A row is cut in several short loops, whose turns the processor can overlap.

void find_origins(const float* speed, const float* bend, int count, double step, Cuts& cuts) {
  for (int i = 0; i < count; i += simd::width) {
    const Doubles origin = step * (step / 2 * widened(bend + i) - widened(speed + i)),
                  shift = rounded(origin - 0.5);
    simd::fetch_ahead(speed + i);
    simd::fetch_ahead(bend + i);
    simd::store(&cuts.shift[i], shift);
    simd::store(&cuts.part[i], origin - shift);
  }
}

/// `cells` are those just above the faces.
void fetch_cells(const double* cells, std::ptrdiff_t stride, int count, Cuts& cuts,
                 Cuts::Row& previous_values) {
  for (int i = 0; i < count; i += simd::width) {
    const Doubles shift = load(&cuts.shift[i]);
    const double* from = cells + i + static_cast<int>(cuts.shift[i]) * stride;
    Doubles previous = load(from - stride), value = load(from), next = load(from + stride);
    if (simd::any(shift != cuts.shift[i])) {
      for (int other = static_cast<int>(simd::smallest(shift)); other <= simd::largest(shift); ++other) {
        const auto these = shift == static_cast<double>(other);
        from = cells + i + other * stride;
        previous = these ? load(from - stride) : previous;
        value = these ? load(from) : value;
        next = these ? load(from + stride) : next;
      }
    }
    // What comes through the staircase of a mask is like what is there.
    simd::store(&cuts.value[i], simd::is_number(value) ? value : (shift < 0 ? next : previous));
    simd::store(&previous_values[i], previous);
    simd::store(&cuts.next[i], next);
  }
}

/// A cell's parabola rises by `left` to its mean, and by `right` from it. It is flat at an extremum, and
/// beside NaN.
void cut(const double* cells, std::ptrdiff_t stride, const float* speed, const float* bend, int count,
         double step, Cuts& cuts) {
  alignas(64) Cuts::Row lefts;
  Cuts::Row& rights = cuts.below;
  find_origins(speed, bend, count, step, cuts);
  fetch_cells(cells, stride, count, cuts, lefts);
  for (int i = 0; i < count; i += simd::width) {
    const Doubles before = load(&cuts.value[i]) - load(&lefts[i]),
                  after = load(&cuts.next[i]) - load(&cuts.value[i]);
    const Doubles a = simd::abs(before), b = simd::abs(after),
                  sign = after > 0 ? simd::splat(1.0) : simd::splat(-1.0);
    const auto monotone = before * after > 0;
    simd::store(&lefts[i],
                monotone ? sign * simd::min(a * (1.0 / 3) + b * (1.0 / 6), simd::min(a, b + b)) : Doubles{});
    simd::store(&rights[i],
                monotone ? sign * simd::min(b * (1.0 / 3) + a * (1.0 / 6), simd::min(b, a + a)) : Doubles{});
    simd::fetch_ahead(cells + i);
  }
  for (int i = 0; i < count; i += simd::width) {
    const Doubles part = load(&cuts.part[i]), left = load(&lefts[i]);
    simd::store(&cuts.below[i],
                part * (load(&cuts.value[i]) - (1 - part) * (left + part * (load(&rights[i]) - left))));
  }
}

/// The upper face of cell i is entry i + `offset` of `upper`.
void gather(const double* old, const Cuts& lower, const Cuts& upper, int offset, int count, Form form,
            double* results) {
  for (int i = 0; i < count; i += simd::width) {
    const Doubles spread = load(&upper.shift[i + offset]) - load(&lower.shift[i]), zero{};
    const Doubles whole =
        (spread >= 0 ? load(&lower.value[i]) : zero) + (spread > 0 ? load(&lower.next[i]) : zero);
    const Doubles amount = (whole - load(&lower.below[i])) + load(&upper.below[i + offset]);
    const Doubles length = (1 + spread - load(&lower.part[i])) + load(&upper.part[i + offset]);
    const Doubles result = form == Form::flux ? amount : amount / length;
    simd::store(results + i, simd::is_number(load(old + i)) ? result : load(old + i));
  }
}

}  // namespace

void remap(const Block<double>& source, const Box& box, int axis, const FaceMotion& faces, double step,
           Form form, const RowSink& sink) {
  const auto cut_piece = [&](Range i, int j, int k, Cuts& cuts) {
    simd::fused([&] {
      cut(source.at(i.begin, j, k), source.stride(axis), faces.speed.at(i.begin, j, k),
          faces.bend.at(i.begin, j, k), i.size(), step, cuts);
    });
  };
  const auto for_each_piece = [&](const auto& visit) {
    for (int first = box[0].begin, piece = 0; first < box[0].end; first += longest_piece, ++piece)
      visit(Range{first, first + longest_piece} & box[0], piece);
  };
  alignas(64) Cuts::Row results;
  const auto finish_piece = [&](Range i, int j, int k, const Cuts& lower, const Cuts& upper) {
    simd::fused([&] {
      gather(source.at(i.begin, j, k), lower, upper, axis == 0 ? 1 : 0, i.size(), form, results.data());
    });
    sink(i, j, k, results.data());
  };

  if (axis == 0) {
    Cuts cuts;
    return for_each_row(box, [&](int j, int k) {
      for_each_piece([&](Range i, int /*piece*/) {
        cut_piece(i.grown(0, 1), j, k, cuts);
        finish_piece(i, j, k, cuts, cuts);
      });
    });
  }
  // Along each line of rows, the upper faces of one row are the lower ones of the next.
  std::vector<std::array<Cuts, 2>> cuts((box[0].size() + longest_piece - 1) / longest_piece);
  Triple line = box.sizes();
  line[3 - axis] = 1;
  for_each_tile(box, line, [&](const Box& rows) {
    for_each_piece([&](Range i, int piece) { cut_piece(i, rows[1].begin, rows[2].begin, cuts[piece][0]); });
    int lower = 0;
    for_each_row(rows, [&](int j, int k) {
      for_each_piece([&](Range i, int piece) {
        cut_piece(i, j + (axis == 1 ? 1 : 0), k + (axis == 2 ? 1 : 0), cuts[piece][1 - lower]);
        finish_piece(i, j, k, cuts[piece][lower], cuts[piece][1 - lower]);
      });
      lower = 1 - lower;
    });
  });
}

}  // namespace equipart
