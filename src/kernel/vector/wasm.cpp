// The routines for WebAssembly with its 128-bit vectors.
#ifdef __wasm_simd128__
#include <wasm_simd128.h>

#include "vector/routines.hpp"
#include "vector/shuffles.hpp"

namespace isotok::vector::wasm {
namespace {

using Bytes = uint8_t __attribute__((vector_size(16)));
using Halves = uint16_t __attribute__((vector_size(16)));
using Words = uint32_t __attribute__((vector_size(16)));

constexpr Bytes kBits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};

Bytes load(const void* from) { return wasm_v128_load(from); }

// Processors have no shift of single bytes.
Bytes high_nibbles(Bytes bytes) { return Bytes(Halves(bytes) >> 4) & 15; }

// An index above 15 gives 0.
Bytes look_up(Bytes table, Bytes index) { return wasm_i8x16_swizzle(table, index); }

// One bit for each of the first `count` bytes, which are all ones or all zeros.
uint32_t bits_of(Bytes flags, size_t count) {
  uint32_t mask = wasm_i8x16_bitmask(flags);
  return count < 16 ? mask & ((1u << count) - 1) : mask;
}

// All ones where `rows[column >> 3][row]` has the bit `column & 7`.
Bytes test(const uint8_t (&rows)[2][16], Bytes row, Bytes column) {
  Bytes found = wasm_v128_bitselect(look_up(load(rows[1]), row), look_up(load(rows[0]), row),
                                    wasm_i8x16_gt(column, wasm_i8x16_splat(7)));
  Bytes bit = look_up(kBits, column);
  return (found & bit) == bit;
}

// Stores eight numbers for each byte of `bits`, so that no branch depends on them.
uint32_t* list_bits(uint32_t bits, uint32_t base, uint32_t* out) {
  for (int byte = 0; byte < 2; ++byte, bits >>= 8, base += 8) {
    v128_t positions = wasm_u16x8_load8x8(kBitPositions[bits & 0xFF].data());
    wasm_v128_store(out, Words(wasm_u32x4_extend_low_u16x8(positions)) + base);
    wasm_v128_store(out + 4, Words(wasm_u32x4_extend_high_u16x8(positions)) + base);
    out += __builtin_popcount(bits & 0xFF);
  }
  return out;
}

const char* find(const ByteSet& set, const char* at, const char* end) {
  const ByteSet own = set;
  for (; at < end; at += 16) {
    Bytes bytes = load(at);
    if (uint32_t found = bits_of(test(own.rows, bytes & 15, high_nibbles(bytes)), end - at))
      return at + __builtin_ctz(found);
  }
  return end;
}

size_t classify(const CutRules& rules, const char* text, size_t size, uint8_t* classes,
                uint32_t* wide) {
  uint32_t* out = wide;
  for (size_t i = 0; i < size; i += 16) {
    Bytes bytes = load(text + i), found = {};
    for (uint8_t first = 0; first < 128; first += 16)
      found |= look_up(load(rules.ascii_classes + first), bytes - first);
    wasm_v128_store(classes + i, found);
    if (wasm_i8x16_bitmask(bytes)) out = list_bits(bits_of(bytes >= 0xC0, size - i), i, out);
  }
  return out - wide;
}

size_t list_cuts(const CutRules& rules, const char* text, const uint8_t* classes, size_t size,
                 uint32_t base, uint32_t* cuts) {
  const Relation pairs = rules.pairs, around_space = rules.around_space;
  uint32_t* out = cuts;
  for (size_t i = 0; i < size; i += 16) {
    Bytes left = load(classes + i - 1) & 15, spaces = load(text + i) == ' ';
    Bytes between = test(pairs.rows, left, high_nibbles(load(classes + i)));
    Bytes around = test(around_space.rows, left, high_nibbles(load(classes + i + 1)));
    out = list_bits(bits_of(between | (around & spaces), size - i), base + i, out);
  }
  return out - cuts;
}

// Four code points of any kind but surrogates.
char* four_to_utf8(Words c, char* out) {
  Words two = 0x80C0 | c >> 6 | (c & 0x3F) << 8;
  Words three = 0x8080E0 | c >> 12 | (c & 0xFC0) << 2 | (c & 0x3F) << 16;
  v128_t has_second = c > 0x7F, has_third = c > 0x7FF;
  Bytes bytes = wasm_v128_bitselect(three, wasm_v128_bitselect(two, c, has_second), has_third);
  uint32_t index = wasm_i32x4_bitmask(has_second) | wasm_i32x4_bitmask(has_third) << 4;
  wasm_v128_store(out, look_up(bytes, load(&kPackUtf8[index])));
  return out + 4 + __builtin_popcount(index);
}

char* to_utf8(const uint16_t* chars, size_t size, char* out) {
  size_t i = 0;
  for (; i + 8 <= size; i += 8) {
    Halves block = load(chars + i);
    if (wasm_v128_any_true(block >> 11 == 0x1B)) return nullptr;
    out = four_to_utf8(wasm_u32x4_extend_low_u16x8(block), out);
    out = four_to_utf8(wasm_u32x4_extend_high_u16x8(block), out);
  }
  return kScalar.to_utf8(chars + i, size - i, out);
}

// The routines of the cache take four snippets at a time.

using Longs = uint64_t __attribute__((vector_size(16)));

// The products of `Slots::mix` for two keys, added up.
Words sums(Words first, Words second) {
  const Words lows = __builtin_shufflevector(first, second, 0, 4, 2, 6);
  const Words highs = __builtin_shufflevector(first, second, 1, 5, 3, 7);
  return Words(Longs(wasm_u64x2_extmul_low_u32x4(lows, highs)) +
               Longs(wasm_u64x2_extmul_high_u32x4(lows, highs)));
}

size_t short_keys(const Slots& slots, const char* text, const uint32_t* bounds, size_t count,
                  Block* keys, uint32_t* homes, uint32_t* long_ones) {
  const Words seed = Words(load(&slots.seed)), top_byte = Words(load(&Slot::kTopByte));
  const Words mask = wasm_u32x4_splat(slots.mask),
              long_size = wasm_u32x4_splat(Slot::kShortKey + 1);
  uint32_t* out = long_ones;
  uint32_t last[5];
  for (size_t i = 0; i < count; i += 4) {
    const uint32_t* own = bounds + i;
    if (count - i < 4) [[unlikely]] {
      for (size_t k = 0; k < 5; ++k) last[k] = bounds[std::min(i + k, count)];
      own = last;
    }
    const Words sizes = wasm_u32x4_min(Words(load(own + 1)) - Words(load(own)), long_size);
    auto seeded = [&](size_t k, uint32_t size) {
      const Words key = (Words(load(text + own[k])) | top_byte) & Words(load(&Slot::kMasks[size]));
      wasm_v128_store(keys + i + k, key);
      return key ^ seed;
    };
    const Words first = sums(seeded(0, sizes[0]), seeded(1, sizes[1]));
    const Words second = sums(seeded(2, sizes[2]), seeded(3, sizes[3]));
    wasm_v128_store(homes + i, (__builtin_shufflevector(first, second, 0, 2, 4, 6) ^
                                __builtin_shufflevector(first, second, 1, 3, 5, 7)) &
                                   mask);
    for (uint32_t bits = wasm_i32x4_bitmask(sizes == long_size); bits; bits &= bits - 1)
      *out++ = i + __builtin_ctz(bits);
  }
  return out - long_ones;
}

size_t probe(const Slots& slots, const Block* keys, const uint32_t* homes, size_t count,
             Answer* answers, uint32_t* others) {
  const char* memory = slots.memory;
  uint32_t* out = others;
  for (size_t i = 0; i < count; i += 4) {
    auto flaws = [&](size_t k) {
      const char* slot = memory + homes[i + k];
      wasm_v128_store(answers + i + k, load(slot + sizeof(Block)));
      return load(slot) ^ load(keys + i + k);
    };
    // Saturation keeps what is not zero so.
    const Words packed = wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(flaws(0), flaws(1)),
                                                 wasm_i16x8_narrow_i32x4(flaws(2), flaws(3)));
    uint32_t bits = wasm_i32x4_bitmask(packed != 0);
    if (count - i < 4) bits &= (1u << (count - i)) - 1;
    const v128_t positions = wasm_u16x8_load8x8(kBitPositions[bits].data());
    wasm_v128_store(out, Words(wasm_u32x4_extend_low_u16x8(positions)) + uint32_t(i));
    out += __builtin_popcount(bits);
  }
  return out - others;
}

}  // namespace

const Routines kRoutines = {"wasm",  find,       classify, list_cuts,
                            to_utf8, short_keys, probe,    scalar::write_ids};

}  // namespace isotok::vector::wasm
#endif
