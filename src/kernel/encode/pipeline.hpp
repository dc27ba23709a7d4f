// The chain of steps for one tokenizer: its stages with its added tokens among them.
#pragma once

#include "encode/stages.hpp"
#include "encode/text.hpp"
#include "steps/detailed_snippets.hpp"

namespace isotok {

// What becomes of a special token that is spelled out in the text, as in isotok/request.py.
enum Specials { kMatch, kSplit, kLiteral };

// The template's ids around a single text.
struct Frame {
  std::vector<Id> before, after;
};

// The memories of one thread. Each is made when it is first needed.
using Memories = std::array<std::optional<Memory>, kLiteral + 1>;

class Pipeline {
 public:
  // `hidden` has the ids that the model must not give under kLiteral.
  Pipeline(const Stages& stages, const TokenList& list, IdSet hidden, size_t cache_bytes)
      : raw_(list, false, stages.kinds),
        normalized_(list, true, stages.kinds),
        cuts_(stages.cuts, list, stages.kinds),
        snippets_(cuts_),
        detailed_(cuts_, normalized_.has_specials()),
        hidden_(std::move(hidden)),
        shared_{cache_bytes, cache_bytes, cache_bytes} {
    raw_.place_at(Stages::kRawTokens);
    snippets_.place_at(Stages::kCache);
    detailed_.place_at(Stages::kCache);
    normalized_.place_at(stages.normalized_tokens());
    auto chain = [&](const Step* cache) {
      return stages.chain(raw_.empty() ? nullptr : &raw_, cache,
                          normalized_.empty() ? nullptr : &normalized_);
    };
    for_ids_ = chain(&snippets_);
    for_details_ = chain(&detailed_);
    without_cache_ = chain(nullptr);
  }
  Pipeline(const Pipeline&) = delete;

  // A special token behind the cache can only tell with details whether it is trusted.
  bool trust_needs_details() const { return normalized_.has_specials(); }

  void prepare(Work& work, Memories& memories, Specials specials, bool details) const {
    set_chain(details ? for_details_ : for_ids_, work);
    work.details = details;
    work.match_specials = specials == kMatch;
    work.hidden = specials == kLiteral && !hidden_.empty() ? &hidden_ : nullptr;
    // Ways that do not differ behind the cache share one.
    bool passes_over = !work.match_specials && normalized_.has_specials();
    const Specials way = work.hidden ? kLiteral : passes_over ? kSplit : kMatch;
    if (!memories[way]) memories[way].emplace(shared_[way]);
    work.memory = &*memories[way];
  }

  // Every word then reaches the last step.
  void prepare_without_cache(Work& work) const { set_chain(without_cache_, work); }

  // Appends the tokens of a part of `text` that starts and ends at its ends or at seams.
  void encode(const Text& text, size_t from, size_t to, Work& work) const {
    if (from == to) return;
    Piece piece = {text.to_utf8(from, to, routines_, work.input.bytes), nullptr, 0};
    piece.edges = (from == 0 ? kStart | kTextStart : 0) | (to == text.size ? kEnd : 0);
    work.trusted = text.trusted;
    work.cursor = {piece.begin(), text.trusted.empty() ? 0 : text.characters_before(from)};
    work.word = 0;
    work.chain[0]->run(piece, work);
    work.chain[Stages::kCache]->flush(work);
  }

  static constexpr size_t kMostTogether = 256;  // texts

  // Encodes whole texts so that their misses wait for the model together, and writes how many ids
  // each has to `lengths`. It knows no `enough` and no trust, and with details no frame.
  void encode_together(std::span<const Text> texts, const Frame* frame, int64_t* lengths,
                       Work& work) const {
    uint32_t bounds[kMostTogether + 1];
    const char* joined = join(texts, bounds, work).data();
    int64_t start = work.out->ids.size();
    work.cursor = {joined, 0};
    work.word = 0;
    for (size_t i = 0; i < texts.size(); ++i) {
      const Piece piece = {{joined + bounds[i], joined + bounds[i + 1]}, nullptr, kWholeText};
      if (frame)
        for (Id id : frame->before) work.put(id);
      if (!piece.text.empty()) work.chain[0]->run(piece, work);
      if (frame)
        for (Id id : frame->after) work.put(id);
      work.mark(piece, lengths[i]);
    }
    work.chain[Stages::kCache]->flush(work);
    for (int64_t& length : std::span(lengths, texts.size()))
      length -= std::exchange(start, int64_t{length});
  }

  // The same for short texts, none empty, with one look into the cache.
  void encode_words(std::span<const Text> words, int64_t* lengths, Work& work) const {
    uint32_t bounds[kMostTogether + 1];
    std::string_view joined = join(words, bounds, work);
    if (raw_.may_occur_in(joined)) return encode_together(words, nullptr, lengths, work);
    snippets_.run_each_whole(joined.data(), bounds, words.size(), lengths, work);
  }

  // A seam is a safe cut that no added token comes near, so that each side can be encoded without
  // the other. Returns one soon after `from`, or `otherwise` if there is none before that.
  size_t next_seam(const Text& text, size_t from, size_t otherwise, Work& work) const {
    const size_t margin = raw_.reach() + 16, stride = 64 + margin;
    for (from = std::max(from, margin); from + margin < otherwise; from += stride) {
      size_t first = text.boundary(from - margin), last = text.boundary(from + stride + margin);
      std::string_view window = text.to_utf8(first, last, routines_, work.input.bytes);
      if (size_t seam = first_seam(window, margin))
        return std::min(first + text.units_in(window.substr(0, seam)), otherwise);
      work.count_work(window.size());
    }
    return otherwise;
  }

 private:
  using Chain = std::vector<const Step*>;

  static void set_chain(const Chain& chain, Work& work) {
    work.chain = chain;
    if (work.drafts.size() < chain.size()) work.drafts.resize(chain.size());
  }

  std::string_view join(std::span<const Text> texts, uint32_t* bounds, Work& work) const {
    Buffer<char>& joined = work.input.bytes;
    joined.clear();
    work.trusted = {};
    work.enough = SIZE_MAX;
    *bounds++ = 0;
    for (const Text& text : texts) {
      text.append_utf8(0, text.size, routines_, joined);
      *bounds++ = joined.size();
    }
    return joined.view();
  }

  size_t first_seam(std::string_view window, size_t from) const {
    uint32_t cuts[Cuts::kWindow + 64];
    for (size_t to; from < window.size(); from = to) {
      to = std::min(from + Cuts::kWindow, window.size());
      for (uint32_t cut : std::span(cuts, cuts_.list(window, from, to, cuts)))
        if (raw_.empty() || raw_.is_clear(window, window.data() + cut)) return cut;
    }
    return 0;
  }

  AddedTokens raw_, normalized_;
  Cuts cuts_;
  Snippets snippets_;
  DetailedSnippets detailed_;
  Chain for_ids_, for_details_, without_cache_;
  IdSet hidden_;
  mutable SharedMemory shared_[kLiteral + 1];
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
