// BPE's merge loop.
//
// It works on symbols, not ids. The compiler numbers them so that a merge's rank *is* the symbol it
// makes, which saves a dependent load in each step. Symbol 0 is "nothing".
#pragma once

#include <queue>

#include "base/hash.hpp"
#include "steps/step.hpp"

namespace isotok {

class Merges {
 public:
  static constexpr int kBits = 21;
  static constexpr uint32_t kNone = (1 << kBits) - 1;
  static constexpr uint32_t kGrid = 257;  // pairs of symbols below this are also in a plain grid

  explicit Merges(const Table& table)
      : ids_(table.array<Id>("ids")),
        same_as_(table.array<uint32_t>("same_as")),
        grid_(table.array<uint32_t>("grid", kGrid * kGrid)),
        slots_(table.array<uint64_t>("slots")),
        index_(table.array<uint16_t>("pilots"), slots_.size()),
        seed_(table.number("seed")) {
    bool sound = !ids_.empty() && ids_.size() < kNone && all_below(ids_, kNoId);
    auto check = [&](uint32_t made) { sound &= (made - 1 < ids_.size() - 1) | (made == kNone); };
    for (uint64_t slot : slots_) check(slot & kNone);
    for (uint32_t made : grid_) check(made);
    require(sound && all_below(same_as_, ids_.size()), "merges");
    require(same_as_.empty() || same_as_.size() == ids_.size(), "same_as");
  }

  // An entry is the left, right and made symbol, in `kBits` each.
  static HashedSlots<uint64_t> build(std::span<const uint64_t> entries) {
    return {{entries.begin(), entries.end()}, ~uint64_t{0}, [&](size_t i, uint64_t seed) {
              return hash(entries[i] >> kBits, seed);
            }};
  }

  size_t symbol_count() const { return ids_.size(); }
  Id id_of(uint32_t symbol) const { return ids_[symbol]; }

  // Merges in place, and leaves a 0 for each symbol that joined the one before it.
  // Returns the rank of the last merge.
  uint32_t apply(std::span<uint32_t> symbols, Work& work) const {
    return symbols.size() <= kShort ? apply_short(symbols) : apply_long(symbols, work);
  }

 private:
  static constexpr size_t kShort = 62;

  static uint64_t hash(uint64_t pair, uint64_t seed) { return (pair ^ seed << 42) * kOdd; }

  uint32_t rank(uint64_t left, uint64_t right) const {
    uint64_t pair = left << kBits | right, slot = slots_[index_.slot(hash(pair, seed_))];
    return (slot & kNone) | (-(slot >> kBits != pair) & kNone);  // no branch: it is a coin toss
  }

  uint32_t first_rank(uint32_t left, uint32_t right) const {
    return std::max(left, right) < kGrid ? grid_[left * kGrid + right] : rank(left, right);
  }

  // Where several merges make one token, they share the first one's symbol.
  uint32_t made_by(uint32_t rank) const { return same_as_.empty() ? rank : same_as_[rank]; }

  // Scans for the least of `rank << 8 | place`. A 0 at each end saves testing for the ends.
  uint32_t apply_short(std::span<uint32_t> word) const {
    const size_t size = word.size();
    uint32_t symbols[kShort + 2], pairs[kShort + 2], last = kNone;
    uint8_t next[kShort + 2], previous[kShort + 2];
    symbols[0] = symbols[size + 1] = 0;
    for (size_t i = 1; i <= size; ++i) {
      symbols[i] = word[i - 1], next[i] = i + 1, previous[i] = i - 1;
      pairs[i - 1] = first_rank(symbols[i - 1], symbols[i]) << 8 | (i - 1);
    }
    for (size_t merges = 1; merges < size; ++merges) {
      uint32_t best = UINT32_MAX;
      for (size_t i = 1; i < size; ++i) best = std::min(best, pairs[i]);
      if (best >> 8 >= kNone) break;
      size_t at = best & 0xFF, gone = next[at], before = previous[at];
      if (gone > size) break;  // only a bad table merges with an end
      size_t after = next[gone];
      uint32_t made = word[at - 1] = symbols[at] = made_by(last = best >> 8);
      word[gone - 1] = 0, pairs[gone] = UINT32_MAX;
      next[at] = after, previous[after] = at;
      pairs[before] = rank(symbols[before], made) << 8 | before;
      pairs[at] = rank(made, symbols[after]) << 8 | at;
    }
    return last;
  }

  // The same with a heap of `rank << 32 | place`, in which outdated entries are skipped.
  uint32_t apply_long(std::span<uint32_t> symbols, Work& work) const {
    struct Link {
      uint32_t previous, next, rank;
    };
    const uint32_t size = symbols.size();
    std::vector<Link> links(size);
    std::vector<uint64_t> first_pairs;
    for (uint32_t i = 0; i < size; ++i) {
      links[i] = {i - 1, i + 1, i + 1 < size ? first_rank(symbols[i], symbols[i + 1]) : kNone};
      if (links[i].rank != kNone) first_pairs.push_back(uint64_t{links[i].rank} << 32 | i);
    }
    std::priority_queue heap(std::greater<uint64_t>(), std::move(first_pairs));
    auto offer = [&](uint32_t at) {
      uint32_t after = links[at].next;
      links[at].rank = after < size ? rank(symbols[at], symbols[after]) : kNone;
      if (links[at].rank != kNone) heap.push(uint64_t{links[at].rank} << 32 | at);
    };
    uint32_t last = kNone;
    while (!heap.empty()) {
      uint32_t best = heap.top() >> 32, at = heap.top();
      heap.pop();
      work.count_work(16);
      if (links[at].rank != best) continue;
      uint32_t gone = links[at].next, after = links[at].next = links[gone].next;
      symbols[at] = made_by(last = best), symbols[gone] = 0, links[gone].rank = kNone;
      if (after < size) links[after].previous = at;
      if (at > 0) offer(links[at].previous);
      offer(at);
    }
    return last;
  }

  std::span<const Id> ids_;
  std::span<const uint32_t> same_as_, grid_;
  std::span<const uint64_t> slots_;
  PerfectHash index_;
  uint64_t seed_;
};

}  // namespace isotok
