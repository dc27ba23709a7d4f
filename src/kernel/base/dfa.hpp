// Runs a compiled pattern.
//
// A transition is `row << 1 | flag`. The flag says that a match ended *before* the character just
// read, which is how a pattern looks one character ahead. Row 0 is the dead state, and the last
// class stands for the edge of the text.
#pragma once

#include <unordered_set>

#include "base/seeker.hpp"

namespace isotok {

class Dfa {
 public:
  Dfa() = default;
  explicit Dfa(const Table& table)
      : classes_(table.child("classes")),
        next_(table.array<uint32_t>("next")),
        starts_(table.array<uint32_t>("starts")),
        looks_behind_(table.flag("looks_behind")) {
    require(!starts_.empty() && next_.size() >= starts_.size(), "next");
    size_t rows = next_.size() - edge();
    require(all_below(classes_.values(), edge()), "classes");
    require(all_below(next_, uint64_t{rows} << 1) && all_below(starts_, rows), "next");
    auto first_bytes = table.array<uint8_t>("first_bytes", 256);
    require(all_below(first_bytes.subspan(0x80, 0x40), 1), "first_bytes");
    vector::ByteSet starters = {};
    for (size_t byte = 0; byte < 256; ++byte)
      if (first_bytes[byte]) starters.add(byte);
    starters_ = Seeker(starters);
    for (uint32_t row : starts_) matches_at_end_ |= next_[row + edge()] & 1;
    word_row_ = after(after(after(starts_[edge()], 'a'), 'a'), 'a');
    for (size_t byte = 0; byte < 256; ++byte)
      if (byte >= 0x80 || after(word_row_, byte) != word_row_) leaves_word_row_.add(byte);
  }

  // The end of the match that starts at `at` in `text`, or null. `at` moves on to where reading
  // stopped.
  [[gnu::always_inline]] const char* match(std::string_view text, const char*& at) const {
    return run(text, at, [](auto...) { return false; });
  }

  // Is the first match the whole of `text`? That takes much less to find out than where it ends.
  [[gnu::always_inline]] bool matches_whole(std::string_view text) const {
    const uint32_t* next = next_.data();
    uint32_t row = starts_[edge()];
    const char *at = text.data(), *end = at + text.size();
    // Most words get into one row by their second character, and then stay there.
    if (word_row_ && text.size() > 2 && !(load<uint32_t>(at) & 0x8080)) {
      row = after(after(row, at[0]), at[1]);
      if (!row) return false;
      at = row == word_row_ ? routines_->find(leaves_word_row_, at + 2, end) : at + 2;
    }
    while (at < end)
      if (!(row = next[row + classes_.next(at)] >> 1)) return false;
    return next[row + edge()] & 1;
  }

  // The rows in which the attempts of one search have passed each milestone of the text.
  //
  // When it is full, every second milestone goes. Their distance so grows only with the number of
  // ways in which the pattern can fail at one place, and no attempt reads further than that twice.
  class Trail {
   public:
    explicit Trail(size_t text_size) : most_(text_size / 4) {}

    // Notes a step over one character. True if an earlier attempt has taken it into the same row.
    bool repeats(size_t before, size_t after, uint32_t row) {
      if ((before ^ after) < distance_) return false;  // no milestone lies between them
      if (!passed_.insert(uint64_t{after / kNearest} << 32 | row).second) return true;
      while (passed_.size() > most_) {
        distance_ *= 2;
        std::erase_if(passed_, [&](uint64_t key) { return (key >> 32) * kNearest % distance_; });
      }
      return false;
    }

   private:
    static constexpr uint64_t kNearest = 16;  // bytes

    std::unordered_set<uint64_t> passed_;
    size_t most_;
    uint64_t distance_ = kNearest;
  };

  // Stops where it meets an earlier attempt, which found no match past this one's start. That keeps
  // a pattern such as `\s+$` from reading a long run once for each of its characters.
  [[gnu::noinline]] const char* match(std::string_view text, const char*& at, Trail& trail) const {
    return run(text, at, [&](const char* before, const char* after, uint32_t row) {
      return trail.repeats(before - text.data(), after - text.data(), row);
    });
  }

  // The first place from `from` on at which a match might start, or null. `from` may lie inside a
  // character.
  [[gnu::always_inline]] const char* next_start(const char* from, const char* end) const {
    const char* start = starters_.next(from, end, [&](const char*& at) {
      return looks_behind_ || next_[starts_[edge()] + classes_.next(at)];
    });
    return start < end || matches_at_end_ ? start : nullptr;
  }

 private:
  [[gnu::always_inline]] const char* run(std::string_view text, const char*& at,
                                         auto is_dead_end) const {
    const char *end = text.data() + text.size(), *matched = nullptr;
    bool has_past = looks_behind_ && at > text.data();
    uint32_t row = starts_[has_past ? classes_[utf8::at(utf8::previous(at))] : edge()];
    while (at < end) {
      const char* before = at;
      uint32_t step = next_[row + classes_.next(at)];
      if (step & 1) matched = before;
      if (!(row = step >> 1) || is_dead_end(before, at, row)) return matched;
    }
    return next_[row + edge()] & 1 ? end : matched;
  }

  uint32_t after(uint32_t row, uint8_t ascii) const {
    return next_[row + classes_.values()[ascii]] >> 1;
  }
  size_t edge() const { return starts_.size() - 1; }

  CharTable<uint16_t> classes_;
  std::span<const uint32_t> next_, starts_;  // a start row for each class of the previous character
  Seeker starters_;
  vector::ByteSet leaves_word_row_ = {};
  uint32_t word_row_ = 0;
  const vector::Routines* routines_ = &vector::chosen();
  bool looks_behind_ = false, matches_at_end_ = false;
};

}  // namespace isotok
