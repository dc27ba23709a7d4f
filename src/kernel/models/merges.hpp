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
#include <optional>
#include <queue>

#include "base/hash.hpp"
#include "models/sure_pairs.hpp"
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
        index_(table.array<uint16_t>("pilots"), slots_.size()),
        seed_(table.number("seed")),
        filter_(table.child("filter")) {
    bool sound = !ids_.empty() && ids_.size() < kNone && all_below(ids_, kNoId);
    auto check = [&](uint32_t made) { sound &= (made - 1 < ids_.size() - 1) | (made == kNone); };
    for (uint64_t slot : slots_) check(slot & kNone);
    for (uint32_t made : grid_) check(made);
    require(sound && all_below(same_as_, ids_.size()), "merges");
    require(same_as_.empty() || same_as_.size() == ids_.size(), "same_as");
    if (table.has("sure_pairs"))
      sure_pairs_.emplace(table.array<SurePairs::Joint>("sure_pairs"), ids_.size());
  }

  static uint64_t hash(uint64_t pair, uint64_t seed) { return (pair ^ seed << 42) * kOdd; }

  size_t symbol_count() const { return ids_.size(); }
  Id id_of(uint32_t symbol) const { return ids_[symbol]; }

  // Merges every run in place, and leaves a 0 for each symbol that joined the one before it.
  void apply(Runs& runs, Work& work) const {
    runs.ranks.resize(runs.symbols.size());
    runs.active.clear(), runs.lookups.clear();
    for (Runs::Run& run : runs.all) {
      if (run.size > kShort) apply_long(run, &runs.symbols[run.start], work);
      if (run.size > 1 && run.size <= kShort) enlist(run, runs);
    }
    while (!runs.active.empty()) look_up(runs), merge_once(runs);
  }

 private:
  static constexpr size_t kShort = 62, kLanes = Runs::kLanes;
  static constexpr size_t kFewLookups = 8;  // for these, the filter is only one more wait
  static constexpr size_t kSmallHeap = 4096;

  // A pair's key is `rank << 8 | place`. The bias makes every key a normal float.
  static constexpr uint32_t kBias = 1 << 30, kNoPair = kBias | kNone << 8;

  static uint64_t pair_of(uint64_t left, uint64_t right) { return left << kBits | right; }
  const uint64_t* slot_of(uint64_t pair) const { return &slots_[index_.slot(hash(pair, seed_))]; }

  // Without a branch, which would be a coin toss.
  static uint32_t rank_in(uint64_t slot, uint64_t pair) {
    return (slot & kNone) | (-(slot >> kBits != pair) & kNone);
  }

  uint32_t rank(uint32_t left, uint32_t right) const {
    return rank_in(*slot_of(pair_of(left, right)), pair_of(left, right));
  }

  // Where several merges make one token, they share the first one's symbol.
  uint32_t made_by(uint32_t rank) const { return same_as_.empty() ? rank : same_as_[rank]; }

  void enlist(Runs::Run& run, Runs& runs) const {
    uint32_t *symbols = &runs.symbols[run.start], *keys = &runs.ranks[run.start];
    for (size_t i = 0; i < run.size; i += kLanes) std::fill_n(keys + i, kLanes, kNoPair);
    uint64_t alive = (uint64_t{1} << run.size) - 1;
    if (sure_pairs_ && symbols[run.size / 2] < kGrid)
      alive ^= sure_pairs_->merge(symbols, run.size);
    run.alive = alive | uint64_t{1} << run.size;
    Runs::Lookup* lookup = runs.lookups.room(run.size);
    for (uint32_t i = 0, next; (alive &= alive - 1); i = next) {
      uint32_t left = symbols[i], right = symbols[next = std::countr_zero(alive)];
      bool in_grid = std::max(left, right) < kGrid;
      keys[i] = kBias | grid_[(left * kGrid + right) & -in_grid] << 8 | i;
      *lookup = {pair_of(left, right), keys + i, i}, lookup += !in_grid;
    }
    runs.lookups.end_at(lookup);
    runs.active.push(&run);
  }

  // Most pairs have no merge. The filter is small enough to stay near the processor, and says so.
  void look_up(Runs& runs) const {
    if (runs.lookups.size() > kFewLookups) {
      Runs::Lookup* kept = runs.lookups.begin();
      for (Runs::Lookup each : runs.lookups) *kept = each, kept += filter_.may_hold(each.pair);
      runs.lookups.end_at(kept);
    }
    for (Runs::Lookup& lookup : runs.lookups) {
      lookup.slot = slot_of(lookup.pair);
      if (kHasPrefetch) __builtin_prefetch(lookup.slot);
    }
    for (const Runs::Lookup& lookup : runs.lookups)
      *lookup.key = kBias | rank_in(*lookup.slot, lookup.pair) << 8 | lookup.place;
    runs.lookups.clear();
  }

  // Floats, because every processor has a vector minimum for those.
  static uint32_t least_key(const uint32_t* keys, size_t size) {
    using Four = float __attribute__((vector_size(16)));
    auto least = [](Four a, Four b) { return a < b ? a : b; };
    auto of_lanes = [&](const uint32_t* at) {
      return least(least(load<Four>(at), load<Four>(at + 4)),
                   least(load<Four>(at + 8), load<Four>(at + 12)));
    };
    Four best = of_lanes(keys);
    for (size_t i = kLanes; i < size; i += kLanes) best = least(best, of_lanes(keys + i));
    best = least(best, Four{best[2], best[3], best[0], best[1]});
    return std::bit_cast<uint32_t>(least(best, Four{best[1], best[0], best[3], best[2]})[0]);
  }

  void merge_once(Runs& runs) const {
    size_t count = 0;
    for (Runs::Run* run : runs.active) {
      run->best = least_key(&runs.ranks[run->start], run->size);
      runs.active[count] = run, count += run->best < kNoPair;
    }
    runs.active.resize(count);
    Runs::Lookup* lookup = runs.lookups.room(2 * count);
    for (Runs::Run* run : runs.active) {
      uint32_t *symbols = &runs.symbols[run->start], *keys = &runs.ranks[run->start];
      uint32_t at = run->best & 0xFF, made = made_by(run->last_rank = (run->best ^ kBias) >> 8);
      uint64_t later = run->alive & ~uint64_t{1} << at,
               earlier = run->alive & ~(~uint64_t{0} << at);
      uint32_t gone = std::countr_zero(later), after = std::countr_zero(later & (later - 1));
      uint32_t before = std::bit_width(earlier | 1) - 1;
      if (kHasPrefetch) __builtin_prefetch(&ids_[made]);
      run->alive ^= uint64_t{1} << gone;
      symbols[at] = made, symbols[gone] = 0, keys[before] = keys[at] = keys[gone] = kNoPair;
      *lookup = {pair_of(symbols[before], made), keys + before, before}, lookup += at > 0;
      *lookup = {pair_of(made, symbols[after]), keys + at, at}, lookup += after < run->size;
    }
    runs.lookups.end_at(lookup);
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

  std::span<const Id> ids_;
  std::span<const uint32_t> same_as_, grid_;
  std::span<const uint64_t> slots_;
  PerfectHash index_;
  uint64_t seed_;
  Filter filter_;
  std::optional<SurePairs> sure_pairs_;
};

}  // namespace isotok
