// Unigram: the pieces with the best sum of scores.
//
// Rounding decides real ties, so the sums run left to right over the whole piece, in doubles, and a
// path gives way only to a strictly better one. SentencePiece's own sums are floats, which start
// again from zero when they pass `kLargestSum`.
#pragma once

#include <cmath>

#include "base/trie.hpp"
#include "models/model.hpp"

namespace isotok {

class Unigram final : public WordByWord {
 public:
  explicit Unigram(const Table& table)
      : WordByWord(table),
        scores_(table.array<double>("scores")),
        pieces_(table.child("pieces"), scores_.size()),
        unk_score_(table.array<double>("unk_score", 1)[0]),
        bytes_(table.array<Id>("bytes", 256)),
        has_float_sums_(table.flag("has_float_sums")) {
    require(all_below(bytes_, kNoId + 1), "bytes");
  }

 private:
  static constexpr float kLargestSum = 100'000;

  // The best path to a place, by its last token. Size 0 means that there is none yet.
  struct Path {
    double score;
    Id id;
    uint32_t size;
  };

  void encode(const Piece& piece, Work& work) const override {
    size_t size = piece.text.size();
    work.scratch.resize(2 * (size + 1));
    Path* paths = new (work.scratch.data()) Path[size + 1]{};
    has_float_sums_ ? find_paths<float>(piece, paths, work)
                    : find_paths<double>(piece, paths, work);

    Buffer<uint32_t>& ends = work.numbers;
    ends.clear();
    for (size_t end = size; end; end -= paths[end].size) ends.push(end);
    const char* start = piece.begin();
    for (size_t i = ends.size(); i--;) {
      Id id = paths[ends[i]].id;
      if (is_unk(id) && i && is_unk(paths[ends[i - 1]].id)) continue;  // unks fuse
      const char* end = piece.begin() + ends[i];
      is_unk(id) ? emit_unknown(piece, start, end, work) : work.emit(id, piece, start, end);
      start = end;
    }
  }

  template <class Sum>
  void find_paths(const Piece& piece, Path* paths, Work& work) const {
    Path* furthest = paths;
    const IdSet* hidden = work.hidden;
    for (const char* at = piece.begin(); at < piece.end();) {
      const char* start = at;
      utf8::next(at);
      Path* here = paths + (start - piece.begin());
      if (std::is_same_v<Sum, float> && std::abs(here->score) > kLargestSum)
        for (Path* path = std::max(furthest, here) + 1; path-- != here;)
          path->score = Sum(path->score) - Sum(here->score);
      const Sum so_far = here->score;
      bool covered = false;
      pieces_.each_prefix(start, piece.end(), [&](Id id, const char* end) {
        if (id == kNoId || (hidden && hidden->contains(id))) return;
        uint32_t size = end - start;
        Sum score = Sum(scores_[id]) + so_far;
        if (!here[size].size || score > here[size].score) here[size] = {score, id, size};
        covered |= end == at;
        if (std::is_same_v<Sum, float>) furthest = std::max(furthest, here + size);
      });
      uint32_t size = at - start;
      Sum score = Sum(unk_score_) + so_far;
      if (!covered && (!here[size].size || score > here[size].score))
        here[size] = {score, unk(), size};
      work.count_work(8);
    }
  }

  void emit_unknown(const Piece& piece, const char* start, const char* end, Work& work) const {
    auto is_absent = [&](Id id) { return id == kNoId || work.hides(id); };
    if (auto whole = pieces_.longest(start, end, is_absent); whole.end == end)
      return work.emit(whole.value, piece, start, end);
    if (std::any_of(start, end, [&](uint8_t byte) { return is_absent(bytes_[byte]); }))
      return work.emit_verbatim(unk(), piece, start, end);
    for (uint8_t byte : std::span(start, end)) work.emit(bytes_[byte], piece, start, end);
  }

  std::span<const double> scores_;
  Trie pieces_;
  double unk_score_;
  std::span<const Id> bytes_;  // the fallback token of each byte
  bool has_float_sums_;
};

}  // namespace isotok
