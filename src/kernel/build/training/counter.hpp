// Counts words on several threads, by running a pipeline whose last step tallies its pieces.
#pragma once

#include <deque>

#include "build/training/words.hpp"
#include "encode/parallel.hpp"
#include "encode/workspace.hpp"

namespace isotok {

struct TallyWork : Work {
  Output unwanted;
  Words words;
};

// Runs only with a TallyWork. If an earlier step spelled bytes as symbols, `bytes` undoes that.
class Tally final : public Step {
 public:
  explicit Tally(const Table& table) : bytes_(table.array<char>("bytes")) {}

  void run(const Piece& piece, Work& work) const override {
    std::string_view word = bytes_.empty() ? piece.text : unspelled(piece, work);
    if (word.size() > 1) static_cast<TallyWork&>(work).words.add(word, 1);  // or it has no pair
  }

  // All that was put off is the ids of added tokens, which nobody wants.
  void flush(Work& work) const override {
    work.queue.clear();
    work.out->clear();
  }

 private:
  std::string_view unspelled(const Piece& piece, Work& work) const {
    Buffer<char>& word = draft_for(piece, work).bytes;
    for (const char* at = piece.begin(); at < piece.end();) {
      char32_t symbol = utf8::next(at);
      require(symbol < bytes_.size(), "bytes");
      word.push(bytes_[symbol]);
    }
    return word.view();
  }

  std::span<const char> bytes_;
};

class Counter {
 public:
  Counter(const Table& table, size_t threads)
      : stages_(table, std::make_unique<Tally>(table)),
        tokens_(stages_.read_tokens(table.child("added"))),
        pipeline_(stages_, tokens_, {}, 0),
        threads_(std::clamp<size_t>(threads, 1, kMostThreads)) {}

  void count(std::span<const Text> texts, const Poll& poll) {
    std::vector<Part> parts;
    for (const Text& text : texts)
      parts.push_back({&text, cut_at_seams(text, 0, parts, poll), text.size});
    count_parts(parts, poll);
  }

  // For a text that comes in blocks. Starts at `from`, which is 0 or a seam. Unless the text
  // `ends` here, it stops at a seam too. Returns where it stopped.
  size_t count_block(const Text& text, size_t from, bool ends, const Poll& poll) {
    std::vector<Part> parts;
    size_t seam = cut_at_seams(text, from, parts, poll);
    if (ends) parts.push_back({&text, seam, text.size});
    count_parts(parts, poll);
    return ends ? text.size : seam;
  }

  Words finish() {
    for (TallyWork& work : works_) words_.take(work.words);
    works_.clear();
    return std::exchange(words_, {});
  }

 private:
  static constexpr size_t kUnitsPerPart = 64 << 10;
  static constexpr size_t kMostOwnPlaces = 1 << 20;  // so that more threads cost little memory

  struct Part {
    const Text* text;
    size_t from, to;
  };

  // Lists all parts but the last, and returns where that starts.
  size_t cut_at_seams(const Text& text, size_t from, std::vector<Part>& parts, const Poll& poll) {
    naming_text(text.number, [&] {
      while (text.size - from > 2 * kUnitsPerPart) {
        size_t seam = pipeline_.next_seam(text, from + kUnitsPerPart, text.size, work_of(0, poll));
        if (seam == text.size) break;
        parts.push_back({&text, std::exchange(from, seam), seam});
      }
    });
    return from;
  }

  void count_parts(std::span<const Part> parts, const Poll& poll) {
    size_t units = 0;
    for (const Part& part : parts) units += part.to - part.from;
    std::atomic<size_t> started = 0;
    Parallel parallel(parts.size(), poll);
    parallel.run(std::min(units / kUnitsPerPart + 1, threads_),
                 [&](const Poll& threads_poll, bool) {
                   TallyWork& work = work_of(started++, threads_poll);
                   parallel.take_tasks([&](size_t task) { count_part(parts[task], work); });
                 });
  }

  void count_part(const Part& part, TallyWork& work) {
    naming_text(part.text->number, [&] { pipeline_.encode(*part.text, part.from, part.to, work); });
    work.count_work(part.to - part.from);
    if (work.words.places() < kMostOwnPlaces) return;
    std::lock_guard lock(mutex_);
    words_.take(work.words);
  }

  TallyWork& work_of(size_t thread, const Poll& poll) {
    std::lock_guard lock(mutex_);
    while (works_.size() <= thread) works_.emplace_back();
    TallyWork& work = works_[thread];
    pipeline_.prepare_without_cache(work);
    work.out = &work.unwanted;
    work.poll = &poll;
    return work;
  }

  Stages stages_;
  TokenList tokens_;
  Pipeline pipeline_;
  size_t threads_;
  std::mutex mutex_;
  std::deque<TallyWork> works_;
  Words words_;
};

}  // namespace isotok
