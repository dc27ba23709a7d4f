// The routines for arm64, where NEON is always present.
#ifdef __aarch64__
#include <arm_neon.h>

#include "vector/routines.hpp"
#include "vector/shuffles.hpp"

namespace isotok::vector::neon {
namespace {

using Bytes = uint8x16_t;

constexpr Bytes kBits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};

Bytes load(const void* from) { return vld1q_u8(static_cast<const uint8_t*>(from)); }
void store(void* to, Bytes bytes) { vst1q_u8(static_cast<uint8_t*>(to), bytes); }

// One bit for each of the first `count` bytes, which are all ones or all zeros.
uint32_t bits_of(Bytes flags, size_t count) {
  Bytes bits = flags & kBits;
  uint32_t mask = vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
  return count < 16 ? mask & ((1u << count) - 1) : mask;
}

// All ones where `rows[column >> 3][row]` has the bit `column & 7`.
Bytes test(const uint8_t (&rows)[2][16], Bytes row, Bytes column) {
  Bytes found = vqtbl2q_u8({load(rows[0]), load(rows[1])}, row | (column & 8) << 1);
  return vtstq_u8(found, vqtbl1q_u8(kBits, column));
}

// Stores eight numbers for each byte of `bits`, so that no branch depends on them.
uint32_t* list_bits(uint32_t bits, uint32_t base, uint32_t* out) {
  for (int byte = 0; byte < 2; ++byte, bits >>= 8, base += 8) {
    uint16x8_t positions = vmovl_u8(vld1_u8(kBitPositions[bits & 0xFF].data()));
    vst1q_u32(out, vaddw_u16(vdupq_n_u32(base), vget_low_u16(positions)));
    vst1q_u32(out + 4, vaddw_high_u16(vdupq_n_u32(base), positions));
    out += __builtin_popcount(bits & 0xFF);
  }
  return out;
}

const char* find(const ByteSet& set, const char* at, const char* end) {
  for (; at < end; at += 16) {
    Bytes bytes = load(at);
    if (uint32_t found = bits_of(test(set.rows, bytes & 15, bytes >> 4), end - at))
      return at + __builtin_ctz(found);
  }
  return end;
}

size_t classify(const CutRules& rules, const char* text, size_t size, uint8_t* classes,
                uint32_t* wide) {
  uint8x16x4_t low = vld1q_u8_x4(rules.ascii_classes), high = vld1q_u8_x4(rules.ascii_classes + 64);
  uint32_t* out = wide;
  for (size_t i = 0; i < size; i += 16) {
    Bytes bytes = load(text + i);
    store(classes + i, vqtbl4q_u8(low, bytes) | vqtbl4q_u8(high, bytes - 64));
    if (vmaxvq_u8(bytes) >= 0xC0)
      out = list_bits(bits_of(vcgeq_u8(bytes, vdupq_n_u8(0xC0)), size - i), i, out);
  }
  return out - wide;
}

size_t list_cuts(const CutRules& rules, const char* text, const uint8_t* classes, size_t size,
                 uint32_t base, uint32_t* cuts) {
  uint32_t* out = cuts;
  for (size_t i = 0; i < size; i += 16) {
    Bytes left = load(classes + i - 1) & 15;
    Bytes pairs = test(rules.pairs.rows, left, load(classes + i) >> 4);
    Bytes around = test(rules.around_space.rows, left, load(classes + i + 1) >> 4);
    Bytes spaces = vceqq_u8(load(text + i), vdupq_n_u8(' '));
    out = list_bits(bits_of(pairs | (around & spaces), size - i), base + i, out);
  }
  return out - cuts;
}

// Four code points of any kind but surrogates.
char* four_to_utf8(uint32x4_t c, char* out) {
  constexpr uint32x4_t kLanes = {1, 2, 4, 8};
  uint32x4_t two = 0x80C0 | c >> 6 | (c & 0x3F) << 8;
  uint32x4_t three = 0x8080E0 | c >> 12 | (c & 0xFC0) << 2 | (c & 0x3F) << 16;
  uint32x4_t has_second = vcgtq_u32(c, vdupq_n_u32(0x7F)),
             has_third = vcgtq_u32(c, vdupq_n_u32(0x7FF));
  Bytes bytes = vreinterpretq_u8_u32(vbslq_u32(has_third, three, vbslq_u32(has_second, two, c)));
  uint32_t index = vaddvq_u32((has_second & kLanes) | (has_third & kLanes << 4));
  store(out, vqtbl1q_u8(bytes, load(&kPackUtf8[index])));
  return out + 4 + __builtin_popcount(index);
}

char* to_utf8(const uint16_t* chars, size_t size, char* out) {
  size_t i = 0;
  for (; i + 8 <= size; i += 8) {
    uint16x8_t block = vld1q_u16(chars + i);
    if (vmaxvq_u16(block) < 0x80) {
      vst1_u8(reinterpret_cast<uint8_t*>(out), vmovn_u16(block));
      out += 8;
      continue;
    }
    if (vmaxvq_u16(vceqq_u16(block >> 11, vdupq_n_u16(0x1B)))) return nullptr;
    out = four_to_utf8(vmovl_high_u16(block), four_to_utf8(vmovl_u16(vget_low_u16(block)), out));
  }
  return kScalar.to_utf8(chars + i, size - i, out);
}

}  // namespace

const Routines kRoutines = {
    "neon",           find, classify, list_cuts, to_utf8, scalar::short_keys, scalar::probe,
    scalar::write_ids};

}  // namespace isotok::vector::neon
#endif
