// The words that BPE merges together, and its memory for that.
#pragma once

#include "base/buffer.hpp"

namespace isotok {

struct Runs {
  static constexpr size_t kLanes = 16;  // each run takes up a multiple of this

  struct Run {
    size_t start;
    uint32_t size;
    Id known = kNoId;  // in place of symbols
    bool ends_word = true;
    uint32_t last_rank = 0, best = 0;
    uint64_t alive = 0;  // a bit for each symbol that is left, and one for the end
  };

  // With details: the part of a word that a run stands for.
  struct Source {
    uint32_t word, from, to;
    bool is_added;
  };

  // A pair to look up, and where its key goes.
  struct Lookup {
    uint64_t pair;
    uint32_t* key;
    uint32_t place;
    const uint64_t* slot = nullptr;
  };

  // `write(symbols)` writes at most `most` symbols, and returns their end.
  Run& add(size_t most, auto write) {
    uint32_t* start = symbols.room(most + kLanes);
    uint32_t size = write(start) - start;
    start[size] = 0;
    all.push({symbols.size(), size});
    symbols.end_at(start + (size / kLanes + 1) * kLanes);
    return all.back();
  }

  std::span<const uint32_t> symbols_of(const Run& run) const {
    return {&symbols[run.start], run.size};
  }
  void clear() {
    all.clear();
    symbols.clear();
    sources.clear();
  }

  Buffer<Run> all;
  Buffer<uint32_t> symbols, ranks;
  Buffer<Source> sources;   // with details, one for each run
  Buffer<uint32_t> widths;  // with details, one for each symbol
  Buffer<Run*> active;
  Buffer<Lookup> lookups;
};

}  // namespace isotok
