// Text on its way through the pipeline, with the place in the input that each byte came from.
#pragma once

#include "base/utf8.hpp"

namespace isotok {

// Code points of the caller's text.
struct Span {
  uint32_t start, end;
};

// Which ends of a piece are real ones, as opposed to safe cuts that no step may notice.
enum Edge : uint8_t { kStart = 1, kEnd = 2, kTextStart = 4, kWholeText = 7 };

// The bits of the compiler's table of character kinds.
enum Kind : uint8_t { kWhitespace = 1, kWordCharacter = 2 };

struct Piece {
  std::string_view text;
  const Span* origin;  // where each byte came from; null if nobody asks
  uint8_t edges;

  const char* begin() const { return text.data(); }
  const char* end() const { return text.data() + text.size(); }

  Piece slice(const char* from, const char* to, uint8_t new_edges) const {
    return {{from, to}, origin ? origin + (from - begin()) : nullptr, new_edges};
  }
  Span span_at(const char* at) const { return origin ? origin[at - begin()] : Span{}; }
  Span span_of(const char* from, const char* to) const {
    return {span_at(std::min(from, end() - 1)).start, span_at(std::min(to, end()) - 1).end};
  }
};

// Tells the number of the character at a place in the input. Places come nearly in order.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const char* at, uint32_t number) : at_(at), number_(number) {}

  uint32_t move_to(const char* place) {
    number_ += place < at_ ? -utf8::count({place, at_}) : utf8::count({at_, place});
    at_ = place;
    return number_;
  }

 private:
  const char* at_ = nullptr;
  uint32_t number_ = 0;
};

// The text that a step writes in place of its input.
class Draft {
 public:
  void start(const Piece& input) {
    aligned_ = input.origin;
    bytes.clear();
    origin.clear();
  }

  void put(std::string_view text, Span span) {
    bytes.append(text);
    if (aligned_) origin.repeat(span, text.size());
  }
  void copy(const Piece& input, const char* from, const char* to) {
    bytes.append_padded({from, to});
    if (aligned_) origin.append(input.origin + (from - input.begin()), to - from);
  }

  // Makes a text its own origin, counting its characters from `first`.
  const Span* count_characters(std::string_view text, uint32_t first) {
    origin.resize(text.size());
    uint32_t seen = first;
    for (size_t i = 0; i < text.size(); ++i) {
      seen += !utf8::is_continuation(text[i]);
      origin[i] = {seen - 1, seen};
    }
    return origin.data();
  }

  // Pairs characters by position. Character i of `bytes` uses up `uses[i]` of the input and takes
  // the span of the first; if it uses none, it takes that of the last one used.
  void align(const Piece& input) {
    const char *source = input.begin(), *at = bytes.begin();
    for (uint32_t count : uses) {
      const char* start = at;
      utf8::next(at);
      const char* partner = count ? source : source - (source > input.begin());
      origin.repeat(input.span_at(std::min(partner, input.end() - 1)), at - start);
      for (; count && source < input.end(); --count) utf8::next(source);
    }
  }

  Piece piece(const Piece& input) const {
    return {bytes.view(), input.origin ? origin.data() : nullptr, input.edges};
  }

  Buffer<char> bytes;
  Buffer<Span> origin;
  Buffer<uint32_t> uses;

 private:
  bool aligned_ = false;
};

}  // namespace isotok
