// The id of each of BPE's symbols.
//
// Ids mostly ascend with the rank. On a page of symbols where they do, a sum saves a wait for
// memory.
#pragma once

#include "base/table.hpp"

namespace isotok {

class SymbolIds {
 public:
  explicit SymbolIds(std::span<const Id> ids) : ids_(ids) {
    require(!ids.empty() && all_below(ids, kNoId), "ids");
    for (size_t first = 0; first < ids.size(); first += kPage) {
      const uint32_t shift = ids[first] - first, end = std::min(first + kPage, ids.size());
      uint32_t flaws = 0;
      for (uint32_t symbol = first; symbol < end; ++symbol) flaws |= ids[symbol] ^ (symbol + shift);
      pages_.push_back({shift, -uint32_t(!flaws)});
    }
  }

  size_t size() const { return ids_.size(); }

  // Without a branch, which would be a coin toss.
  Id operator[](uint32_t symbol) const {
    const auto [shift, ascends] = pages_[symbol / kPage];
    return ((symbol + shift) & ascends) | (ids_[symbol & ~ascends] & ~ascends);
  }

 private:
  static constexpr size_t kPage = 64;

  struct Page {
    uint32_t shift, ascends;  // all ones if it does
  };

  std::span<const Id> ids_;
  std::vector<Page> pages_;
};

}  // namespace isotok
