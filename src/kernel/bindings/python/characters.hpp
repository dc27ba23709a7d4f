// Looks for the characters of a set in strings, many times as fast as Python's `re` can.
#pragma once

#include "bindings/python/inputs.hpp"

namespace isotok {

inline bool holds_any(nb::handle texts, const nb::bytes& members) {
  if (members.size() < 0x110000) throw nb::value_error("each code point needs a byte");
  const char* is_member = members.c_str();
  auto any_of = [&](const auto* characters, size_t size) {
    char found = 0;
    for (size_t i = 0; i < size; ++i) found |= is_member[characters[i]];
    return found != 0;
  };
  for (nb::handle object : texts) {
    Text text = text_of(object, 0);
    if (text.form == Text::kAscii) continue;
    if (text.form == Text::kFourBytes  ? any_of(static_cast<const uint32_t*>(text.data), text.size)
        : text.form == Text::kTwoBytes ? any_of(static_cast<const uint16_t*>(text.data), text.size)
                                       : any_of(static_cast<const uint8_t*>(text.data), text.size))
      return true;
  }
  return false;
}

}  // namespace isotok
