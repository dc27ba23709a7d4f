// Finds added tokens, leftmost and longest, and passes on the stretches between them.
#pragma once

#include "base/trie.hpp"
#include "steps/step.hpp"

namespace isotok {

class AddedTokens final : public Step {
 public:
  explicit AddedTokens(const Table& table)
      : entries_(table.array<Entry>("entries")),
        trie_(table.child("trie"), entries_.size()),
        first_bytes_(table.array<vector::ByteSet>("first_bytes", 1)[0]),
        kinds_(table.child("kinds")),
        longest_(table.number("longest", 1 << 20)),
        behind_cache_(table.flag("behind_cache")) {
    for (Entry entry : entries_) require(entry.id != kNoId, "entries");
  }

  void run(const Piece& piece, Work& work) const override {
    const char *done = piece.begin(), *spaces_end = piece.begin();
    for (const char* at = piece.begin(); !work.has_enough();) {
      auto [start, entry, end] = find(at, piece.end());
      if (!entry) return pass_stretch(piece, done, piece.end(), work);
      at = end;
      if (!is_accepted(*entry, piece, start, end, work)) continue;
      if (entry->lstrip) start = std::max(done, skip_spaces_back(start, done));
      if (entry->rstrip) end = spaces_end = skip_spaces(std::max(end, spaces_end), piece.end());
      if (start > end) throw std::invalid_argument(kInsideStripped);
      if (done < start) pass_stretch(piece, done, start, work);
      if (work.has_enough()) return;  // the stretch may have stopped short
      if (start < end && behind_cache_ && !work.details)
        work.queue.add({}, entry->id);
      else if (start < end)
        work.emit_verbatim(entry->id, piece, start, end), ++work.word;
      done = end;
    }
  }

  // How far from a place `is_clear` looks, not counting whitespace.
  size_t reach() const { return longest_ + 8; }

  // True if no token can affect a cut at `place`: none touches the characters around it, and none
  // can strip whitespace across it. `text` is a window, so its last `reach()` bytes are unsure.
  bool is_clear(std::string_view text, const char* place) const {
    const char *begin = text.data(), *end = begin + text.size();
    if (is(kWhitespace, utf8::previous(place))) return false;
    const char* last = skip_spaces(place, end) + 4;
    if (place < begin + reach() || last + reach() > end) return false;
    for (const char* at = place - reach(); at <= last; ++at)
      if (auto match = trie_.longest(at, end); match.end && match.end + 4 >= place) return false;
    return true;
  }

 private:
  static constexpr auto kInsideStripped =
      "an added token has lstrip and lies inside whitespace that the token before it took with "
      "rstrip; `tokenizers` panics on this";

  struct Entry {
    uint32_t id : 24, single_word : 1, lstrip : 1, rstrip : 1, special : 1;
  };

  struct Found {
    const char* start;
    const Entry* entry;
    const char* end;
  };

  Found find(const char* at, const char* end) const {
    for (; (at = routines_.find(first_bytes_, at, end)) < end; ++at) {
      auto match = trie_.longest(at, end);
      if (match.end && utf8::is_valid({at, match.end}))  // a bad table could cut a character
        return {at, &entries_[match.value], match.end};
    }
    return {};
  }

  bool is_accepted(Entry entry, const Piece& piece, const char* start, const char* end,
                   const Work& work) const {
    if (entry.special && !work.match_specials && !is_trusted(piece.span_of(start, end), work))
      return false;
    if (!entry.single_word) return true;
    return !(start > piece.begin() && is(kWordCharacter, utf8::previous(start))) &&
           !(end < piece.end() && is(kWordCharacter, end));
  }

  static bool is_trusted(Span span, const Work& work) {
    auto after = std::ranges::upper_bound(work.trusted, span.start, {}, &Span::start);
    return after != work.trusted.begin() && span.end <= after[-1].end;
  }

  void pass_stretch(const Piece& piece, const char* from, const char* to, Work& work) const {
    int left = from == piece.begin() ? piece.edges & ~kEnd : kStart;
    int right = to == piece.end() ? piece.edges & kEnd : kEnd;
    pass(piece.slice(from, to, left | right), work);
  }

  bool is(Kind kind, const char* at) const { return kinds_[utf8::at(at)] & kind; }

  const char* skip_spaces(const char* at, const char* end) const {
    while (at < end && is(kWhitespace, at)) utf8::next(at);
    return at;
  }
  const char* skip_spaces_back(const char* at, const char* begin) const {
    while (at > begin && is(kWhitespace, utf8::previous(at))) at = utf8::previous(at);
    return at;
  }

  std::span<const Entry> entries_;
  Trie trie_;
  vector::ByteSet first_bytes_;
  CharTable<uint8_t> kinds_;
  size_t longest_;
  bool behind_cache_;
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
