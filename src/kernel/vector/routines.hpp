// The routines that have vector code. `kScalar` defines what each does; its twins must agree.
//
// All of them may read and write up to `kSlack` bytes past the stated end: see Buffer.
#pragma once

#include "base/slots.hpp"

namespace isotok::vector {

// A set of bytes: `rows[byte >> 7][byte & 15]` has the bit `byte >> 4 & 7`.
struct ByteSet {
  uint8_t rows[2][16];
  void add(uint8_t byte) { rows[byte >> 7][byte & 15] |= 1 << (byte >> 4 & 7); }
  bool contains(uint8_t byte) const { return rows[byte >> 7][byte & 15] >> (byte >> 4 & 7) & 1; }
};

// A relation between nibbles: `rows[right >> 3][left]` has the bit `right & 7`.
struct Relation {
  uint8_t rows[2][16];
  bool holds(uint8_t left, uint8_t right) const {
    return rows[right >> 3][left] >> (right & 7) & 1;
  }
};

// A character's class is a byte: the low nibble counts on the left of a cut, and the high nibble on
// its right.
struct CutRules {
  uint8_t ascii_classes[128];
  Relation pairs;         // cut between these two
  Relation around_space;  // cut before a space that stands between these two
};

// Arrays of keys, homes and answers must have room for a multiple of this.
constexpr size_t kKeysAtOnce = 16;

struct Routines {
  const char* name;

  // The first byte in [at, end) that is in `set`, or `end`.
  const char* (*find)(const ByteSet& set, const char* at, const char* end);

  // Writes the class of each ASCII byte and 0 for the others. Lists where the other characters
  // start, and returns their number.
  size_t (*classify)(const CutRules& rules, const char* text, size_t size, uint8_t* classes,
                     uint32_t* wide);

  // Lists `base + i` for each i below `size` with a cut before it, and returns their number.
  // Reads `classes[-1]` and `classes[size]`.
  size_t (*list_cuts)(const CutRules& rules, const char* text, const uint8_t* classes, size_t size,
                      uint32_t base, uint32_t* cuts);

  // Writes 16-bit code points as UTF-8 and returns the end, or null if one is a surrogate.
  // Reads nothing past `size`.
  char* (*to_utf8)(const uint16_t* chars, size_t size, char* out);

  // Writes the key and the home of each of the `count` snippets between `bounds`, and may
  // prefetch their slots. A long snippet gets `Slot::kNoKey`; it lists those, and returns their
  // number.
  size_t (*short_keys)(const Slots& slots, const char* text, const uint32_t* bounds, size_t count,
                       Block* keys, uint32_t* homes, uint32_t* long_ones);

  // Copies the answer at each home. Lists those that belong to another key, and returns their
  // number. Follows `short_keys`.
  size_t (*probe)(const Slots& slots, const Block* keys, const uint32_t* homes, size_t count,
                  Answer* answers, uint32_t* others);

  // Writes the ids of the answers, and moves `out` on. Returns the first that has none, or `end`.
  const Answer* (*write_ids)(const Answer* at, const Answer* end, Id*& out);
};

extern const Routines kScalar;

// Some twins have no code of their own for these.
namespace scalar {
size_t short_keys(const Slots&, const char*, const uint32_t*, size_t, Block*, uint32_t*, uint32_t*);
size_t probe(const Slots&, const Block*, const uint32_t*, size_t, Answer*, uint32_t*);
const Answer* write_ids(const Answer*, const Answer*, Id*&);
}  // namespace scalar

// Each has a namespace of its own, since an export compiles them all as one file.
namespace avx2 {
extern const Routines kRoutines;
}
namespace avx512 {
extern const Routines kRoutines;
}
namespace neon {
extern const Routines kRoutines;
}
namespace wasm {
extern const Routines kRoutines;
}

// The best that this processor runs.
const Routines& best();

// `best()`, or `kScalar` if the environment has ISOTOK_VECTOR=0.
const Routines& chosen();

}  // namespace isotok::vector
