// Byte-pair encoding, with three shortcuts. compile/bpe.py says why each is exact.
//
// - A piece that is one token is looked up whole.
// - A long piece is cut into *units* between characters that no merge joins.
// - A character that no neighbour can take a byte from starts out as one symbol.
#pragma once

#include <optional>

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
      : merges_(table.child("merges")),
        alphabet_(table.child("alphabet"), merges_.symbol_count()),
        lexicon_(table.child("lexicon")) {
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
      const Lexicon::Slot* homes[kRunsAtOnce];
      uint64_t hashes[kRunsAtOnce];
      for (size_t i = 0; i < words.size(); ++i) {
        hashes[i] = lexicon_.hash(queue.text_of(words[i]));
        if (kHasPrefetch) __builtin_prefetch(lexicon_.bucket(hashes[i]));
      }
      for (size_t i = 0; i < words.size(); ++i) {
        homes[i] = &lexicon_.home(hashes[i]);
        if (kHasPrefetch) __builtin_prefetch(homes[i]);
      }
      for (size_t i = 0; !kHasPrefetch && i < words.size(); ++i) __builtin_prefetch(homes[i]);
      work.details ? encode_with_details(words, homes, work) : encode(words, homes, work);
    }
  }

 private:
  static constexpr size_t kRunsAtOnce = 256;
  static constexpr size_t kShortUnit = 32;  // in bytes; shorter units cost more than they save

  using Homes = const Lexicon::Slot* const*;  // one for each word

  Id listed(std::string_view word, const Lexicon::Slot* home, const Work& work) const {
    Id id = lexicon_.find(word, *home);
    return work.hides(id) ? kNoId : id;
  }

  void encode(std::span<Queue::Word> words, Homes homes, Work& work) const {
    for (size_t i = 0; i < words.size(); ++i)
      if (words[i].known == kNoId)
        words[i].known = listed(work.queue.text_of(words[i]), homes[i], work);
    for (Queue::Word word : words) {
      // A known word is spelled as nothing, since a branch on that would be a coin toss.
      const size_t size = word.size & mask_if(word.known == kNoId);
      const std::string_view text = work.queue.text_of(word).substr(0, size);
      if (alphabet_.is_short_ascii(text)) {
        auto spell = [&](uint32_t* out) { return Alphabet::spell_short_ascii(text, out); };
        work.runs.add(utf8::kShortAscii, spell).known = word.known;
        continue;
      }
      if (word.known != kNoId) {
        work.runs.add_known(word.known);
        continue;
      }
      each_unit(text, [&](std::string_view unit, bool covered, bool is_last) {
        auto spell = [&](uint32_t* out) {
          if (!wholes_ || !covered) return alphabet_.spell(unit, out, work);
          each_whole(unit, [&](uint32_t symbol, uint32_t) { *out++ = symbol; });
          return out;
        };
        work.runs.add(unit.size(), spell).ends_word = is_last;
        if (work.runs.all.size() > 2 * kRunsAtOnce) merge_and_emit(work);
      });
    }
    merge_and_emit(work);
  }

  // `covered` says that the word has no part that is dropped or becomes unk.
  [[gnu::always_inline]] void each_unit(std::string_view word, auto take) const {
    bool covered = joints_ && alphabet_.covers(word);
    while (!word.empty()) {
      bool is_long = covered && word.size() > kShortUnit * 3 / 2;
      std::string_view unit = is_long ? first_unit(word, kShortUnit) : word;
      word.remove_prefix(unit.size());
      take(unit, covered, word.empty());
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

  // Calls `put(symbol, bytes)` for each symbol that the unit starts out as.
  [[gnu::always_inline]] void each_whole(std::string_view unit, auto put) const {
    const char *begin = unit.data(), *end = begin + unit.size();
    for (const char* at = begin; at < end;) {
      const char* start = at;
      uint32_t whole = wholes_->next(at);
      if (at == start + 1 || (whole && !(start > begin && joints_->splits_next(start)) &&
                              !(at < end && joints_->splits_previous(at))))
        put(whole, at - start);
      else
        for (; start < at; ++start) put(alphabet_.byte_symbol(*start), 1);
    }
  }

  void merge_and_emit(Work& work) const {
    Runs& runs = work.runs;
    Buffer<Id>& ids = work.queue.output.ids;
    merges_.apply(runs, work);
    const size_t before = ids.size();
    runs.gather(ids, work.queue.word_ends);
    // In a loop of their own, these loads overlap.
    for (Id& item : std::span(ids).subspan(before)) {
      Id is_id = mask_if(item & Runs::kIsId);
      item = (item & is_id & kNoId) | (merges_.id_of(item & ~is_id) & ~is_id);
    }
    work.count_work(4 * runs.symbols.size());
    runs.clear();
  }

  void encode_with_details(std::span<const Queue::Word> words, Homes homes, Work& work) const {
    Runs& runs = work.runs;
    for (const Queue::Word& word : words) {
      std::string_view text = work.queue.text_of(word);
      uint32_t number = &word - work.queue.words.data();
      bool is_added = word.known != kNoId;
      if (Id id = is_added ? word.known : listed(text, homes[&word - words.data()], work);
          id != kNoId) {
        runs.add_known(id);
        runs.sources.push({number, 0, word.size, is_added, true});
        continue;
      }
      each_unit(text, [&](std::string_view unit, bool covered, bool is_last) {
        const bool has_wholes = wholes_ && covered;
        auto spell = [&](uint32_t* out) {
          if (!has_wholes) return alphabet_.spell(unit, out, work);
          work.numbers.clear();
          uint32_t* widths = work.numbers.room(unit.size());
          each_whole(unit,
                     [&](uint32_t symbol, uint32_t bytes) { *out++ = symbol, *widths++ = bytes; });
          return out;
        };
        Runs::Run& run = runs.add(unit.size(), spell);
        run.ends_word = is_last;
        runs.widths.resize(runs.symbols.size());
        std::copy_n(work.numbers.data(), run.size, &runs.widths[run.start]);
        uint32_t from = unit.data() - text.data();
        runs.sources.push({number, from, uint32_t(from + unit.size()), false,
                           has_wholes || !alphabet_.of_bytes()});
        if (runs.all.size() > 2 * kRunsAtOnce) merge_and_emit_details(work);
      });
    }
    merge_and_emit_details(work);
  }

  void merge_and_emit_details(Work& work) const {
    Runs& runs = work.runs;
    merges_.apply(runs, work);
    for (size_t i = 0; i < runs.all.size(); ++i) {
      const Runs::Run& run = runs.all[i];
      auto [number, from, to, is_added, in_bytes] = runs.sources[i];
      Piece word = work.queue.piece_of(work.queue.words[work.word = number]);
      Piece unit = word.slice(word.begin() + from, word.begin() + to, 0);
      if (is_added)
        work.emit_verbatim(run.known, unit, unit.begin(), unit.end());
      else if (run.known != kNoId)
        work.emit(run.known, unit, unit.begin(), unit.end());
      else
        emit_merged(unit, runs.symbols_of(run), &runs.widths[run.start], in_bytes, work);
      if (run.ends_word) work.queue.word_ends.push(work.out->ids.size());
    }
    work.count_work(4 * runs.symbols.size());
    runs.clear();
  }

  // Offsets are running sums of widths, so they shift left after a dropped symbol.
  void emit_merged(const Piece& piece, std::span<const uint32_t> symbols, const uint32_t* widths,
                   bool in_bytes, Work& work) const {
    const char* at = piece.begin();
    size_t passed = 0;
    auto byte_at = [&](size_t offset) {
      if (in_bytes) return piece.begin() + std::min(offset, piece.text.size() - 1);
      while (at + 1 < piece.end() && passed + alphabet_.byte_width(*at) <= offset)
        passed += alphabet_.byte_width(*at++);
      return at;
    };
    for (size_t i = 0, offset = 0; i < symbols.size();) {
      Id id = merges_.id_of(symbols[i]);
      const char* first = byte_at(offset);
      do offset += widths[i++];
      while (i < symbols.size() && !symbols[i]);
      work.emit(id, piece, first, byte_at(offset - 1) + 1);
    }
  }

  Merges merges_;
  Alphabet alphabet_;
  Lexicon lexicon_;
  std::optional<Joints> joints_;
  std::optional<CharTable<uint32_t>> wholes_;
};

}  // namespace isotok
