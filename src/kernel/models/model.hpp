// The last step of a pipeline, and the simplest model.
#pragma once

#include "base/lexicon.hpp"
#include "steps/step.hpp"

namespace isotok {

class Model : public Step {
 public:
  explicit Model(const Table& table) : unk_(table.id("unk")), no_unk_(table.text("no_unk")) {}

  void run(const Piece& piece, Work& work) const final {
    if (!work.details) return work.queue.add(piece.text);
    encode(piece, work);
    ++work.word;
  }

  // Encodes the queue, and notes where each word's ids end.
  void flush(Work& work) const override {
    Queue& queue = work.queue;
    for (Queue::Word word : queue.words) {
      if (word.known == kNoId)
        encode({queue.text_of(word), nullptr, 0}, work);
      else
        queue.output.ids.push(word.known);
      queue.word_ends.push(queue.output.ids.size());
    }
  }

 protected:
  virtual void encode(const Piece& piece, Work& work) const = 0;

  // A missing unk token is an error only once it is needed.
  Id unk() const {
    if (unk_ == kNoId) throw std::invalid_argument(std::string(no_unk_));
    return unk_;
  }
  bool is_unk(Id id) const { return id == unk_; }

 private:
  Id unk_;
  std::string_view no_unk_;
};

class WordLevel final : public Model {
 public:
  explicit WordLevel(const Table& table) : Model(table), lexicon_(table.child("lexicon")) {}

 private:
  void encode(const Piece& piece, Work& work) const override {
    Id id = lexicon_.find(piece.text);
    work.emit(id == kNoId ? unk() : id, piece, piece.begin(), piece.end());
  }

  Lexicon lexicon_;
};

}  // namespace isotok
