// A pipeline is a chain of steps. Each takes a piece of text and hands pieces to the next; the last
// is a model, which writes ids. Steps are immutable, so that tokenizers can share them: all that
// changes, and the chain itself, is in a thread's `Work`.
#pragma once

#include "base/table.hpp"
#include "steps/work.hpp"
#include "vector/routines.hpp"

namespace isotok {

class Step {
 public:
  virtual ~Step() = default;

  void place_at(size_t index) { index_ = index; }

  // The piece is never empty.
  virtual void run(const Piece& piece, Work& work) const = 0;

  // Finishes whatever was put off.
  virtual void flush(Work& work) const { work.chain.back()->flush(work); }

 protected:
  const Step& next(const Work& work) const { return *work.chain[index_ + 1]; }

  void pass(const Piece& piece, Work& work) const {
    if (!piece.text.empty()) next(work).run(piece, work);
  }

  Draft& draft_for(const Piece& piece, Work& work) const {
    work.drafts[index_].start(piece);
    return work.drafts[index_];
  }

 private:
  size_t index_ = 0;
};

}  // namespace isotok
