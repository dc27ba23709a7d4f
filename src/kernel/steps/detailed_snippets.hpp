// Takes the place of Snippets in calls that want offsets, word ids or token strings.
//
// An entry counts characters and words from the start of its snippet, so a hit adds two numbers to
// each token. That is exact as long as no step loses count of characters. A stretch in which one
// does is run again, whole.
#pragma once

#include "steps/snippets.hpp"

namespace isotok {

class DetailedSnippets final : public CachingStep {
 public:
  // `asks_for_trust`: a special token behind the cache must know its place in the whole text.
  DetailedSnippets(const Cuts& cuts, bool asks_for_trust)
      : CachingStep(cuts), asks_for_trust_(asks_for_trust) {}

  void run(const Piece& piece, Work& work) const override {
    Output& out = *work.out;
    const size_t ids = out.ids.size(), tokens = out.tokens.size();
    const Place start = {work.cursor.move_to(piece.begin()), work.word};
    Place place = start;
    bool is_exact = !asks_for_trust_ || work.trusted.empty();
    if (is_exact)
      cuts_.each_batch(piece.text, work, [&](const uint32_t* bounds, size_t count) {
        return is_exact = look_up({piece, bounds, count}, place, work);
      });
    if (!is_exact) {
      out.ids.resize(ids);
      out.tokens.resize(tokens);
      run_whole(piece, place = start, work);
    }
    work.word = place.word;
    if (!work.has_enough()) work.cursor = {piece.end(), place.character};
  }

  void flush(Work&) const override {}

 private:
  using Entry = DetailCache::Entry;

  using Fields = uint32_t __attribute__((vector_size(sizeof(Token))));

  static constexpr size_t kAtOnce = 4;
  static_assert(kAtOnce * sizeof(Token) <= kSlack);

  struct Place {
    uint32_t character, word;
    bool in_word = false;  // the last word may go on in the next snippet
  };

  // False if a snippet's offsets depend on more than itself.
  bool look_up(const SnippetBatch& batch, Place& place, Work& work) const {
    DetailCache& cache = make_room(work);
    const size_t first_new = cache.entries.size();
    work.found.clear();
    auto miss = [&](std::string_view snippet, uint8_t edges) {
      // Only what began the text may have the offset 0.
      begin_entry({snippet, nullptr, edges}, edges & kTextStart ? 0 : 1, work);
    };
    cache.numbers.look_up(batch.stretch.begin(), batch.bounds, batch.count,
                          batch.tags(cuts_.noticed_edges()), work.answers, miss);
    cache.numbers.settle(work.answers, miss);
    if (cache.numbers.holes()) {
      finish_entries(first_new, work);
      number_entries(first_new, work);
    }
    cache.numbers.spell_out(work.answers, {}, work.found);
    work.answers.clear();
    for (uint32_t number : work.found) __builtin_prefetch(&cache.entries[number]);
    size_t tokens = 0;
    for (uint32_t number : work.found) {
      const Entry& entry = cache.entries[number];
      if (entry.is_shifted) return false;
      __builtin_prefetch(&cache.tokens.tokens[entry.first_token]);
      __builtin_prefetch(&cache.tokens.ids[entry.first_token]);
      tokens += entry.tokens;
    }
    append(work.found, tokens, cache, place, *work.out);
    work.count_work(batch.bounds[batch.count] - batch.bounds[0]);
    return true;
  }

  void run_whole(const Piece& piece, Place& place, Work& work) const {
    DetailCache& cache = make_room(work);
    begin_entry(piece, place.character, work);
    finish_entries(cache.entries.size() - 1, work);
    uint32_t number = cache.entries.size() - 1;
    append({&number, 1}, cache.entries[number].tokens, cache, place, *work.out);
  }

  static DetailCache& make_room(Work& work) {
    DetailCache& cache = work.memory->details;
    if (cache.is_full()) cache.forget();
    if (!cache.numbers.has_room()) cache.numbers.make_room();
    return cache;
  }

