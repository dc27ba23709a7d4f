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

  // A short stretch is put off, so that the misses of many wait for the model together.
  void run(const Piece& piece, Work& work) const override {
    if (piece.text.size() > kShortStretch || work.enough != SIZE_MAX || is_in_doubt(work)) {
      flush(work);
      return run_at_once(piece, work);
    }
    cuts_.each_batch(piece, work,
                     [&](const SnippetBatch& batch) { return ask(batch, work), true; });
    work.put_off.push({piece, work.answers.size()});
    if (!is_worth_waiting(work.memory->details, work)) flush(work);
  }

  void flush(Work& work) const override {
    if (work.put_off.empty()) return;
    const std::optional tokens = fill_holes(work);
    if (!tokens) work.clear_answers();
    size_t done = 0;
    for (const auto& [piece, answers, id, ids] : work.put_off) {
      if (ids) {
        work.end_text(piece, *ids);
      } else if (id != kNoId) {
        work.emit_added(id, piece);
      } else if (tokens) {
        Place place = start_of(piece, work);
        append({&work.answers[done], answers - done}, &work.goes_on[done], *tokens, place,
               *work.out);
        finish(piece, place, work);
        done = answers;
      } else {
        run_at_once(piece, work);
      }
    }
    work.clear_answers();
    work.put_off.clear();
  }

 private:
  static constexpr size_t kShortStretch = 8 << 10;  // in bytes

  // An entry is kept in the place of ids. It has its head, then its tokens with their ids in the
  // place of surfaces, and then each surface behind its size.
  using Fields = Answer::Four;
  static constexpr size_t kFields = 4, kAtOnce = 3;
  static constexpr uint32_t kHasSurface = 1u << 31;  // beside an id
  static_assert(sizeof(Token) == sizeof(Fields) && sizeof(SnippetHead) == sizeof(Fields));

  struct Place {
    uint32_t character, word;
    bool in_word = false;  // the last word may go on in the next snippet
  };

  struct Miss {
    // Only what began the text may have the offset 0.
    void operator()(std::string_view snippet, uint8_t edges) const {
      step.begin_entry({snippet, nullptr, edges}, edges & kTextStart ? 0 : 1, work);
    }

    const DetailedSnippets& step;
    Work& work;
  };

  bool is_in_doubt(const Work& work) const { return asks_for_trust_ && !work.trusted.empty(); }

  static Place start_of(const Piece& stretch, Work& work) {
    return {work.cursor.move_to(stretch.begin()), work.word};
  }

  static void finish(const Piece& stretch, Place end, Work& work) {
    work.word = end.word;
    if (!work.has_enough()) work.cursor = {stretch.end(), end.character};
  }

  void run_at_once(const Piece& piece, Work& work) const {
    Output& out = *work.out;
    const size_t ids = out.ids.size(), tokens = out.tokens.size();
    const Place start = start_of(piece, work);
    Place place = start;
    bool is_exact = !is_in_doubt(work);
    if (is_exact)
      cuts_.each_batch(piece, work, [&](const SnippetBatch& batch) {
        ask(batch, work);
        const bool is_last = batch.bounds[batch.count] == piece.text.size();
        if (is_last || work.enough != SIZE_MAX || !is_worth_waiting(work.memory->details, work))
          is_exact = spell_out(place, work);
        return is_exact;
      });
    if (!is_exact) {
      out.ids.resize(ids);
      out.tokens.resize(tokens);
      run_whole(piece, place = start, work);
    }
    finish(piece, place, work);
  }

  // Appends an answer for each snippet, which may be a hole.
  void ask(const SnippetBatch& batch, Work& work) const {
    Cache& cache = work.memory->details;
    if (work.answers.empty() && !cache.has_room()) cache.make_room();
    cache.look_up(batch.stretch.begin(), batch.bounds, batch.count,
                  batch.tags(cuts_.noticed_edges()), work.answers, Miss{*this, work});
    for (const Answer& answer : std::span(work.answers).last(batch.count))
      __builtin_prefetch(entry_of(answer));
    batch.is_inner ? work.goes_on.append(batch.is_inner, batch.count)
                   : work.goes_on.repeat(false, batch.count);
    work.count_work(batch.bounds[batch.count] - batch.bounds[0]);
  }

  // The number of tokens in all answers, or none if a snippet's offsets depend on more than itself.
  std::optional<size_t> fill_holes(Work& work) const {
    Cache& cache = work.memory->details;
    const uint32_t word = work.word;  // the model counts with it too
    cache.settle(work.answers, Miss{*this, work});
    if (cache.holes()) cache.fill_holes(finish_entries(work), work.answers);
    work.queue.clear();
    work.word = word;
    size_t tokens = 0;
    uint32_t flags = 0;
    for (const Answer& answer : work.answers) {
      const auto head = load<SnippetHead>(entry_of(answer));
      tokens += head.tokens, flags |= head.flags;
    }
    return flags & SnippetHead::kIsShifted ? std::nullopt : std::optional(tokens);
  }

  // False if the stretch must be run whole.
  bool spell_out(Place& place, Work& work) const {
    const std::optional tokens = fill_holes(work);
    if (tokens) append(work.answers, work.goes_on.data(), *tokens, place, *work.out);
    work.clear_answers();
    return tokens.has_value();
  }

  void run_whole(const Piece& piece, Place& place, Work& work) const {
    begin_entry(piece, place.character, work);
    const Answer answer = Answer::of(finish_entries(work)[0]);
    work.queue.clear();
    const bool goes_on = false;
    append({&answer, 1}, &goes_on, load<SnippetHead>(entry_of(answer)).tokens, place, *work.out);
  }

  // A head alone fits in an answer.
  static const uint32_t* entry_of(const Answer& answer) {
    return answer.has_ids() ? answer.ids : answer.elsewhere().data();
  }

  // Until the entry is finished, `tokens` holds the number of its first character.
  void begin_entry(Piece snippet, uint32_t first_character, Work& work) const {
    snippet.origin = work.input.count_characters(snippet.text, first_character);
    uint32_t characters = snippet.span_at(snippet.end() - 1).end - first_character;
    const Buffer<Queue::Word>& words = work.queue.words;
    const size_t first_word = words.size();
    work.origins_shifted = false;
    enqueue(snippet, work);
    uint32_t flags = work.origins_shifted * SnippetHead::kIsShifted;
    if (cuts_.words_span_cuts() && first_word < words.size())
      flags |= (words[first_word].known == kNoId) * SnippetHead::kOpens |
               (words.back().known == kNoId) * SnippetHead::kCloses;
    work.heads.push({first_character, characters, uint32_t(words.size() - first_word), flags});
  }

  static MissedIds finish_entries(Work& work) {
    Queue& queue = work.queue;
    run_model(work);
    work.found.clear();
    for (size_t miss = 0, first_word = 0; miss < work.heads.size(); ++miss) {
      const size_t end_word = queue.miss_ends[miss + 1];
      const size_t from = queue.word_ends[first_word], to = queue.word_ends[end_word];
      write_entry(work.heads[miss], first_word, queue.output, from, to, work.found);
      queue.miss_ends[miss + 1] = work.found.size();
      first_word = end_word;
    }
    work.heads.clear();
    return {work.found.data(), queue.miss_ends.data()};
  }

  static void write_entry(SnippetHead head, uint32_t first_word, const Output& made, size_t from,
                          size_t to, Buffer<uint32_t>& entries) {
    const uint32_t first_character = std::exchange(head.tokens, to - from);
    const Fields shift = {first_character, first_character, first_word, 0};
    uint32_t *entry = entries.room((1 + to - from) * kFields), *end = entry + kFields;
    for (size_t i = from; i < to; ++i, end += kFields) {
      const Fields fields = load<Fields>(&made.tokens[i]) - shift;
      std::memcpy(end, &fields, sizeof fields);
      end[3] = made.ids[i] | (fields[3] ? kHasSurface : 0);
      head.flags |= (fields[3] != 0) * SnippetHead::kHasSurfaces;
    }
    std::memcpy(entry, &head, sizeof head);
    entries.end_at(end);
    for (size_t i = from; head.flags & SnippetHead::kHasSurfaces && i < to; ++i) {
      if (!made.tokens[i].surface) continue;
      const std::string_view surface = made.surface_of(made.tokens[i]);
      entries.push(surface.size());
      entries.repeat(0, fields_for(surface.size()));
      std::memcpy(entries.end() - fields_for(surface.size()), surface.data(), surface.size());
    }
  }

  static size_t fields_for(size_t bytes) { return (bytes + 3) / 4; }

  // The entries have at most `count` tokens in all.
  static void append(std::span<const Answer> answers, const bool* goes_on, size_t count, Place& end,
                     Output& out) {
    Id* ids = out.ids.room(count);
    Token* tokens = out.tokens.room(count);
    Place place = end;
    for (const Answer& answer : answers) {
      const uint32_t* entry = entry_of(answer);
      const auto head = load<SnippetHead>(entry);
      place.word -= (place.in_word & head.flags & SnippetHead::kOpens) | *goes_on++;
      const Fields shift = {place.character, place.character, place.word, 0};
      // Most snippets have no more tokens than `kAtOnce`, so the branch is no coin toss.
      size_t done = 0;
      do {
        for (size_t i = done; i < done + kAtOnce; ++i) {
          const uint32_t* known = entry + kFields * std::min<size_t>(i + 1, head.tokens);
          ids[i] = known[3];
          tokens[i] = std::bit_cast<Token>((load<Fields>(known) + shift) & Fields{~0u, ~0u, ~0u});
        }
      } while ((done += kAtOnce) < head.tokens);
      if (head.flags & SnippetHead::kHasSurfaces) [[unlikely]]
        add_surfaces(entry + kFields * (1 + head.tokens), {ids, head.tokens}, tokens, out);
      ids += head.tokens;
      tokens += head.tokens;
      place.character += head.characters;
      place.word += head.words;
      place.in_word = head.words ? head.flags & SnippetHead::kCloses : place.in_word;
    }
    out.ids.end_at(ids);
    out.tokens.end_at(tokens);
    end = place;
  }

  static void add_surfaces(const uint32_t* surface, std::span<Id> ids, Token* tokens, Output& out) {
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!(ids[i] & kHasSurface)) continue;
      ids[i] ^= kHasSurface;
      tokens[i].surface = out.add_surface({reinterpret_cast<const char*>(surface + 1), *surface});
      surface += 1 + fields_for(*surface);
    }
  }

  bool asks_for_trust_;
};

}  // namespace isotok
