// The steps that act on the matches of a pattern.
#pragma once

#include "base/dfa.hpp"
#include "steps/step.hpp"

namespace isotok {

// A DFA or, for a pattern that has none, a function that lists the matches.
class Matcher {
 public:
  explicit Matcher(const Table& table) {
    if (table.has("matches"))
      matches_ = &table.callback("matches");
    else
      dfa_ = Dfa(table);
  }

  // May be false even so.
  bool is_one_short_match(std::string_view text) const {
    return !matches_ && text.size() <= kFar && dfa_.matches_whole(text);
  }

  // Calls `found(start, end)` for each match.
  [[gnu::always_inline]] void each(const Piece& piece, Work& work, auto found) const {
    if (matches_) [[unlikely]] {
      std::vector<uint32_t> bounds = (*matches_)(piece.text);
      for (size_t i = 0; i < bounds.size(); i += 2)
        found(piece.begin() + bounds[i], piece.begin() + bounds[i + 1]);
      return;
    }
    const char* last_end = nullptr;
    std::unique_ptr<Dfa::Trail> trail;  // kept once an attempt has read far in vain
    for (const char *at = piece.begin(), *read = at; (at = dfa_.next_start(at, piece.end()));) {
      if (read - at > kFar && !trail) [[unlikely]]
        trail = std::make_unique<Dfa::Trail>(piece.text.size());
      read = at;
      const char* end = trail ? dfa_.match(piece.text, read, *trail) : dfa_.match(piece.text, read);
      work.count_work(16 + read - at);
      if (end && end != last_end) {  // an empty match just after another does not count
        found(at, end);
        last_end = end;
      }
      if (end == piece.end() || at == piece.end()) return;
      at = end && end > at ? end : at + 1;
    }
  }

 private:
  static constexpr ptrdiff_t kFar = 64;  // in bytes

  Dfa dfa_;
  const Callback* matches_ = nullptr;
};

// The compiler sends no pattern here that can match the empty string.
class Replace final : public Step {
 public:
  explicit Replace(const Table& table)
      : matcher_(table.child("pattern")), content_(table.text("content")) {}

  void run(const Piece& piece, Work& work) const override {
    Draft& draft = draft_for(piece, work);
    const char* done = piece.begin();
    matcher_.each(piece, work, [&](const char* start, const char* end) {
      if (start == end) return;  // only with a bad table
      draft.copy(piece, done, start);
      draft.put(content_, piece.span_at(end - 1));
      done = end;
    });
    draft.copy(piece, done, piece.end());
    pass(draft.piece(piece), work);
  }

 private:
  Matcher matcher_;
  std::string_view content_;
};

// Sees the text as a row of segments, each a match or a gap. Bit `2 * left + right` of `joins` says
// that two neighbours stay one piece, and bit `label` of `drops` that such a segment is dropped.
class Split final : public Step {
 public:
  explicit Split(const Table& table)
      : matcher_(table.child("pattern")),
        joins_(table.number("joins")),
        drops_(table.number("drops")) {}

  void run(const Piece& piece, Work& work) const override {
    // Safe cuts mostly lie where the pattern would split, so a snippet is seldom more than a match.
    if (!matcher_.is_one_short_match(piece.text)) return split(piece, work);
    if (!(drops_ >> kMatch & 1)) pass({piece.text, piece.origin, kStart | kEnd}, work);
  }

 private:
  enum { kGap, kMatch, kNothing };

  [[gnu::noinline]] void split(const Piece& piece, Work& work) const {
    const char *from = piece.begin(), *done = from;
    int previous = kNothing;
    auto flush = [&] {
      if (!(drops_ >> previous & 1)) pass(piece.slice(from, done, kStart | kEnd), work);
      from = done;
    };
    auto take = [&](int label, const char* end) {
      if (!(joins_ >> (2 * previous + label) & 1)) flush();
      previous = label;
      done = end;
    };
    matcher_.each(piece, work, [&](const char* start, const char* end) {
      if (done < start) take(kGap, start);
      take(kMatch, end);
    });
    if (done < piece.end()) take(kGap, piece.end());
    flush();
  }

  Matcher matcher_;
  uint32_t joins_, drops_;
};

}  // namespace isotok