  // Until the entry is finished, `first_token` holds the number of its first character.
  void begin_entry(Piece snippet, uint32_t first_character, Work& work) const {
    snippet.origin = work.input.count_characters(snippet.text, first_character);
    uint32_t characters = snippet.span_at(snippet.end() - 1).end - first_character;
    const Buffer<Queue::Word>& words = work.queue.words;
    const size_t first_word = words.size();
    work.origins_shifted = false;
    enqueue(snippet, work);
    bool may_join = cuts_.words_span_cuts() && first_word < words.size();
    work.memory->details.entries.push({.first_token = first_character,
                                       .tokens = 0,
                                       .characters = characters,
                                       .words = uint32_t(words.size() - first_word),
                                       .opens = may_join && words[first_word].known == kNoId,
                                       .closes = may_join && words.back().known == kNoId,
                                       .is_shifted = work.origins_shifted});
  }

  static void finish_entries(size_t first, Work& work) {
    DetailCache& cache = work.memory->details;
    Queue& queue = work.queue;
    run_model(work);
    for (size_t miss = 0; miss + 1 < queue.miss_ends.size(); ++miss) {
      Entry& entry = cache.entries[first + miss];
      size_t first_word = queue.miss_ends[miss];
      size_t from = queue.word_ends[first_word], to = queue.word_ends[queue.miss_ends[miss + 1]];
      uint32_t first_character = std::exchange(entry.first_token, cache.tokens.ids.size() + from);
      entry.tokens = to - from;
      for (Token& token : std::span(&queue.output.tokens[from], to - from)) {
        token.span = {token.span.start - first_character, token.span.end - first_character};
        token.word -= first_word;
        entry.has_surfaces |= token.surface != 0;
      }
    }
    cache.tokens.take(queue.output);
    queue.clear();
  }

  // Each miss has one "id", the number of its entry.
  static void number_entries(size_t first, Work& work) {
    DetailCache& cache = work.memory->details;
    Id numbers[Cache::kBatch + Answer::kMostIds];
    size_t bounds[Cache::kBatch + 1];
    for (size_t i = 0; first + i <= cache.entries.size(); ++i) numbers[i] = first + (bounds[i] = i);
    cache.numbers.fill_holes({numbers, bounds}, work.answers);
  }

  // The entries have `count` tokens in all.
  static void append(std::span<const uint32_t> numbers, size_t count, const DetailCache& cache,
                     Place& end, Output& out) {
    Id* ids = out.ids.room(count);
    Token* tokens = out.tokens.room(count);
    Place place = end;
    for (uint32_t number : numbers) {
      const Entry& entry = cache.entries[number];
      const Id* known_ids = &cache.tokens.ids[entry.first_token];
      const Token* known = &cache.tokens.tokens[entry.first_token];
      place.word -= place.in_word & entry.opens;
      // Most snippets have no more tokens than that, so the branch is no coin toss.
      const Fields shift = {place.character, place.character, place.word, 0};
      size_t done = 0;
      do {
        std::memcpy(ids + done, known_ids + done, kAtOnce * sizeof(Id));
        for (size_t i = 0; i < kAtOnce; ++i)
          tokens[done + i] = std::bit_cast<Token>(load<Fields>(known + done + i) + shift);
      } while ((done += kAtOnce) < entry.tokens);
      if (entry.has_surfaces) [[unlikely]]
        for (size_t i = 0; i < entry.tokens; ++i)
          if (known[i].surface)
            tokens[i].surface = out.add_surface(cache.tokens.surface_of(known[i]));
      ids += entry.tokens;
      tokens += entry.tokens;
      place.character += entry.characters;
      place.word += entry.words;
      place.in_word = entry.words ? entry.closes : place.in_word;
    }
    out.ids.end_at(ids);
    out.tokens.end_at(tokens);
    end = place;
  }

  bool asks_for_trust_;
};

}  // namespace isotok
