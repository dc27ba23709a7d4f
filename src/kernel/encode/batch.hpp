// Encodes many texts, or one huge one, on several threads. The result is in input order.
#pragma once

#include <numeric>

#include "encode/parallel.hpp"
#include "encode/workspace.hpp"

namespace isotok {

struct Options {
  Specials specials = kMatch;
  bool details = false;
  size_t enough = SIZE_MAX;  // a text's other tokens may be left out once it has this many
  bool from_end = false;     // the last tokens are the ones that count
  bool only_count = false;
  const Frame* frame = nullptr;
  // The texts are the words of others, and nothing but all ids is asked for.
  bool are_words = false;
  // The part of a lone text to encode, between its ends or seams. `enough` must not be set.
  size_t from = 0, to = SIZE_MAX;
};

// All that a call runs on.
struct Runner {
  const Pipeline& pipeline;
  const Workspaces& pool;
  size_t threads;
  const Poll& poll;
};

class Batch {
 public:
  Batch(const Runner& runner, std::span<const Text> texts, const Options& options)
      : runner_(runner), pipeline_(runner.pipeline), texts_(texts), options_(options) {}

  // `space` is the calling thread's.
  void encode(Workspace& space, Encoded& result) const {
    uint64_t units = 0;
    for (const Text& text : texts_) units += cost({0, 0, text.size});
    result.clear();
    result.bounds.clear();
    result.bounds.repeat(0, texts_.size() + 1);
    if (!options_.only_count) result.ids.room(std::min<uint64_t>(units / 2, kMostReserved));
    size_t threads = std::min<uint64_t>(units / kUnitsPerThread, runner_.threads);
    int64_t* lengths = &result.bounds[1];
    if (kHasThreads && threads > 1) {
      encode_in_parallel(threads, units, space, result, lengths);
    } else if (texts_.size() == 1 && texts_[0].size <= kUnitsPerPart) {  // nothing to plan
      const Part whole = {0, options_.from, std::min(options_.to, texts_[0].size)};
      *lengths = encode_units(whole, prepare(space, result, runner_.poll));
    } else {
      Work& work = prepare(space, result, runner_.poll);
      expect(units, 1, work);
      each_part(kUnitsPerPart, work, [&](Part part) {
        size_t count = encode_part(part, lengths, work);
        lengths[part.text] += count;
      });
    }
    std::partial_sum(lengths, lengths + texts_.size(), lengths);
  }

 private:
  static constexpr size_t kUnitsPerThread = 24 << 10, kUnitsPerPart = 64 << 10;
  static constexpr size_t kCostOfText = 32;  // in units
  // In ids. Untouched memory is free, but only where addresses are plenty.
  static constexpr size_t kMostReserved = uint64_t{SIZE_MAX} >> 36;

  static constexpr size_t kShortWord = 32;  // in units; a longer one is better cut into snippets

  // Some units of a text, or `whole` texts from that one on, which have `to` units in all.
  struct Part {
    size_t text, from, to, whole = 0;
    bool are_words = false;
  };

  // Puts the results of tasks in order. Whoever finishes the next one in line copies all that are
  // ready, while they are still in cache. The other threads do not wait for that.
  class Collector {
   public:
    Collector(size_t tasks, Output& result) : result_(result), ready_(tasks + 1) {}

    void hand_in(size_t task, TaskOutputs::Lease output) {
      std::unique_lock lock(mutex_);
      ready_[task] = std::move(output);
      for (; task == next_in_line_ && ready_[task]; next_in_line_ = ++task) {
        output = std::move(ready_[task]);
        lock.unlock();
        result_.take(*output);
        output.reset();
        lock.lock();
      }
    }

   private:
    Output& result_;
    Mutex mutex_;
    size_t next_in_line_ = 0;
    std::vector<TaskOutputs::Lease> ready_;
  };

  Work& prepare(Workspace& space, Output& out, const Poll& poll) const {
    Work& work = space.work;
    pipeline_.prepare(work, space.memories, options_.specials, options_.details);
    work.out = &out;
    work.poll = &poll;
    work.enough = SIZE_MAX;
    return work;
  }

  void expect(uint64_t units, size_t threads, Work& work) const {
    if (units <= kUnitsPerPart) return;
    (options_.details ? work.memory->details : work.memory->ids).expect(units, threads);
  }

  // A guess at how much text gives enough tokens.
  size_t enough_units() const { return std::min<size_t>(options_.enough, SIZE_MAX / 32) * 6 + 256; }

  size_t cost(Part part) const {
    if (part.whole) return part.to + kCostOfText * part.whole;
    return std::min(part.to - part.from, enough_units()) + kCostOfText;
  }

  // Texts are joined into parts of at most `share` units.
  [[gnu::always_inline]] void each_part(size_t share, Work& work, auto take) const {
    for (size_t index = 0; index < texts_.size();) {
      Part part = options_.are_words ? short_words_at(index) : short_texts_at(index, share);
      part.whole ? take(part) : each_part_of(index, work, take);
      index += std::max<size_t>(part.whole, 1);
    }
  }

  Part join_from(size_t index, auto fits) const {
    Part part = {index, 0, 0};
    for (const Text& text : texts_.subspan(index)) {
      if (part.whole == Pipeline::kMostTogether || !text.trusted.empty() || !fits(text, part))
        break;
      part.to += text.size;
      ++part.whole;
    }
    return part;
  }

  Part short_words_at(size_t index) const {
    Part part = join_from(
        index, [&](const Text& word, Part) { return word.size > 0 && word.size <= kShortWord; });
    part.are_words = true;
    return part;
  }

