// The merge loop of BPE training. A merge costs as much as the pair has occurrences, however long
// the words are. src/isotok/train/textbook.py says what it must compute.
//
// Invariant: two tokens become neighbours only in the step that makes the newer of them. So a
// pair's places are listed once, from left to right, and after that its count can only fall. That
// is why the lists need no upkeep (a stale place is recognised when it is used), and why the queue
// needs none (a score is an upper bound, corrected when it comes to the top).
#pragma once

#include <optional>
#include <queue>
#include <set>

#include "build/training/words.hpp"
#include "encode/parallel.hpp"

namespace isotok {

class Merger {
 public:
  struct Merge {
    Id left, right;
    uint64_t count;
  };

  // `rules` has a weight for each length that a token may have, and the tokens that may not be
  // made.
  Merger(const Table& rules, Words words, const Poll& poll)
      : weights_(rules.array<uint8_t>("weights")), poll_(poll) {
    Strings reserved(rules.child("reserved"));
    for (size_t i = 0; i < reserved.size(); ++i) reserved_.insert(reserved[i]);
    for (int byte = 0; byte < 256; ++byte) add_token(std::string(1, byte));
    lay_out(std::move(words));
    add_pairs_of_bytes();
  }

  // Makes the next token, unless no pair is left.
  std::optional<Merge> merge() {
    for (size_t tries = 1; !queue_.empty(); ++tries) {
      if (tries % kStepsPerPoll == 0) poll_();
      Candidate best = queue_.top();
      queue_.pop();
      const Pair& pair = *find(best.left, best.right);
      if (score(pair) < best.score) {
        enqueue(pair);
      } else if (auto token = tokens_[pair.left] + tokens_[pair.right];
                 !reserved_.contains(token)) {
        Merge made = {pair.left, pair.right, pair.count};
        add_token(std::move(token));
        add_pairs_around(replace(pair), made);
        return made;
      }
    }
    return std::nullopt;
  }

 private:
  using Place = uint32_t;
  static constexpr Id kBetweenWords = UINT32_MAX;
  static constexpr size_t kStepsPerPoll = 1 << 16;

  struct Pair {
    Id left, right;
    uint64_t count;
    size_t first;  // in `places_`; its list ends where the next pair's starts
  };

  struct Candidate {
    uint64_t score;
    Id left, right;

    bool operator<(const Candidate& other) const {
      return std::tie(score, other.left, other.right) < std::tie(other.score, left, right);
    }
  };

  // The words before `end`, back to the previous stretch, each occur `count` times.
  struct Stretch {
    Place end;
    uint64_t count;
  };

  // A new pair, while its places are being gathered.
  struct Bin {
    uint64_t count = 0;
    size_t size = 0, next = 0;
  };

  Id newest() const { return tokens_.size() - 1; }

  void add_token(std::string token) {
    sizes_.push_back(token.size());
    tokens_.push_back(std::move(token));
  }

  void lay_out(Words words) {
    cells_.room(words.places() + 1);
    cells_.push(kBetweenWords);
    for (const Words::Word& word : words.by_count()) {
      for (uint8_t byte : words.text(word)) cells_.push(byte);
      cells_.push(kBetweenWords);
      if (stretches_.empty() || stretches_.back().count != word.count) stretches_.emplace_back();
      stretches_.back() = {Place(cells_.size()), word.count};
    }
  }

  void add_pairs_of_bytes() {
    auto each = [&](auto visit) {
      for (Place at = 1; at + 1 < cells_.size(); ++at)
        if (cells_[at] != kBetweenWords && cells_[at + 1] != kBetweenWords)
          visit(cells_[at] << 8 | cells_[at + 1], at);
    };
    add_pairs(1 << 16, each,
              [&](uint32_t bin, uint64_t) { return std::pair(bin >> 8, bin & 255); });
  }

  // Writes the newest token over the pair, and returns the places where that was done.
  std::span<const Place> replace(const Pair& pair) {
    const Place* end = &pair == &pairs_.back() ? places_.end() : &places_[(&pair + 1)->first];
    const uint32_t right = sizes_[pair.left], last = sizes_.back() - 1;
    merged_.clear();
    for (const Place* at = &places_[pair.first]; at < end; ++at) {
      if (at + 8 < end) __builtin_prefetch(&cells_[at[8]]);
      Id* cell = &cells_[*at];
      if (cell[0] != pair.left || cell[right] != pair.right) continue;
      cell[0] = cell[right] = cell[last] = newest();
      merged_.push(*at);
    }
    return {merged_.begin(), merged_.end()};
  }

