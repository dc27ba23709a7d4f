// The words that BPE merges together, and its memory for that.
#pragma once

#include <functional>

#include "base/buffer.hpp"

namespace isotok {

// The symbols of all runs lie in one row, with a 0 before and after each. A pass over that row has
// no branch that depends on the size of a run.
struct Runs {
  static constexpr Id kIsId = 1u << 31;  // as opposed to a symbol

  struct Run {
    size_t start;
    uint32_t size;
    Id known = kNoId;  // in place of symbols
    bool ends_word = true;
    uint32_t last_rank = 0, best = 0;
  };

  // With details: the part of a word that a run stands for.
  struct Source {
    uint32_t word, from, to;
    bool is_added;
    bool has_widths_in_bytes;
  };

  // A pair to look up, and the place of its left symbol.
  struct Lookup {
    uint64_t pair;
    size_t place;
  };

  Runs() { clear(); }

  // `write(symbols)` writes at most `most` symbols, and returns their end.
  Run& add(size_t most, auto write) {
    uint32_t *start = symbols.room(most + 1), *end = write(start);
    *end = 0;
    all.push({symbols.size(), uint32_t(end - start)});
    symbols.end_at(end + 1);
    return all.back();
  }

  void add_known(Id id) { add(0, std::identity()).known = id; }

  std::span<const uint32_t> symbols_of(const Run& run) const {
    return {&symbols[run.start], run.size};
  }

  // Appends the symbols that are left and the known ids to `items`, and where each word ends there
  // to `word_ends`. It spoils the row.
  void gather(Buffer<Id>& items, Buffer<size_t>& word_ends) {
    const std::span<uint32_t> row = symbols;
    for (const Run& run : all)
      row[run.start + run.size] = (run.known | kIsId) & mask_if(run.known != kNoId);
    Id *const first = items.room(row.size()), *out = first;
    for (uint32_t& place : row) {
      *out = place, out += place != 0;
      place = out - first;
    }
    size_t end = items.size(), *ends = word_ends.room(all.size());
    for (const Run& run : all) {
      end += row[run.start + run.size] - row[run.start - 1];
      *ends = end, ends += run.ends_word;
    }
    items.end_at(out);
    word_ends.end_at(ends);
  }

  void clear() {
    all.clear();
    symbols.clear();
    symbols.push(0);
    sources.clear();
  }

  Buffer<Run> all;
  Buffer<uint32_t> symbols;
  Buffer<Source> sources;   // with details, one for each run
  Buffer<uint32_t> widths;  // with details, one for each symbol

  // For `Merges`, by place.
  Buffer<uint32_t> ranks;
  Buffer<uint8_t> spans;  // how many places a symbol covers, at the first and the last of them

  Buffer<Run*> active;
  Buffer<Lookup> lookups;
  Buffer<const uint64_t*> slots;  // one for each lookup
};

}  // namespace isotok
