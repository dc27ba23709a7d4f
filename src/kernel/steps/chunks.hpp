// Cuts text where the compiler has proved it safe, and looks the chunks up in the cache.
// The rest of the pipeline sees only the chunks that are not there.
#pragma once

#include "steps/inner_cuts.hpp"
#include "steps/step.hpp"

namespace isotok {

class Chunks final : public Step {
 public:
  static constexpr size_t kWindow = Cache::kBatch - 8;  // bytes scanned at a time

  explicit Chunks(const Table& table)
      : rules_(table.array<vector::CutRules>("rules", 1)[0]),
        classes_(table.array<uint8_t>("classes", kPlane + 1)),
        noticed_edges_(table.number("noticed_edges", kWholeText)),
        notices_specials_(table.flag("notices_specials")) {
    for (uint8_t other = 0; other < 16; ++other)  // class 0 is for the inside of a character
      require(!rules_.pairs.holds(0, other) && !rules_.pairs.holds(other, 0) &&
                  !rules_.around_space.holds(0, other),
              "rules");
    for (const Table& inner : table.list("inner")) inner_.emplace(inner);
  }

  void run(const Piece& piece, Work& work) const override {
    if (work.details) return pass(piece, work);
    const size_t size = piece.text.size();
    uint32_t bounds[1 + kWindow + 64];
    bounds[0] = 0;
    for (size_t from = 0, to; from < size && !work.has_enough(); from = to) {
      size_t wanted = std::min(work.enough - work.out->ids.size(), kWindow);
      to = std::min(from + std::min(2 * wanted + 64, kWindow), size);
      size_t count = list_cuts(piece.text, from, to, bounds + 1);
      if (to == size) bounds[++count] = size;
      if (!count) continue;
      std::span<const uint32_t> chunks(bounds, count + 1);
      if (inner_ && bounds[count] - bounds[0] > count * kLongOnAverage) {
        inner_->refine(piece.begin(), chunks, work.bounds);
        chunks = {work.bounds.begin(), work.bounds.end()};
      }
      for (size_t i = 0; i + 1 < chunks.size() && !work.has_enough(); i += Cache::kBatch)
        look_up(piece, &chunks[i], std::min(Cache::kBatch, chunks.size() - 1 - i), work);
      bounds[0] = bounds[count];
    }
  }

  void flush(Work& work) const override {
    if (!work.cache.holes()) return;
    Queue& queue = work.queue;
    Output* out = std::exchange(work.out, &queue.output);
    queue.word_ends.push(0);
    Step::flush(work);
    work.out = out;
    for (size_t& end : queue.miss_ends) end = queue.word_ends[end];
    work.cache.fill_holes(queue.output.ids.data(), queue.miss_ends.data(), out->ids);
    queue.clear();
  }

  // Lists the cuts from `from` up to `to`, at most a window further, and returns their number.
  size_t list_cuts(std::string_view text, size_t from, size_t to, uint32_t* cuts) const {
    // The margins take in the whole of the character on either side.
    size_t size = to - from, before = std::min<size_t>(from, 4);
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
  static constexpr size_t kHolesAtOnce = 64;
  static constexpr size_t kLongOnAverage = 6;  // in bytes; English chunks have five
  static constexpr char32_t kPlane = 0x10000;  // all later characters share one class

  void look_up(const Piece& piece, const uint32_t* bounds, size_t count, Work& work) const {
    const char* text = piece.begin();
    auto edges_of = [&](size_t i) -> uint8_t {
      bool is_last = bounds[i + 1] == piece.text.size();
      return piece.edges & ((bounds[i] == 0 ? ~kEnd : 0) | (is_last ? kEnd : 0));
    };
    Cache::Tags tags = {uint8_t(notices_specials_ && !work.match_specials ? 8 : 0),
                        uint8_t(edges_of(0) & noticed_edges_),
                        uint8_t(edges_of(count - 1) & noticed_edges_)};
    if (!work.cache.has_room()) flush(work), work.cache.make_room();
    work.cache.look_up(text, bounds, count, tags, work.out->ids, [&](size_t i) {
      enqueue(piece.slice(text + bounds[i], text + bounds[i + 1], edges_of(i)), work);
    });
    bool may_have_enough = work.out->ids.size() + work.queue.text.size() >= work.enough;
    if (work.cache.holes() >= kHolesAtOnce || may_have_enough) flush(work);
    work.count_work(bounds[count] - bounds[0]);
  }

  void enqueue(Piece chunk, Work& work) const {
    if (chunk.edges & noticed_edges_ & kTextStart) {  // a step asks what began the text
      work.input.count_characters(chunk.text);
      chunk.origin = work.input.origin.data();
    }
    Queue& queue = work.queue;
    if (queue.miss_ends.empty()) queue.miss_ends.push(0);
    size_t enough = std::exchange(work.enough, SIZE_MAX);  // what is cached must be complete
    pass(chunk, work);
    work.enough = enough;
    queue.miss_ends.push(queue.words.size());
  }

  vector::CutRules rules_;
  std::span<const uint8_t> classes_;
  std::optional<InnerCuts> inner_;
  uint8_t noticed_edges_;
  bool notices_specials_;
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
