// Builds the perfect hashes of a lexicon and of BPE's merges.
#pragma once

#include <numeric>
#include <optional>

#include "base/lexicon.hpp"
#include "models/merges.hpp"

namespace isotok {

class PilotSearch {
 public:
  explicit PilotSearch(size_t slots) : taken_(slots) {}

  // Fails if two hashes are equal; another seed mends that.
  std::optional<std::vector<PerfectHash::Bucket>> run(std::span<const uint64_t> hashes) {
    size_t buckets = hashes.size() / 4 + 1;
    std::vector<uint32_t> starts(buckets + 1), order(buckets);
    for (uint64_t hash : hashes) ++starts[PerfectHash::scale(hash, buckets)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<uint64_t> grouped(hashes.size());
    for (uint64_t hash : hashes) grouped[--starts[PerfectHash::scale(hash, buckets)]] = hash;

    std::iota(order.begin(), order.end(), 0);
    auto size_of = [&](uint32_t bucket) { return starts[bucket + 1] - starts[bucket]; };
    std::ranges::stable_sort(order, std::greater(), size_of);  // the hardest first
    std::vector<PerfectHash::Bucket> found(buckets);
    for (uint32_t bucket : order) {
      std::span keys(grouped.data() + starts[bucket], size_of(bucket));
      while (!claim(keys, found[bucket].pilot))
        if (++found[bucket].pilot == 0) return std::nullopt;
    }
    return found;
  }

 private:
  bool claim(std::span<const uint64_t> keys, uint16_t pilot) {
    auto slot = [&](size_t key) -> uint8_t& {
      return taken_[PerfectHash::place(keys[key], pilot, taken_.size())];
    };
    size_t claimed = 0;
    while (claimed < keys.size() && !slot(claimed)) slot(claimed++) = true;
    if (claimed == keys.size()) return true;
    while (claimed) slot(--claimed) = false;
    return false;
  }

  std::vector<uint8_t> taken_;
};

template <class Slot>
struct HashedSlots {
  uint64_t seed;
  std::vector<PerfectHash::Bucket> buckets;
  std::vector<Slot> slots;

  // `hash_of(index, seed)` hashes one of `entries`, whose keys must differ.
  HashedSlots(const std::vector<Slot>& entries, Slot empty, auto hash_of)
      : slots(entries.size() + entries.size() / 6 + 8, empty) {
    std::vector<uint64_t> hashes(entries.size());
    for (seed = 0; seed < 16; ++seed) {
      for (size_t i = 0; i < entries.size(); ++i) hashes[i] = hash_of(i, seed);
      auto found = PilotSearch(slots.size()).run(hashes);
      if (!found) continue;
      buckets = std::move(*found);
      for (size_t i = 0; i < entries.size(); ++i)
        slots[PerfectHash::enter(hashes[i], buckets, slots.size())] = entries[i];
      return;
    }
    require(false, "repeated keys");
  }
};

inline HashedSlots<Lexicon::Slot> build_lexicon(const Strings& words, std::span<const Id> ids) {
  require(all_below(ids, words.size()), "ids");
  std::vector<Lexicon::Slot> entries;
  for (Id id : ids) entries.push_back(Lexicon::slot_of(words[id], id));
  return {entries, Lexicon::Slot{.head = {}, .id = kNoId, .size = 0},
          [&](size_t i, uint64_t seed) { return Lexicon::hash(words[ids[i]], seed); }};
}

// An entry is the left, right and made symbol, in `Merges::kBits` each.
inline HashedSlots<uint64_t> build_merges(std::span<const uint64_t> entries) {
  return {{entries.begin(), entries.end()}, ~uint64_t{0}, [&](size_t i, uint64_t seed) {
            return Merges::hash(entries[i] >> Merges::kBits, seed);
          }};
}

}  // namespace isotok
