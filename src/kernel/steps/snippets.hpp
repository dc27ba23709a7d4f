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

  void flush(Work& work) const override {
    Cache& cache = work.memory->ids;
    if (!cache.holes()) return;
    Queue& queue = work.queue;
    run_model(work);
    for (size_t& end : queue.miss_ends) end = queue.word_ends[end];
    cache.fill_holes(queue.output.ids.data(), queue.miss_ends.data(), work.out->ids);
    queue.clear();
  }

 private:
  static constexpr size_t kHolesAtOnce = 64;

  void look_up(const SnippetBatch& batch, Work& work) const {
    Cache& cache = work.memory->ids;
    if (!cache.has_room()) {
      flush(work);
      cache.make_room();
    }
    auto miss = [&](size_t i) {
      Piece snippet = batch[i];
      if (snippet.edges & cuts_.noticed_edges() & kTextStart)  // a step asks what began the text
        snippet.origin = work.input.count_characters(snippet.text, 0);
      enqueue(snippet, work);
    };
    cache.look_up(batch.stretch.begin(), batch.bounds, batch.count,
                  batch.tags(cuts_.noticed_edges()), work.out->ids, miss);
    bool may_have_enough = work.out->ids.size() + work.queue.text.size() >= work.enough;
    if (cache.holes() >= kHolesAtOnce || may_have_enough) flush(work);
    work.count_work(batch.bounds[batch.count] - batch.bounds[0]);
  }
};

}  // namespace isotok
