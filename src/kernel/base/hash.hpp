// Hashing, and a perfect hash: one probe and no branch, whether or not the key is there.
#pragma once

#include <array>
#include <bit>
#include <numeric>
#include <optional>

#include "base/table.hpp"

namespace isotok {

constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;

inline uint64_t fold(uint64_t a, uint64_t b) {
  __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Up to 16 bytes, padded with zeros.
struct Block {
  uint64_t low, high;

  bool operator==(const Block& other) const { return !((low ^ other.low) | (high ^ other.high)); }

  // Reads 16 bytes, and keeps the first `size`.
  static Block of(const char* text, size_t size) {
    static constexpr auto kMask = [] {
      std::array<uint8_t, 32> mask{};
      std::fill_n(mask.begin(), 16, 0xFF);
      return mask;
    }();
    const uint8_t* mask = kMask.data() + 16 - size;
    return {load<uint64_t>(text) & load<uint64_t>(mask),
            load<uint64_t>(text + 8) & load<uint64_t>(mask + 8)};
  }

  uint64_t hash(Block seed) const { return fold(low ^ seed.low, high ^ seed.high); }
};

inline uint64_t hash_bytes(std::string_view text, Block seed) {
  const char* at = text.data();
  size_t left = text.size();
  for (seed.high += left * kOdd; left > 16; at += 16, left -= 16)
    seed.low += load<Block>(at).hash(seed);
  return Block::of(at, left).hash(seed);
}

// A set of numbers as one bit for each hash. It errs only towards "yes".
class Filter {
 public:
  explicit Filter(const Table& table)
      : bits_(table.array<uint8_t>("bits")),
        multiplier_(table.number("multiplier", UINT64_MAX)),
        shift_(64 - 3 - std::countr_zero(bits_.size())) {
    require(std::has_single_bit(bits_.size()), "bits");
  }

  bool may_hold(uint64_t key) const {
    uint64_t bit = key * multiplier_ >> shift_;
    return bits_[bit >> 3] >> (bit & 7) & 1;
  }

 private:
  std::span<const uint8_t> bits_;
  uint64_t multiplier_;
  int shift_;
};

// A key's hash picks a bucket, and that bucket's pilot moves its keys to free slots.
class PerfectHash {
 public:
  PerfectHash() = default;
  PerfectHash(std::span<const uint16_t> pilots, size_t slots) : pilots_(pilots), slots_(slots) {
    require(!pilots.empty() && slots > 0, "pilots");
  }

  size_t slot(uint64_t hash) const {
    return place(hash, pilots_[scale(hash, pilots_.size())], slots_);
  }

  // Fails if two hashes are equal; another seed mends that.
  static std::optional<std::vector<uint16_t>> find_pilots(std::span<const uint64_t> hashes,
                                                          size_t slots) {
    size_t buckets = hashes.size() / 4 + 1;
    std::vector<uint32_t> starts(buckets + 1), order(buckets);
    for (uint64_t hash : hashes) ++starts[scale(hash, buckets)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<uint64_t> grouped(hashes.size());
    for (uint64_t hash : hashes) grouped[--starts[scale(hash, buckets)]] = hash;

    std::iota(order.begin(), order.end(), 0);
    auto size_of = [&](uint32_t bucket) { return starts[bucket + 1] - starts[bucket]; };
    std::ranges::stable_sort(order, std::greater(), size_of);  // the hardest first
    std::vector<uint16_t> pilots(buckets);
    std::vector<uint8_t> taken(slots);
    for (uint32_t bucket : order) {
      std::span keys(grouped.data() + starts[bucket], size_of(bucket));
      while (!claim(keys, pilots[bucket], taken))
        if (++pilots[bucket] == 0) return std::nullopt;
    }
    return pilots;
  }

  static size_t slots_for(size_t keys) { return keys + keys / 6 + 8; }

 private:
  static size_t scale(uint64_t hash, size_t size) { return (hash >> 32) * size >> 32; }
  static size_t place(uint64_t hash, uint64_t pilot, size_t slots) {
    return scale((hash ^ pilot * kOdd) * kOdd, slots);
  }

  static bool claim(std::span<const uint64_t> keys, uint16_t pilot, std::vector<uint8_t>& taken) {
    auto slot = [&](size_t key) -> uint8_t& {
      return taken[place(keys[key], pilot, taken.size())];
    };
    size_t claimed = 0;
    while (claimed < keys.size() && !slot(claimed)) slot(claimed++) = true;
    if (claimed == keys.size()) return true;
    while (claimed) slot(--claimed) = false;
    return false;
  }

  std::span<const uint16_t> pilots_;
  size_t slots_ = 0;
};

// What a builder gives back to the compiler.
template <class Slot>
struct HashedSlots {
  uint64_t seed;
  std::vector<uint16_t> pilots;
  std::vector<Slot> slots;

  // `hash_of(index, seed)` hashes one of `entries`, whose keys must differ.
  HashedSlots(const std::vector<Slot>& entries, Slot empty, auto hash_of)
      : slots(PerfectHash::slots_for(entries.size()), empty) {
    std::vector<uint64_t> hashes(entries.size());
    for (seed = 0; seed < 16; ++seed) {
      for (size_t i = 0; i < entries.size(); ++i) hashes[i] = hash_of(i, seed);
      auto found = PerfectHash::find_pilots(hashes, slots.size());
      if (!found) continue;
      pilots = std::move(*found);
      PerfectHash index(pilots, slots.size());
      for (size_t i = 0; i < entries.size(); ++i) slots[index.slot(hashes[i])] = entries[i];
      return;
    }
    throw BadTable("bad table: repeated keys");
  }
};

}  // namespace isotok
