// Byte-pair encoding, with three shortcuts. compile/bpe.py says why each is exact.
//
// - A piece that is one token is looked up whole.
// - A long piece is cut into *units* between characters that no merge joins.
// - A character that no neighbour can take a byte from starts out as one symbol.
#pragma once

#include "models/alphabet.hpp"
#include "models/merges.hpp"
#include "models/model.hpp"

namespace isotok {

// What merges can do across the boundary between two characters. It is a set of hashes, so it errs
// only towards "can".
class Joints {
 public:
  explicit Joints(const Table& table) : filter_(table) {}

  bool joins(uint64_t left, uint64_t right) const { return filter_.may_hold(left << 21 | right); }

  // Can a merge across `at` take only part of the character after it, or before it?
  bool splits_next(const char* at) const {
    return filter_.may_hold(uint64_t{1} << 42 | three_bytes(at - 1));
  }
  bool splits_previous(const char* at) const {
    return filter_.may_hold(uint64_t{2} << 42 | three_bytes(at - 2));
  }

 private:
  static uint64_t three_bytes(const char* at) { return load<uint32_t>(at) & 0xFFFFFF; }

  Filter filter_;
};

class Bpe final : public Model {
 public:
  explicit Bpe(const Table& table)
      : Model(table),
        merges_(table.child("merges")),
        alphabet_(table.child("alphabet"), merges_.symbol_count()),
        lexicon_(table.child("lexicon")),
        lexicon_has_units_(table.flag("lexicon_has_units")) {
    if (table.has("joints")) joints_.emplace(table.child("joints"));
    if (table.has("wholes")) wholes_.emplace(table.child("wholes"));
    require(!wholes_ || (joints_ && all_below(wholes_->values(), merges_.symbol_count())),
            "wholes");
  }

  void flush(Work& work) const override {
    Queue& queue = work.queue;
    work.runs.clear();
    for (size_t from = 0; from < queue.words.size(); from += kRunsAtOnce) {
      std::span words(&queue.words[from], std::min(kRunsAtOnce, queue.words.size() - from));
      for (Queue::Word word : words) lexicon_.prefetch(queue.text_of(word));
      for (Queue::Word& word : words)
        if (word.known == kNoId) word.known = lexicon_.find(queue.text_of(word));
      for (Queue::Word word : words) {
        if (word.known == kNoId)
          add_runs(queue.text_of(word), work);
        else
          work.runs.all.push({0, 0, word.known});
      }
      merge_and_emit(work);
    }
  }

 private:
  static constexpr Id kIsId = 1u << 31;  // as opposed to a symbol
  static constexpr size_t kRunsAtOnce = 256;
  static constexpr size_t kShortUnit = 32;  // in bytes; shorter units cost more than they save

  void add_runs(std::string_view word, Work& work) const {
    bool covered = joints_ && alphabet_.covers(word);
    while (!word.empty()) {
      bool is_long = covered && word.size() > kShortUnit * 3 / 2;
      std::string_view unit = is_long ? first_unit(word, kShortUnit) : word;
      word.remove_prefix(unit.size());
      auto spell = [&](uint32_t* out) {
        return wholes_ && covered ? spell_with_wholes(unit, out) : alphabet_.spell(unit, out, work);
      };
      work.runs.add(unit.size(), spell).ends_word = word.empty();
      if (work.runs.all.size() > 2 * kRunsAtOnce) merge_and_emit(work);
    }
  }

  // The shortest unit at the start that has at least `least` bytes.
  std::string_view first_unit(std::string_view word, size_t least) const {
    const char *end = word.data() + word.size(), *at = utf8::previous(word.data() + least);
    for (char32_t left = utf8::next(at), right; at < end; left = right) {
      const char* joint = at;
      right = utf8::next(at);
      bool joined = joints_->joins(left, right) ||
                    (wholes_ && ((right >= 0x80 && joints_->splits_next(joint)) ||
                                 (left >= 0x80 && joints_->splits_previous(joint))));
      if (!joined) return {word.data(), joint};
    }
    return word;
  }

  uint32_t* spell_with_wholes(std::string_view unit, uint32_t* out) const {
    const char *begin = unit.data(), *end = begin + unit.size();
    for (const char* at = begin; at < end;) {
      const char* start = at;
      uint32_t whole = wholes_->next(at);
      if (at == start + 1 || (whole && !(start > begin && joints_->splits_next(start)) &&
                              !(at < end && joints_->splits_previous(at))))
        *out++ = whole;
      else
        for (; start < at; ++start) *out++ = alphabet_.byte_symbol(*start);
    }
    return out;
  }

