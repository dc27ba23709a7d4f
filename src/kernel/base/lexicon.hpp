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
        index_(table.array<uint16_t>("pilots"), slots_.size()),
        seed_(table.number("seed")),
        longest_(table.number("longest")) {}

  // The only slot that can hold the word.
  const Slot& home(std::string_view word) const {
    return slots_[word.size() > longest_ ? 0 : index_.slot(hash(word, seed_))];
  }

  Id find(std::string_view word) const { return find(word, home(word)); }

  Id find(std::string_view word, const Slot& slot) const {
    Slot wanted = slot_of(word, slot.id);
    if (load<Block>(&slot) != load<Block>(&wanted)) return kNoId;
    if (word.size() <= sizeof slot.head) return slot.id;
    return slot.id < words_.size() && words_[slot.id] == word ? slot.id : kNoId;
  }

  static uint64_t hash(std::string_view word, uint64_t seed) {
    return hash_bytes(word, {(seed + 1) * kOdd, ~kOdd + seed}) * kOdd;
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
