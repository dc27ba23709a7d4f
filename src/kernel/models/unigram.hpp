// Unigram: the pieces with the best sum of scores.
//
// Rounding decides real ties, so the sums run left to right over the whole piece, in doubles, and a
// path gives way only to a strictly better one. SentencePiece's own sums are floats, which start
// again from zero when they pass `kLargestSum`.
//
// Word by word, each step through the trie would wait for memory, and the end of each walk and each
// choice of a path would be a coin toss. So the walks from a block of places go in lockstep, and
// what they find is put in order for one loop without such branches.
#pragma once

#include <cmath>
#include <numeric>

#include "base/trie.hpp"
#include "models/model.hpp"

namespace isotok {

class Unigram final : public WordByWord {
 public:
  explicit Unigram(const Table& table)
      : WordByWord(table),
        scores_(table.array<double>("scores")),
        pieces_(table.child("pieces"), scores_.size() - 1),
        bytes_(table.array<Id>("bytes", 256)),
        has_float_sums_(table.flag("has_float_sums")) {
    require(all_below(bytes_, kNoId + 1), "bytes");
    require(!scores_.empty(), "scores");
    bool stops = true;
    for (Trie::Node node : pieces_.nodes())
      stops &=
          (node.label != uint8_t(Lattice::kBetweenWords)) | (!node.base & (node.value == kNoId));
    require(stops, "pieces");
  }

  void flush(Work& work) const override {
    for (size_t from = 0, to; from < work.queue.words.size(); from = to) {
      to = lay_out(from, work);
      has_float_sums_ ? find_paths<float>(work) : find_paths<double>(work);
      const Path* paths = work.lattice.paths.data();
      each_word(from, to, work, [&](const Piece& piece) {
        emit_path(piece, paths, work);
        paths += piece.text.size() + 1;
      });
    }
  }

 private:
  using Path = Lattice::Path;
  using Walk = Lattice::Walk;

  static constexpr Trie::Node kNowhere = {0, kNoId, 0};
  static constexpr float kLargestSum = 100'000;
  static constexpr size_t kBlock = Lattice::kBlock;

  // Takes words from `first` on, about a block of them, and returns where it stopped.
  static size_t lay_out(size_t first, Work& work) {
    const std::span words = std::span(work.queue.words).subspan(first);
    Buffer<char>& text = work.lattice.text;
    Buffer<Path>& paths = work.lattice.paths;
    size_t count = 0;
    text.clear();
    for (Queue::Word word : words) {
      if (count && text.size() + word.size >= kBlock) break;
      ++count;
      if (word.known != kNoId) continue;
      text.append_padded(work.queue.text_of(word));
      text.push(Lattice::kBetweenWords);
    }
    paths.clear();
    std::memset(paths.room(text.size()), 0xFF, text.size() * sizeof(Path));  // that is a NaN
    for (size_t start = 0; Queue::Word word : words.first(count))
      if (word.known == kNoId) paths[start].score = 0, start += word.size + size_t{1};
    return first + count;
  }

  template <class Sum>
  void find_paths(Work& work) const {
    Lattice& lattice = work.lattice;
    Path* furthest = lattice.paths.data();
    for (size_t from = 0, size; from < lattice.text.size(); from += size) {
      const char* text = &lattice.text[from];
      size = start_walks(text, std::min(kBlock, lattice.text.size() - from), lattice);
      work.count_work(2 * size);
      finish_walks(text, work);
      if (work.hidden) hide(*work.hidden, text, lattice.found);
      sort_found(size, lattice);
      extend_paths<Sum>(lattice.sorted, &lattice.paths[from], furthest);
    }
  }

  // Walks over each character that starts in the first `size` bytes, and returns their end. One
  // that is no piece is found as `kNoId`.
  [[gnu::noinline]] size_t start_walks(const char* text, size_t size, Lattice& lattice) const {
    const Trie::Node* nodes = pieces_.nodes().data();
    const uint32_t root = nodes[0].base;
    lattice.walks.clear();
    lattice.found.clear();
    Walk *walk = lattice.walks.room(size), *found = lattice.found.room(size);
    auto step = [&](uint32_t base, uint8_t byte) {
      const Trie::Node* node = nodes + (base ^ byte);
      if (!base || node->label != byte) [[unlikely]]
        return &kNowhere;
      return node;
    };
    size_t at = 0;
    while (at < size) {
      const size_t start = at;
      const Trie::Node* node = step(root, text[at++]);
      if (int8_t(text[start]) < 0)
        while (utf8::is_continuation(text[at])) node = step(node->base, text[at++]);
      const uint32_t places = Walk::both(start, at), base = node->base;
      *found++ = {places, node->value};
      const uint32_t next = base ^ uint8_t(text[at]);
      *walk = {places, next}, walk += base != 0;
      if (kHasPrefetch) __builtin_prefetch(nodes + next);
      at += text[at] == Lattice::kBetweenWords;
    }
    lattice.walks.end_at(walk);
    lattice.found.end_at(found);
    return at;
  }

