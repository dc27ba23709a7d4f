// All that changes while a pipeline runs. Each thread has its own, and keeps it from call to call.
#pragma once

#include "base/cache.hpp"
#include "base/id_set.hpp"
#include "models/lattice.hpp"
#include "models/runs.hpp"
#include "steps/output.hpp"

namespace isotok {

class Step;

// Called now and then during long work. It throws to stop it.
using Poll = std::function<void()>;

// The words of the snippets that missed the cache, waiting for the model.
struct Queue {
  struct Word {
    size_t start;
    uint32_t size;
    Id known;  // an added token needs no model
  };

  void add(const Piece& piece, bool with_origin, Id known = kNoId) {
    words.push({text.size(), uint32_t(piece.text.size()), known});
    text.append_padded(piece.text);
    if (with_origin) origin.append(piece.origin, piece.text.size());
  }

  std::string_view text_of(Word word) const { return {&text[word.start], word.size}; }
  Piece piece_of(Word word) const {
    return {text_of(word), origin.empty() ? nullptr : &origin[word.start], 0};
  }

  void clear() {
    text.clear();
    origin.clear();
    words.clear();
    output.clear();
    word_ends.clear();
    miss_ends.clear();
  }

  Buffer<char> text;
  Buffer<Span> origin;
  Buffer<Word> words;
  Output output;
  Buffer<size_t> word_ends;  // in `output`
  Buffer<size_t> miss_ends;  // in `words`
};

// What a call with details knows of a snippet besides its tokens.
struct SnippetHead {
  // It starts, or ends, with a word that is no added token. For the third, see `origins_shifted`.
  enum Flag : uint32_t { kOpens = 1, kCloses = 2, kIsShifted = 4, kHasSurfaces = 8 };

  uint32_t tokens, characters, words, flags;
};

// What all threads have learnt of the snippets under one way of treating special tokens.
struct SharedMemory {
  SharedMemory(size_t most_bytes) : ids(most_bytes), details(most_bytes / 2) {}

  SharedCache ids, details;
};

// A thread's way to that.
struct Memory {
  explicit Memory(SharedMemory& shared) : ids(shared.ids), details(shared.details) {}

  Cache ids, details;
};

struct Work {
  // Set for each call.
  std::span<const Step* const> chain;
  Memory* memory = nullptr;
  const Poll* poll = nullptr;
  Output* out = nullptr;
  bool details = false;
  bool match_specials = true;
  const IdSet* hidden = nullptr;  // the model acts as if it lacked these
  size_t enough = SIZE_MAX;       // encoding may stop once `out` has this many ids

  // Set for each text.
  std::span<const Span> trusted;  // where special tokens match regardless
  Cursor cursor;
  uint32_t word = 0;

  // A step has lost count of characters, so that all later offsets in its stretch are off.
  bool origins_shifted = false;

  std::vector<Draft> drafts;  // one for each step
  Draft input;
  Queue queue;
  Runs runs;
  Lattice lattice;
  Buffer<uint32_t> bounds, numbers, found;
  Buffer<bool> is_inner;  // for each of `bounds`
  Buffer<uint64_t> scratch;
  Buffer<SnippetHead> heads;  // of the snippets in the queue

  // What the cache has said, and is not yet in `out`.
  struct Mark {
    size_t answers;
    int64_t* ids;
  };
  static constexpr size_t kMostAnswers = 8192;  // then they are flushed
  Buffer<Answer> answers;
  Buffer<bool> goes_on;  // with details, for each answer: an inner cut lies before it
  Buffer<Mark> marks;
  size_t waiting_ids = 0;  // about how many ids they make; counted only if there is an `enough`

  // With details: what is not yet in `out`, in order.
  struct PutOff {
    Piece piece;
    size_t answers = 0;      // of a stretch: where its answers end
    Id id = kNoId;           // of a raw added token
    int64_t* ids = nullptr;  // of the end of a text, as in `Mark`
  };
  Buffer<PutOff> put_off;

  void put(Id id) { answers.empty() ? out->ids.push(id) : answers.push(Answer::of(id)); }

  void put_added(Id id, const Piece& match) {
    if (!details) return put(id);
    put_off.empty() ? emit_added(id, match) : put_off.push({.piece = match, .id = id});
  }

  void emit_added(Id id, const Piece& match) {
    const Span span = {cursor.move_to(match.begin()), cursor.move_to(match.end())};
    out->ids.push(id);
    out->tokens.push({span, word++, out->add_surface(match.text)});
  }

  // By the next flush, `ids` gets the number of ids up to the end of `text`.
  void mark(const Piece& text, int64_t& ids) {
    if (!put_off.empty()) return put_off.push({.piece = text, .ids = &ids});
    end_text(text, ids);
    if (!answers.empty()) marks.push({answers.size(), &ids});
  }

  // The next text follows it in memory.
  void end_text(const Piece& text, int64_t& ids) {
    ids = out->ids.size();
    cursor = {text.end(), 0};
    word = 0;
  }

  void clear_answers() {
    answers.clear();
    goes_on.clear();
    marks.clear();
    waiting_ids = 0;
  }

  // Drops what a failure has left half done.
  void recover() {
    if (memory) memory->ids.drop_questions(), memory->details.drop_questions();
    heads.clear();
    put_off.clear();
    queue.clear();
    clear_answers();
  }

  void count_work(size_t amount) {
    if ((work_done_ += amount) < (1 << 20)) [[likely]]
      return;
    work_done_ = 0;
    if (poll) (*poll)();
  }

  bool has_enough() const { return out->ids.size() >= enough; }
  bool hides(Id id) const { return hidden && hidden->contains(id); }

  void emit(Id id, const Piece& piece, const char* from, const char* to) {
    out->ids.push(id);
    if (details) out->tokens.push({piece.span_of(from, to), word, {}});
  }

  // For a token that is spelled as the text was, not as in the vocabulary.
  void emit_verbatim(Id id, const Piece& piece, const char* from, const char* to) {
    emit(id, piece, from, to);
    if (details) out->tokens.back().surface = out->add_surface({from, to});
  }

 private:
  size_t work_done_ = 0;
};

}  // namespace isotok
