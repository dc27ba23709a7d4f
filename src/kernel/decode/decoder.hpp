// A tokenizer's decoder, with all that its class does to ids before and to text after.
#pragma once

#include "decode/text_edits.hpp"

namespace isotok {

// The bits of a call's options, as in isotok/request.py.
enum DecodeOption {
  kSkipSpecial = 1,
  kCleanUp = 2,
  kStrict = 4,       // bytes that are no UTF-8 are noted
  kKeepPrompt = 8,   // see `Decoder::prompt_bounds`
  kLeaveBytes = 16,  // the caller replaces bytes that are no UTF-8, so the result may hold some
};

class Decoder {
 public:
  enum Flag : uint8_t { kUnused = 1, kSpecial = 2, kByte = 4, kAdded = 8 };

  // `own` is the decoder's table, and `finishing` the class's.
  Decoder(const Table& own, const TokenEdits& token_edits, const Table& finishing,
          const Vocabulary& vocabulary)
      : token_edits(token_edits),
        vocabulary(vocabulary),
        prompt_bounds(finishing.array<Id>("prompt_bounds")),
        groups_ids(finishing.flag("groups_ids")),
        blank_id(finishing.id("blank_id")),
        refuses_unknown_ids(finishing.flag("refuses_unknown_ids")) {
    require(prompt_bounds.empty() || prompt_bounds.size() == 2, "prompt_bounds");
    auto add = [&](const std::vector<Table>& tables, std::vector<TextEdit>& edits) {
      for (const Table& table : tables) edits.emplace_back(table);
    };
    add(own.list("joined"), own_edits_);
    plain_edits_ = cleaning_edits_ = own_edits_;
    add(finishing.list("clean_up"), cleaning_edits_);
    add(finishing.list("fixes"), cleaning_edits_);
    add(finishing.list("fixes"), plain_edits_);
  }

  std::span<const TextEdit> text_edits(int options) const {
    return options & kCleanUp ? cleaning_edits_ : plain_edits_;
  }
  std::span<const TextEdit> own_text_edits() const { return own_edits_; }

  // By id. A token without flags is one of the `middles`.
  std::span<const uint8_t> flags() const {
    return flags_.get([&] {
      const Entries& entries = vocabulary.entries;
      std::vector<uint8_t> flags(vocabulary.size(), kUnused);
      for (Id id = 0; id < entries.flags.size(); ++id) flags[id] = entries.has(id) ? 0 : kUnused;
      for (Id id : token_edits.middles().fallback_bytes) flags[id] |= kByte;
      auto special = [&](std::string_view token) {
        return kSpecial * vocabulary.is_special(token);
      };
      for (Id id : entries.repeated) flags[id] |= special(entries.strings[id]);
      for (AddedToken token : vocabulary.added.tokens)
        flags[token.id] = kAdded | special(*vocabulary.token_of(token.id));
      return flags;
    });
  }

  // The string of a token that kSkipSpecial skips.
  std::optional<std::string_view> special_token(Id id) const {
    return id < flags().size() && flags()[id] & kSpecial ? vocabulary.token_of(id) : std::nullopt;
  }

  // Appends the bytes that a token stands for in mid-text.
  void token_bytes(Id id, Buffer<char>& out, Buffer<char>& spare) const {
    auto token = vocabulary.token_of(id);
    if (!token) refuse("no token has the id ", id);
    size_t start = out.size();
    if (!token_edits.prepare(*token, out, spare) && !token_edits.is_spaced)
      token_edits.late.apply(out, start, Edits::kMiddle, spare);
  }

  const TokenEdits& token_edits;
  const Vocabulary& vocabulary;
  // Ids that start with the first of these lose all before the second when specials are skipped.
  const std::span<const Id> prompt_bounds;
  const bool groups_ids;  // as in CTC, a run of one id counts once, and `blank_id` not at all
  const Id blank_id;
  const bool refuses_unknown_ids;

 private:
  std::vector<TextEdit> own_edits_, plain_edits_, cleaning_edits_;
  Lazy<std::vector<uint8_t>> flags_;
};

}  // namespace isotok
