// Steps through JSON text. It never explains a fault: whoever meets one leaves the file to Python.
#pragma once

#include <array>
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
  static constexpr int kBlock = 64;  // in bytes

  // What a letter after a backslash stands for, or 0.
  static constexpr auto kEscapes = [] {
    std::array<char, 256> meanings = {};
    for (int i = 0; i < 8; ++i) meanings["bfnrt\"\\/"[i]] = "\b\f\n\r\t\"\\/"[i];
    return meanings;
  }();

  // The value of a digit, or -1.
  static constexpr auto kHexDigits = [] {
    std::array<int8_t, 256> values;
    values.fill(-1);
    for (int i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
    return values;
  }();

  // It lasts until the next one is read.
  std::string_view string() {
    string_.clear();
    append_string(string_);
    return string_.view();
  }

  // Copies whole blocks, with their escapes of one letter. It stops at any other escape, a quote
  // or a control character, and before the text ends.
  [[gnu::noinline]] char* copy_blocks(char* to) {
    const char* block = at_;
    for (size_t done = 0; end_ - block > 2 * kBlock; block += kBlock, done -= kBlock) {
      for (uint64_t stops = stops_in(block) >> done << done; stops;) {
        size_t stop = std::countr_zero(stops);
        std::memcpy(to, block + done, kBlock);
        to += stop - done;
        *to = kEscapes[uint8_t(block[stop + 1])];
        if (block[stop] != '\\' || !*to) return at_ = block + stop, to;
        ++to, done = stop + 2;
        stops &= ~(uint64_t{3} << stop);
      }
      std::memcpy(to, block + done, kBlock);
      size_t rest = kBlock - std::min<size_t>(done, kBlock);
      to += rest, done += rest;
      at_ = block + done;
    }
    return to;
  }

  static uint64_t stops_in(const char* block) {
    uint64_t stops = 0;
    for (int i = 0; i < kBlock; i += 16) {
      auto bytes = load<Bytes16>(block + i);
      stops |= bits_of(Bytes16((bytes == '"') | (bytes == '\\') | (bytes < ' '))) << i;
    }
    return stops;
  }

  // Up to a quote, an escape that is not copied, or a control character.
  char* copy_plain(char* to) {
    // In a text of \u escapes, the next one is mostly here or after a space.
    if (end_ - at_ > 1 && *at_ == ' ' && at_[1] == '\\') *to++ = *at_++;
    if (at_ < end_ && *at_ == '\\') return to;
    to = copy_blocks(to);
    const char* at = at_;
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

  [[gnu::always_inline]] char32_t escaped_character() {
    uint8_t letter = next();
    if (letter != 'u') return expect_regular(kEscapes[letter]), kEscapes[letter];
    char32_t high = four_hex_digits();
    if (!utf8::is_surrogate(high)) return high;
    expect_regular(high < 0xDC00 && next() == '\\' && next() == 'u');
    char32_t low = four_hex_digits();
    expect_regular(low >= 0xDC00 && low < 0xE000);
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
  }

  // With no branch on a digit: by default, Python writes all of a Chinese text in these.
  [[gnu::always_inline]] char32_t four_hex_digits() {
    expect_regular(end_ - at_ >= 4);
    uint32_t value = 0;
    for (int i = 0; i < 4; ++i) value |= uint32_t(kHexDigits[uint8_t(at_[i])]) << (12 - 4 * i);
    expect_regular(value <= 0xFFFF);
    at_ += 4;
    return value;
  }

  const char *at_, *end_;
  Buffer<char> string_;
};

}  // namespace isotok
