// Cuts long snippets further, between characters of three bytes that no BPE merge ties together.
// compile/cuts/inner.py says why that is safe.
#pragma once

#include "base/hash.hpp"

namespace isotok {

class InnerCuts {
 public:
  InnerCuts(const Table& table, std::span<const uint32_t> members)
      : members_(members),
        ahead_(table.array<uint32_t>("ahead", kWords)),
        behind_(table.array<uint32_t>("behind", kWords)),
        pairs_(table.child("pairs")),
        only_at_end_(table.flag("only_at_end")),
        serves_details_(table.flag("serves_details")) {}

  bool serves(bool details) const { return serves_details_ || !details; }

  // Writes `bounds` to `finer`, with the cuts between them.
  void refine(const char* text, std::span<const uint32_t> bounds, Buffer<uint32_t>& finer) const {
    finer.clear();
    uint32_t* out = finer.room(bounds.size() + (bounds.back() - bounds[0]) / 3);
    for (size_t i = 0; i + 1 < bounds.size(); ++i) {
      uint32_t from = *out++ = bounds[i], to = bounds[i + 1];
      if (to - from > kShortSnippet && has_three_bytes(*utf8::previous(text + (from + to) / 2)))
        out = list(text, from, to, out);
    }
    *out++ = bounds.back();
    finer.end_at(out);
  }

  // Says of each of the `finer` bounds whether `refine` has added it.
  static const bool* mark_added(const uint32_t* bounds, std::span<const uint32_t> finer,
                                Buffer<bool>& is_added) {
    is_added.resize(finer.size());
    for (bool* out = is_added.data(); uint32_t bound : finer)
      bounds += !(*out++ = bound != *bounds);
    return is_added.data();
  }

 private:
  using Bits = std::span<const uint32_t>;
  static constexpr size_t kWords = 0x10000 / 32;
  static constexpr size_t kShortSnippet = 12;  // in bytes; these recur often enough as they are

  static bool has_three_bytes(char lead) { return (lead & 0xF0) == 0xE0; }
  static uint32_t bit(Bits bits, uint16_t index) { return bits[index >> 5] >> (index & 31) & 1; }

  uint32_t* list(const char* text, size_t at, size_t to, uint32_t* first) const {
    const InnerCuts local = *this;  // or each store below would make them load again
    uint32_t *out = first, pair = 0, after_member = 0;
    while (at < to) {
      uint32_t bytes = load<uint32_t>(text + at), is_member = 0;
      if (has_three_bytes(bytes)) [[likely]] {
        uint16_t c = bytes << 12 | (bytes >> 2 & 0xFC0) | (bytes >> 16 & 0x3F);
        pair = pair << 16 | c, is_member = bit(local.members_, c);
        *out = at, out += after_member & is_member & !local.ties(pair);
        at += 3;
      } else {
        at += std::max(std::countl_one(uint8_t(bytes)), 1);
      }
      if (local.only_at_end_ && !is_member) out = first;
      after_member = is_member;
    }
    return out;
  }

  // A merge can take both characters, or reach into one of them by a byte or two.
  bool ties(uint32_t pair) const {
    return pairs_.may_hold(pair) | bit(ahead_, pair >> 6) | bit(behind_, pair >> 12);
  }

  Bits members_, ahead_, behind_;
  Filter pairs_;
  bool only_at_end_, serves_details_;
};

}  // namespace isotok
