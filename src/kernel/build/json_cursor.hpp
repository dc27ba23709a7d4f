// Steps through JSON text. It never explains a fault: whoever meets one leaves the file to Python.
#pragma once

#include <charconv>
#include <string>

#include "base/utf8.hpp"

namespace isotok {

struct IrregularJson {};

inline void expect_regular(bool holds) {
  if (!holds) throw IrregularJson();
}

class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  // The next character after any space, or 0 at the end.
  char peek() {
    while (at_ < end_ && (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) ++at_;
    return at_ < end_ ? *at_ : 0;
  }

  const char* place() const { return at_; }

  void take(char wanted) { expect_regular(take_if(wanted)); }

  // Calls `read_item` at each item of a list or an object.
  void each(char opening, char closing, auto read_item) {
    take(opening);
    if (take_if(closing)) return;
    do read_item();
    while (take_if(','));
    take(closing);
  }

  // Calls `read_value(key)` at each value of an object.
  void each_member(auto read_value) {
    each('{', '}', [&] {
      std::string key;
      append_string(key);
      take(':');
      read_value(key);
    });
  }

  // Bytes that are no UTF-8 pass through unchecked.
  void append_string(std::string& out) {
    take('"');
    for (;;) {
      const char* start = at_;
      while (at_ < end_ && *at_ != '"' && *at_ != '\\' && static_cast<uint8_t>(*at_) >= ' ') ++at_;
      out.append(start, at_);
      char stop = next();
      if (stop == '"') return;
      expect_regular(stop == '\\');
      char spelled[4];
      out.append(spelled, utf8::write(escaped_character(), spelled));
    }
  }

  // Its digits only. A fraction or an exponent fails at the next step.
  uint32_t natural() {
    bool starts_with_zero = peek() == '0';
    uint32_t value = 0;
    auto [stop, error] = std::from_chars(at_, end_, value);
    expect_regular(error == std::errc() && (!starts_with_zero || stop == at_ + 1));
    at_ = stop;
    return value;
  }

  // Finds the end of a value that is well-formed, and checks nothing.
  void skip_value() {
    for (size_t depth = 0;;) {
      char c = peek();
      if (!depth && (c == ',' || c == '}' || c == ']')) return;
      next();
      if (c == '{' || c == '[') ++depth;
      if (c == '}' || c == ']') --depth;
      if (c == '"') skip_rest_of_string();
    }
  }

 private:
  char next() {
    expect_regular(at_ < end_);
    return *at_++;
  }

  bool take_if(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  void skip_rest_of_string() {
    for (char c = next(); c != '"'; c = next())
      if (c == '\\') next();
  }

  char32_t escaped_character() {
    constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    char letter = next();
    if (size_t found = kLetters.find(letter); found != kLetters.npos) return kMeanings[found];
    expect_regular(letter == 'u');
    char32_t high = four_hex_digits();
    if (!utf8::is_surrogate(high)) return high;
    expect_regular(high < 0xDC00 && next() == '\\' && next() == 'u');
    char32_t low = four_hex_digits();
    expect_regular(low >= 0xDC00 && low < 0xE000);
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
  }

  char32_t four_hex_digits() {
    uint32_t value = 0;
    expect_regular(end_ - at_ >= 4 && std::from_chars(at_, at_ + 4, value, 16).ptr == at_ + 4);
    at_ += 4;
    return value;
  }

  const char *at_, *end_;
};

}  // namespace isotok
