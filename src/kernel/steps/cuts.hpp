// Cuts text into snippets, where the compiler has proved that safe.
#pragma once

#include <optional>

#include "steps/cut_guard.hpp"
#include "steps/inner_cuts.hpp"

namespace isotok {

// Some of the snippets of a stretch.
struct SnippetBatch {
  const Piece& stretch;
  const uint32_t* bounds;
  size_t count;
  const bool* is_inner;  // for each bound, in a call with details; null if none is an inner cut

  Cache::Tags tags(uint8_t noticed_edges) const {
    return {uint8_t(edges_of(0) & noticed_edges), uint8_t(edges_of(count - 1) & noticed_edges)};
  }

 private:
  uint8_t edges_of(size_t i) const {
    bool is_first = bounds[i] == 0, is_last = bounds[i + 1] == stretch.text.size();
    return stretch.edges & ((is_first ? ~kEnd : 0) | (is_last ? kEnd : 0));
  }
};

class Cuts {
 public:
  static constexpr size_t kWindow = Cache::kBatch - 8;  // bytes scanned at a time

  Cuts(const Table& table, const TokenList& list, const CharTable<uint8_t>& kinds)
      : rules_(checked_rules(table, "rules")),
        detail_rules_(checked_rules(table, "detail_rules")),
        classes_(table.array<uint8_t>("classes", kPlane + 1)),
        noticed_edges_(table.number("noticed_edges", kWholeText)),
        words_span_cuts_(table.flag("words_span_cuts")) {
    std::vector<uint32_t> normalized = list.numbers_of(true);
    if (!normalized.empty()) guard_.emplace(table.child("labels"), rules_, list, kinds);
    for (const Table& inner : table.list("inner")) {
      auto members = inner.array<uint32_t>("members", kPlane / 32);
      if (!normalized.empty()) members = without_tokens(members, list, normalized);
      inner_.emplace(inner, members);
    }
  }

  // The edges at which a snippet may give other ids, and so needs its own entry in a cache.
  uint8_t noticed_edges() const { return noticed_edges_; }

  // With details, inner cuts lie inside a word. Of the others, either all do or none does.
  bool words_span_cuts() const { return words_span_cuts_; }

  // Calls `take(batch)` for up to `Cache::kBatch` snippets at a time, while it returns true.
  [[gnu::always_inline]] void each_batch(const Piece& stretch, Work& work, auto take) const {
    const std::string_view text = stretch.text;
    const vector::CutRules& rules = work.details ? detail_rules_ : rules_;
    uint32_t bounds[1 + kWindow + 64];
    bounds[0] = 0;
    for (size_t from = 0, to; from < text.size() && !work.has_enough(); from = to) {
      size_t wanted = std::min(work.enough - work.out->ids.size() - work.waiting_ids, kWindow);
      to = std::min(from + std::min(2 * wanted + 64, kWindow), text.size());
      size_t count = list(rules, text, from, to, bounds + 1);
      if (to == text.size()) bounds[++count] = to;
      if (!count) continue;
      std::span<const uint32_t> all(bounds, count + 1);
      const bool* is_inner = nullptr;
      if (inner_ && bounds[count] - bounds[0] > count * kLongOnAverage &&
          inner_->serves(work.details)) {
        inner_->refine(text.data(), all, work.bounds);
        all = work.bounds;
        if (work.details) is_inner = InnerCuts::mark_added(bounds, all, work.is_inner);
      }
      for (size_t i = 0; i + 1 < all.size() && !work.has_enough(); i += Cache::kBatch)
        if (!take(SnippetBatch{stretch, &all[i], std::min(Cache::kBatch, all.size() - 1 - i),
                               is_inner ? is_inner + i : nullptr}))
          return;
      bounds[0] = bounds[count];
    }
  }

  // Lists the cuts from `from` up to `to`, at most a window further, and returns their number.
  size_t list(std::string_view text, size_t from, size_t to, uint32_t* cuts) const {
    return list(rules_, text, from, to, cuts);
  }

 private:
  static constexpr size_t kLongOnAverage = 6;  // in bytes; English snippets have five
  static constexpr char32_t kPlane = 0x10000;  // all later characters share one class

  static vector::CutRules checked_rules(const Table& table, std::string_view name) {
    vector::CutRules rules = table.array<vector::CutRules>(name, 1)[0];
    for (uint8_t other = 0; other < 16; ++other)  // class 0 is for the inside of a character
      require(!rules.pairs.holds(0, other) && !rules.pairs.holds(other, 0) &&
                  !rules.around_space.holds(0, other) && !rules.around_space.holds(other, 0),
              name);
    return rules;
  }

  // No inner cut may touch a character of a token.
  std::span<const uint32_t> without_tokens(std::span<const uint32_t> members, const TokenList& list,
                                           std::span<const uint32_t> chosen) {
    fewer_members_.assign(members.begin(), members.end());
    for (uint32_t number : chosen) {
      std::string_view spelling = list.spellings[number];
      for (const char* at = spelling.data(); at < spelling.data() + spelling.size();)
        if (char32_t c = utf8::next(at); c < kPlane) fewer_members_[c / 32] &= ~(1u << c % 32);
    }
    return fewer_members_;
  }

  size_t list(const vector::CutRules& rules, std::string_view text, size_t from, size_t to,
              uint32_t* cuts) const {
    // The margins take in the whole of the character on either side.
    size_t size = to - from, before = std::min<size_t>(from, 4);
    size_t scanned = before + std::min(size + 1, text.size() - from);
    const char* start = text.data() + from - before;
    uint8_t memory[1 + kWindow + 72], *classes = memory + 1;
    uint32_t wide[kWindow + 72];
    for (uint32_t i : std::span(wide, routines_.classify(rules, start, scanned, classes, wide))) {
      const char* end = start + i;
      uint8_t both = classes_[std::min(utf8::next(end), kPlane)];
      classes[i] = both & 0xF0;
      classes[end - start - 1] = both & 0x0F;
    }
    classes[-1] = classes[scanned] = 0;  // class 0 allows no cut
    size_t count = routines_.list_cuts(rules, start + before, classes + before, size, from, cuts);
    const char* end = start + scanned;
    const char* suspect = guard_ ? guard_->next_suspect(start, end) : end;
    if (suspect == end) return count;

    auto is_spoiled = [&](uint32_t cut) {
      const char* at = &text[cut];
      if (at - suspect > 4) suspect = guard_->next_suspect(at - 4, end);
      if (suspect - at > 1) return false;
      const uint8_t* right = classes + before + (cut - from);
      return guard_->spoils(at, !rules.pairs.holds(right[-1] & 15, *right >> 4));
    };
    return std::remove_if(cuts, cuts + count, is_spoiled) - cuts;
  }

  vector::CutRules rules_, detail_rules_;
  std::span<const uint8_t> classes_;
  uint8_t noticed_edges_;
  bool words_span_cuts_;
  std::optional<CutGuard> guard_;
  std::vector<uint32_t> fewer_members_;
  std::optional<InnerCuts> inner_;
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
