// A text as the caller holds it. It is borrowed, and becomes checked UTF-8 a slice at a time.
#pragma once

#include "steps/piece.hpp"
#include "vector/routines.hpp"

namespace isotok {

// Runs `action`, and puts the text's index in front of any complaint about it.
[[gnu::always_inline]] inline void naming_text(size_t index, auto action) {
  try {
    action();
  } catch (const Failure& failure) {
    fail(failure.fault, "text ", index, ": ", failure.message);
  }
}

struct Text {
  // All but the first hold one code point in each unit, as Python's strings do.
  enum Form : uint8_t { kUtf8, kAscii, kOneByte, kTwoBytes, kFourBytes };

  const void* data;
  size_t size;  // in units
  Form form;
  size_t number = 0;                   // what errors call it
  std::span<const Span> trusted = {};  // sorted; there, special tokens match regardless

  // The nearest start of a character at or after `place`.
  size_t boundary(size_t place) const {
    size_t last = std::min(place + 3, size);
    while (form == kUtf8 && place < last && utf8::is_continuation(units<char>()[place])) ++place;
    return std::min(place, size);
  }

  uint32_t characters_before(size_t place) const {
    return form == kUtf8 ? utf8::count({units<char>(), place}) : place;
  }

  // How many units some of its UTF-8 stands for.
  size_t units_in(std::string_view part) const {
    return form <= kAscii ? part.size() : utf8::count(part);
  }

  std::string_view to_utf8(size_t from, size_t to, const vector::Routines& routines,
                           Buffer<char>& out) const {
    out.clear();
    append_utf8(from, to, routines, out);
    return out.view();
  }

  void append_utf8(size_t from, size_t to, const vector::Routines& routines,
                   Buffer<char>& out) const {
    constexpr size_t kMostBytes[] = {1, 1, 2, 3, 4}, kBits = sizeof(size_t) < 8 ? 27 : 30;
    if (to - from > size_t{1} << kBits)
      refuse("more than 2**", kBits, " characters in a row cannot be encoded apart");
    char* start = out.room((to - from) * kMostBytes[form]);
    char* end = nullptr;
    if (form <= kAscii) end = std::copy(units<char>() + from, units<char>() + to, start);
    if (form == kOneByte) end = convert<uint8_t>(from, to, routines, start);
    if (form == kTwoBytes) end = routines.to_utf8(units<uint16_t>() + from, to - from, start);
    if (form == kFourBytes) end = convert<uint32_t>(from, to, routines, start);
    if (!end) refuse_surrogate();
    out.end_at(end);
    if (form == kUtf8 && !utf8::is_valid({start, end})) refuse_bytes();
  }

 private:
  template <class Unit>
  const Unit* units() const {
    return static_cast<const Unit*>(data);
  }

  // Goes through 16 bits, for which there is vector code, wherever a block fits them.
  template <class Unit>
  char* convert(size_t from, size_t to, const vector::Routines& routines, char* out) const {
    uint16_t block[128];
    for (; out && from < to; from += std::size(block)) {
      std::span chars(units<Unit>() + from, std::min(to - from, std::size(block)));
      uint32_t all_bits = 0;
      for (size_t i = 0; i < chars.size(); ++i) all_bits |= chars[i], block[i] = chars[i];
      if (all_bits <= 0xFFFF)
        out = routines.to_utf8(block, chars.size(), out);
      else if (std::ranges::any_of(chars, utf8::is_surrogate))
        out = nullptr;
      else
        for (char32_t c : chars) out = utf8::write(c, out);
    }
    return out;
  }

  [[noreturn]] void refuse_surrogate() const {
    size_t at = 0;
    while (!utf8::is_surrogate(form == kTwoBytes ? units<uint16_t>()[at] : units<uint32_t>()[at]))
      ++at;
    fail(Fault::kLoneSurrogate, "character ", at, " is a lone surrogate");
  }

  [[noreturn]] void refuse_bytes() const {
    size_t at = utf8::valid_length({units<char>(), size});
    fail(Fault::kBadText, "invalid UTF-8 at byte ", at);
  }
};

}  // namespace isotok
