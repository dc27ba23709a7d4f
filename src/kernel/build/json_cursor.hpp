// Steps through JSON text. It never explains a fault: whoever meets one leaves the file to Python.
#pragma once

#include <bit>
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
  explicit JsonCursor(std::string_view text) { restart(text); }

  void restart(std::string_view text) { at_ = text.data(), end_ = at_ + text.size(); }

  // The next character after any space, or 0 at the end.
  char peek() {
    while (at_ < end_ && (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) ++at_;
    return at_ < end_ ? *at_ : 0;
  }

  bool is_at_end() { return !peek() && at_ == end_; }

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
  void append_string(Buffer<char>& out) {
    take('"');
    char* to = out.room(end_ - at_);  // no escape is shorter than its meaning
    for (;;) {
      to = copy_plain(to);
      char stop = next();
      if (stop == '"') return out.end_at(to);
      expect_regular(stop == '\\');
      to = utf8::write(escaped_character(), to);
    }
  }

  void append_string(std::string& out) { out += string(); }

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

  // Steps past a value that every parser accepts.
  void check_value(int depth = 0) {
    expect_regular(depth < kDeepest);
    switch (peek()) {
      case '"': return expect_regular(utf8::is_valid(string()));
      case '[': return each('[', ']', [&] { check_value(depth + 1); });
      case '{':
        return each_member([&](const std::string& key) {
          expect_regular(utf8::is_valid(key));
          check_value(depth + 1);
        });
      default:
        if (!skip("true") && !skip("false") && !skip("null")) check_number();
    }
  }

 private:
  // Python has limits on all three, far above these.
  static constexpr int kDeepest = 32, kMostDigits = 100, kMostExponentDigits = 3;

  // It lasts until the next one is read.
  std::string_view string() {
    string_.clear();
    append_string(string_);
    return string_.view();
  }

  // Up to a quote, a backslash or a control character, eight bytes at a time.
  char* copy_plain(char* to) {
    constexpr uint64_t kEach = 0x0101010101010101;
    const char* at = at_;
    for (; end_ - at >= 8 && *at != '\\'; at += 8, to += 8) {
      uint64_t word = load<uint64_t>(at);
      std::memcpy(to, &word, 8);
      // A borrow can mark a byte wrongly, but only after one that is marked rightly.
      uint64_t borrows = ((word ^ '"' * kEach) - kEach) | ((word ^ '\\' * kEach) - kEach);
      if (uint64_t stops = (borrows | (word - ' ' * kEach)) & ~word & 0x80 * kEach) {
        int plain = std::countr_zero(stops) / 8;
        at_ = at + plain;
        return to + plain;
      }
    }
    while (at < end_ && *at != '"' && *at != '\\' && uint8_t(*at) >= ' ') *to++ = *at++;
    at_ = at;
    return to;
  }

  void check_number() {
    skip("-");
    if (!skip("0")) check_digits(kMostDigits);
    if (skip(".")) check_digits(kMostDigits);
    if (!skip("e") && !skip("E")) return;
    if (!skip("+")) skip("-");
    check_digits(kMostExponentDigits);
  }

  void check_digits(int most) {
    const char* start = at_;
    while (at_ < end_ && *at_ >= '0' && *at_ <= '9') ++at_;
    expect_regular(at_ > start && at_ - start <= most);
  }

  bool skip(std::string_view word) {
    if (!std::string_view(at_, end_ - at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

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
    switch (char letter = next()) {
      case 'b': return '\b';
      case 'f': return '\f';
      case 'n': return '\n';
      case 'r': return '\r';
      case 't': return '\t';
      case 'u': break;
      default: return expect_regular(letter == '"' || letter == '\\' || letter == '/'), letter;
    }
    char32_t high = four_hex_digits();
    if (!utf8::is_surrogate(high)) return high;
    expect_regular(high < 0xDC00 && next() == '\\' && next() == 'u');
    char32_t low = four_hex_digits();
    expect_regular(low >= 0xDC00 && low < 0xE000);
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
  }

  // With no branch on a digit: by default, Python writes all of a Chinese text in these.
  char32_t four_hex_digits() {
    expect_regular(end_ - at_ >= 4);
    uint32_t value = 0, are_digits = 1;
    for (int i = 0; i < 4; ++i) {
      uint8_t c = at_[i];
      are_digits &= (uint8_t(c - '0') < 10) | (uint8_t((c | 0x20) - 'a') < 6);
      value = value << 4 | ((c & 15) + 9 * (c >> 6));
    }
    expect_regular(are_digits);
    at_ += 4;
    return value;
  }

  const char *at_, *end_;
  Buffer<char> string_;
};

}  // namespace isotok
