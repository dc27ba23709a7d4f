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

// The routines of the cache take 16 snippets at a time, in vectors of four keys or four answers.

using Numbers = int32_t __attribute__((vector_size(64)));
constexpr Numbers kLanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

AVX512 Bytes each_quarter(Block block) {
  return _mm512_set4_epi64(block.high, block.low, block.high, block.low);
}

AVX512 uint32_t* list_lanes(uint16_t bits, int32_t base, uint32_t* out) {
  _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(bits, Bytes(kLanes + base)));
  return out + __builtin_popcount(bits);
}

// All bytes of a quarter of `sizes` are alike. If they are negative, it keeps no text.
AVX512 Bytes four_keys(const char* text, const uint32_t* starts, Bytes sizes) {
  auto part = [&](int i) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(text + starts[i]));
  };
  Bytes bytes = _mm512_inserti32x4(_mm512_castsi128_si512(part(0)), part(1), 1);
  bytes = _mm512_inserti32x4(_mm512_inserti32x4(bytes, part(2), 2), part(3), 3);
  uint64_t kept =
      _mm512_cmplt_epi8_mask(each_quarter({0x0706050403020100, 0x0F0E0D0C0B0A0908}), sizes);
  return _mm512_mask_mov_epi8(sizes & each_quarter(Slot::kTopByte), kept, bytes);
}

// The products of `Slots::home_of` for eight keys, added up.
AVX512 Bytes sums(Bytes first, Bytes second, Bytes seed) {
  first ^= seed, second ^= seed;
  first = _mm512_mul_epu32(first, _mm512_srli_epi64(first, 32));
  second = _mm512_mul_epu32(second, _mm512_srli_epi64(second, 32));
  return _mm512_add_epi64(_mm512_unpacklo_epi64(first, second),
                          _mm512_unpackhi_epi64(first, second));
}

AVX512 size_t short_keys(const Slots& given, const char* text, const uint32_t* bounds, size_t count,
                         Block* keys, uint32_t* homes, uint32_t* long_ones) {
  // Where `sums` leaves the low half for each key.
  constexpr Numbers kLowHalves = {0, 4, 8, 12, 2, 6, 10, 14, 16, 20, 24, 28, 18, 22, 26, 30};
  const Slots slots = given;
  const Bytes seed = each_quarter(slots.seed);
  uint32_t* out = long_ones;
  for (size_t i = 0; i < count; i += kKeysAtOnce) {
    const uint16_t real = first_bits(count - i);
    alignas(64) uint32_t starts[kKeysAtOnce];
    Bytes from = _mm512_maskz_loadu_epi32(real, bounds + i);
    _mm512_store_si512(starts, from);
    asm("" : "+m"(starts));  // loads are cheaper than taking the vector apart
    Bytes sizes = _mm512_sub_epi32(_mm512_maskz_loadu_epi32(real, bounds + i + 1), from);
    const uint16_t is_long = _mm512_cmpgt_epu32_mask(sizes, _mm512_set1_epi32(Slot::kShortKey));
    sizes = _mm512_mask_mov_epi32(sizes, is_long, _mm512_set1_epi32(Slot::kNoKey.high >> 56));
    out = list_lanes(is_long, i, out);

    Bytes fours[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      Bytes places = Bytes(((kLanes >> 2) + 4 * k) * 0x04040404);
      fours[k] = four_keys(text, starts + 4 * k, _mm512_permutexvar_epi8(places, sizes));
      _mm512_storeu_si512(keys + i + 4 * k, fours[k]);
    }
    Bytes first = sums(fours[0], fours[1], seed), second = sums(fours[2], fours[3], seed);
    Bytes hashes = _mm512_permutex2var_epi32(first, Bytes(kLowHalves), second) ^
                   _mm512_permutex2var_epi32(first, Bytes(kLowHalves + 1), second);
    _mm512_storeu_si512(homes + i, hashes & _mm512_set1_epi32(slots.mask));
    asm("" ::: "memory");
#pragma GCC unroll 16
    for (size_t k = 0; k < kKeysAtOnce; ++k) __builtin_prefetch(&slots.at(homes[i + k]));
  }
  return out - long_ones;
}

AVX512 Bytes two_slots(const Slots& slots, const uint32_t* homes) {
  auto address = [&](int i) { return reinterpret_cast<const __m256i*>(&slots.at(homes[i])); };
  return _mm512_inserti64x4(_mm512_castsi256_si512(*address(0)), *address(1), 1);
}

AVX512 size_t probe(const Slots& given, const Block* keys, const uint32_t* homes, size_t count,
                    Answer* answers, uint32_t* others) {
  const Slots slots = given;
  uint32_t* out = others;
  for (size_t i = 0; i < count; i += kKeysAtOnce) {
    uint32_t flaws = 0;  // two bits for each
#pragma GCC unroll 4
    for (size_t k = 0; k < kKeysAtOnce; k += 4) {
      Bytes first = two_slots(slots, homes + i + k), second = two_slots(slots, homes + i + k + 2);
      Bytes their_keys = _mm512_shuffle_i64x2(first, second, 0b10'00'10'00);
      Bytes their_answers = _mm512_shuffle_i64x2(first, second, 0b11'01'11'01);
      Bytes wrong = their_keys ^ load(keys + i + k);
      flaws |= uint32_t{_mm512_test_epi64_mask(wrong, wrong)} << 2 * k;
      _mm512_storeu_si512(answers + i + k, their_answers);
    }
    out = list_lanes(_pext_u32(flaws | flaws >> 1, 0x55555555) & first_bits(count - i), i, out);
  }
  return out - others;
}

AVX512 const Answer* write_ids(const Answer* at, const Answer* end, Id*& out) {
  const Bytes top_byte = _mm512_set1_epi32(0x0F808080);
  const Bytes id_bits = each_quarter(std::bit_cast<Block>(Answer::kIdBits));
  Id* cursor = out;
  for (;; at += 4) {
    Bytes answers = load(at), counts = _mm512_shuffle_epi8(answers, top_byte);
    uint32_t kept = _mm512_cmplt_epi32_mask(Bytes((kLanes & 3) << 24), counts);
    uint32_t stops = _mm512_cmplt_epi32_mask(counts, _mm512_setzero_si512());
    if (stops || end - at <= 4) [[unlikely]] {
      size_t done = std::min<size_t>(__builtin_ctz(stops | 1 << 16) / 4, end - at);
      kept = _bzhi_u32(kept, 4 * done);
      _mm512_storeu_si512(cursor, _mm512_maskz_compress_epi32(kept, answers & id_bits));
      out = cursor + __builtin_popcount(kept);
      return at + done;
    }
    _mm512_storeu_si512(cursor, _mm512_maskz_compress_epi32(kept, answers & id_bits));
    cursor += __builtin_popcount(kept);
  }
}

}  // namespace

const Routines kRoutines = {"avx512", find,       classify, list_cuts,
                            to_utf8,  short_keys, probe,    write_ids};

}  // namespace isotok::vector::avx512
#endif
