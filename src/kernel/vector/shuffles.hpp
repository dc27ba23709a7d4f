// Lookup tables that the vector routines share.
#pragma once

#include <array>
#include <cstdint>

namespace isotok::vector {

// The positions of the set bits of each byte.
inline constexpr auto kBitPositions = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte)
    for (int bit = 0, count = 0; bit < 8; ++bit)
      if (byte >> bit & 1) table[byte][count++] = bit;
  return table;
}();

// Four characters lie in 32-bit lanes as UTF-8. Bit i of the index says that character i has a
// second byte, and bit i + 4 that it has a third. The entry gathers those bytes.
inline constexpr auto kPackUtf8 = [] {
  std::array<std::array<uint8_t, 16>, 256> table{};
  for (int index = 0; index < 256; ++index)
    for (int lane = 0, count = 0; lane < 4; ++lane)
      for (int byte = 0; byte <= (index >> lane & 1) + (index >> (lane + 4) & 1); ++byte)
        table[index][count++] = 4 * lane + byte;
  return table;
}();

}  // namespace isotok::vector