  void merge_and_emit(Work& work) const {
    Runs& runs = work.runs;
    Buffer<Id>& ids = work.queue.output.ids;
    merges_.apply(runs, work);
    Id *first = ids.room(runs.symbols.size() + runs.all.size()), *out = first;
    for (const Runs::Run& run : runs.all) {
      *out = run.known | kIsId, out += run.known != kNoId;
      for (uint32_t symbol : runs.symbols_of(run)) *out = symbol, out += symbol != 0;
      if (run.ends_word) work.queue.word_ends.push(out - ids.data());
    }
    // In a loop of their own, these loads overlap.
    for (Id& item : std::span(first, out)) {
      Id is_id = -(item >> 31);
      item = (item & is_id & kNoId) | (merges_.id_of(item & ~is_id) & ~is_id);
    }
    ids.end_at(out);
    work.count_work(4 * runs.symbols.size());
    runs.clear();
  }

  // With details, one piece at a time.
  void encode(const Piece& piece, Work& work) const override {
    if (emit_if_listed(piece, work)) return;
    if (!joints_ || !alphabet_.covers(piece.text)) return emit_merged(piece, work);
    for (const char* at = piece.begin(); at < piece.end() && !work.has_enough();) {
      Piece unit = piece.slice(at, at + first_unit({at, piece.end()}, 1).size(), 0);
      if (!lexicon_has_units_ || !emit_if_listed(unit, work)) emit_merged(unit, work);
      at = unit.end();
      work.count_work(unit.text.size());
    }
  }

  bool emit_if_listed(const Piece& piece, Work& work) const {
    Id id = lexicon_.find(piece.text);
    if (id != kNoId) work.emit(id, piece, piece.begin(), piece.end());
    return id != kNoId;
  }

  // Offsets are running sums of widths, so they shift left after a dropped symbol.
  void emit_merged(const Piece& piece, Work& work) const {
    work.runs.clear();
    auto spell = [&](uint32_t* out) { return alphabet_.spell(piece.text, out, work); };
    std::span symbols = work.runs.symbols_of(work.runs.add(piece.text.size(), spell));
    merges_.apply(work.runs, work);
    const char* at = piece.begin();
    size_t passed = 0;
    auto byte_at = [&](size_t offset) {
      if (!alphabet_.of_bytes()) return piece.begin() + std::min(offset, piece.text.size() - 1);
      while (at + 1 < piece.end() && passed + alphabet_.byte_width(*at) <= offset)
        passed += alphabet_.byte_width(*at++);
      return at;
    };
    for (size_t i = 0, offset = 0; i < symbols.size();) {
      Id id = merges_.id_of(symbols[i]);
      const char* first = byte_at(offset);
      do offset += work.numbers[i++];
      while (i < symbols.size() && !symbols[i]);
      work.emit(id, piece, first, byte_at(offset - 1) + 1);
    }
  }

  Merges merges_;
  Alphabet alphabet_;
  Lexicon lexicon_;
  bool lexicon_has_units_;  // false if it has entries that merging would not reach
  std::optional<Joints> joints_;
  std::optional<CharTable<uint32_t>> wholes_;
};

// For each word, the rank of the merge that makes one symbol of it, or 0.
inline std::vector<uint32_t> last_merges(const Table& table, const Strings& words) {
  Merges merges(table.child("merges"));
  Alphabet alphabet(table.child("alphabet"), merges.symbol_count());
  if (!alphabet.of_bytes()) words.require_text();
  Work work(0);
  std::vector<uint32_t> ranks;
  Runs& runs = work.runs;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string_view word = alphabet.covers(words[i]) ? words[i] : "";
    runs.add(word.size(), [&](uint32_t* out) { return alphabet.spell(word, out, work); });
    if (runs.all.size() < 256 && i + 1 < words.size()) continue;
    merges.apply(runs, work);
    for (const Runs::Run& run : runs.all) {
      size_t gone = std::ranges::count(runs.symbols_of(run), 0);
      ranks.push_back(gone + 1 == run.size ? run.last_rank : 0);
    }
    runs.clear();
  }
  return ranks;
}

}  // namespace isotok
