// A pipeline is a chain of steps. Each takes a piece of text and hands pieces to the next; the last
// is a model, which writes ids. Steps are immutable: all that changes lives in a thread's `Work`.
#pragma once

#include "base/cache.hpp"
#include "base/table.hpp"
#include "vector/routines.hpp"

namespace isotok {

// Code points of the caller's text.
struct Span {
  uint32_t start, end;
};

// Which ends of a piece are real ones, as opposed to safe cuts that no step may notice.
enum Edge : uint8_t { kStart = 1, kEnd = 2, kTextStart = 4, kWholeText = 7 };

// The bits of the compiler's table of character kinds.
enum Kind : uint8_t { kWhitespace = 1, kWordCharacter = 2 };

struct Piece {
  std::string_view text;
  const Span* origin;  // where each byte came from; null if nobody asks
  uint8_t edges;

  const char* begin() const { return text.data(); }
  const char* end() const { return text.data() + text.size(); }

  Piece slice(const char* from, const char* to, uint8_t new_edges) const {
    return {{from, to}, origin ? origin + (from - begin()) : nullptr, new_edges};
  }
  Span span_at(const char* at) const { return origin ? origin[at - begin()] : Span{}; }
  Span span_of(const char* from, const char* to) const {
    return {span_at(std::min(from, end() - 1)).start, span_at(std::min(to, end()) - 1).end};
  }
};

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

// The text that a step writes in place of its input.
class Draft {
 public:
  void start(const Piece& input) { aligned_ = input.origin, bytes.clear(), origin.clear(); }

  void put(std::string_view text, Span span) {
    bytes.append(text);
    if (aligned_) origin.repeat(span, text.size());
  }
  void copy(const Piece& input, const char* from, const char* to) {
    bytes.append({from, to});
    if (aligned_) origin.append(input.origin + (from - input.begin()), to - from);
  }

  // Makes a text its own origin.
  void count_characters(std::string_view text) {
    origin.resize(text.size());
    uint32_t seen = 0;
    for (size_t i = 0; i < text.size(); ++i)
      seen += !utf8::is_continuation(text[i]), origin[i] = {seen - 1, seen};
  }

  // Pairs characters by position. Character i of `bytes` uses up `uses[i]` of the input and takes
  // the span of the first; if it uses none, it takes that of the last one used.
  void align(const Piece& input) {
    const char *source = input.begin(), *at = bytes.begin();
    for (uint32_t count : uses) {
      const char* start = at;
      utf8::next(at);
      const char* partner = count ? source : source - (source > input.begin());
      origin.repeat(input.span_at(std::min(partner, input.end() - 1)), at - start);
      for (; count && source < input.end(); --count) utf8::next(source);
    }
  }

  Piece piece(const Piece& input) const {
    return {bytes.view(), input.origin ? origin.data() : nullptr, input.edges};
  }

  Buffer<char> bytes;
  Buffer<Span> origin;
  Buffer<uint32_t> uses;

 private:
  bool aligned_ = false;
};

// One thread's memory, kept from call to call.
struct Work {
  static constexpr size_t kCacheBytes = 64 << 20;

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
  Cache chunks{kCacheBytes / 4 * 3}, units{kCacheBytes / 4};
  Buffer<uint32_t> symbols, widths;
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
    input = {}, own_output = {}, symbols = {}, widths = {}, scratch = {};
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

class Step {
 public:
  virtual ~Step() = default;

  void link(size_t index, const Step* next) { index_ = index, next_ = next; }

  // The piece is never empty.
  virtual void run(const Piece& piece, Work& work) const = 0;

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
