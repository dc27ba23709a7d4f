// All that changes while a pipeline runs. Each thread has its own, and keeps it from call to call.
#pragma once

#include "base/cache.hpp"
#include "models/runs.hpp"
#include "steps/piece.hpp"

namespace isotok {

// What there is to know of a token besides its id.
struct Token {
  Span span;
  uint32_t word;
  Span surface;  // if not empty, the bytes of `Output::surfaces` that spell it
};

struct Output {
  Buffer<Id> ids;
  Buffer<Token> tokens;  // one for each id, if details were asked for
  Buffer<char> surfaces;

  void clear() { ids.clear(), tokens.clear(), surfaces.clear(); }

  // Moves all of `other` to the end.
  void take(Output& other) {
    for (Token& token : other.tokens)
      token.surface.start += surfaces.size(), token.surface.end += surfaces.size();
    ids.append(other.ids.data(), other.ids.size());
    tokens.append(other.tokens.data(), other.tokens.size());
    surfaces.append(other.surfaces.view());
    other.clear();
  }
};

// The pieces of the chunks that missed the cache, waiting for the model.
struct Queue {
  struct Word {
    size_t start;
    uint32_t size;
    Id known;  // an added token needs no model
  };

  void add(std::string_view piece, Id known = kNoId) {
    words.push({text.size(), uint32_t(piece.size()), known});
    text.append(piece);
  }
  std::string_view text_of(Word word) const { return {&text[word.start], word.size}; }
  void clear() {
    text.clear(), words.clear(), output.clear(), word_ends.clear(), miss_ends.clear();
  }

  Buffer<char> text;
  Buffer<Word> words;
  Output output;
  Buffer<size_t> word_ends;  // in `output`
  Buffer<size_t> miss_ends;  // in `words`
};

struct Work {
  explicit Work(size_t steps) : drafts(steps) {}

  // Set for each text.
  Output* out = nullptr;
  bool details = false;
  bool match_specials = true;
  std::span<const Span> trusted;  // where special tokens match regardless
  size_t enough = SIZE_MAX;       // encoding may stop once `out` has this many ids
  uint32_t word = 0;

  std::vector<Draft> drafts;  // one for each step
  Draft input;
  Output own_output;
  size_t longest_text = 0;
  Cache cache;
  Queue queue;
  Runs runs;
  Buffer<uint32_t> bounds, numbers;
  Buffer<uint64_t> scratch;

  // Called now and then during long work; it throws to stop it.
  const std::function<void()>* poll = nullptr;

  void count_work(size_t amount) {
    if ((work_done_ += amount) < (1 << 20)) [[likely]]
      return;
    work_done_ = 0;
    if (poll) (*poll)();
  }

  // One long text must not cost its memory for ever.
  void shed_large_buffers() {
    if (std::exchange(longest_text, 0) < (1 << 20)) return;
    for (Draft& draft : drafts) draft = {};
    input = {}, own_output = {}, queue = {}, runs = {}, bounds = {}, numbers = {}, scratch = {};
  }

  bool has_enough() const { return out->ids.size() >= enough; }

  void emit(Id id, const Piece& piece, const char* from, const char* to) {
    out->ids.push(id);
    if (details) out->tokens.push({piece.span_of(from, to), word, {}});
  }

  // For a token that is spelled as the text was, not as in the vocabulary.
  void emit_verbatim(Id id, const Piece& piece, const char* from, const char* to) {
    emit(id, piece, from, to);
    if (!details) return;
    uint32_t start = out->surfaces.size();
    out->surfaces.append({from, to});
    out->tokens.back().surface = {start, static_cast<uint32_t>(out->surfaces.size())};
  }

 private:
  size_t work_done_ = 0;
};

}  // namespace isotok
