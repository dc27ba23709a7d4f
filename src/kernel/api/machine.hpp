// A whole tokenizer: every job that runs for each text or id. A binding only converts values.
//
// Its tables come in two parts. The *base* has the normalizer, pre-tokenizer, model and decoder,
// which are large and slow to compile. The *layer* has the added tokens, the template and what a
// class does to decoded text. Machines that differ only in their layers share one base.
//
// A Machine never changes, so any number of threads may use it.
#pragma once

#include "api/table_file.hpp"
#include "decode/stream.hpp"
#include "encode/columns.hpp"

namespace isotok {

struct Base {
  // `table` lies in `owner`.
  Base(std::shared_ptr<const Tables> owner, const Table& table)
      : owner(std::move(owner)),
        table(table),
        stages(table),
        entries(table.child("entries")),
        blanks(table.child("blanks")) {
    if (table.has("decoder")) token_edits.emplace(table.child("decoder"), entries);
  }

  const std::shared_ptr<const Tables> owner;
  const Table& table;
  const Stages stages;
  const Entries entries;
  const CharTable<uint8_t> blanks;
  std::optional<TokenEdits> token_edits;
};

class Machine {
 public:
  static constexpr size_t kCacheBytes = 128 << 20;

  struct Setup {
    std::shared_ptr<const Base> base;
    std::shared_ptr<const Tables> owner;  // of the layer
    const Table* layer;
    // Gives the base compiled without its special entries. See `needs_literal_base`.
    std::function<std::shared_ptr<const Base>()> literal_base = {};
    size_t threads = 1;
    size_t cache_bytes = kCacheBytes;  // for all threads together
    Poll poll = [] {};
  };

  explicit Machine(const Setup& setup) : Machine(setup, setup.layer->child("added")) {}

  // With other added tokens than the layer's. They are copied.
  Machine(const Setup& setup, const Table& added)
      : setup(setup),
        vocabulary(setup.base->entries, setup.base->stages.read_tokens(added)),
        layouts(*setup.layer),
        encoder_(setup.base, *this, special_ids(Entries::kGiven)),
        needs_literal_base_(!special_ids(Entries::kBuiltOn).empty()) {
    if (const Base& base = *setup.base; base.token_edits)
      decoder_.emplace(base.table.child("decoder"), *base.token_edits,
                       setup.layer->child("finishing"), vocabulary);
  }

  // Under kLiteral the model passes over special ids as it runs. Only where BPE's merges start from
  // one or make one would all of its shortcuts be wrong; then it takes other tables.
  bool needs_literal_base() const { return needs_literal_base_; }

  Runner runner(Specials specials) const {
    auto make = [&] {
      require(bool(setup.literal_base), "literal");
      return Encoder(setup.literal_base(), *this, {});
    };
    const Encoder& encoder =
        specials == kLiteral && needs_literal_base_ ? literal_encoder_.get(make) : encoder_;
    return {encoder.pipeline, encoder.pool, setup.threads, setup.poll};
  }

  // Truncates, applies the template and pads.
  Rows encode(const Runner& runner, std::span<const Text> texts, std::span<const Sample> samples,
              const Request& request) const {
    if (!needs_details(runner, texts, request)) {
      // Strings nearly always follow from the ids.
      Rows rows(runner, layouts, texts, samples, request, false);
      auto is_verbatim = [&](Id id) { return vocabulary.may_be_verbatim(id); };
      bool wants_strings = request.columns.has(Column::kTokens);
      if (!wants_strings || std::ranges::none_of(rows.encoded().ids, is_verbatim)) return rows;
    }
    return Rows(runner, layouts, texts, samples, request, true);
  }

  Columns columns(const Rows& rows) const { return {rows, vocabulary, setup.base->blanks}; }

  // For a Batch that gives nothing but ids.
  Options plain_options(bool add_special_tokens, Specials specials) const {
    return {.specials = specials, .frame = &layouts.frame(add_special_tokens)};
  }

  // Fills `counts`, one for each text. It reads no more of a text than it takes to reach `limit`.
  void count(const Runner& runner, std::span<const Text> texts, bool add_special_tokens,
             Specials specials, std::optional<size_t> limit, std::span<size_t> counts) const {
    Options options = plain_options(add_special_tokens, specials);
    options.enough = limit.value_or(SIZE_MAX);
    count(runner, texts, options, counts);
  }

  struct CountedBlock {
    size_t count, end;
  };

