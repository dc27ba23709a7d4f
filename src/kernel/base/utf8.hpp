// UTF-8. Text is validated once, on its way in; everything else here trusts it.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"
#include "base/bytes16.hpp"

namespace isotok::utf8 {

inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

// Reads one character and steps past it.
[[gnu::always_inline]] inline char32_t next(const char*& at) {
  auto byte = [&](int index) -> char32_t { return static_cast<uint8_t>(at[index]); };
  char32_t c = byte(0);
  if (c < 0x80) return at += 1, c;
  c = c << 6 ^ byte(1);
  if (byte(0) < 0xE0) return at += 2, c ^ 0x3080;
  c = c << 6 ^ byte(2);
  if (byte(0) < 0xF0) return at += 3, c ^ 0xE2080;
  c = c << 6 ^ byte(3);
  return at += 4, c ^ 0x3C82080;
}

inline char32_t at(const char* start) { return next(start); }

inline const char* previous(const char* end) {
  do --end;
  while (is_continuation(*end));
  return end;
}

inline size_t count(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !is_continuation(byte); });
}

[[gnu::always_inline]] inline char* write(char32_t c, char* out) {
  auto tail = [&](int shift) { *out++ = 0x80 | (c >> shift & 0x3F); };
  if (c < 0x80) {
    *out++ = c;
  } else if (c < 0x800) {
    *out++ = 0xC0 | c >> 6, tail(0);
  } else if (c < 0x10000) {
    *out++ = 0xE0 | c >> 12, tail(6), tail(0);
  } else {
    *out++ = 0xF0 | c >> 18, tail(12), tail(6), tail(0);
  }
  return out;
}

constexpr size_t kShortAscii = 16;  // in bytes

// Reads that many in any case, so that there is no branch on the size.
inline bool is_short_ascii(std::string_view text) {
  static constexpr char kHighBits[33] =
      "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80";
  const char* bits = kHighBits + kShortAscii - std::min(text.size(), kShortAscii);
  auto in_word = [&](int at) {
    return load<uint64_t>(text.data() + at) & load<uint64_t>(bits + at);
  };
  return !(in_word(0) | in_word(8) | (text.size() > kShortAscii));
}

inline bool is_surrogate(char32_t c) { return (c & ~0x7FFu) == 0xD800; }

inline size_t valid_length_by_characters(std::string_view text) {
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const char *at = text.data(), *end = at + text.size();
  while (at < end) {
    if (end - at >= 8 && !(load<uint64_t>(at) & 0x8080808080808080)) {
      at += 8;
      continue;
    }
    uint8_t lead = *at;
    int length = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (!length || end - at < length || !std::all_of(at + 1, at + length, is_continuation)) break;
    char32_t c = utf8::at(at);
    if (c < kLeast[length] || c > 0x10FFFF || is_surrogate(c)) break;
    at += length;
  }
  return at - text.data();
}

// Marks each of 16 bytes that cannot follow the three before it.
inline Bytes16 misplaced(const char* at) {
  auto byte = load<Bytes16>(at), last = load<Bytes16>(at - 1);
  auto must_continue =
      (last >= 0xC0) | (load<Bytes16>(at - 2) >= 0xE0) | (load<Bytes16>(at - 3) >= 0xF0);
  auto is_never_used = ((byte & 0xFE) == 0xC0) | (byte >= 0xF5);
  // What follows E0 and F0 may be overlong, what follows ED a surrogate, what follows F4 too large.
  auto is_out_of_range = (last == (0xE0 | (Bytes16(byte >= 0xA0) & 0x0D))) |
                         (last == (0xF0 | (Bytes16(byte >= 0x90) & 0x04)));
  return Bytes16((must_continue ^ ((byte & 0xC0) == 0x80)) | is_never_used | is_out_of_range);
}

constexpr size_t kBlock = 64;  // in bytes

// Steps over blocks without a fault, to the start of a character. Three valid bytes precede `at`.
[[gnu::noinline]] inline const char* past_valid_blocks(const char* at, const char* end) {
  for (; size_t(end - at) >= kBlock; at += kBlock) {
    Bytes16 all = load<Bytes16>(at - 1), faults = {};
    for (size_t i = 0; i < kBlock; i += 16) all |= load<Bytes16>(at + i);
    if (!is_any(all & 0x80)) continue;
    for (size_t i = 0; i < kBlock; i += 16) faults |= misplaced(at + i);
    if (is_any(faults)) break;
  }
  return previous(at);
}

// The length of the longest prefix that is well-formed.
inline size_t valid_length(std::string_view text) {
  size_t sure = text.size() < 2 * kBlock ? 0 : valid_length_by_characters(text.substr(0, 8));
  if (sure >= 3) sure = past_valid_blocks(&text[sure], text.data() + text.size()) - text.data();
  return sure + valid_length_by_characters(text.substr(sure));
}

// How many bytes at the start of a text, which is not valid there, begin a character all the same.
inline size_t broken_length(std::string_view text) {
  uint8_t lead = text[0];
  if (lead < 0xE0 || lead > 0xF4) return lead >= 0xC2 && lead < 0xE0;
  uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (text.size() < 2 || uint8_t(text[1]) < least || uint8_t(text[1]) > most) return 1;
  return text.size() > 2 && is_continuation(text[2]) ? 3 : 2;
}

// The length of the whole characters with which both texts start.
inline size_t common_length(std::string_view a, std::string_view b) {
  size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  while (same && same < a.size() && is_continuation(a[same])) --same;
  return same;
}

inline bool is_valid(std::string_view text) { return valid_length(text) == text.size(); }

}  // namespace isotok::utf8
