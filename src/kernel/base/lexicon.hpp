// A map from whole words to ids. A word of up to 12 bytes is found in one cache line.
#pragma once

#include "base/hash.hpp"

namespace isotok {

class Lexicon {
 public:
  struct Slot {
    char head[12];
    uint32_t id : 24, size : 8;  // the size stops at 255
  };

  // `words` holds the word of each id.
  explicit Lexicon(const Table& table)
      : words_(table.child("words")),
        slots_(table.array<Slot>("slots")),
        index_(table.array<PerfectHash::Bucket>("buckets"), slots_.size()),
        seed_(table.number("seed")),
        longest_(table.number("longest")) {}

  // The steps of `find`, for a caller that overlaps those of many words.
  uint64_t hash(std::string_view word) const { return hash(word.substr(0, longest_), seed_); }
  const void* bucket(uint64_t hash) const { return &index_.bucket(hash); }
  const Slot& home(uint64_t hash) const { return slots_[index_.slot(hash)]; }

  Id find(std::string_view word) const { return find(word, home(hash(word))); }

  Id find(std::string_view word, const Slot& slot) const {
    Slot wanted = slot_of(word, slot.id);
    const Id id = slot.id | (kNoId & -Id(load<Block>(&slot) != load<Block>(&wanted)));
    if (word.size() <= sizeof slot.head) [[likely]]
      return id;
    return id < words_.size() && words_[id] == word ? id : kNoId;
  }

  static uint64_t hash(std::string_view word, uint64_t seed) {
    return hash_bytes(word, {(seed + 1) * kOdd, kOdd + seed}) * kOdd;
  }

  static Slot slot_of(std::string_view word, Id id) {
    Block block = Block::of(word.data(), std::min(word.size(), sizeof(Slot::head)));
    block.high |= uint64_t{id} << 32 | uint64_t{std::min<size_t>(word.size(), 255)} << 56;
    return load<Slot>(&block);
  }

 private:
  Strings words_;
  std::span<const Slot> slots_;
  PerfectHash index_;
  uint64_t seed_;
  size_t longest_;
};

}  // namespace isotok
