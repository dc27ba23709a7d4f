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

// The routines of the cache take eight snippets at a time, in vectors of two keys or two answers.

using Numbers = int32_t __attribute__((vector_size(32)));

AVX2 Bytes halves(const void* low, const void* high) {
  return _mm256_inserti128_si256(_mm256_castsi128_si256(load_half(low)), load_half(high), 1);
}
AVX2 Bytes each_half(Block block) { return halves(&block, &block); }

AVX2 uint32_t* list_lanes(uint8_t bits, uint32_t base, uint32_t* out) {
  auto positions = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kBitPositions[bits]));
  store(out, _mm256_add_epi32(_mm256_set1_epi32(base), _mm256_cvtepu8_epi32(positions)));
  return out + __builtin_popcount(bits);
}

// The products of `Slots::home_of` for four keys, added up.
AVX2 __m256 sums(Bytes first, Bytes second, Bytes seed) {
  first ^= seed, second ^= seed;
  first = _mm256_mul_epu32(first, _mm256_srli_epi64(first, 32));
  second = _mm256_mul_epu32(second, _mm256_srli_epi64(second, 32));
  return __m256(
      _mm256_add_epi64(_mm256_unpacklo_epi64(first, second), _mm256_unpackhi_epi64(first, second)));
}

AVX2 size_t short_keys(const Slots& given, const char* text, const uint32_t* bounds, size_t count,
                       Block* keys, uint32_t* homes, uint32_t* long_ones) {
  const Slots slots = given;
  const Bytes seed = each_half(slots.seed), top_byte = each_half(Slot::kTopByte);
  const Bytes long_size = _mm256_set1_epi32(Slot::kShortKey + 1);
  const char* masks = reinterpret_cast<const char*>(Slot::kMasks.data());
  // Two loops, since one would be a longer chain than the processor looks ahead. Between them,
  // `homes` says where each key's mask is.
  uint32_t* out = long_ones;
  uint32_t last_starts[8];
  for (size_t i = 0; i < count; i += 8) {
    const Bytes real = Bytes(Numbers{0, 1, 2, 3, 4, 5, 6, 7} < int32_t(count - i));
    const int* own = reinterpret_cast<const int*>(bounds + i);
    const Bytes from = _mm256_maskload_epi32(own, real), to = _mm256_maskload_epi32(own + 1, real);
    const Bytes sizes = _mm256_min_epu32(_mm256_sub_epi32(to, from), long_size);
    out = list_lanes(_mm256_movemask_ps(__m256(_mm256_cmpeq_epi32(sizes, long_size))), i, out);
    store(last_starts, from);
    store(homes + i, Bytes(Numbers(sizes) * int32_t{sizeof(Block)}));
  }
  for (size_t i = 0; i < count; i += 8) {
    const uint32_t *starts = i + 8 < count ? bounds + i : last_starts, *mask_starts = homes + i;
    Bytes twos[4];
#pragma GCC unroll 4
    for (size_t k = 0; k < 8; k += 2) {
      twos[k / 2] = (halves(text + starts[k], text + starts[k + 1]) | top_byte) &
                    halves(masks + mask_starts[k], masks + mask_starts[k + 1]);
      store(keys + i + k, twos[k / 2]);
    }
    __m256 first = sums(twos[0], twos[1], seed), second = sums(twos[2], twos[3], seed);
    Bytes hashes = Bytes(_mm256_shuffle_ps(first, second, 0b10'00'10'00)) ^
                   Bytes(_mm256_shuffle_ps(first, second, 0b11'01'11'01));
    hashes = _mm256_permutevar8x32_epi32(hashes, Bytes(Numbers{0, 4, 1, 5, 2, 6, 3, 7}));
    store(homes + i, hashes & _mm256_set1_epi32(slots.mask));
    if (count > 64) continue;  // then the loads of `probe` overlap well enough
    asm("" ::: "memory");
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; ++k) __builtin_prefetch(&slots.at(homes[i + k]));
  }
  return out - long_ones;
}

AVX2 size_t probe(const Slots& given, const Block* keys, const uint32_t* homes, size_t count,
                  Answer* answers, uint32_t* others) {
  const Slots slots = given;
  uint32_t* out = others;
  for (size_t i = 0; i < count; i += 8) {
    Bytes wrong[4];
#pragma GCC unroll 4
    for (size_t k = 0; k < 8; k += 2) {
      const Slot &first = slots.at(homes[i + k]), &second = slots.at(homes[i + k + 1]);
      wrong[k / 2] = halves(&first.key, &second.key) ^ load(keys + i + k);
      store(answers + i + k, halves(&first.answer, &second.answer));
    }
    // Saturation keeps what is not zero so.
    Bytes packed = _mm256_packs_epi16(_mm256_packs_epi32(wrong[0], wrong[1]),
                                      _mm256_packs_epi32(wrong[2], wrong[3]));
    packed = _mm256_permutevar8x32_epi32(packed, Bytes(Numbers{0, 4, 1, 5, 2, 6, 3, 7}));
    out = list_lanes(_mm256_movemask_ps(__m256(Numbers(packed) != 0)) & first_bits(count - i), i,
                     out);
  }
  return out - others;
}

}  // namespace

const Routines kRoutines = {"avx2",  find,       classify, list_cuts,
                            to_utf8, short_keys, probe,    scalar::write_ids};

}  // namespace isotok::vector::avx2
#endif
