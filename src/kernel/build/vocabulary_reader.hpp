// Reads the vocabulary and merges of a tokenizer.json, which are nearly all of the file.
//
// It only takes what is plainly right, and throws `IrregularJson` at all else. Python reads the
// rest of the file, and all of an irregular one, so it alone words every refusal.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "base/hash.hpp"
#include "build/json_cursor.hpp"

namespace isotok {

// Strings end to end, by number.
struct StringList {
  std::string bytes;
  std::vector<uint32_t> bounds = {0};

  size_t size() const { return bounds.size() - 1; }
  void finish_string() { bounds.push_back(bytes.size()); }
  void finish_list() { bytes.append(sizeof(Block), 0); }  // `hash_bytes` reads past a string
  std::string_view joined(size_t first, size_t count) const {
    return {bytes.data() + bounds[first], bounds[first + count] - bounds[first]};
  }
  std::string_view operator[](size_t number) const { return joined(number, 1); }
};

// Finds a string's number. Its work is bounded, so keys that are built to collide are irregular.
class TokenIndex {
 public:
  explicit TokenIndex(StringList strings)
      : strings_(std::move(strings)), slots_(std::bit_ceil(2 * strings_.size() + 1)) {
    for (uint32_t number = 0; number < strings_.size(); ++number) {
      uint32_t hash = hash_of(strings_[number]);
      Slot* slot = slot_of(strings_[number], hash);
      expect_regular(slot && slot->number == kEmpty);
      *slot = {hash, number};
    }
  }

  const StringList& strings() const { return strings_; }

  std::optional<uint32_t> find(std::string_view text) {
    StringList sought{std::string(text)};
    sought.finish_string();
    sought.finish_list();
    return find(sought[0], hash_of(sought[0]));
  }

  // The number of `text_at(i)` for each `i` below `count`. A group's waits for memory overlap.
  std::vector<uint32_t> find_all(size_t count, auto text_at) {
    std::vector<uint32_t> numbers(count);
    for (size_t first = 0; first < count; first += kGroup) {
      size_t last = std::min(first + kGroup, count);
      for (size_t i = first; i < last; ++i) {
        numbers[i] = hash_of(text_at(i));
        __builtin_prefetch(&slots_[numbers[i] & (slots_.size() - 1)]);
      }
      for (size_t i = first; i < last; ++i) {
        auto found = find(text_at(i), numbers[i]);
        expect_regular(found.has_value());
        numbers[i] = *found;
      }
    }
    return numbers;
  }

 private:
  static constexpr uint32_t kEmpty = ~uint32_t{0};
  static constexpr size_t kGroup = 32, kMostProbes = 200;

  struct Slot {
    uint32_t hash = 0, number = kEmpty;
  };

  static uint32_t hash_of(std::string_view text) {
    return hash_bytes(text, {kOdd, kOdd}) * kOdd >> 32;
  }

  std::optional<uint32_t> find(std::string_view text, uint32_t hash) {
    Slot* slot = slot_of(text, hash);
    return slot && slot->number != kEmpty ? std::optional(slot->number) : std::nullopt;
  }

  Slot* slot_of(std::string_view text, uint32_t hash) {
    for (size_t probe = 0; probe < kMostProbes; ++probe) {
      Slot& slot = slots_[(hash + probe) & (slots_.size() - 1)];
      if (slot.number == kEmpty || (slot.hash == hash && strings_[slot.number] == text))
        return &slot;
    }
    return nullptr;
  }

  StringList strings_;
  std::vector<Slot> slots_;
};

class VocabularyReader {
 public:
  explicit VocabularyReader(std::string_view file) : cursor_(file), copied_(file.data()) {
    expect_regular(file.size() <= UINT32_MAX);
    // Growing would touch twice the pages. Those that stay unused cost nothing.
    for (StringList* list : {&tokens_, &halves_}) list->bytes.reserve(file.size());
    cursor_.each_member([&](const std::string& key) {
      if (key != "model") return cursor_.skip_value();
      cursor_.each_member([&](const std::string& key) {
        if (key == "vocab") return leave_out("{}", has_vocabulary_, [&] { read_vocabulary(); });
        if (key == "merges") return leave_out("[]", has_merges_, [&] { read_merges(); });
        cursor_.skip_value();
      });
    });
    expect_regular(has_vocabulary_);
    rest.append(copied_, file.data() + file.size());
    for (StringList* list : {&tokens_, &halves_}) list->finish_list();
    index.emplace(std::move(tokens_));
    size_t count = halves_.size() / 2;
    merges = {index->find_all(count, [&](size_t i) { return halves_[2 * i]; }),
              index->find_all(count, [&](size_t i) { return halves_[2 * i + 1]; }),
              index->find_all(count, [&](size_t i) { return halves_.joined(2 * i, 2); })};
    for (auto& column : merges)
      for (uint32_t& number : column) number = ids[number];
  }

  std::string rest;                 // the file with an empty vocabulary and no merges
  std::optional<TokenIndex> index;  // of the tokens, which are UTF-8, different and not too long
  std::vector<Id> ids;              // all different, and below `kNoId`
  std::array<std::vector<Id>, 3> merges;  // the left, right and joined token

 private:
  static constexpr size_t kLongestToken = 4096;  // bytes, well within `limits.TOKEN_CHARACTERS`

  void leave_out(std::string_view empty, bool& is_read, auto read) {
    expect_regular(!std::exchange(is_read, true));
    rest.append(copied_, cursor_.place()).append(empty);
    read();
    copied_ = cursor_.place();
  }

  void read_vocabulary() {
    cursor_.each('{', '}', [&] {
      read_string(tokens_);
      std::string_view token = tokens_[ids.size()];
      expect_regular(token.size() <= kLongestToken && utf8::is_valid(token));
      cursor_.take(':');
      ids.push_back(cursor_.natural());
      expect_regular(ids.back() < kNoId);
    });
    std::vector<bool> is_taken(ids.empty() ? 0 : std::ranges::max(ids) + 1);
    for (Id id : ids) {
      expect_regular(!is_taken[id]);
      is_taken[id] = true;
    }
  }

  void read_merges() {
    char spelling = 0;  // the first merge sets it for all
    cursor_.each('[', ']', [&] {
      if (!spelling) spelling = cursor_.peek();
      spelling == '[' ? read_pair() : read_spaced_pair();
    });
  }

  void read_pair() {
    cursor_.take('[');
    read_string(halves_);
    cursor_.take(',');
    read_string(halves_);
    cursor_.take(']');
  }

  void read_spaced_pair() {
    size_t start = halves_.bytes.size();
    cursor_.append_string(halves_.bytes);
    std::string_view pair = std::string_view(halves_.bytes).substr(start);
    size_t space = pair.find(' ');
    expect_regular(space != pair.npos && space == pair.rfind(' ') && !pair.starts_with("#version"));
    halves_.bytes.erase(start + space, 1);
    halves_.bounds.push_back(start + space);
    halves_.finish_string();
  }

  void read_string(StringList& list) {
    cursor_.append_string(list.bytes);
    list.finish_string();
  }

  JsonCursor cursor_;
  const char* copied_;  // what comes before this is in `rest`, or left out
  StringList tokens_, halves_;
  bool has_vocabulary_ = false, has_merges_ = false;
};

}  // namespace isotok