  // A text that may have far more than enough tokens is better encoded alone.
  Part short_texts_at(size_t index, size_t share) const {
    if (index + 1 == texts_.size()) return {};
    return join_from(index, [&](const Text& text, Part part) {
      return part.to + text.size <= share && text.size / 2 <= options_.enough;
    });
  }

  [[gnu::always_inline]] void each_part_of(size_t index, Work& work, auto take) const {
    const Text& text = texts_[index];
    bool divisible = !options_.details && options_.enough == SIZE_MAX;
    size_t from = options_.from, to = std::min(options_.to, text.size);
    while (divisible && to - from > 2 * kUnitsPerPart) {
      size_t seam;
      naming_text(text.number,
                  [&] { seam = pipeline_.next_seam(text, from + kUnitsPerPart, to, work); });
      if (seam == to || seam <= from) break;
      take(Part{index, std::exchange(from, seam), seam});
    }
    take(Part{index, from, to});
  }

  // The first part of each task, and the end.
  std::vector<size_t> task_bounds(std::span<const Part> parts, size_t share) const {
    std::vector<size_t> bounds = {0};
    for (size_t i = 0, filled = 0; i < parts.size(); ++i) {
      filled += cost(parts[i]);
      if (filled < share && i + 1 < parts.size()) continue;
      bounds.push_back(i + 1);
      filled = 0;
    }
    return bounds;
  }

  void encode_in_parallel(size_t threads, uint64_t units, Workspace& space, Output& result,
                          int64_t* lengths) const {
    std::vector<Part> parts;
    Work& planning = prepare(space, result, runner_.poll);
    expect(units, threads, planning);
    const size_t share = std::min<uint64_t>(units / threads / 8 + 1, kUnitsPerPart);
    each_part(share, planning, [&](Part part) { parts.push_back(part); });
    std::vector<size_t> counts(parts.size());
    auto tasks = task_bounds(parts, share);

    Collector collector(tasks.size() - 1, result);
    Parallel parallel{tasks.size() - 1, runner_.poll};
    parallel.run(std::min(threads, tasks.size() - 1), [&](const Poll& poll, bool is_caller) {
      Workspaces::Lease lease = is_caller ? nullptr : runner_.pool.borrow();
      Work& work = prepare(is_caller ? space : *lease, result, poll);
      expect(units, threads, work);
      parallel.take_tasks([&](size_t task) {
        TaskOutputs::Lease own = runner_.pool.outputs.borrow();
        work.out = own.get();
        for (size_t i = tasks[task]; i < tasks[task + 1]; ++i)
          counts[i] = encode_part(parts[i], lengths, work);
        collector.hand_in(task, std::move(own));
      });
    });
    for (size_t i = 0; i < parts.size(); ++i) lengths[parts[i].text] += counts[i];
  }

  // Returns the number of tokens to add to its text's length. Whole texts write their own.
  size_t encode_part(Part part, int64_t* lengths, Work& work) const {
    if (!part.whole) return encode_units(part, work);
    const std::span texts = texts_.subspan(part.text, part.whole);
    try {
      part.are_words ? pipeline_.encode_words(texts, lengths + part.text, work)
                     : pipeline_.encode_together(texts, options_.frame, lengths + part.text, work);
    } catch (const Failure& failure) {
      if (failure.fault == Fault::kNoMemory) throw;
      // One by one, the first text that fails is named.
      work.recover();
      for (const Text& text : texts)
        naming_text(text.number, [&] { pipeline_.encode(text, 0, text.size, work); });
      throw;
    }
    if (options_.only_count) work.out->clear();
    work.count_work(kCostOfText * part.whole + (part.are_words ? part.to : 0));
    return 0;
  }

  size_t encode_units(Part part, Work& work) const {
    const Text& text = texts_[part.text];
    const Frame* frame = options_.frame;
    Buffer<Id>& ids = work.out->ids;
    const size_t before = ids.size();
    if (frame && part.from == 0)
      for (Id id : frame->before) ids.push(id);
    naming_text(text.number, [&] {
      options_.enough == SIZE_MAX ? pipeline_.encode(text, part.from, part.to, work)
                                  : encode_enough(text, work);
    });
    if (frame && part.to == text.size)
      for (Id id : frame->after) ids.push(id);
    size_t count = ids.size() - before;
    if (options_.only_count) work.out->clear();
    work.count_work(kCostOfText);
    return count;
  }

  // Encodes more and more of one end, up to a seam, until that gives enough.
  void encode_enough(const Text& text, Work& work) const {
    Output& out = *work.out;
    const size_t ids = out.ids.size(), tokens = out.tokens.size();
    work.enough = options_.from_end ? SIZE_MAX : ids + options_.enough;
    // Offsets and word ids count from the start of the text.
    bool needs_all = options_.from_end && options_.details;
    for (size_t units = enough_units();; units *= 2) {
      size_t from = 0, to = text.size;
      if (text.size / 2 > units && !needs_all) {
        if (options_.from_end)
          from = pipeline_.next_seam(text, text.size - units, text.size, work);
        else
          to = pipeline_.next_seam(text, units, text.size, work);
      }
      pipeline_.encode(text, from, to, work);
      if (out.ids.size() - ids >= options_.enough || to - from == text.size) return;
      out.ids.resize(ids);
      out.tokens.resize(tokens);
    }
  }

  const Runner& runner_;
  const Pipeline& pipeline_;
  std::span<const Text> texts_;
  const Options& options_;
};

}  // namespace isotok
