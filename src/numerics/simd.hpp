#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "numerics/vector_math.hpp"

#ifdef EQUIPART_LEVEL_INDEPENDENT
#error \
    "the width of a pack depends on the x86-64 level; remove this file from portable_sources in cmake/levels.cmake"
#endif

/// Packs of numbers, on the vector extensions of GCC and Clang. A kernel is written once. The solvers are
/// compiled for each level of x86-64, and the system's loader picks the best; see cmake/levels.cmake.
namespace equipart::simd {

#if defined(__AVX512F__)
constexpr int register_bytes = 64;
#elif defined(__AVX2__)
constexpr int register_bytes = 32;
#else
constexpr int register_bytes = 16;
#endif

template <class T, int count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(count * sizeof(T))));  // NOLINT(modernize-use-using)
  typedef T Unaligned __attribute__((vector_size(count * sizeof(T)), aligned(sizeof(T))));  // NOLINT
};

/// Doubles fill a register. Floats and 32-bit integers come in eights, which the transform's shuffles need.
template <class T>
constexpr int lanes = sizeof(T) == 4 ? 8 : register_bytes / sizeof(T);
template <class T, int count = lanes<T>>
using Pack = VectorOf<T, count>::Type;

using Floats = Pack<float>;
using Doubles = Pack<double>;
/// The number of lanes of Doubles.
constexpr int width = lanes<double>;

template <class P>
constexpr int lanes_of = sizeof(P) / sizeof(P{}[0]);

/// `count` rounded up to whole packs of any width.
constexpr int padded(int count) { return (count + 7) & ~7; }

/// Runs `kernel` with all that it calls inlined, so that its packs stay in registers.
template <class Kernel>
[[gnu::flatten, gnu::noinline]] auto fused(const Kernel& kernel) {
  return kernel();
}

template <class T, int count = lanes<T>>
inline Pack<T, count> load(const T* source) {
  return *reinterpret_cast<const VectorOf<T, count>::Unaligned*>(source);
}

template <class T, class P>
inline void store(T* target, P pack) {
  *reinterpret_cast<VectorOf<T, lanes_of<P>>::Unaligned*>(target) = pack;
}

/// Starts to fetch what lies two batches ahead. A kernel that works in several short loops leaves the memory
/// idle in most of them, and the processor does not fill those gaps.
template <class T>
inline void fetch_ahead(const T* place) {
  __builtin_prefetch(place + 512, 0, 2);
}

/// The pack whose lanes are lane(0), lane(1), ...
template <class P, class Lane>
inline P pack_of(const Lane& lane) {
  return [&]<int... n>(std::integer_sequence<int, n...>) {
    return P{lane(n)...};
  }(std::make_integer_sequence<int, lanes_of<P>>{});
}

template <class T>
inline Pack<T> splat(T value) {
  return value - Pack<T>{};
}

/// 0, 1, 2, ...
template <class P>
inline P lane_numbers() {
  return pack_of<P>([](int lane) { return static_cast<std::decay_t<decltype(P{}[0])>>(lane); });
}

/// The lower (0) or the upper (1) half of the lanes.
template <int half, class P>
inline auto half_of(P pack) {
  return [&]<int... n>(std::integer_sequence<int, n...>) {
    return __builtin_shufflevector(pack, pack, (half * sizeof...(n) + n)...);
  }(std::make_integer_sequence<int, lanes_of<P> / 2>{});
}

/// Stores the first `count` lanes, or all if there are fewer.
template <class T, class P>
inline void store_first(T* target, P pack, int count) {
  if (count < lanes_of<P>)
    pack = lane_numbers<P>() < static_cast<T>(count) ? pack : load<T, lanes_of<P>>(target);
  store(target, pack);
}

/// min and max give `b` if either is NaN.
template <class P>
inline P min(P a, P b) {
  return a < b ? a : b;
}
template <class P>
inline P max(P a, P b) {
  return a > b ? a : b;
}
template <class P>
inline P clamp(P value, P low, P high) {
  return min(max(value, low), high);
}

