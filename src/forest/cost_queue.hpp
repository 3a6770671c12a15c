#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <queue>
#include <vector>

namespace equipart {

/// A site and what it costs at least. The cheaper comes first, and of equal ones the lower site.
struct Bid {
  double cost;
  int site;

  /// Numbers that are not negative are in the order of their bits.
  std::uint64_t cost_bits() const { return std::bit_cast<std::uint64_t>(cost); }
  bool operator>(const Bid& other) const {
    return cost_bits() + (site > other.site ? 1 : 0) > other.cost_bits();
  }
};

using BidHeap = std::priority_queue<Bid, std::vector<Bid>, std::greater<>>;

/// A priority queue for costs that mostly rise. A site whose turn is far off lies on a shelf for a narrow
/// band of costs, without its own, which would be stale by then. Only the open shelf is kept in order.
class CostQueue {
 public:
  /// For costs of 0, or from `least` to `most`.
  CostQueue(double least, double most, int sites);

  int shelf_for(double cost) const {
    return static_cast<int>(std::max(std::bit_cast<std::int64_t>(cost) >> shift_, below_first_) -
                            below_first_);
  }
  /// Lower costs count as on it.
  int open_shelf() const { return open_; }

  /// Returns the shelf.
  [[gnu::always_inline]] int push(Bid bid) {
    const int shelf = shelf_for(bid.cost);
    shelf > open_ ? shelves_[shelf].push_back(bid.site) : latecomers_.push(bid);
    return std::max(shelf, open_);
  }

  bool open_shelf_is_empty() const { return next_ == sorted_.size() && latecomers_.empty(); }
  /// Opens the next shelf that has sites, and hands them over to be weighed. Those that stay go to `stock`.
  std::vector<int> open_next();
  /// Sorts the bids onto the open shelf, and spoils them.
  void stock(std::vector<Bid>& bids);

  Bid pop() {
    if (next_ < sorted_.size() && (latecomers_.empty() || latecomers_.top() > sorted_[next_]))
      return sorted_[next_++];
    const Bid bid = latecomers_.top();
    latecomers_.pop();
    return bid;
  }
  /// The site that is likely to be popped so many turns on, or else `fallback`.
  int upcoming(std::size_t turns, int fallback) const {
    return next_ + turns < sorted_.size() ? sorted_[next_ + turns].site : fallback;
  }

 private:
  int shift_;
  std::int64_t below_first_;
  std::vector<std::vector<int>> shelves_;
  int open_ = -1;
  std::vector<Bid> sorted_;
  std::size_t next_ = 0;
  BidHeap latecomers_;
};

}  // namespace equipart
