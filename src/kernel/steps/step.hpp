// A pipeline is a chain of steps. Each takes a piece of text and hands pieces to the next; the last
// is a model, which writes ids. Steps are immutable: all that changes lives in a thread's `Work`.
#pragma once

#include "base/table.hpp"
#include "steps/work.hpp"
#include "vector/routines.hpp"

namespace isotok {

class Step {
 public:
  virtual ~Step() = default;

  void link(size_t index, const Step* next) { index_ = index, next_ = next; }

  // The piece is never empty.
  virtual void run(const Piece& piece, Work& work) const = 0;

  // Finishes whatever was put off.
  virtual void flush(Work& work) const { next_->flush(work); }

 protected:
  void pass(const Piece& piece, Work& work) const {
    if (!piece.text.empty()) next_->run(piece, work);
  }

  Draft& draft_for(const Piece& piece, Work& work) const {
    work.drafts[index_].start(piece);
    return work.drafts[index_];
  }

 private:
  size_t index_ = 0;
  const Step* next_ = nullptr;
};

}  // namespace isotok