template <class P>
inline P abs(P pack) {
  using Bits = decltype(P{} < P{});
  return reinterpret_cast<P>(reinterpret_cast<Bits>(pack) & ~reinterpret_cast<Bits>(-P{}));
}

/// False for NaN.
template <class P>
inline auto is_number(P pack) {
  return pack == pack;  // NOLINT(misc-redundant-expression)
}

inline Doubles sqrt(Doubles pack) {
  return pack_of<Doubles>([&](int lane) { return std::sqrt(pack[lane]); });
}

/// Raises values that are not negative, up to a whole pack past `count`. It is twice as fast as pow, and
/// loses about |log result| units in the last place.
template <int lane_count = 8>
inline void raise(const double* bases, double exponent, int count, double* results) {
  count = (count + lane_count - 1) / lane_count * lane_count;
  // libmvec is slow on 0, and faster in two loops than in one.
#pragma omp simd simdlen(lane_count)
  for (int i = 0; i < count; ++i) results[i] = std::log(bases[i] > 0 ? bases[i] : 1);
#pragma omp simd simdlen(lane_count)
  for (int i = 0; i < count; ++i) results[i] = std::exp(exponent * results[i]);
  for (int i = 0; i < count; ++i) results[i] = bases[i] > 0 ? results[i] : bases[i];
}

/// The same for one pack.
inline Doubles power(Doubles base, double exponent) {
  alignas(Doubles) std::array<double, lanes<double>> bases, results;
  store(bases.data(), base);
  raise<lanes<double>>(bases.data(), exponent, lanes<double>, results.data());
  return load(results.data());
}

template <class P, class Combine>
inline auto fold(P pack, Combine combine) {
  if constexpr (lanes_of<P> == 2) {
    return combine(pack[0], pack[1]);
  } else {
    return fold(combine(half_of<0>(pack), half_of<1>(pack)), combine);
  }
}

/// Whether any bit is set.
template <class Mask>
inline bool any(Mask mask) {
  const auto words = reinterpret_cast<Pack<std::int64_t, sizeof(Mask) / 8>>(mask);
  return fold(words, [](auto a, auto b) { return a | b; }) != 0;
}

template <class P>
inline auto total(P pack) {
  return fold(pack, [](auto a, auto b) { return a + b; });
}
template <class P>
inline auto largest(P pack) {
  return fold(pack, [](auto a, auto b) { return max(a, b); });
}
template <class P>
inline auto smallest(P pack) {
  return fold(pack, [](auto a, auto b) { return min(a, b); });
}

/// Calls visit(i, keep) for each pack of [0, count). keep(pack) zeroes the lanes past `count`, whatever
/// they hold, and costs nothing in a full pack.
template <class T, class Visit>
inline void for_each_pack(int count, Visit visit) {
  int i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) visit(i, [](Pack<T> pack) { return pack; });
  if (i == count) return;
  const auto live = lane_numbers<Pack<T>>() < static_cast<T>(count - i);
  visit(i, [live](Pack<T> pack) { return live ? pack : Pack<T>{}; });
}

/// The sum of the packs term(i) over [0, count).
template <class Term>
inline double sum(int count, Term term) {
  Doubles a{}, b{}, c{}, d{};  // four chains hide the latency of an addition
  int first = 0;
  for (; first + 4 * width <= count; first += 4 * width) {
    a += term(first);
    b += term(first + width);
    c += term(first + 2 * width);
    d += term(first + 3 * width);
  }
  for_each_pack<double>(count - first, [&](int i, auto keep) { a += keep(term(first + i)); });
  return total((a + b) + (c + d));
}

inline double dot(const double* a, const double* b, int count) {
  return fused([=] { return sum(count, [=](int i) { return load(a + i) * load(b + i); }); });
}

/// Calls visit(std::integral_constant<int, i>) for i in [0, count), unrolled.
template <int count, class Visit>
inline void unrolled(Visit visit) {
  if constexpr (count > 0) {
    unrolled<count - 1>(visit);
    visit(std::integral_constant<int, count - 1>{});
  }
}

}  // namespace equipart::simd
