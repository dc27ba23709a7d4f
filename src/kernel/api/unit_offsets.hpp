// The Machine counts offsets in code points. Other languages index UTF-8 or UTF-16.
#pragma once

#include "steps/piece.hpp"

namespace isotok {

// Walks along a text. Offsets come nearly in order, so all of them cost about one pass.
class UnitCursor {
 public:
  UnitCursor(std::string_view text, bool in_utf16) : text_(text), in_utf16_(in_utf16) {}

  Span units_of(Span characters) { return {move_to(characters.start), move_to(characters.end)}; }

 private:
  uint32_t move_to(uint32_t character) {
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

  bool is_inside() const { return byte_ < text_.size() && utf8::is_continuation(text_[byte_]); }
  bool is_astral() const { return uint8_t(text_[byte_]) >= 0xF0; }

  std::string_view text_;
  bool in_utf16_;
  uint32_t character_ = 0, byte_ = 0, pairs_ = 0;
};

}  // namespace isotok
