// Byte-pair encoding, with three shortcuts. compile/bpe.py says why each is exact.
//
// - A piece that is one token is looked up whole.
// - A piece is cut into *units* between characters that no merge joins. Units are cached.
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
  explicit Joints(const Table& table)
      : bits_(table.array<uint8_t>("bits")), shift_(64 - 3 - std::countr_zero(bits_.size())) {
    require(std::has_single_bit(bits_.size()), "bits");
  }

  bool joins(uint64_t left, uint64_t right) const { return has(left << 21 | right); }

  // Can a merge across `at` take only part of the character after it, or before it?
  bool splits_next(const char* at) const { return has(uint64_t{1} << 42 | three_bytes(at - 1)); }
  bool splits_previous(const char* at) const {
    return has(uint64_t{2} << 42 | three_bytes(at - 2));
  }

 private:
  static uint64_t three_bytes(const char* at) { return load<uint32_t>(at) & 0xFFFFFF; }

  bool has(uint64_t key) const {
    uint64_t bit = key * kOdd >> shift_;
    return bits_[bit >> 3] >> (bit & 7) & 1;
  }

  std::span<const uint8_t> bits_;
  int shift_;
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

 private:
  void encode(const Piece& piece, Work& work) const override {
    Id id = lexicon_.find(piece.text);
    if (id != kNoId) return work.emit(id, piece, piece.begin(), piece.end());
    bool in_units = joints_ && !is_short_ascii(piece.text) && alphabet_.covers(piece.text);
    if (work.details) return encode_with_details(piece, in_units, work);
    if (in_units) return encode_units(piece, work);
    alphabet_.spell(piece.text, work);
    merge_and_emit(work);
  }

  static bool is_short_ascii(std::string_view text) {
    if (text.size() > 32) return false;
    size_t half = std::min<size_t>(text.size(), 16);
    Block first = Block::of(text.data(), half),
          second = Block::of(text.data() + 16, text.size() - half);
    return !((first.low | first.high | second.low | second.high) & 0x8080808080808080);
  }

  // Calls `batch(bounds, count)` for the units, some at a time.
  void each_batch_of_units(const Piece& piece, auto batch) const {
    uint32_t bounds[Cache::kBatch + 1];
    size_t count = bounds[0] = 0;
    const char* at = piece.begin();
    for (char32_t left = utf8::next(at), right; at < piece.end(); left = right) {
      const char* joint = at;
      right = utf8::next(at);
      bool joined = joints_->joins(left, right);
      if (wholes_) {
        if (right >= 0x80) joined |= joints_->splits_next(joint);
        if (left >= 0x80) joined |= joints_->splits_previous(joint);
      }
      bounds[count + 1] = joint - piece.begin(), count += !joined;
      if (count < Cache::kBatch) continue;
      if (!batch(bounds, count)) return;
      bounds[0] = bounds[std::exchange(count, 0)];
    }
    bounds[++count] = piece.text.size();
    batch(bounds, count);
  }

  void encode_units(const Piece& piece, Work& work) const {
    each_batch_of_units(piece, [&](const uint32_t* bounds, size_t count) {
      auto miss = [&](size_t i) {
        encode_unit({piece.begin() + bounds[i], piece.begin() + bounds[i + 1]}, work);
      };
      if (bounds[1] - bounds[0] == piece.text.size()) return miss(0), true;
      work.count_work(16 * count);
      return work.units.encode(piece.begin(), bounds, count, {}, work.out->ids, work.enough, miss);
    });
  }

  void encode_unit(std::string_view unit, Work& work) const {
    wholes_ ? spell_with_wholes(unit, work) : alphabet_.spell(unit, work);
    merge_and_emit(work);
  }

  void spell_with_wholes(std::string_view unit, Work& work) const {
    const char *begin = unit.data(), *end = begin + unit.size();
    work.symbols.clear();
    uint32_t* out = work.symbols.room(unit.size());
    for (const char* at = begin; at < end;) {
      const char* start = at;
      uint32_t whole = wholes_->next(at);
      if (whole && !(start > begin && joints_->splits_next(start)) &&
          !(at < end && joints_->splits_previous(at)))
        *out++ = whole;
      else
        for (; start < at; ++start) *out++ = alphabet_.byte_symbol(*start);
    }
    work.symbols.end_at(out);
  }

  void merge_and_emit(Work& work) const {
    merges_.apply({work.symbols.begin(), work.symbols.end()}, work);
    Id* out = work.out->ids.room(work.symbols.size());
    for (uint32_t symbol : work.symbols) *out = merges_.id_of(symbol), out += symbol != 0;
    work.out->ids.end_at(out);
  }

  void encode_with_details(const Piece& piece, bool in_units, Work& work) const {
    if (!in_units) return emit_with_details(piece, work);
    each_batch_of_units(piece, [&](const uint32_t* bounds, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        Piece unit = piece.slice(piece.begin() + bounds[i], piece.begin() + bounds[i + 1], 0);
        Id id = lexicon_has_units_ ? lexicon_.find(unit.text) : kNoId;
        id == kNoId ? emit_with_details(unit, work) : work.emit(id, unit, unit.begin(), unit.end());
      }
      return !work.has_enough();
    });
  }

  // Offsets are running sums of widths, so they shift left after a dropped symbol.
  void emit_with_details(const Piece& piece, Work& work) const {
    alphabet_.spell(piece.text, work);
    merges_.apply({work.symbols.begin(), work.symbols.end()}, work);
    const char* at = piece.begin();
    size_t passed = 0;
    auto byte_at = [&](size_t offset) {
      if (!alphabet_.of_bytes()) return piece.begin() + std::min(offset, piece.text.size() - 1);
      while (at + 1 < piece.end() && passed + alphabet_.byte_width(*at) <= offset)
        passed += alphabet_.byte_width(*at++);
      return at;
    };
    for (size_t i = 0, offset = 0; i < work.symbols.size();) {
      Id id = merges_.id_of(work.symbols[i]);
      const char* first = byte_at(offset);
      do offset += work.widths[i++];
      while (i < work.symbols.size() && !work.symbols[i]);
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
  std::vector<uint32_t> ranks(words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    if (!alphabet.covers(words[i])) continue;
    alphabet.spell(words[i], work);
    uint32_t last = merges.apply({work.symbols.begin(), work.symbols.end()}, work);
    size_t gone = std::ranges::count(work.symbols, 0);
    if (last != Merges::kNone && gone + 1 == work.symbols.size()) ranks[i] = last;
  }
  return ranks;
}

}  // namespace isotok
