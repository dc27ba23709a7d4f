// The routines for x86-64 with AVX2. Only these functions are compiled for it.
#ifdef __x86_64__
#include <immintrin.h>

#include "vector/routines.hpp"
#include "vector/shuffles.hpp"

#define AVX2 [[gnu::target("avx2,bmi,popcnt")]]

namespace isotok::vector::avx2 {
namespace {

using Bytes = __m256i;

AVX2 Bytes load(const void* from) { return _mm256_loadu_si256(static_cast<const Bytes*>(from)); }
AVX2 __m128i load_half(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}
AVX2 void store(void* to, Bytes bytes) { _mm256_storeu_si256(static_cast<Bytes*>(to), bytes); }
AVX2 void store_half(void* to, __m128i bytes) {
  _mm_storeu_si128(static_cast<__m128i*>(to), bytes);
}
AVX2 Bytes all(char byte) { return _mm256_set1_epi8(byte); }
AVX2 Bytes high_nibbles(Bytes bytes) { return _mm256_srli_epi16(bytes, 4) & all(15); }
AVX2 uint32_t nonzero(Bytes bytes) {
  return ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, all(0)));
}
AVX2 uint32_t first_bits(size_t count) { return count < 32 ? (1u << count) - 1 : ~0u; }

// An index with its top bit set gives 0.
AVX2 Bytes look_up(const uint8_t* table, Bytes index) {
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_half(table)), index);
}

// Non-zero where `rows[column >> 3][row]` has the bit `column & 7`.
AVX2 Bytes test(const uint8_t (&rows)[2][16], Bytes row, Bytes column) {
  static constexpr uint8_t kBits[] = {0,  0,  0,  0,   0, 0, 0, 0, 1, 2, 4, 8,
                                      16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0};
  return (look_up(rows[0], row) & look_up(kBits + 8, column)) |
         (look_up(rows[1], row) & look_up(kBits, column));
}

// Stores eight numbers for each byte of `bits`, so that no branch depends on them.
AVX2 uint32_t* list_bits(uint32_t bits, uint32_t base, uint32_t* out) {
  Bytes first = _mm256_set1_epi32(base);
  for (int byte = 0; byte < 4; ++byte, bits >>= 8) {
    auto positions = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kBitPositions[bits & 0xFF]));
    store(out, _mm256_add_epi32(first, _mm256_cvtepu8_epi32(positions)));
    out += __builtin_popcount(bits & 0xFF);
    first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
  }
  return out;
}

AVX2 const char* find(const ByteSet& set, const char* at, const char* end) {
  for (; at < end; at += 32) {
    Bytes bytes = load(at);
    uint32_t found = nonzero(test(set.rows, bytes & all(15), high_nibbles(bytes)));
    if ((found &= first_bits(end - at))) return at + __builtin_ctz(found);
  }
  return end;
}

AVX2 size_t classify(const CutRules& rules, const char* text, size_t size, uint8_t* classes,
                     uint32_t* wide) {
  uint32_t* out = wide;
  for (size_t i = 0; i < size; i += 32) {
    Bytes bytes = load(text + i), found = all(0);
    // The saturating sum sets the top bit of every byte outside this row of 16.
    for (int row = 0; row < 128; row += 16)
      found |= look_up(rules.ascii_classes + row, _mm256_adds_epu8(bytes ^ all(row), all(0x70)));
    store(classes + i, found);
    uint32_t leads = _mm256_movemask_epi8(bytes & _mm256_add_epi8(bytes, bytes));
    if (leads) out = list_bits(leads & first_bits(size - i), i, out);
  }
  return out - wide;
}

AVX2 size_t list_cuts(const CutRules& rules, const char* text, const uint8_t* classes, size_t size,
                      uint32_t base, uint32_t* cuts) {
  uint32_t* out = cuts;
  for (size_t i = 0; i < size; i += 32) {
    Bytes left = load(classes + i - 1) & all(15);
    Bytes pairs = test(rules.pairs.rows, left, high_nibbles(load(classes + i)));
    Bytes around = test(rules.around_space.rows, left, high_nibbles(load(classes + i + 1)));
    Bytes spaces = _mm256_cmpeq_epi8(load(text + i), all(' '));
    out = list_bits(nonzero(pairs | (around & spaces)) & first_bits(size - i), base + i, out);
  }
  return out - cuts;
}

// Eight code points of any kind but surrogates.
AVX2 char* eight_to_utf8(__m128i chars, char* out) {
  using Lanes = int32_t __attribute__((vector_size(32)));
  Lanes c = reinterpret_cast<Lanes>(_mm256_cvtepu16_epi32(chars));
  Lanes two = 0x80C0 | c >> 6 | (c & 0x3F) << 8;
  Lanes three = 0x8080E0 | c >> 12 | (c & 0xFC0) << 2 | (c & 0x3F) << 16;
  Lanes has_second = c > 0x7F, has_third = c > 0x7FF;
  Bytes bytes = reinterpret_cast<Bytes>(has_third ? three : has_second ? two : c);
  uint32_t second = _mm256_movemask_ps(reinterpret_cast<__m256>(has_second));
  uint32_t third = _mm256_movemask_ps(reinterpret_cast<__m256>(has_third));
  uint32_t low = (second & 15) | (third & 15) << 4, high = second >> 4 | (third & 0xF0);
  store_half(out, _mm_shuffle_epi8(_mm256_castsi256_si128(bytes), load_half(&kPackUtf8[low])));
  out += 4 + __builtin_popcount(low);
  store_half(out,
             _mm_shuffle_epi8(_mm256_extracti128_si256(bytes, 1), load_half(&kPackUtf8[high])));
  return out + 4 + __builtin_popcount(high);
}

AVX2 char* to_utf8(const uint16_t* chars, size_t size, char* out) {
  size_t i = 0;
  for (; i + 16 <= size; i += 16) {
    Bytes block = load(chars + i);
    __m128i low = load_half(chars + i), high = load_half(chars + i + 8);
    if (_mm256_testz_si256(block, _mm256_set1_epi16(~0x7F))) {
      store_half(out, _mm_packus_epi16(low, high));
      out += 16;
      continue;
    }
    Bytes surrogates = _mm256_cmpeq_epi16(_mm256_srli_epi16(block, 11), _mm256_set1_epi16(0x1B));
    if (_mm256_movemask_epi8(surrogates)) return nullptr;
    out = eight_to_utf8(high, eight_to_utf8(low, out));
  }
  return kScalar.to_utf8(chars + i, size - i, out);
}

}  // namespace

const Routines kRoutines = {"avx2", find, classify, list_cuts, to_utf8};

}  // namespace isotok::vector::avx2
#endif
