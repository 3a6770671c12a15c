#include "equipart/numerics/anneal.hpp"

namespace equipart {
namespace {

void require_cooling(double hot, double cold) {
  if (!(cold > 0 && hot >= cold && std::isfinite(hot)))
    throw InputError("temperatures must be positive and finite, and not rise; these go from {} to {}", hot,
                     cold);
}

}  // namespace

Schedule geometric_cooling(double hot, double cold) {
  require_cooling(hot, cold);
  return [hot, rate = std::log(cold / hot)](double share) { return hot * std::exp(rate * share); };
}

Schedule linear_cooling(double hot, double cold) {
  require_cooling(hot, cold);
  return [=](double share) { return std::lerp(hot, cold, share); };
}

Schedule inverse_cooling(double hot, double cold) {
  require_cooling(hot, cold);
  return [=](double share) { return 1 / std::lerp(1 / hot, 1 / cold, share); };
}

}  // namespace equipart
