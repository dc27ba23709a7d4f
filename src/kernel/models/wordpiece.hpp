// WordPiece: the longest match, again and again. Any failure makes the whole piece one unk.
#pragma once

#include "base/trie.hpp"
#include "models/model.hpp"

namespace isotok {

class WordPiece final : public WordByWord {
 public:
  explicit WordPiece(const Table& table)
      : WordByWord(table),
        first_(table.child("first")),
        later_(table.child("later")),
        most_characters_(table.number("most_characters")) {}

  void flush(Work& work) const override {
    each_word(0, work.queue.words.size(), work, [&](const Piece& piece) { encode(piece, work); });
  }

 private:
  void encode(const Piece& piece, Work& work) const {
    Output& out = *work.out;
    size_t ids = out.ids.size(), tokens = out.tokens.size();
    if (is_short(piece.text) && spell(piece, work)) return;
    out.ids.resize(ids);
    out.tokens.resize(tokens);
    work.emit(unk(), piece, piece.begin(), piece.end());
  }

  bool is_short(std::string_view text) const {
    return text.size() <= most_characters_ || utf8::count(text) <= most_characters_;
  }

  bool spell(const Piece& piece, Work& work) const {
    const Trie* trie = &first_;
    for (const char* at = piece.begin(); at < piece.end(); trie = &later_) {
      auto [id, end] = trie->longest(at, piece.end(), [&](Id id) { return work.hides(id); });
      if (!end) return false;
      work.emit(id, piece, at, end);
      at = end;
    }
    return true;
  }

  Trie first_, later_;  // `later_` has the entries that bear the prefix, without it
  size_t most_characters_;
};

}  // namespace isotok
