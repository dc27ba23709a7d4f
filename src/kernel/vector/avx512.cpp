// The routines for x86-64 with the byte permutations of AVX-512. Only these functions are compiled
// for it. Where the wider code would gain nothing, that for AVX2 does the work.
#ifdef __x86_64__
#include <immintrin.h>

#include "vector/routines.hpp"

#define AVX512 [[gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")]]

namespace isotok::vector::avx512 {
namespace {

using Bytes = __m512i;

AVX512 Bytes load(const void* from) { return _mm512_loadu_si512(from); }
AVX512 Bytes all(char byte) { return _mm512_set1_epi8(byte); }
AVX512 Bytes high_nibbles(Bytes bytes) { return _mm512_srli_epi16(bytes, 4) & all(15); }
AVX512 uint64_t first_bits(size_t count) { return count < 64 ? _bzhi_u64(~0ull, count) : ~0ull; }

// A relation, ready for many tests.
struct Rows {
  AVX512 explicit Rows(const Relation& relation)
      : both(_mm512_maskz_loadu_epi8(UINT32_MAX, relation.rows)) {}

  AVX512 uint64_t hold(Bytes left, Bytes right) const {
    Bytes row = _mm512_permutexvar_epi8(left | (_mm512_add_epi8(right, right) & all(16)), both);
    Bytes bit = _mm512_shuffle_epi8(_mm512_set1_epi64(0x8040201008040201), right);
    return _mm512_test_epi8_mask(row, bit);
  }

  Bytes both;
};

// Stores 32 numbers in any case, as few texts have more: no branch is a coin toss.
AVX512 uint32_t* list_bits(uint64_t bits, uint32_t base, uint32_t* out) {
  const Bytes places = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
                                        0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
                                        0x0F0E0D0C0B0A0908, 0x0706050403020100);
  Bytes listed = _mm512_maskz_compress_epi8(bits, places), first = _mm512_set1_epi32(base);
  const size_t count = __builtin_popcountll(bits);
  for (size_t done = 0; done < 32 || done < count; done += 16) {
    Bytes numbers = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(listed));
    _mm512_storeu_si512(out + done, _mm512_add_epi32(first, numbers));
    listed = _mm512_alignr_epi32(listed, listed, 4);
  }
  return out + count;
}

const char* find(const ByteSet& set, const char* at, const char* end) {
  return avx2::kRoutines.find(set, at, end);
}

AVX512 size_t classify(const CutRules& rules, const char* text, size_t size, uint8_t* classes,
                       uint32_t* wide) {
  const Bytes lower = load(rules.ascii_classes), upper = load(rules.ascii_classes + 64);
  uint32_t* out = wide;
  for (size_t i = 0; i < size; i += 64) {
    Bytes bytes = load(text + i);
    uint64_t ascii = ~_mm512_movepi8_mask(bytes);
    _mm512_storeu_si512(classes + i, _mm512_maskz_permutex2var_epi8(ascii, lower, bytes, upper));
    uint64_t leads = _mm512_cmpge_epu8_mask(bytes, all(char(0xC0)));
    if (leads) out = list_bits(leads & first_bits(size - i), i, out);
  }
  return out - wide;
}

AVX512 size_t list_cuts(const CutRules& rules, const char* text, const uint8_t* classes,
                        size_t size, uint32_t base, uint32_t* cuts) {
  const Rows pairs(rules.pairs), around_space(rules.around_space);
  uint32_t* out = cuts;
  for (size_t i = 0; i < size; i += 64) {
    Bytes left = load(classes + i - 1) & all(15);
    uint64_t between = pairs.hold(left, high_nibbles(load(classes + i)));
    uint64_t around = around_space.hold(left, high_nibbles(load(classes + i + 1)));
    uint64_t spaces = _mm512_cmpeq_epi8_mask(load(text + i), all(' '));
    out = list_bits((between | (around & spaces)) & first_bits(size - i), base + i, out);
  }
  return out - cuts;
}

char* to_utf8(const uint16_t* chars, size_t size, char* out) {
  return avx2::kRoutines.to_utf8(chars, size, out);
}

}  // namespace

const Routines kRoutines = {"avx512", find, classify, list_cuts, to_utf8};

}  // namespace isotok::vector::avx512
#endif
