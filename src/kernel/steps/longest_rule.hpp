// Applies a character map as SentencePiece does: at each place, the rule with the longest key.
#pragma once

#include "base/trie.hpp"
#include "steps/step.hpp"

namespace isotok {

class LongestRule final : public Step {
 public:
  explicit LongestRule(const Table& table)
      : prefix_(table.text("prefix")),
        images_(table.child("images")),
        keys_(table.child("keys"), images_.size()),
        kept_(table.child("kept")) {
    images_.require_text();
  }

  void run(const Piece& piece, Work& work) const override {
    Draft& draft = draft_for(piece, work);
    draft.put(prefix_, piece.span_at(piece.begin()));
    const char* copied = piece.begin();
    for (const char* at = piece.begin(); at < piece.end(); work.count_work(1)) {
      if (Trie::Match kept = longest(kept_, at, piece); kept.end) {
        at = kept.end;
      } else if (Trie::Match rule = longest(keys_, at, piece); rule.end) {
        draft.copy(piece, copied, at);
        draft.put(images_[rule.value], piece.span_of(at, rule.end));
        copied = at = rule.end;
      } else {
        utf8::next(at);
      }
    }
    draft.copy(piece, copied, piece.end());
    pass(draft.piece(piece), work);
  }

 private:
  // A key that ends inside a character does not count.
  static Trie::Match longest(const Trie& trie, const char* at, const Piece& piece) {
    Trie::Match match;
    trie.each_prefix(at, piece.end(), [&](uint32_t value, const char* end) {
      if (value != kNoId && (end == piece.end() || !utf8::is_continuation(*end)))
        match = {value, end};
    });
    return match;
  }

  std::string_view prefix_;
  Strings images_;
  Trie keys_, kept_;
};

}  // namespace isotok
