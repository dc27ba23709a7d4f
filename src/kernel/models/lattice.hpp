// The pieces that occur in a text, for Unigram, and the memory for finding them.
#pragma once

#include "base/buffer.hpp"

namespace isotok {

struct Lattice {
  // No piece has this byte, so a walk through the trie ends with its word.
  static constexpr char kBetweenWords = '\xFF';

  static constexpr size_t kBlock = 1024;       // in bytes; the walks that start there go together
  static constexpr size_t kLongest = 1 << 19;  // in bytes; no piece comes near

  // A walk through the trie, or a piece that it has found. Its places count from its block's start.
  struct Walk {
    static uint32_t both(uint32_t start, uint32_t end) { return start << 20 | end; }

    uint32_t start() const { return places >> 20; }
    uint32_t end() const { return places & 0xFFFFF; }
    uint32_t size() const { return end() - start(); }

    uint32_t places;
    uint32_t number;  // of the node to try next, or the piece's id
  };

  // The best path to a place, by its last token. The score is NaN until there is one.
  struct Path {
    double score;
    Walk last;
  };

  Buffer<char> text;   // some words, each with `kBetweenWords` behind it
  Buffer<Path> paths;  // for each byte of that
  Buffer<Walk> walks, found;
  Buffer<Walk> sorted;  // what was found, by its start
};

}  // namespace isotok
