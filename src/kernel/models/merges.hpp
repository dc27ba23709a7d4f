// BPE's merge loop.
//
// It works on symbols, not ids. The compiler numbers them so that a merge's rank *is* the symbol it
// makes, which saves a dependent load in each step. Symbol 0 is "nothing".
//
// Each merge of a word waits for a lookup that the one before it decides. So many words are merged
// in lockstep, one merge each per round, and their lookups overlap.
#pragma once

#include <bit>
#include <map>
#include <queue>

#include "base/hash.hpp"
#include "models/symbol_ids.hpp"
#include "steps/work.hpp"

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
        index_(table.array<PerfectHash::Bucket>("buckets"), slots_.size()),
        seed_(table.number("seed")) {
    bool sound = ids_.size() < kNone;
    auto check = [&](uint32_t made) { sound &= (made - 1 < ids_.size() - 1) | (made == kNone); };
    for (uint64_t slot : slots_) check(slot & kNone);
    for (uint32_t made : grid_) check(made);
    require(sound && all_below(same_as_, ids_.size()), "merges");
    require(same_as_.empty() || same_as_.size() == ids_.size(), "same_as");
  }

  static uint64_t hash(uint64_t pair, uint64_t seed) { return pair * (kOdd * (2 * seed + 1)); }

  size_t symbol_count() const { return ids_.size(); }
  Id id_of(uint32_t symbol) const { return ids_[symbol]; }

  // Merges every run in place, and leaves a 0 for each symbol that joined the one before it.
  void apply(Runs& runs, Work& work) const {
    runs.active.clear();
    Runs::Run** active = runs.active.room(runs.all.size());
    for (Runs::Run& run : runs.all) {
      if (run.size > kShort) apply_long(run, &runs.symbols[run.start], work);
      *active = &run, active += (run.size > 1) & (run.size <= kShort);
    }
    runs.active.end_at(active);
    if (runs.active.empty()) return;
    rank_all(runs);
    while (choose(runs)) merge_chosen(runs);
  }

 private:
  static constexpr size_t kShort = 128, kLanes = 16;
  static constexpr size_t kPlacesAtOnce = 4096, kSmallHeap = 4096;

  // A pair's key is `rank << 8 | place`. The bias makes every key a normal float.
  static constexpr uint32_t kBias = 1 << 30, kNoPair = kBias | kNone << 8;

  static uint64_t pair_of(uint64_t left, uint64_t right) { return left << kBits | right; }

  // A slot holds a pair above its rank, so any other pair leaves a large number.
  static uint32_t rank_in(uint64_t slot, uint64_t pair) {
    return std::min<uint64_t>(slot ^ pair << kBits, kNone);
  }

  uint32_t rank(uint32_t left, uint32_t right) const {
    const uint64_t pair = pair_of(left, right);
    return rank_in(slots_[index_.slot(hash(pair, seed_))], pair);
  }

  // Where several merges make one token, they share the first one's symbol.
  uint32_t made_by(uint32_t rank) const { return same_as_.empty() ? rank : same_as_[rank]; }

  // Gives each place the rank of the pair that starts there.
  void rank_all(Runs& runs) const {
    const size_t size = runs.symbols.size();
    runs.ranks.resize(size - 1);
    runs.ranks.repeat(kNone, kLanes);  // for `least_key`
    runs.spans.clear();
    runs.spans.repeat(1, size);
    const uint32_t *symbols = runs.symbols.data(), *grid = grid_.data();
    uint32_t* ranks = runs.ranks.data();
    for (size_t from = 0; from + 1 < size; from += kPlacesAtOnce) {
      const size_t to = std::min(from + kPlacesAtOnce, size - 1);
      Runs::Lookup* lookup = runs.lookups.room(to - from);
      uint32_t all_bits = 0;
      for (size_t at = from; at <= to; ++at) all_bits |= symbols[at];
      if (all_bits < kGrid) {  // as with all ASCII
        for (size_t at = from; at < to; ++at)
          ranks[at] = grid[symbols[at] * kGrid + symbols[at + 1]];
        continue;
      }
      for (size_t at = from; at < to; ++at) {
        const uint32_t left = symbols[at], right = symbols[at + 1];
        const bool in_grid = std::max(left, right) < kGrid;
        ranks[at] = grid[(left * kGrid + right) & mask_if(in_grid)];
        *lookup = {pair_of(left, right), at}, lookup += !in_grid;
      }
      look_up(lookup, runs);
    }
  }

  // Short loops, so that many loads are under way at once.
  void look_up(const Runs::Lookup* end, Runs& runs) const {
    const std::span<const Runs::Lookup> lookups(runs.lookups.begin(), end);
    const PerfectHash index = index_;
    const uint64_t seed = seed_, *table = slots_.data();
    const uint64_t** slots = runs.slots.room(lookups.size());
    for (auto [pair, place] : lookups) __builtin_prefetch(&index.bucket(hash(pair, seed)));
    for (const uint64_t** slot = slots; auto [pair, place] : lookups) {
      *slot = &table[index.slot(hash(pair, seed))];
      if (kHasPrefetch) __builtin_prefetch(*slot);
      ++slot;
    }
    uint32_t* ranks = runs.ranks.data();
    for (auto [pair, place] : lookups) ranks[place] = rank_in(**slots++, pair);
  }

  // Floats, because every processor has a vector minimum for those.
  static uint32_t least_key(const uint32_t* ranks, size_t size) {
    using Numbers = uint32_t __attribute__((vector_size(16)));
    using Floats = float __attribute__((vector_size(16)));
    // For each count of pairs, what makes keys of their ranks and hides the lanes after them.
    alignas(64) static constexpr auto kPlaces = [] {
      std::array<std::array<uint32_t, kLanes>, kLanes + 1> rows;
      for (uint32_t count = 0; count <= kLanes; ++count)
        for (uint32_t i = 0; i < kLanes; ++i) rows[count][i] = i < count ? kBias | i : kNoPair;
      return rows;
    }();
    auto least = [](Floats a, Floats b) { return a < b ? a : b; };
    auto of_lanes = [&](uint32_t from) {
      const uint32_t* places = kPlaces[std::min(size - from, kLanes)].data();
      auto keys = [&](size_t i) {
        return Floats(load<Numbers>(ranks + from + i) << 8 | load<Numbers>(places + i));
      };
      return Floats(Numbers(least(least(keys(0), keys(4)), least(keys(8), keys(12)))) | from);
    };
    Floats best = of_lanes(0);
    for (size_t from = kLanes; from < size; from += kLanes) best = least(best, of_lanes(from));
    best = least(best, Floats{best[2], best[3], best[0], best[1]});
    return Numbers(least(best, Floats{best[1], best[0], best[3], best[2]}))[0];
  }

  // Finds the next merge of each active run. False if none has one.
  static bool choose(Runs& runs) {
    const uint32_t* ranks = runs.ranks.data();
    Runs::Run** kept = runs.active.begin();
    for (Runs::Run* run : runs.active) {
      run->best = least_key(ranks + run->start, run->size - 1);
      *kept = run, kept += run->best < kNoPair;
    }
    runs.active.end_at(kept);
    return !runs.active.empty();
  }

  void merge_chosen(Runs& runs) const {
    Runs::Lookup* lookup = runs.lookups.room(2 * runs.active.size());
    uint32_t *symbols = runs.symbols.data(), *ranks = runs.ranks.data();
    uint8_t* spans = runs.spans.data();
    for (Runs::Run* run : runs.active) {
      const uint32_t made = made_by(run->last_rank = (run->best ^ kBias) >> 8);
      const size_t at = run->start + (run->best & 0xFF), before = at - spans[at - 1];
      const size_t gone = at + spans[at], after = gone + spans[gone];
      spans[at] = spans[after - 1] = after - at;
      symbols[at] = made;
      symbols[gone] = 0;
      ranks[before] = ranks[at] = ranks[gone] = kNone;
      const uint32_t left = symbols[before], right = symbols[after];
      *lookup = {pair_of(left, made), before}, lookup += left != 0;
      *lookup = {pair_of(made, right), at}, lookup += right != 0;
    }
    look_up(lookup, runs);
  }

  // One long run, with a heap of `rank << 32 | place` in which outdated entries are skipped.
  //
  // A heap of millions would miss the processor's caches at every step. So there the pairs above
  // `level` wait in a list for each rank, and enter the heap one by one. That keeps the order: what
  // a merge adds to the heap lies at or before its place, and so before the rest of its list.
  void apply_long(Runs::Run& run, uint32_t* symbols, Work& work) const {
    struct Link {
      uint32_t previous, next, rank;
    };
    const uint32_t size = run.size;
    uint32_t level = size <= kSmallHeap ? kNone : 0;
    std::vector<Link> links(size);
    std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> heap;
    std::map<uint32_t, std::vector<uint32_t>> waiting;
    auto offer = [&](uint32_t at) {
      uint32_t after = links[at].next;
      uint32_t found = links[at].rank = after < size ? rank(symbols[at], symbols[after]) : kNone;
      if (found == kNone) return;
      found <= level ? heap.push(uint64_t{found} << 32 | at) : waiting[found].push_back(at);
    };
    auto empty_heap = [&] {
      while (!heap.empty()) {
        uint32_t best = heap.top() >> 32, at = heap.top();
        heap.pop();
        work.count_work(16);
        if (links[at].rank != best) continue;
        uint32_t gone = links[at].next, after = links[at].next = links[gone].next;
        symbols[at] = made_by(run.last_rank = best), symbols[gone] = 0, links[gone].rank = kNone;
        if (after < size) links[after].previous = at;
        if (at > 0) offer(links[at].previous);
        offer(at);
      }
    };
    for (uint32_t i = 0; i < size; ++i) links[i] = {i - 1, i + 1, kNone}, offer(i);
    empty_heap();
    while (!waiting.empty()) {
      auto list = waiting.extract(waiting.begin());
      level = list.key();
      std::ranges::stable_sort(list.mapped());  // fast on what is nearly sorted
      for (uint32_t at : list.mapped()) heap.push(uint64_t{level} << 32 | at), empty_heap();
    }
  }

  SymbolIds ids_;
  std::span<const uint32_t> same_as_, grid_;
  std::span<const uint64_t> slots_;
  PerfectHash index_;
  uint64_t seed_;
};

}  // namespace isotok