  // Each new pair takes its count from the old pair that stood in its place. Bin i is for token i
  // before the newest one; the bins after those are for the tokens that follow it.
  void add_pairs_around(std::span<const Place> merged, Merge made) {
    const Id token = newest(), following = token;
    auto each = [&](auto visit) {
      for (Place at : merged) {
        Id before = cells_[at - 1], after = cells_[at + sizes_[token]];
        if (before != kBetweenWords && before != token) visit(before, at - sizes_[before]);
        if (after != kBetweenWords) visit(following + after, at);
      }
    };
    add_pairs(following + token + 1, each, [&](uint32_t bin, uint64_t count) {
      bool follows = bin >= following;
      Id other = follows ? bin - following : bin;
      Pair* old =
          follows ? find(made.right, other == token ? made.left : other) : find(other, made.left);
      if (old) old->count -= count;
      return follows ? std::pair(token, other) : std::pair(other, token);
    });
  }

  // A counting sort. `each(visit)` calls `visit(bin, place)` from left to right, and
  // `pair_of(bin, count)` is asked once for each bin in use. Bins are in the order of their pairs.
  void add_pairs(size_t bins, auto each, auto pair_of) {
    bins_.resize(std::max(bins, bins_.size()));
    std::vector<uint32_t> used;
    auto stretch = stretches_.begin();
    each([&](uint32_t bin, Place at) {
      if (at >= stretch->end)
        stretch = std::ranges::upper_bound(stretch, stretches_.end(), at, {}, &Stretch::end);
      bins_[bin].count += stretch->count;
      if (!bins_[bin].size++) used.push_back(bin);
      if (bins_[bin].size % kStepsPerPoll == 0) poll_();
    });
    std::ranges::sort(used);
    for (uint32_t index : used) {
      Bin& bin = bins_[index];
      auto [left, right] = pair_of(index, bin.count);
      if (sizes_[left] + sizes_[right] >= weights_.size()) {
        bin.size = 0;
        continue;
      }
      pairs_.push({left, right, bin.count, bin.next = places_.size()});
      places_.end_at(places_.room(bin.size) + bin.size);
      enqueue(pairs_.back());
    }
    each([&](uint32_t bin, Place at) {
      if (bins_[bin].size) places_[bins_[bin].next++] = at;
    });
    for (uint32_t index : used) bins_[index] = {};
    steps_.push_back(pairs_.size());
  }

  // Null for a pair that is too long to be merged.
  Pair* find(Id left, Id right) {
    size_t step = std::max({left, right, Id{255}}) - 255;
    std::span pairs(&pairs_[steps_[step]], &pairs_[steps_[step + 1]]);
    auto ids = [](const Pair& pair) { return std::pair(pair.left, pair.right); };
    auto found = std::ranges::lower_bound(pairs, std::pair(left, right), {}, ids);
    return found != pairs.end() && ids(*found) == std::pair(left, right) ? &*found : nullptr;
  }

  uint64_t score(const Pair& pair) const {
    return pair.count * weights_[sizes_[pair.left] + sizes_[pair.right]];
  }

  void enqueue(const Pair& pair) {
    if (pair.count) queue_.push({score(pair), pair.left, pair.right});
  }

  std::span<const uint8_t> weights_;
  std::set<std::string_view> reserved_;
  const Poll& poll_;

  std::vector<std::string> tokens_;
  std::vector<uint32_t> sizes_;

  // A cell for each byte of each word. A token's id stands in its first and its last cell, and a
  // cell where a token no longer starts has been overwritten with a newer id.
  Buffer<Id> cells_;
  std::vector<Stretch> stretches_;

  Buffer<Pair> pairs_;               // by the step that made them, and then by their ids
  std::vector<size_t> steps_ = {0};  // where each step's pairs start; the bytes' are step 0
  Buffer<Place> places_, merged_;
  std::vector<Bin> bins_;
  std::priority_queue<Candidate> queue_;
};

}  // namespace isotok
