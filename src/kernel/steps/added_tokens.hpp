// Finds added tokens, leftmost and longest, and passes on the stretches between them.
#pragma once

#include "base/trie_builder.hpp"
#include "steps/step.hpp"

namespace isotok {

struct AddedToken {
  uint32_t id : 24, single_word : 1, lstrip : 1, rstrip : 1, normalized : 1, special : 1;
};

// A tokenizer's added tokens. The spelling of one is what is sought, and what the decoder gets.
struct TokenList {
  std::vector<AddedToken> tokens;
  OwnStrings contents, spellings;

  std::vector<uint32_t> numbers_of(bool normalized) const {
    std::vector<uint32_t> numbers;
    for (uint32_t i = 0; i < tokens.size(); ++i)
      if (tokens[i].normalized == normalized && !spellings[i].empty()) numbers.push_back(i);
    return numbers;
  }
};

// The tokens that are sought in raw text stand before the cache, and the normalized ones behind it.
class AddedTokens final : public Step {
 public:
  AddedTokens(const TokenList& list, bool normalized, const CharTable<uint8_t>& kinds)
      : tokens_(list.tokens), kinds_(kinds), behind_cache_(normalized) {
    std::vector<uint32_t> chosen = list.numbers_of(normalized);
    nodes_ = TrieBuilder(list.spellings.view(), chosen).nodes;
    for (uint32_t number : chosen) {
      first_bytes_.add(list.spellings[number][0]);
      longest_ = std::max(longest_, list.spellings[number].size());
      has_specials_ |= tokens_[number].special;
    }
  }

  bool empty() const { return longest_ == 0; }
  bool has_specials() const { return has_specials_; }

  void run(const Piece& piece, Work& work) const override {
    const char *done = piece.begin(), *spaces_end = piece.begin();
    for (const char* at = piece.begin(); !may_stop(work);) {
      auto [start, token, end] = find(at, piece.end());
      if (!token) return pass_stretch(piece, done, piece.end(), work);
      at = end;
      if (!is_accepted(*token, piece, start, end, work)) continue;
      if (token->lstrip) start = std::max(done, skip_spaces_back(start, done));
      if (token->rstrip) end = spaces_end = skip_spaces(std::max(end, spaces_end), piece.end());
      if (start > end) refuse(kInsideStripped);
      if (done < start) pass_stretch(piece, done, start, work);
      if (may_stop(work)) return;  // the stretch may have stopped short
      if (start < end) emit(token->id, piece.slice(start, end, 0), work);
      done = end;
    }
  }

  bool may_occur_in(std::string_view text) const {
    return find(text.data(), text.data() + text.size()).token;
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
      if (auto match = trie().longest(at, end); match.end && match.end + 4 >= place) return false;
    return true;
  }

 private:
  static constexpr auto kInsideStripped =
      "an added token has lstrip and lies inside whitespace that the token before it took with "
      "rstrip; `tokenizers` panics on this";

  struct Found {
    const char* start;
    const AddedToken* token;
    const char* end;
  };

  Trie trie() const { return Trie(nodes_); }

  // What is cached must be complete.
  bool may_stop(const Work& work) const { return !behind_cache_ && work.has_enough(); }

  Found find(const char* at, const char* end) const {
    for (; (at = routines_.find(first_bytes_, at, end)) < end; ++at)
      if (auto match = trie().longest(at, end); match.end)
        return {at, &tokens_[match.value], match.end};
    return {};
  }

  bool is_accepted(AddedToken token, const Piece& piece, const char* start, const char* end,
                   Work& work) const {
    if (token.special && !work.match_specials && !is_trusted(piece.slice(start, end, 0), work))
      return false;
    if (!token.single_word) return true;
    return !(start > piece.begin() && is(kWordCharacter, utf8::previous(start))) &&
           !(end < piece.end() && is(kWordCharacter, end));
  }

  bool is_trusted(const Piece& match, Work& work) const {
    if (work.trusted.empty()) return false;
    Span span = span_of(match, work);
    auto after = std::ranges::upper_bound(work.trusted, span.start, {}, &Span::start);
    bool is_inside = after != work.trusted.begin() && span.end <= after[-1].end;
    work.out->passed_over_special |= !is_inside;
    return is_inside;
  }

  Span span_of(const Piece& match, Work& work) const {
    if (behind_cache_) return match.span_of(match.begin(), match.end());
    return {work.cursor.move_to(match.begin()), work.cursor.move_to(match.end())};
  }

  void emit(Id id, const Piece& match, Work& work) const {
    if (behind_cache_) return work.queue.add(match, work.details, id);
    work.put_added(id, match);
    if (work.answers.size() + work.put_off.size() >= Work::kMostAnswers) next(work).flush(work);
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

  std::span<const AddedToken> tokens_;
  std::vector<Trie::Node> nodes_;
  vector::ByteSet first_bytes_ = {};
  CharTable<uint8_t> kinds_;
  size_t longest_ = 0;
  bool behind_cache_, has_specials_ = false;
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
