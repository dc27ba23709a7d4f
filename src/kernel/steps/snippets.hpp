// Looks the snippets of a text up in the cache of ids. The rest of the pipeline sees only those
// that are not there.
#pragma once

#include "steps/cuts.hpp"

namespace isotok {

// Some of the snippets of a stretch.
struct SnippetBatch {
  const Piece& stretch;
  const uint32_t* bounds;
  size_t count;

  Piece operator[](size_t i) const {
    return stretch.slice(stretch.begin() + bounds[i], stretch.begin() + bounds[i + 1], edges_of(i));
  }

  Cache::Tags tags(uint8_t noticed_edges) const {
    return {uint8_t(edges_of(0) & noticed_edges), uint8_t(edges_of(count - 1) & noticed_edges)};
  }

 private:
  uint8_t edges_of(size_t i) const {
    bool is_first = bounds[i] == 0, is_last = bounds[i + 1] == stretch.text.size();
    return stretch.edges & ((is_first ? ~kEnd : 0) | (is_last ? kEnd : 0));
  }
};

// A step that stands for a cache.
class CachingStep : public Step {
 public:
  explicit CachingStep(const Cuts& cuts) : cuts_(cuts) {}

 protected:
  // Runs the snippet up to the model, in whose queue its words then wait.
  void enqueue(const Piece& snippet, Work& work) const {
    Queue& queue = work.queue;
    if (queue.miss_ends.empty()) queue.miss_ends.push(0);
    pass(snippet, work);
    queue.miss_ends.push(queue.words.size());
  }

  static void run_model(Work& work) {
    Output* out = std::exchange(work.out, &work.queue.output);
    work.queue.word_ends.push(0);
    work.chain.back()->flush(work);
    work.out = out;
  }

  const Cuts& cuts_;
};

class Snippets final : public CachingStep {
 public:
  using CachingStep::CachingStep;

  void run(const Piece& piece, Work& work) const override {
    cuts_.each_batch(piece.text, work, [&](const uint32_t* bounds, size_t count) {
      look_up({piece, bounds, count}, work);
      return true;
    });
  }

  // Takes `count` whole texts as one snippet each, and writes how many ids each has to `lengths`.
  void run_whole(const char* texts, const uint32_t* bounds, size_t count, int64_t* lengths,
                 Work& work) const {
    Cache& cache = make_room(work);
    Buffer<uint32_t>& holes = work.found;  // the text of each
    holes.clear();
    cache.look_up(
        texts, bounds, count, {.all = cuts_.noticed_edges()}, work.out->ids,
        [&](size_t i) {
          miss({{texts + bounds[i], texts + bounds[i + 1]}, nullptr, kWholeText}, work);
        },
        [&](size_t i, size_t ids) {
          lengths[i] = ids;
          if (holes.size() < cache.holes()) holes.push(i);
        });
    if (holes.empty()) return;
    const size_t* ends = encode_misses(work);
    for (size_t hole = 0; hole < holes.size(); ++hole)
      lengths[holes[hole]] = ends[cache.miss_of(hole) + 1] - ends[cache.miss_of(hole)];
    fill_holes(work);
  }

  void flush(Work& work) const override {
    if (!work.memory->ids.holes()) return;
    encode_misses(work);
    fill_holes(work);
  }

 private:
  static constexpr size_t kHolesAtOnce = 64;

  Cache& make_room(Work& work) const {
    Cache& cache = work.memory->ids;
    if (!cache.has_room()) {
      flush(work);
      cache.make_room();
    }
    return cache;
  }

  void miss(Piece snippet, Work& work) const {
    if (snippet.edges & cuts_.noticed_edges() & kTextStart)  // a step asks what began the text
      snippet.origin = work.input.count_characters(snippet.text, 0);
    enqueue(snippet, work);
  }

  // Returns the bounds of their ids in the queue's output.
  static const size_t* encode_misses(Work& work) {
    Queue& queue = work.queue;
    run_model(work);
    for (size_t& end : queue.miss_ends) end = queue.word_ends[end];
    return queue.miss_ends.data();
  }

  static void fill_holes(Work& work) {
    Queue& queue = work.queue;
    work.memory->ids.fill_holes(queue.output.ids.data(), queue.miss_ends.data(), work.out->ids);
    queue.clear();
  }

  void look_up(const SnippetBatch& batch, Work& work) const {
    Cache& cache = make_room(work);
    cache.look_up(batch.stretch.begin(), batch.bounds, batch.count,
                  batch.tags(cuts_.noticed_edges()), work.out->ids,
                  [&](size_t i) { miss(batch[i], work); });
    bool may_have_enough = work.out->ids.size() + work.queue.text.size() >= work.enough;
    if (cache.holes() >= kHolesAtOnce || may_have_enough) flush(work);
    work.count_work(batch.bounds[batch.count] - batch.bounds[0]);
  }
};

}  // namespace isotok