  // Each round takes all walks a byte further.
  [[gnu::noinline]] void finish_walks(const char* text, Work& work) const {
    const Trie::Node* nodes = pieces_.nodes().data();
    Buffer<Walk>& all_found = work.lattice.found;
    std::span<Walk> walks = work.lattice.walks;
    for (size_t round = 0; !walks.empty() && round < Lattice::kLongest; ++round) {
      Walk* found = all_found.room(walks.size());
      size_t going_on = 0, pieces = 0;
      for (const Walk& walk : walks) {
        const uint8_t* at = reinterpret_cast<const uint8_t*>(text) + walk.end();
        const uint32_t places = walk.places + 1;
        const Trie::Node* node = nodes + walk.number;
        const uint32_t id = node->value_for(at[0]);
        const uint32_t base = node->base & mask_if(id <= kNoId), next = base ^ at[1];
        found[pieces] = {places, id}, pieces += id < kNoId;
        walks[going_on] = {places, next}, going_on += base != 0;
        if (kHasPrefetch) __builtin_prefetch(nodes + next);
      }
      all_found.end_at(found + pieces);
      work.count_work(2 * walks.size());
      walks = walks.first(going_on);
    }
  }

  static void hide(const IdSet& hidden, const char* text, Buffer<Walk>& found) {
    Walk* kept = found.begin();
    for (Walk piece : found)
      if (!hidden.contains(piece.number))
        *kept++ = piece;
      else if (utf8::count({text + piece.start(), text + piece.end()}) == 1)
        *kept++ = {piece.places, kNoId};
    found.end_at(kept);
  }

  // All start in the first `size` bytes.
  [[gnu::noinline]] void sort_found(size_t size, Lattice& lattice) const {
    const std::span<const Walk> found = lattice.found;
    const std::span scores = scores_;
    uint32_t counts[kBlock + 8], places[kBlock + 8];
    std::fill_n(counts, size, 0);
    for (Walk piece : found) ++counts[piece.start()];
    std::exclusive_scan(counts, counts + size, places, 0u);
    lattice.sorted.resize(found.size());
    Walk* sorted = lattice.sorted.data();
    for (Walk piece : found) {
      sorted[places[piece.start()]++] = piece;
      if (kHasPrefetch) __builtin_prefetch(&score_of(piece, scores));
    }
  }

  static const double& score_of(Walk piece, std::span<const double> scores) {
    return scores[std::min<size_t>(piece.number, scores.size() - 1)];
  }

  template <class Sum>
  [[gnu::noinline]] void extend_paths(std::span<const Walk> pieces, Path* paths,
                                      Path*& furthest) const {
    const std::span scores = scores_;
    for (const Walk& piece : pieces) {
      Path *here = paths + piece.start(), *there = paths + piece.end();
      if constexpr (std::is_same_v<Sum, float>) {
        if (std::abs(here->score) > kLargestSum)
          for (Path* path = std::max(furthest, here) + 1; path-- != here;)
            path->score = Sum(path->score) - Sum(here->score);
        furthest = std::max(furthest, there);
      }
      const double score = Sum(Sum(score_of(piece, scores)) + Sum(here->score));
      const double known = there->score;
      const uint64_t is_better = mask_if<uint64_t>(!(known >= score));
      uint64_t last = load<uint64_t>(&piece);
      if ((piece.number & is_better) == kNoId) [[unlikely]]
        last = std::bit_cast<uint64_t>(Walk{piece.places, unk()});
      const uint64_t old = load<uint64_t>(&there->last);
      there->last = std::bit_cast<Walk>(old ^ ((old ^ last) & is_better));
      there->score = known > score ? known : score;
    }
  }

  // Ids alone take a single loop. False if one is unk.
  bool emit_plain_path(size_t size, const Path* paths, Work& work) const {
    work.numbers.resize(size);
    Id* first = work.numbers.end();
    bool has_unk = false;
    for (const Path* path = paths + size; path != paths; path -= path->last.size())
      has_unk |= is_unk(*--first = path->last.number);
    if (!has_unk) work.out->ids.append_padded(first, work.numbers.end() - first);
    return !has_unk;
  }

  void emit_path(const Piece& piece, const Path* paths, Work& work) const {
    if (!work.details && emit_plain_path(piece.text.size(), paths, work)) return;
    Buffer<uint32_t>& ends = work.numbers;
    ends.clear();
    for (size_t end = piece.text.size(); end; end -= paths[end].last.size()) ends.push(end);
    const char* start = piece.begin();
    for (size_t i = ends.size(); i--;) {
      Id id = paths[ends[i]].last.number;
      if (is_unk(id) && i && is_unk(paths[ends[i - 1]].last.number)) continue;  // unks fuse
      const char* end = piece.begin() + ends[i];
      is_unk(id) ? emit_unknown(piece, start, end, work) : work.emit(id, piece, start, end);
      start = end;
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

  std::span<const double> scores_;  // by id, and then that of an unknown character
  Trie pieces_;
  std::span<const Id> bytes_;  // the fallback token of each byte
  bool has_float_sums_;
};

}  // namespace isotok
