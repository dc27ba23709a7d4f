// The keys and answers of the cache of snippets, and the slots in which a thread keeps those that
// it has met lately. `Cache` and the vector routines both work on this.
#pragma once

#include "base/hash.hpp"

namespace isotok {

// What the cache says of a snippet: up to four ids, with their number in the top byte of the last.
// In place of a number, that byte can say that the ids lie elsewhere.
struct Answer {
  static constexpr size_t kMostIds = 4;
  static constexpr uint32_t kElsewhere = 0xFF << 24;  // behind their address and their number

  using Four = uint32_t __attribute__((vector_size(16)));
  static constexpr Four kIdBits = {~0u, ~0u, ~0u, kNoId};

  // Reads four ids in any case. More must outlast the answer.
  static Answer of(std::span<const Id> ids) {
    const uint64_t address = reinterpret_cast<uintptr_t>(ids.data());
    const uint32_t count = ids.size(), is_few = mask_if(ids.size() <= kMostIds);
    const Four few = (load<Four>(ids.data()) & kIdBits) | Four{0, 0, 0, count << 24};
    const Four many = {uint32_t(address), uint32_t(address >> 32), count, kElsewhere};
    return std::bit_cast<Answer>((few & is_few) | (many & ~is_few));
  }
  static Answer of(Id id) { return {id, 0, 0, 1 << 24}; }

  bool has_ids() const { return int32_t(ids[3]) >= 0; }
  uint32_t count() const { return ids[3] >> 24; }  // if it has ids
  std::span<const Id> elsewhere() const {
    return {reinterpret_cast<const Id*>(uintptr_t(ids[0] | uint64_t{ids[1]} << 32)), ids[2]};
  }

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

  static uint8_t tag(Block key) { return key.high >> 60; }
  static bool is_long(Block key) { return !(key.high >> 56 & 15); }
  static size_t long_size(Block key) { return uint32_t(key.high) & mask_if(is_long(key)); }

  Block key;
  Answer answer;
};

// A key has only one slot, its *home*, which is named by an offset in bytes.
struct Slots {
  // Products of 32 bits, which vector code has. The seed keeps the factors secret.
  static uint64_t mix(Block key, Block seed) {
    auto halves = [](uint64_t word) { return (word >> 32) * uint32_t(word); };
    return halves(key.low ^ seed.low) + halves(key.high ^ seed.high);
  }

  uint32_t home_of(Block key) const {
    const uint64_t sum = mix(key, seed);
    return uint32_t(sum ^ sum >> 32) & mask;
  }

  Slot& at(uint32_t home) const { return *reinterpret_cast<Slot*>(memory + home); }

  char* memory;
  uint32_t mask;  // the offset of the last
  Block seed;
};

}  // namespace isotok
