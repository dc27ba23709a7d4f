// Takes back the safe cuts that a normalized added token could spoil.
//
// The cuts are proved without added tokens, so that adding one compiles nothing. Their proof holds
// whatever surrounds them, and normalizing two sides apart gives the same text. So a token only
// matters if it spans a cut, looks or strips across it, makes a real edge of it, or starts right
// after the space behind a cut that was proved with the character there.
//
// The compiler gives each character a *label* for what it may have become by then, at its end and
// at its start: see compile/cuts/labels.py.
#pragma once

#include <bitset>

#include "steps/added_tokens.hpp"

namespace isotok {

class CutGuard {
 public:
  CutGuard(const Table& table, const vector::CutRules& rules, const TokenList& list,
           const CharTable<uint8_t>& kinds)
      : ends_(table.child("ends")),
        starts_(table.child("starts")),
        kinds_(kinds),
        notices_edge_(table.flag("notices_edge")),
        space_hides_edge_(table.flag("space_hides_edge")),
        blanks_(of_kind(kWhitespace).set(kWideBlank)),
        words_(of_kind(kWordCharacter) | wide()) {
    for (uint32_t number : list.numbers_of(true)) add(list.tokens[number], list.spellings[number]);
    find_suspects(rules);
  }

  // The next suspect byte. A cut can only be spoilt if a character next to it starts with one.
  const char* next_suspect(const char* from, const char* to) const {
    return routines_.find(suspects_, from, to);
  }

  bool spoils(const char* cut, bool needs_next_character) const {
    uint8_t left = ends_[utf8::at(utf8::previous(cut))], right = starts_[utf8::at(cut)];
    if (forbids(left, right, *cut == ' ')) return true;
    return needs_next_character && may_start_[starts_[utf8::at(cut + 1)]];
  }

 private:
  // A label below kOrWide is that ASCII character. With kOrWide, it is that one or any character
  // past ASCII that is no whitespace.
  enum Label : uint8_t { kOrWide = 128, kWideBlank = 254, kAnything = 255 };
  using Labels = std::bitset<256>;

  static Labels wide() { return (Labels().set() << kOrWide).reset(kWideBlank); }

  Labels of(char32_t c) const {
    if (c >= 0x80)
      return kinds_[c] & kWhitespace ? Labels().set(kWideBlank).set(kAnything) : wide();
    return Labels().set(c).set(c | kOrWide, (c | kOrWide) < kWideBlank).set(kAnything);
  }

  Labels of_kind(Kind kind) const {
    Labels labels;
    for (char32_t c = 0; c < 0x80; ++c)
      if (kinds_[c] & kind) labels |= of(c);
    return labels;
  }

  void forbid(const Labels& left, const Labels& right) {
    for (size_t label = 0; label < 256; ++label)
      if (left[label]) forbidden_[label] |= right;
  }

  void forbid(char32_t left, const Labels& right) {
    if (left >= 0x80) return forbid(of(left), right);
    for (size_t label : {size_t{left}, size_t{left | kOrWide}, size_t{kAnything}})
      forbidden_[label] |= right;
  }

  void add(AddedToken token, std::string_view spelling) {
    const char *at = spelling.data(), *end = at + spelling.size();
    char32_t last = utf8::next(at);
    Labels first = of(last);
    while (at < end) {
      char32_t before = std::exchange(last, utf8::next(at));
      forbid(before, of(last));
    }
    may_start_ |= first;
    if (notices_edge_) may_end_ |= token.rstrip ? of(last) | blanks_ : of(last);
    if (token.single_word) {
      forbid(words_, first);
      forbid(last, words_);
    }
    if (token.lstrip) forbid(blanks_, first | blanks_);
    if (token.rstrip) forbid(of(last) | blanks_, blanks_);
  }

  bool forbids(uint8_t left, uint8_t right, bool before_space) const {
    return forbidden_[left][right] || (may_end_[left] && !(before_space && space_hides_edge_));
  }

  // Marks one byte of each cut that may be spoiled, a rare one where there is a choice.
  void find_suspects(const vector::CutRules& rules) {
    auto is_common = [&](uint8_t c) { return c == ' ' || kinds_[c] & kWordCharacter; };
    for (uint8_t left = 0; left < 0x80; ++left) {
      if (may_start_[starts_[left]]) suspects_.add(left);
      if (forbidden_[ends_[left]].none() && !may_end_[ends_[left]]) continue;
      for (uint8_t right = 0; right < 0x80; ++right) {
        bool may_cut = right == ' ' || rules.pairs.holds(rules.ascii_classes[left] & 15,
                                                         rules.ascii_classes[right] >> 4);
        if (may_cut && forbids(ends_[left], starts_[right], right == ' '))
          suspects_.add(is_common(left) ? right : left);
      }
    }
    if (concerns_wide_characters())
      for (int lead = 0xC0; lead <= 0xFF; ++lead) suspects_.add(lead);
  }

  bool concerns_wide_characters() const {
    auto past_ascii = [](const CharTable<uint8_t>& table) {
      Labels labels;
      for (uint8_t label : table.values().subspan(0x80)) labels.set(label);
      return labels;
    };
    Labels lefts = past_ascii(ends_), rights = past_ascii(starts_);
    bool found = (may_start_ & rights).any() || may_end_.any();
    for (size_t label = 0; label < 256; ++label)
      found |= lefts[label] ? forbidden_[label].any() : (forbidden_[label] & rights).any();
    return found;
  }

  CharTable<uint8_t> ends_, starts_, kinds_;
  bool notices_edge_;      // a later step acts at the start of a stretch
  bool space_hides_edge_;  // but not if the text has a space there
  Labels blanks_, words_, may_start_, may_end_;
  std::array<Labels, 256> forbidden_;  // by the label on the left
  vector::ByteSet suspects_ = {};
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
