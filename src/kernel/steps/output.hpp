// What a pipeline writes.
#pragma once

#include "steps/piece.hpp"

namespace isotok {

// What there is to know of a token besides its id.
struct Token {
  Span span;
  uint32_t word;
  Span surface;  // if not empty, the bytes of `Output::surfaces` that spell it
};

struct Output {
  Buffer<Id> ids;
  Buffer<Token> tokens;  // one for each id, if details were asked for
  Buffer<char> surfaces;
  bool passed_over_special = false;  // the text spells a special token outside the trusted ranges

  void clear() {
    ids.clear();
    tokens.clear();
    surfaces.clear();
    passed_over_special = false;
  }

  std::string_view surface_of(const Token& token) const {
    return {&surfaces[token.surface.start], token.surface.end - token.surface.start};
  }

  Span add_surface(std::string_view text) {
    uint32_t start = surfaces.size();
    surfaces.append(text);
    return {start, uint32_t(surfaces.size())};
  }

  // Moves all of `other` to the end.
  void take(Output& other) {
    for (Token& token : other.tokens) {
      token.surface.start += surfaces.size();
      token.surface.end += surfaces.size();
    }
    ids.append(other.ids.data(), other.ids.size());
    tokens.append(other.tokens.data(), other.tokens.size());
    surfaces.append(other.surfaces.view());
    passed_over_special |= other.passed_over_special;
    other.clear();
  }
};

}  // namespace isotok
