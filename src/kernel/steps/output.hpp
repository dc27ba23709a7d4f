// What a pipeline writes.
#pragma once

#include "steps/piece.hpp"

namespace isotok {

// What there is to know of a token besides its id.
struct Token {
  Span span;
  uint32_t word;
  uint32_t surface;  // if not 0, where in `Output::surfaces` its spelling starts
};

struct Output {
  Buffer<Id> ids;
  Buffer<Token> tokens;              // one for each id, if details were asked for
  Buffer<char> surfaces;             // each behind its size
  bool passed_over_special = false;  // the text spells a special token outside the trusted ranges

  void clear() {
    ids.clear();
    tokens.clear();
    surfaces.clear();
    passed_over_special = false;
  }

  std::string_view surface_of(const Token& token) const {
    if (!token.surface) return {};
    const char* text = &surfaces[token.surface];
    return {text, load<uint32_t>(text - sizeof(uint32_t))};
  }

  uint32_t add_surface(std::string_view text) {
    uint32_t size = text.size();
    surfaces.append(reinterpret_cast<const char*>(&size), sizeof size);
    surfaces.append(text);
    return surfaces.size() - size;
  }

  // Moves all of `other` to the end.
  void take(Output& other) {
    if (!other.surfaces.empty())
      for (Token& token : other.tokens)
        if (token.surface) token.surface += surfaces.size();
    ids.append(other.ids.data(), other.ids.size());
    tokens.append(other.tokens.data(), other.tokens.size());
    surfaces.append(other.surfaces.view());
    passed_over_special |= other.passed_over_special;
    other.clear();
  }
};

}  // namespace isotok
