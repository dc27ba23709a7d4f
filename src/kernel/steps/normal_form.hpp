// The four Unicode normal forms. The tables say which.
#pragma once

#include "base/seeker.hpp"
#include "steps/step.hpp"

namespace isotok {

class NormalForm final : public Step {
 public:
  explicit NormalForm(const Table& table)
      : facts_(table.child("facts")),
        decompositions_(table.child("decompositions")),
        pairs_(table.array<uint64_t>("pairs")),
        composites_(table.array<uint32_t>("composites", pairs_.size())),
        composes_(table.flag("composes")),
        doubts_(facts_, &is_doubtful) {
    decompositions_.require_text();
    require(all_below(composites_, 0x110000), "composites");
    for (Facts facts : facts_.values())
      require(facts.decomposition < decompositions_.size(), "facts");
  }

  void run(const Piece& piece, Work& work) const override {
    // No form changes ASCII.
    utf8::is_short_ascii(piece.text) || is_normal(piece) ? pass(piece, work)
                                                         : normalize(piece, work);
  }

 private:
  [[gnu::noinline]] void normalize(const Piece& piece, Work& work) const {
    Buffer<uint64_t>& memory = work.scratch;
    memory.clear();
    for (const char* at = piece.begin(); at < piece.end();) decompose(utf8::next(at), memory);
    std::span<uint64_t> cells(memory.begin(), memory.end());
    order_marks(cells);
    if (composes_) cells = compose(cells);

    Draft& draft = draft_for(piece, work);
    char* out = draft.bytes.room(4 * cells.size());
    for (uint64_t cell : cells) out = utf8::write(character(cell), out);
    draft.bytes.end_at(out);
    if (piece.origin) {
      draft.uses.clear();
      for (uint64_t cell : cells) draft.uses.push(cell / kUsesOne);
      draft.align(piece);
    }
    pass(draft.piece(piece), work);
  }

  struct Facts {
    uint32_t combining_class : 8, may_change : 1, decomposition : 23;  // 0 for none
  };

  // A cell is a character, its combining class above that, and above both the number of input
  // characters that it uses up.
  static constexpr uint64_t kUsesOne = uint64_t{1} << 32;
  static char32_t character(uint64_t cell) { return cell & 0xFFFFFF; }
  static uint8_t combining_class(uint64_t cell) { return cell >> 24; }

  static constexpr char32_t kSyllable = 0xAC00, kLead = 0x1100, kVowel = 0x1161, kTail = 0x11A7;
  static constexpr char32_t kLeads = 19, kVowels = 21, kTails = 28;
  static bool is_syllable(char32_t c) { return c - kSyllable < kLeads * kVowels * kTails; }

  static bool is_doubtful(Facts facts) { return facts.may_change | facts.combining_class; }

  // Unicode's quick check.
  bool is_normal(const Piece& piece) const {
    uint8_t previous = 0;
    auto is_sought = [&](const char*& at) { return is_doubtful(facts_.next(at)); };
    for (const char* at = doubts_.next(piece.begin(), piece.end(), is_sought); at < piece.end();) {
      Facts facts = facts_.next(at);
      if (facts.may_change || (facts.combining_class && facts.combining_class < previous))
        return false;
      previous = facts.combining_class;
    }
    return true;
  }

  void decompose(char32_t c, Buffer<uint64_t>& cells) const {
    uint64_t uses = kUsesOne;
    auto put = [&](char32_t part) {
      cells.push(std::exchange(uses, 0) | uint64_t{facts_[part].combining_class} << 24 | part);
    };
    if (is_syllable(c)) {
      char32_t index = c - kSyllable;
      put(kLead + index / kTails / kVowels), put(kVowel + index / kTails % kVowels);
      if (index % kTails) put(kTail + index % kTails);
    } else if (uint32_t number = facts_[c].decomposition) {
      std::string_view parts = decompositions_[number];
      for (const char* at = parts.data(); at < parts.data() + parts.size();) put(utf8::next(at));
    } else {
      put(c);
    }
  }

  static void order_marks(std::span<uint64_t> cells) {
    for (auto at = cells.begin(); at != cells.end();) {
      at = std::find_if(at, cells.end(), combining_class);
      std::span marks(at, std::find_if_not(at, cells.end(), combining_class));
      if (!std::ranges::is_sorted(marks, {}, combining_class))
        std::ranges::stable_sort(marks, {}, combining_class);
      at += marks.size();
    }
  }

  std::span<uint64_t> compose(std::span<uint64_t> cells) const {
    size_t size = 0;
    uint64_t* starter = nullptr;
    for (uint64_t cell : cells) {
      bool reaches = starter && (starter == &cells[size - 1] ||
                                 combining_class(cells[size - 1]) < combining_class(cell));
      if (char32_t both = reaches ? composite(character(*starter), character(cell)) : 0) {
        *starter = (*starter / kUsesOne + cell / kUsesOne) * kUsesOne | both;
        continue;
      }
      if (!combining_class(cell)) starter = &cells[size];
      cells[size++] = cell;
    }
    return cells.first(size);
  }

  char32_t composite(char32_t first, char32_t second) const {
    if (!facts_[second].may_change) return 0;
    if (first - kLead < kLeads && second - kVowel < kVowels)
      return kSyllable + ((first - kLead) * kVowels + second - kVowel) * kTails;
    if (is_syllable(first) && (first - kSyllable) % kTails == 0 && second - kTail - 1 < kTails - 1)
      return first + second - kTail;
    uint64_t pair = uint64_t{first} << 32 | second;
    auto found = std::ranges::lower_bound(pairs_, pair);
    return found != pairs_.end() && *found == pair ? composites_[found - pairs_.begin()] : 0;
  }

  CharTable<Facts> facts_;
  Strings decompositions_;
  std::span<const uint64_t> pairs_;
  std::span<const uint32_t> composites_;
  bool composes_;
  Seeker doubts_;
};

}  // namespace isotok
