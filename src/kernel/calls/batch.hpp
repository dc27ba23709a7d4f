// Encodes many texts, or one huge one, on several threads. The result is in input order.
#pragma once

#include "calls/parallel.hpp"
#include "calls/pipeline.hpp"

namespace isotok {

// The template's ids around a single text.
struct Frame {
  std::vector<Id> before, after;
};

struct Options {
  bool details = false, match_specials = true;
  std::span<const Span> trusted;
  size_t enough = SIZE_MAX;  // a text's other tokens may be left out once it has this many
  bool from_end = false;     // the last tokens are the ones that count
  bool only_count = false;
  const Frame* frame = nullptr;

  void apply_to(Work& work, Output& out, const Poll& poll) const {
    work.out = &out, work.poll = &poll, work.enough = SIZE_MAX;
    work.details = details, work.match_specials = match_specials, work.trusted = trusted;
  }
};

// Text i has the tokens from `bounds[i]` to `bounds[i + 1]`.
struct Encoded : Output {
  Buffer<int64_t> bounds;

  size_t length(size_t text) const { return bounds[text + 1] - bounds[text]; }
};

class Batch {
 public:
  static Encoded encode(const Pipeline& pipeline, std::span<const Text> texts,
                        const Options& options, size_t threads, const Poll& poll) {
    Batch batch(pipeline, texts, options);
    batch.plan(poll);
    batch.run(std::clamp<size_t>(batch.units_ / kUnitsPerThread, 1, threads), poll);
    return std::move(batch.result_);
  }

 private:
  static constexpr size_t kUnitsPerThread = 24 << 10, kUnitsPerPart = 64 << 10;
  static constexpr size_t kCostOfText = 32;  // in units

  struct Part {
    size_t text, from, to;
  };

  Batch(const Pipeline& pipeline, std::span<const Text> texts, const Options& options)
      : pipeline_(pipeline), texts_(texts), options_(options) {}

  // A guess at how much text gives enough tokens.
  size_t enough_units() const { return std::min<size_t>(options_.enough, 1ull << 40) * 6 + 256; }

  void plan(const Poll& poll) {
    auto work = pipeline_.borrow_work();
    work->poll = &poll;
    bool divisible = !options_.details && options_.enough == SIZE_MAX;
    for (size_t index = 0; index < texts_.size(); ++index) {
      const Text& text = texts_[index];
      size_t from = 0;
      naming_text(text.number, [&] {
        while (divisible && text.size - from > 2 * kUnitsPerPart) {
          size_t seam = pipeline_.next_seam(text, from + kUnitsPerPart, text.size, *work);
          if (seam == text.size || seam <= from) break;
          parts_.push_back({index, std::exchange(from, seam), seam});
        }
      });
      parts_.push_back({index, from, text.size});
    }
    for (Part part : parts_) units_ += cost(part);
  }

  size_t cost(Part part) const {
    return std::min(part.to - part.from, enough_units()) + kCostOfText;
  }

  // The first part of each task, and the end.
  std::vector<size_t> task_bounds(size_t threads) const {
    size_t share = std::min(units_ / threads / 8 + 1, kUnitsPerPart), filled = 0;
    std::vector<size_t> bounds = {0};
    for (size_t i = 0; i < parts_.size(); ++i)
      if ((filled += cost(parts_[i])) >= share || i + 1 == parts_.size())
        bounds.push_back(i + 1), filled = 0;
    return bounds;
  }

  void run(size_t threads, const Poll& poll) {
    std::vector<size_t> tasks = task_bounds(threads);
    counts_.resize(parts_.size());
    if (!options_.only_count) result_.ids.room(units_ / 2);  // untouched memory is free
    Parallel parallel(tasks.size() - 1, poll);
    parallel.run(threads, [&](const Poll& threads_poll) {
      auto work = pipeline_.borrow_work();
      Output own;
      options_.apply_to(*work, threads == 1 ? result_ : own, threads_poll);
      parallel.take_tasks([&](size_t task) {
        for (size_t part = tasks[task]; part < tasks[task + 1]; ++part) encode_part(part, *work);
        if (threads > 1) hand_in(task, own);
      });
    });
    result_.bounds.repeat(0, texts_.size() + 1);
    int64_t total = 0;
    for (size_t i = 0; i < parts_.size(); ++i)
      result_.bounds[parts_[i].text + 1] = total += counts_[i];
  }

  void encode_part(size_t index, Work& work) {
    auto [number, from, to] = parts_[index];
    const Text& text = texts_[number];
    const Frame* frame = options_.frame;
    Buffer<Id>& ids = work.out->ids;
    size_t before = ids.size();
    if (frame && from == 0) ids.append(frame->before.data(), frame->before.size());
    naming_text(text.number, [&, from = from, to = to] {
      options_.enough == SIZE_MAX ? pipeline_.encode(text, from, to, work)
                                  : encode_enough(text, work);
    });
    if (frame && to == text.size) ids.append(frame->after.data(), frame->after.size());
    counts_[index] = ids.size() - before;
    if (options_.only_count) work.out->clear();
    work.count_work(kCostOfText);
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
      if (text.size > 2 * units && !needs_all) {
        if (options_.from_end)
          from = pipeline_.next_seam(text, text.size - units, text.size, work);
        else
          to = pipeline_.next_seam(text, units, text.size, work);
      }
      pipeline_.encode(text, from, to, work);
      if (out.ids.size() - ids >= options_.enough || to - from == text.size) return;
      out.ids.resize(ids), out.tokens.resize(tokens);
    }
  }

  // Whoever finishes the next task in line copies all that are ready, while they are still in
  // cache.
  void hand_in(size_t task, Output& own) {
    std::lock_guard lock(mutex_);
    if (task != next_in_line_) {
      if (spare_.empty()) spare_.emplace_back();
      waiting_.emplace(task, std::exchange(own, std::move(spare_.back())));
      spare_.pop_back();
      return;
    }
    result_.take(own);
    while (auto ready = waiting_.extract(++next_in_line_)) {
      result_.take(ready.mapped());
      spare_.push_back(std::move(ready.mapped()));
    }
  }

  const Pipeline& pipeline_;
  std::span<const Text> texts_;
  const Options& options_;
  std::vector<Part> parts_;
  std::vector<size_t> counts_;  // of each part's tokens
  size_t units_ = 0;

  std::mutex mutex_;
  Encoded result_;
  size_t next_in_line_ = 0;
  std::map<size_t, Output> waiting_;
  std::vector<Output> spare_;
};

}  // namespace isotok
