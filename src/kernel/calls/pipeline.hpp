// The chain of steps for one tokenizer, and the memory that threads borrow to run it.
#pragma once

#include <atomic>

#include "calls/text.hpp"
#include "models/bpe.hpp"
#include "models/unigram.hpp"
#include "models/wordpiece.hpp"
#include "steps/added_tokens.hpp"
#include "steps/chunks.hpp"
#include "steps/clusters.hpp"
#include "steps/longest_rule.hpp"
#include "steps/normal_form.hpp"
#include "steps/patterns.hpp"
#include "steps/rewrite.hpp"

namespace isotok {

class Pipeline {
 public:
  static constexpr size_t kMostThreads = 256;

  // With a `sink` in place of a model, the table's last step is a Chunks that only finds seams:
  // no cache stands between the text and the sink.
  explicit Pipeline(const Table& table, std::unique_ptr<Step> sink = nullptr) {
    require(!table.list("steps").empty() && table.list("steps").size() <= 256, "steps");
    for (const Table& step : table.list("steps")) steps_.push_back(make_step(step));
    Step* last = steps_.back().get();
    require(sink ? !!dynamic_cast<Chunks*>(last) : !!dynamic_cast<Model*>(last), "last step");
    if (sink) steps_.insert(steps_.end() - 1, std::move(sink));
    for (size_t i = 0; i < steps_.size(); ++i) {
      steps_[i]->link(i, i + 1 < steps_.size() ? steps_[i + 1].get() : nullptr);
      auto* chunks = dynamic_cast<Chunks*>(steps_[i].get());
      require(!(chunks && chunks_), "chunks");
      if (chunks) chunks_ = chunks, added_ = dynamic_cast<AddedTokens*>(steps_[0].get());
    }
  }

  ~Pipeline() {
    for (auto& idle : idle_) delete idle.load();
  }

  struct GiveBack {
    const Pipeline* owner;
    void operator()(Work* work) const {
      work->shed_large_buffers();
      for (auto& idle : owner->idle_)
        if (Work* vacant = nullptr; idle.compare_exchange_strong(vacant, work)) return;
      delete work;
    }
  };

  // There is no lock, so a fork at any moment leaves the child a usable pipeline.
  std::unique_ptr<Work, GiveBack> borrow_work() const {
    for (auto& idle : idle_)
      if (Work* work = idle.load() ? idle.exchange(nullptr) : nullptr) return {work, {this}};
    return {new Work(steps_.size()), {this}};
  }

  // Appends the tokens of a part of `text` that starts and ends at its ends or at seams.
  void encode(const Text& text, size_t from, size_t to, Work& work) const {
    if (from == to) return;
    Piece piece = {text.to_utf8(from, to, routines_, work.input.bytes), nullptr, 0};
    piece.edges = (from == 0 ? kStart | kTextStart : 0) | (to == text.size ? kEnd : 0);
    if (work.details) {
      work.input.count_characters(piece.text);
      piece.origin = work.input.origin.data();
    }
    work.word = 0, work.longest_text = std::max(work.longest_text, piece.text.size());
    try {
      steps_[0]->run(piece, work);
      if (!work.details) steps_[0]->flush(work);
    } catch (...) {
      if (work.cache.holes()) work.cache.forget();
      work.queue.clear();
      throw;
    }
  }

  // A seam is a safe cut that no added token comes near, so that each side can be encoded without
  // the other. Returns one soon after `from`, or `otherwise` if there is none before that.
  size_t next_seam(const Text& text, size_t from, size_t otherwise, Work& work) const {
    const size_t margin = (added_ ? added_->reach() : 0) + 16, stride = 64 + margin;
    for (from = std::max(from, margin); chunks_ && from + margin < otherwise; from += stride) {
      size_t first = text.boundary(from - margin), last = text.boundary(from + stride + margin);
      std::string_view window = text.to_utf8(first, last, routines_, work.input.bytes);
      if (size_t seam = first_seam(window, margin))
        return std::min(first + text.units_in(window.substr(0, seam)), otherwise);
      work.count_work(window.size());
    }
    return otherwise;
  }

 private:
  static std::unique_ptr<Step> make_step(const Table& table) {
    std::string_view kind = table.text("kind");
    if (kind == "added_tokens") return std::make_unique<AddedTokens>(table);
    if (kind == "chunks") return std::make_unique<Chunks>(table);
    if (kind == "rewrite") return std::make_unique<Rewrite>(table);
    if (kind == "spell_bytes") return std::make_unique<SpellBytes>(table);
    if (kind == "prepend") return std::make_unique<Prepend>(table);
    if (kind == "strip") return std::make_unique<Strip>(table);
    if (kind == "normal_form") return std::make_unique<NormalForm>(table);
    if (kind == "clusters") return std::make_unique<Clusters>(table);
    if (kind == "longest_rule") return std::make_unique<LongestRule>(table);
    if (kind == "replace") return std::make_unique<Replace>(table);
    if (kind == "split") return std::make_unique<Split>(table);
    if (kind == "bpe") return std::make_unique<Bpe>(table);
    if (kind == "wordpiece") return std::make_unique<WordPiece>(table);
    if (kind == "unigram") return std::make_unique<Unigram>(table);
    require(kind == "wordlevel", "kind");
    return std::make_unique<WordLevel>(table);
  }

  size_t first_seam(std::string_view window, size_t from) const {
    uint32_t cuts[Chunks::kWindow + 64];
    for (size_t to; from < window.size(); from = to) {
      to = std::min(from + Chunks::kWindow, window.size());
      for (uint32_t cut : std::span(cuts, chunks_->list_cuts(window, from, to, cuts)))
        if (!added_ || added_->is_clear(window, window.data() + cut)) return cut;
    }
    return 0;
  }

  std::vector<std::unique_ptr<Step>> steps_;
  const AddedTokens* added_ = nullptr;
  const Chunks* chunks_ = nullptr;
  const vector::Routines& routines_ = vector::chosen();
  mutable std::array<std::atomic<Work*>, kMostThreads> idle_{};
};

}  // namespace isotok
