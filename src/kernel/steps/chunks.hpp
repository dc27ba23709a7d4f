// Cuts text where the compiler has proved it safe, and looks the chunks up in the cache.
// The rest of the pipeline sees only the chunks that are not there.
#pragma once

#include "steps/step.hpp"

namespace isotok {

class Chunks final : public Step {
 public:
  static constexpr size_t kWindow = Cache::kBatch - 8;  // bytes scanned at a time

  explicit Chunks(const Table& table)
      : rules_(table.array<vector::CutRules>("rules", 1)[0]),
        classes_(table.array<uint8_t>("classes", kPlane + 1)),
        noticed_edges_(table.number("noticed_edges", kWholeText)),
        notices_specials_(table.flag("notices_specials")) {}

  void run(const Piece& piece, Work& work) const override {
    if (work.details) return pass(piece, work);
    const char* text = piece.begin();
    const size_t size = piece.text.size();
    const uint8_t mode = notices_specials_ && !work.match_specials ? 8 : 0;
    uint32_t bounds[1 + kWindow + 64];
    bounds[0] = 0;
    for (size_t from = 0; from < size; from += kWindow) {
      size_t count = list_cuts(piece.text, from, bounds + 1);
      if (from + kWindow >= size) bounds[++count] = size;
      if (!count) continue;
      auto edges_of = [&](size_t i) -> uint8_t {
        return piece.edges & ((bounds[i] == 0 ? ~kEnd : 0) | (bounds[i + 1] == size ? kEnd : 0));
      };
      Cache::Tags tags = {mode, uint8_t(edges_of(0) & noticed_edges_),
                          uint8_t(edges_of(count - 1) & noticed_edges_)};
      auto miss = [&](size_t i) {
        encode_anew(piece.slice(text + bounds[i], text + bounds[i + 1], edges_of(i)), work);
      };
      if (!work.chunks.encode(text, bounds, count, tags, work.out->ids, work.enough, miss)) return;
      bounds[0] = bounds[count];
      work.count_work(kWindow);
    }
  }

  // Lists the cuts in the window that starts at `from`, and returns their number.
  size_t list_cuts(std::string_view text, size_t from, uint32_t* cuts) const {
    // The margins take in the whole of the character on either side.
    size_t size = std::min(kWindow, text.size() - from), before = std::min<size_t>(from, 4);
    size_t scanned = before + std::min(size + 1, text.size() - from);
    const char* start = text.data() + from - before;
    uint8_t memory[1 + kWindow + 72], *classes = memory + 1;
    uint32_t wide[kWindow + 72];
    for (uint32_t i : std::span(wide, routines_.classify(rules_, start, scanned, classes, wide))) {
      const char* end = start + i;
      uint8_t both = classes_[std::min(utf8::next(end), kPlane)];
      classes[i] = both & 0xF0, classes[end - start - 1] = both & 0x0F;
    }
    classes[-1] = classes[scanned] = 0;  // class 0 allows no cut
    return routines_.list_cuts(rules_, start + before, classes + before, size, from, cuts);
  }

 private:
  static constexpr char32_t kPlane = 0x10000;  // all later characters share one class

  void encode_anew(Piece chunk, Work& work) const {
    if (chunk.edges & noticed_edges_ & kTextStart) {  // a step asks what began the text
      work.input.count_characters(chunk.text);
      chunk.origin = work.input.origin.data();
    }
    // What goes into the cache must be complete, and nothing that long goes in.
    size_t enough = work.enough;
    if (chunk.text.size() <= Cache::kLongKey) work.enough = SIZE_MAX;
    pass(chunk, work);
    work.enough = enough;
  }

  vector::CutRules rules_;
  std::span<const uint8_t> classes_;
  uint8_t noticed_edges_;
  bool notices_specials_;
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
