// Finds the next character of some kind, where most text has few.
#pragma once

#include "base/table.hpp"
#include "vector/routines.hpp"

namespace isotok {

class Seeker {
 public:
  Seeker() = default;

  // It will seek the characters whose value `is_sought`.
  template <class T>
  Seeker(const CharTable<T>& table, auto is_sought) {
    std::vector<uint8_t> halves(table.values().size() / 64);  // of blocks: does it have any?
    for (size_t i = 0; i < halves.size(); ++i)
      for (T value : table.values().subspan(64 * i, 64)) halves[i] |= is_sought(value);
    for (char32_t c = 0; c < 0x80; ++c)
      if (is_sought(table[c])) first_bytes_.add(c);
    for (char32_t c = 0x80; c < 0x10000; c += 64)
      if (halves[table.place_of(c) / 64])
        first_bytes_.add(c < 0x800 ? 0xC0 | c >> 6 : 0xE0 | c >> 12);
    for (uint8_t lead = 0xF0; lead <= 0xF4; ++lead) first_bytes_.add(lead);
  }

  explicit Seeker(const vector::ByteSet& first_bytes) : first_bytes_(first_bytes) {}

  // Where the next one starts, or `end`. `is_sought(at)` judges a character and steps past it.
  [[gnu::always_inline]] const char* next(const char* at, const char* end, auto is_sought) const {
    while (at < end) {
      if (!first_bytes_.contains(*at) && (at = routines_->find(first_bytes_, at, end)) == end)
        break;
      if (const char* start = at; is_sought(at)) return start;
    }
    return end;
  }

 private:
  vector::ByteSet first_bytes_ = {};
  const vector::Routines* routines_ = &vector::chosen();
};

}  // namespace isotok
