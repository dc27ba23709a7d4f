// Hashing, and a perfect hash: one probe and no branch, whether or not the key is there.
#pragma once

#include <array>
#include <bit>

#include "base/table.hpp"

namespace isotok {

constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;

// The two halves of the whole product, one over the other.
inline uint64_t fold(uint64_t a, uint64_t b) {
#if defined(__SIZEOF_INT128__) && !defined(__wasm__)
  __uint128_t product = static_cast<__uint128_t>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
#else
  uint64_t a_low = uint32_t(a), a_high = a >> 32, b_low = uint32_t(b), b_high = b >> 32;
  uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
#ifdef __wasm__
  asm("" : "+r"(middle));  // or Clang sees the wide product in this, and calls a slow routine
#endif
  uint64_t carry = a_low * b_high + uint32_t(middle);
  return a * b ^ (a_high * b_high + (middle >> 32) + (carry >> 32));
#endif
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

// A key's hash picks a bucket, and that bucket's pilot moves its keys to free slots. Each key also
// sets two of the bucket's *signs*, so most keys that are absent need not wait for a slot.
class PerfectHash {
 public:
  struct Bucket {
    uint16_t pilot, signs;
  };

  PerfectHash(std::span<const Bucket> buckets, size_t slots) : buckets_(buckets), slots_(slots) {
    require(!buckets.empty() && slots > 0, "buckets");
  }

  const Bucket& bucket(uint64_t hash) const { return buckets_[scale(hash, buckets_.size())]; }

  // The only slot that can hold the key, or 0 if none does. A branch here would be a coin toss.
  size_t slot(uint64_t hash) const {
    const Bucket own = bucket(hash);
    return place(hash, own.pilot, slots_) & mask_if<size_t>(!(signs(hash) & ~own.signs));
  }

  static size_t scale(uint64_t hash, size_t size) { return (hash >> 32) * size >> 32; }
  static size_t place(uint64_t hash, uint64_t pilot, size_t slots) {
    return scale((hash ^ pilot * kOdd) * kOdd, slots);
  }
  static uint16_t signs(uint64_t hash) {
    static constexpr auto kTwoBits = [] {
      std::array<uint16_t, 256> all;
      for (size_t i = 0; i < all.size(); ++i) all[i] = 1 << (i & 15) | 1 << (i >> 4);
      return all;
    }();
    return kTwoBits[uint8_t(hash >> 32)];
  }

  // Signs the key's bucket, whose pilot is known, and returns its slot.
  static size_t enter(uint64_t hash, std::span<Bucket> buckets, size_t slots) {
    Bucket& own = buckets[scale(hash, buckets.size())];
    own.signs |= signs(hash);
    return place(hash, own.pilot, slots);
  }

 private:
  std::span<const Bucket> buckets_;
  size_t slots_;
};

}  // namespace isotok
