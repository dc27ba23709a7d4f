// Looks the snippets of a text up in the cache of ids. The rest of the pipeline sees only those
// that are not there.
#pragma once

#include "steps/cuts.hpp"

namespace isotok {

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
    const Redirection to_queue(work);
    work.queue.word_ends.push(0);
    work.chain.back()->flush(work);
  }

  // Without holes, answers are best spelled out while they are near the processor.
  static bool is_worth_waiting(const Cache& cache, const Work& work) {
    return cache.holes() < kHolesAtOnce &&
           work.answers.size() < (cache.holes() ? Work::kMostAnswers : Cache::kBatch);
  }

  const Cuts& cuts_;

 private:
  static constexpr size_t kHolesAtOnce = 256;

  // It must end on a failure too, since a batch then encodes its texts again.
  struct Redirection {
    explicit Redirection(Work& work)
        : work(work), out(std::exchange(work.out, &work.queue.output)) {}
    ~Redirection() { work.out = out; }

    Work& work;
    Output* out;
  };
};

class Snippets final : public CachingStep {
 public:
  using CachingStep::CachingStep;

  void run(const Piece& piece, Work& work) const override {
    cuts_.each_batch(piece, work, [&](const SnippetBatch& batch) {
      look_up(batch, work);
      return true;
    });
  }

  // Takes `count` whole texts as one snippet each, and writes how many ids each has to `lengths`.
  void run_each_whole(const char* texts, const uint32_t* bounds, size_t count, int64_t* lengths,
                      Work& work) const {
    Cache& cache = make_room(work);
    cache.look_up(texts, bounds, count, {.all = cuts_.noticed_edges()}, work.answers,
                  Miss{*this, work});
    fill_holes(work);
    for (const Answer& answer : work.answers)
      *lengths++ = answer.has_ids() ? answer.count() : answer.elsewhere().size();
    spell_out(work);
  }

  void flush(Work& work) const override {
    if (!work.answers.empty()) fill_holes(work), spell_out(work);
  }

 private:
  // A snippet's tag is those of its edges that a step may notice.
  struct Miss {
    void operator()(std::string_view snippet, uint8_t edges) const {
      // A step asks what began the text.
      const Span* origin = edges & kTextStart ? work.input.count_characters(snippet, 0) : nullptr;
      step.enqueue({snippet, origin, edges}, work);
    }

    const Snippets& step;
    Work& work;
  };

  Cache& make_room(Work& work) const {
    Cache& cache = work.memory->ids;
    if (!cache.has_room()) {
      flush(work);
      cache.make_room();
    }
    return cache;
  }

  void fill_holes(Work& work) const {
    Cache& cache = work.memory->ids;
    cache.settle(work.answers, Miss{*this, work});
    if (!cache.holes()) return;
    Queue& queue = work.queue;
    run_model(work);
    for (size_t& end : queue.miss_ends) end = queue.word_ends[end];
    cache.fill_holes({queue.output.ids.data(), queue.miss_ends.data()}, work.answers);
  }

  static void spell_out(Work& work) {
    const Cache& cache = work.memory->ids;
    const Answer* done = work.answers.begin();
    for (auto [answers, ids] : work.marks) {
      cache.spell_out({done, &work.answers[answers]}, work.out->ids);
      done = &work.answers[answers];
      *ids = work.out->ids.size();
    }
    cache.spell_out({done, work.answers.end()}, work.out->ids);
    work.clear_answers();
    if (!work.queue.miss_ends.empty()) work.queue.clear();
  }

  // About so many ids will come of the last `count` answers.
  static size_t estimate_ids(size_t count, const Work& work) {
    size_t ids = 0;
    for (const Answer& answer : std::span(work.answers).last(count))
      ids += std::min<uint32_t>(answer.count(), Answer::kMostIds);
    return ids;
  }

  void look_up(const SnippetBatch& batch, Work& work) const {
    Cache& cache = make_room(work);
    cache.look_up(batch.stretch.begin(), batch.bounds, batch.count,
                  batch.tags(cuts_.noticed_edges()), work.answers, Miss{*this, work});
    if (work.enough != SIZE_MAX) work.waiting_ids += estimate_ids(batch.count, work);
    bool may_have_enough =
        work.out->ids.size() + work.waiting_ids + work.queue.text.size() / 2 >= work.enough;
    if (!is_worth_waiting(cache, work) || may_have_enough) flush(work);
    work.count_work(batch.bounds[batch.count] - batch.bounds[0]);
  }
};

}  // namespace isotok
