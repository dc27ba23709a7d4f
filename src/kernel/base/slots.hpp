// How the cache of snippets lies in memory. `Cache` and the vector routines both work on this.
#pragma once

#include "base/hash.hpp"

namespace isotok {

// What the cache says of a snippet: up to four ids, with their number in the top byte of the last.
// In place of a number, that byte can say where the ids are.
struct Answer {
  static constexpr size_t kMostIds = 4;
  static constexpr uint32_t kPending = 0xFE << 24;    // they are those of miss number `ids[0]`
  static constexpr uint32_t kOverflows = 0xFF << 24;  // `ids[1]` of them, from `ids[0]` on

  static constexpr Block kHasNoIds = {0, uint64_t{1} << 63};  // the bit that both have

  using Four = uint32_t __attribute__((vector_size(16)));
  static constexpr Four kIdBits = {~0u, ~0u, ~0u, kNoId};

  // Reads four ids in any case.
  static Answer of(const Id* ids, uint32_t count) {
    return std::bit_cast<Answer>((load<Four>(ids) & kIdBits) | Four{0, 0, 0, count << 24});
  }
  static Answer of(Id id) { return {id, 0, 0, 1 << 24}; }
  static Answer pending(uint32_t miss) { return std::bit_cast<Answer>(Four{miss, 0, 0, kPending}); }

  bool has_ids() const { return int32_t(ids[3]) >= 0; }
  bool is_pending() const { return ids[3] == kPending; }
  bool overflows() const { return ids[3] == kOverflows; }
  uint32_t count() const { return ids[3] >> 24; }

  // Writes four ids in any case, and returns the end of the real ones.
  Id* write(Id* out) const {
    Four four = load<Four>(ids) & kIdBits;
    std::memcpy(out, &four, sizeof four);
    return out + count();
  }

  Id ids[kMostIds];
};

// The top byte of a key holds a tag above a size. A short snippet is its own key. A long one has
// size 0 there, and its hash and size below.
struct alignas(32) Slot {
  static constexpr size_t kShortKey = 15;                     // in bytes
  static constexpr Block kNoKey = {0, uint64_t{0xF0} << 56};  // no tag is that large

  // For each size, keeps that many bytes and turns a top byte of ones into the size.
  static constexpr Block kTopByte = {0, uint64_t{0xFF} << 56};
  static constexpr auto kMasks = [] {
    auto ones = [](uint64_t bytes) {
      return bytes < 8 ? ~(~uint64_t{0} << 8 * bytes) : ~uint64_t{0};
    };
    std::array<Block, kShortKey + 2> masks{};
    for (uint64_t size = 1; size <= kShortKey; ++size)
      masks[size] = {ones(size), (size > 8 ? ones(size - 8) : 0) | size << 56};
    masks.back() = kNoKey;
    return masks;
  }();

  // `kNoKey` for a long snippet.
  static Block short_key(const char* snippet, size_t size) {
    const Block bytes = load<Block>(snippet), mask = kMasks[std::min(size, kShortKey + 1)];
    return {bytes.low & mask.low, (bytes.high | kTopByte.high) & mask.high};
  }

  bool vacant() const { return key.high == 0; }

  Block key;
  Answer answer;
};

// The slots of one cache. A key's *home* is where the search for it starts, as an offset in bytes.
struct Slots {
  // Products of 32 bits, which vector code has. The seed keeps the factors secret.
  uint32_t home_of(Block key) const {
    auto halves = [](uint64_t word) { return (word >> 32) * uint32_t(word); };
    uint64_t sum = halves(key.low ^ seed.low) + halves(key.high ^ seed.high);
    return uint32_t(sum ^ sum >> 32) & mask;
  }

  Slot& at(uint32_t home) const { return *reinterpret_cast<Slot*>(memory + home); }
  uint32_t after(uint32_t home) const { return (home + sizeof(Slot)) & mask; }

  char* memory;
  uint32_t mask;  // the offset of the last
  Block seed;
};

}  // namespace isotok
