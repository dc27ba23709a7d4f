// The steps that tokenizers share if they differ only in added tokens and template.
#pragma once

#include "models/bpe.hpp"
#include "models/unigram.hpp"
#include "models/wordpiece.hpp"
#include "steps/added_tokens.hpp"
#include "steps/clusters.hpp"
#include "steps/longest_rule.hpp"
#include "steps/normal_form.hpp"
#include "steps/patterns.hpp"
#include "steps/rewrite.hpp"

namespace isotok {

// A chain has these places: raw added tokens, the cache, the normalizer's steps, normalized added
// tokens, the pre-tokenizer's steps, and the model.
class Stages {
 public:
  static constexpr size_t kRawTokens = 0, kCache = 1;

  explicit Stages(const Table& table) : Stages(table, make_model(table.child("model"))) {}

  Stages(const Table& table, std::unique_ptr<Step> last)
      : cuts(table.child("cuts")), kinds(table.child("kinds")), steps_(2) {
    for (const Table& step : table.list("normalizer")) steps_.push_back(make_step(step));
    normalized_tokens_ = steps_.size();
    steps_.emplace_back();
    for (const Table& step : table.list("pre_tokenizer")) steps_.push_back(make_step(step));
    steps_.push_back(std::move(last));
    require(steps_.size() <= 256, "steps");
    for (size_t i = 0; i < steps_.size(); ++i)
      if (steps_[i]) steps_[i]->place_at(i);
  }

  size_t size() const { return steps_.size(); }
  size_t normalized_tokens() const { return normalized_tokens_; }

  // A place that is left empty leads on to the next.
  std::vector<const Step*> chain(const Step* raw, const Step* cache, const Step* normalized) const {
    std::vector<const Step*> chain;
    for (const auto& step : steps_) chain.push_back(step.get());
    chain[kRawTokens] = raw;
    chain[kCache] = cache;
    chain[normalized_tokens_] = normalized;
    for (size_t i = chain.size() - 1; i--;)
      if (!chain[i]) chain[i] = chain[i + 1];
    return chain;
  }

  // Reads a table of added tokens, and spells each as the normalizer does.
  TokenList read_tokens(const Table& table) const {
    Strings contents(table.child("contents"));
    contents.require_text();
    auto tokens = table.array<AddedToken>("tokens", contents.size());
    TokenList list = {{tokens.begin(), tokens.end()}, {}, {}};
    Collector collector(list.spellings.bytes);
    std::vector<const Step*> normalizer = chain(nullptr, nullptr, &collector);
    Work work;
    work.chain = normalizer;
    work.drafts.resize(size());
    for (size_t i = 0; i < tokens.size(); ++i) {
      require(tokens[i].id != kNoId, "tokens");
      list.contents.add(contents[i]);
      if (tokens[i].normalized && !contents[i].empty())
        normalizer[0]->run({list.contents[i], nullptr, kWholeText}, work);
      else
        list.spellings.bytes.append(contents[i]);
      list.spellings.close();
    }
    return list;
  }

  const Table& cuts;
  const CharTable<uint8_t> kinds;

 private:
  struct Collector final : Step {
    explicit Collector(Buffer<char>& text) : text(text) {}
    void run(const Piece& piece, Work&) const override { text.append(piece.text); }

    Buffer<char>& text;
  };

  static std::unique_ptr<Step> make_step(const Table& table) {
    std::string_view kind = table.text("kind");
    if (kind == "rewrite") return std::make_unique<Rewrite>(table);
    if (kind == "spell_bytes") return std::make_unique<SpellBytes>(table);
    if (kind == "prepend") return std::make_unique<Prepend>(table);
    if (kind == "strip") return std::make_unique<Strip>(table);
    if (kind == "normal_form") return std::make_unique<NormalForm>(table);
    if (kind == "clusters") return std::make_unique<Clusters>(table);
    if (kind == "longest_rule") return std::make_unique<LongestRule>(table);
    if (kind == "replace") return std::make_unique<Replace>(table);
    require(kind == "split", "kind");
    return std::make_unique<Split>(table);
  }

  static std::unique_ptr<Step> make_model(const Table& table) {
    std::string_view kind = table.text("kind");
    if (kind == "bpe") return std::make_unique<Bpe>(table);
    if (kind == "wordpiece") return std::make_unique<WordPiece>(table);
    if (kind == "unigram") return std::make_unique<Unigram>(table);
    require(kind == "wordlevel", "kind");
    return std::make_unique<WordLevel>(table);
  }

  std::vector<std::unique_ptr<Step>> steps_;
  size_t normalized_tokens_;
};

}  // namespace isotok
