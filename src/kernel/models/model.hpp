// The last step of a pipeline, and the simplest model.
#pragma once

#include "base/lexicon.hpp"
#include "steps/step.hpp"

namespace isotok {

// Words wait in the queue. `flush` encodes them, and notes where each word's ids end. A token's
// word id is the word's place in the queue.
class Model : public Step {
 public:
  void run(const Piece& piece, Work& work) const final { work.queue.add(piece, work.details); }
  void flush(Work& work) const override = 0;
};

// A model that writes the tokens of one word at a time.
class WordByWord : public Model {
 public:
  explicit WordByWord(const Table& table) : unk_(table.id("unk")), no_unk_(table.text("no_unk")) {}

 protected:
  // Calls `encode(piece)` for those of the queue's words in this range that are no added tokens.
  [[gnu::always_inline]] static void each_word(size_t from, size_t to, Work& work, auto encode) {
    Queue& queue = work.queue;
    for (work.word = from; work.word < to; ++work.word) {
      Queue::Word word = queue.words[work.word];
      Piece piece = queue.piece_of(word);
      if (word.known == kNoId)
        encode(piece);
      else
        work.emit_verbatim(word.known, piece, piece.begin(), piece.end());
      queue.word_ends.push(queue.output.ids.size());
    }
  }

  // A missing unk token is an error only once it is needed.
  Id unk() const {
    if (unk_ == kNoId) refuse(no_unk_);
    return unk_;
  }
  bool is_unk(Id id) const { return id == unk_; }

 private:
  Id unk_;
  std::string_view no_unk_;
};

class WordLevel final : public WordByWord {
 public:
  explicit WordLevel(const Table& table) : WordByWord(table), lexicon_(table.child("lexicon")) {}

  void flush(Work& work) const override {
    each_word(0, work.queue.words.size(), work, [&](const Piece& piece) { encode(piece, work); });
  }

 private:
  void encode(const Piece& piece, Work& work) const {
    Id id = lexicon_.find(piece.text);
    work.emit(id == kNoId || work.hides(id) ? unk() : id, piece, piece.begin(), piece.end());
  }

  Lexicon lexicon_;
};

}  // namespace isotok
