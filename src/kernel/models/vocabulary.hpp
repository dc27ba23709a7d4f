// Tokens and their ids, in both directions.
#pragma once

#include <optional>

#include "base/hash.hpp"
#include "base/lazy.hpp"
#include "base/system.hpp"
#include "steps/added_tokens.hpp"

namespace isotok {

// Finds the number of a string. Of equal strings, it finds the last.
class StringIndex {
 public:
  StringIndex(const Strings& strings, auto counts)
      : strings_(strings), slots_(std::bit_ceil(2 * strings.size() + 1), kVacant) {
    for (uint32_t number = 0; number < strings.size(); ++number)
      if (counts(number)) slots_[slot_of(strings[number])] = number;
  }

  std::optional<uint32_t> find(std::string_view text) const {
    std::string padded = std::string(text).append(16, '\0');
    uint32_t number = slots_[slot_of({padded.data(), text.size()})];
    return number == kVacant ? std::nullopt : std::optional(number);
  }

 private:
  static constexpr uint32_t kVacant = UINT32_MAX;

  size_t slot_of(std::string_view text) const {
    for (size_t slot = hash_bytes(text, seed_);; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == kVacant || strings_[slots_[slot]] == text) return slot;
    }
  }

  Strings strings_;
  std::vector<uint32_t> slots_;
  Block seed_ = {random_number(), random_number()};
};

// The model's own entries, by id.
class Entries {
 public:
  enum Flag : uint8_t {
    kPresent = 1,
    kGiven = 2,     // the model can give it for some text, and it is not unk
    kBuiltOn = 4,   // tables and cuts were compiled on that, so it cannot simply be hidden
    kVerbatim = 8,  // as a token, it is spelled as the text was
  };

  explicit Entries(const Table& table)
      : strings(table.child("strings")),
        flags(table.array<uint8_t>("flags", strings.size())),
        repeated(table.array<Id>("repeated")) {
    require(strings.size() <= kNoId && all_below(repeated, strings.size()), "repeated");
  }

  bool has(Id id, Flag flag = kPresent) const { return id < flags.size() && flags[id] & flag; }

  std::optional<Id> find(std::string_view token) const {
    auto make = [&] { return StringIndex(strings, [&](Id id) { return has(id); }); };
    return index_.get(make).find(token);
  }

  const Strings strings;
  const std::span<const uint8_t> flags;
  const std::span<const Id> repeated;  // those whose string has a later id too

 private:
  Lazy<StringIndex> index_;
};

// The model's entries with the added tokens over them.
class Vocabulary {
 public:
  Vocabulary(const Entries& entries, TokenList list) : entries(entries), added(std::move(list)) {
    size_ = entries.strings.size();
    for (uint32_t number = 0; number < added.tokens.size(); ++number) {
      Id id = added.tokens[number].id;
      by_id_.push_back(uint64_t{id} << 32 | number);
      added_ids_.add(id);
      size_ = std::max<size_t>(size_, id + 1);
    }
    std::ranges::sort(by_id_);
  }

  // One more than the largest id.
  size_t size() const { return size_; }

  // The token's place in `added`.
  std::optional<uint32_t> added_number(Id id) const {
    if (!added_ids_.contains(id)) return std::nullopt;
    return uint32_t(std::ranges::lower_bound(by_id_, uint64_t{id + 1} << 32)[-1]);
  }

  // The string that the decoder gets.
  std::optional<std::string_view> token_of(Id id) const {
    if (auto number = added_number(id)) return added.spellings[*number];
    return entries.has(id) ? std::optional(entries.strings[id]) : std::nullopt;
  }

  // The string of a token that encoding gave, unless that was verbatim.
  std::string_view string_of(Id id) const {
    return entries.has(id) ? entries.strings[id] : token_of(id).value_or("");
  }

  // Can its string be another than `string_of`?
  bool may_be_verbatim(Id id) const {
    auto number = added_number(id);
    if (entries.has(id, Entries::kVerbatim)) return true;
    if (!number) return false;
    AddedToken token = added.tokens[*number];
    return token.lstrip || token.rstrip || added.spellings[*number] != string_of(id);
  }

  std::optional<Id> id_of(std::string_view token) const {
    auto number = find_added(token);
    return number ? std::optional<Id>(Id(added.tokens[*number].id)) : entries.find(token);
  }

  // Decoding skips a token for its string, not its id.
  bool is_special(std::string_view token) const {
    auto number = find_added(token);
    return number && added.tokens[*number].special;
  }

  const Entries& entries;
  const TokenList added;

 private:
  std::optional<uint32_t> find_added(std::string_view content) const {
    auto make = [&] { return StringIndex(added.contents.view(), [](uint32_t) { return true; }); };
    return by_content_.get(make).find(content);
  }

  size_t size_;
  IdSet added_ids_;
  std::vector<uint64_t> by_id_;  // an id above its token's number
  Lazy<StringIndex> by_content_;
};

}  // namespace isotok