  // Counts from `start`, which is 0 or a seam, to the end if the text `ends` here, else to a late
  // seam. Without one, it gets no further than `start`.
  CountedBlock count_block(const Runner& runner, const Text& text, size_t start, bool ends,
                           bool add_special_tokens, Specials specials) const {
    Options options = plain_options(add_special_tokens, specials);
    options.from = std::min(start, text.size);
    options.to = ends ? text.size : late_seam(runner, text, options.from);
    size_t counted = 0;
    if (ends || options.to > options.from) count(runner, {&text, 1}, options, {&counted, 1});
    return {counted, options.to};
  }

  struct Decoded {
    std::string_view text;
    std::string bad_bytes;  // with kStrict: bytes that are no UTF-8, if there were any
  };

  // The results of these lie in `buffers`. This one takes its ids from there too.
  Decoded decode(int options, DecodeBuffers& buffers) const {
    Decoding decoding(decoder(), options, false);
    std::string_view text = decoding.feed(true, buffers);
    return {text, decoding.bad_bytes()};
  }

  // What the decoder alone makes of token strings, as with kLeaveBytes. `token(i)` gives one.
  std::string_view join(size_t count, auto token, DecodeBuffers& buffers) const {
    return Decoding(decoder(), kLeaveBytes, false).join(count, token, buffers);
  }

  std::string_view token_bytes(Id id, DecodeBuffers& buffers) const {
    buffers.text.clear();
    decoder().token_bytes(id, buffers.text, buffers.spare);
    return buffers.text.view();
  }

  // It must not outlast the Machine.
  Stream stream(int options, std::span<const Id> prompt, std::vector<std::string> stops) const {
    return {decoder(), options, prompt, std::move(stops)};
  }

  // Does the normalizer spell a token as nothing, or as another? It then has no definite id.
  bool has_ambiguous_tokens() const {
    const TokenList& added = vocabulary.added;
    auto is_normalized = [&](uint32_t number) { return bool(added.tokens[number].normalized); };
    StringIndex index(added.spellings.view(), is_normalized);
    for (uint32_t i = 0; i < added.tokens.size(); ++i)
      if (is_normalized(i) && (added.spellings[i].empty() || index.find(added.spellings[i]) != i))
        return true;
    return false;
  }

  const Setup setup;
  const Vocabulary vocabulary;
  const Layouts layouts;
  const Pool<DecodeBuffers> decode_buffers = {};

 private:
  struct Encoder {
    Encoder(std::shared_ptr<const Base> chosen, const Machine& machine, IdSet hidden)
        : base(std::move(chosen)),
          pipeline(base->stages, machine.vocabulary.added, std::move(hidden),
                   machine.setup.cache_bytes) {}

    std::shared_ptr<const Base> base;
    Pipeline pipeline;
    Workspaces pool;
  };

  // Details are each token's place and word. The words of a text that came split are known.
  static bool needs_details(const Runner& runner, std::span<const Text> texts,
                            const Request& request) {
    auto has_trust = [](const Text& text) { return !text.trusted.empty(); };
    return request.columns.has(Column::kOffsets) ||
           (request.columns.has(Column::kWordIds) && !request.split_into_words) ||
           (runner.pipeline.trust_needs_details() && std::ranges::any_of(texts, has_trust));
  }

  static void count(const Runner& runner, std::span<const Text> texts, Options options,
                    std::span<size_t> counts) {
    options.only_count = true;
    auto space = runner.pool.borrow();
    Batch(runner, texts, options).encode(*space, space->encoded);
    for (size_t i = 0; i < texts.size(); ++i)
      counts[i] = std::min(space->encoded.length(i), options.enough);
  }

  // One near the end of the text and past `from`, or else `from`.
  static size_t late_seam(const Runner& runner, const Text& text, size_t from) {
    constexpr size_t kTail = 64 << 10;  // in units
    if (text.size - from <= kTail) return from;
    auto space = runner.pool.borrow();
    space->work.poll = &runner.poll;
    size_t seam = runner.pipeline.next_seam(text, text.size - kTail, text.size, space->work);
    return seam == text.size ? from : std::max(seam, from);
  }

  const Decoder& decoder() const {
    require(decoder_.has_value(), "decoder");
    return *decoder_;
  }

  IdSet special_ids(Entries::Flag flag) const {
    IdSet ids;
    for (AddedToken token : vocabulary.added.tokens)
      if (token.special && vocabulary.entries.has(token.id, flag)) ids.add(token.id);
    return ids;
  }

  Encoder encoder_;
  bool needs_literal_base_;
  Lazy<Encoder> literal_encoder_;
  std::optional<Decoder> decoder_;
};

}  // namespace isotok
