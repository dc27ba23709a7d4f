// Sixteen bytes, for which the compiler writes the vector code that every processor has.
#pragma once

#include <cstdint>

namespace isotok {

// Operators work on each byte. A comparison gives all ones where it holds.
using Bytes16 = uint8_t __attribute__((vector_size(16)));
using Words2 = uint64_t __attribute__((vector_size(16)));

inline bool is_any(Bytes16 bytes) { return Words2(bytes)[0] | Words2(bytes)[1]; }

// One bit for each byte of a comparison's result.
inline uint64_t bits_of(Bytes16 marks) {
  Words2 bits = Words2(marks) & 0x8040201008040201;
  constexpr uint64_t kSum = 0x0101010101010101;  // a product's top byte adds up all eight
  return bits[0] * kSum >> 56 | bits[1] * kSum >> 56 << 8;
}

}  // namespace isotok
