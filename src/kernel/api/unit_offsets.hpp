// The Machine counts offsets in code points. Other languages index UTF-8 or UTF-16.
#pragma once

#include "encode/columns.hpp"

namespace isotok {

// Walks along a text. Offsets come nearly in order, so all of them cost about one pass.
class UnitCursor {
 public:
  // Offsets count `prompt` too. Those that lie in it become 0.
  UnitCursor(std::string_view prompt, std::string_view text, bool in_utf16)
      : text_(text), skipped_(utf8::count(prompt)), in_utf16_(in_utf16) {}

  uint32_t move_to(uint32_t character) {
    character -= std::min(character, skipped_);
    for (; character_ < character && byte_ < text_.size(); ++character_) {
      pairs_ += is_astral();
      do ++byte_;
      while (is_inside());
    }
    for (; character_ > character; --character_) {
      do --byte_;
      while (byte_ > 0 && is_inside());
      pairs_ -= is_astral();
    }
    return in_utf16_ ? character_ + pairs_ : byte_;
  }

 private:
  bool is_inside() const { return byte_ < text_.size() && utf8::is_continuation(text_[byte_]); }
  bool is_astral() const { return uint8_t(text_[byte_]) >= 0xF0; }

  std::string_view text_;
  uint32_t skipped_;
  bool in_utf16_;
  uint32_t character_ = 0, byte_ = 0, pairs_ = 0;
};

// Writes a start and an end for each token of the row. There is a cursor for each of its texts.
inline void write_unit_offsets(const Columns& columns, const Rows& rows, const Row& row,
                               std::span<UnitCursor, 2> cursors, uint32_t* out) {
  uint32_t* next = out;
  columns.each_offset(row, [&](Span span) {
    *next++ = span.start;
    *next++ = span.end;
  });
  if (rows.request.pad_left) out += 2 * (rows.padded_size(row) - row.size);
  for (const Layout::Slot& slot : row.layout->slots) {
    if (slot.side == Layout::kSpecial) {
      out += 2;
      continue;
    }
    for (size_t left = 2 * row.tokens[slot.side].size(); left--; ++out)
      *out = cursors[slot.side].move_to(*out);
  }
}

}  // namespace isotok
