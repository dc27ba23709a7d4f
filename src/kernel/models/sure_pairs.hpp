// Pairs of BPE's start symbols that can be merged at once, since their neighbours prove that they
// will be. compile/bpe.py says why.
#pragma once

#include "base/table.hpp"

namespace isotok {

class SurePairs {
 public:
  static constexpr uint32_t kSide = 257;  // row and column 0 stand for all later symbols
  static constexpr uint16_t kNever = 0xFFFF;

  // The lowest ranks of what can happen where two symbols meet.
  struct Joint {
    uint16_t made;         // they merge, and no merge that uses the result comes earlier
    uint16_t takes_left;   // the left one merges with what starts with the right one
    uint16_t takes_right;  // the right one merges with what ends with the left one
  };
  static constexpr Joint kEdge = {kNever, kNever, kNever};

  SurePairs(std::span<const Joint> joints, size_t symbol_count) : joints_(joints) {
    bool sound = joints.size() == kSide * kSide;
    for (Joint joint : joints)
      sound &= (joint.made - 1u < symbol_count - 1) | (joint.made == kNever);
    require(sound, "sure_pairs");
  }

  // Leaves a 0 in place of each right symbol, and returns a bit for each of those.
  [[gnu::always_inline]] uint64_t merge(uint32_t* symbols, uint32_t size) const {
    uint64_t gone = 0;
    uint32_t threat = kNever, current = symbols[0];
    const Joint* here = &between(symbols[0], symbols[1]);
    for (uint32_t i = 1; i < size; ++i) {
      const uint32_t right = symbols[i];
      const Joint* next = &between(right, symbols[i + 1]);
      next = i + 1 < size ? next : &kEdge;
      const uint32_t is_sure = -uint32_t((here->made < threat) & (here->made < next->takes_left));
      symbols[i - 1] = current ^ ((current ^ here->made) & is_sure);
      current = right & ~is_sure;
      gone |= uint64_t{is_sure & 1} << i;
      // No two neighbours can both be sure; `is_sure` holds that of a bad table too.
      threat = here->takes_right & ~is_sure;
      here = next;
    }
    symbols[size - 1] = current;
    return gone;
  }

 private:
  const Joint& between(uint32_t left, uint32_t right) const {
    return joints_[(left & -(left < kSide)) * kSide + (right & -(right < kSide))];
  }

  std::span<const Joint> joints_;
};

}  // namespace isotok
