#include "forest/cost_queue.hpp"

#include <array>
#include <numeric>
#include <span>

namespace equipart {
namespace {

constexpr std::size_t max_insertion_sort_size = 12;

void insertion_sort(std::span<Bid> bids) {
  for (std::size_t n = 1; n < bids.size(); ++n) {
    const Bid bid = bids[n];
    std::size_t place = n;
    for (; place > 0 && bids[place - 1] > bid; --place) bids[place] = bids[place - 1];
    bids[place] = bid;
  }
}

/// Deals `bids` into `dealt`, in bins by cost or, if all cost the same, by site, until each bin has only a
/// few. Costs on a shelf are spread evenly, so this is several times as fast as comparing them.
void deal(std::span<Bid> bids, std::span<Bid> dealt) {
  constexpr std::size_t most_bins = 1 << 14;
  const auto deal_by = [&](const auto& key) {
    std::uint64_t low = -1, high = 0;
    for (const Bid& bid : bids) low = std::min(low, key(bid)), high = std::max(high, key(bid));
    if (low == high) return false;
    const auto shift = std::bit_width((high - low) / std::min(bids.size(), most_bins));
    std::vector<int> ends(((high - low) >> shift) + 2);
    for (const Bid& bid : bids) ++ends[((key(bid) - low) >> shift) + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (const Bid& bid : bids) dealt[ends[(key(bid) - low) >> shift]++] = bid;
    for (std::size_t begin = 0; const std::size_t end : ends) {
      if (const std::size_t count = end - begin; count > max_insertion_sort_size) {
        std::ranges::copy(dealt.subspan(begin, count), bids.begin());
        deal(bids.first(count), dealt.subspan(begin, count));
      }
      begin = end;
    }
    return true;
  };
  if (bids.size() <= max_insertion_sort_size ||
      !(deal_by([](const Bid& bid) { return bid.cost_bits(); }) ||
        deal_by([](const Bid& bid) { return static_cast<std::uint64_t>(bid.site); })))
    std::ranges::copy(bids, dealt.begin());
}

/// More sites get narrower shelves, so that the open one stays in the cache.
int shift_for(int sites) {
  constexpr int mantissa = 52;
  return mantissa - std::max(std::bit_width(static_cast<unsigned>(sites)) / 2 - 2, 2);
}

}  // namespace

CostQueue::CostQueue(double least, double most, int sites)
    : shift_(shift_for(sites)),
      below_first_((std::bit_cast<std::int64_t>(least) >> shift_) - 1),
      shelves_(shelf_for(most) + 1) {}

std::vector<int> CostQueue::open_next() {
  do ++open_;
  while (shelves_[open_].empty());
  return std::move(shelves_[open_]);
}

void CostQueue::stock(std::vector<Bid>& bids) {
  sorted_.resize(bids.size());
  deal(bids, sorted_);
  insertion_sort(sorted_);
  next_ = 0;
}

}  // namespace equipart
