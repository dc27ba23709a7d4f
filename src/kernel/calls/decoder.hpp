// Turns ids into bytes.
//
// What the decoders make of a token in mid-text is in a table. Only the first and last token, and
// runs of fallback bytes, go through the edits when they are decoded.
#pragma once

#include "base/table.hpp"

namespace isotok {

class Edits {
 public:
  enum Place : uint8_t { kFirst = 1, kLast = 2 };

  explicit Edits(const Table& table) {
    for (const Table& edit : table.list("edits")) {
      auto from = edit.array<char>("old");
      edits_.push_back({{from.data(), from.size()},
                        edit.text("new"),
                        edit.flag("joins"),
                        uint8_t(edit.number("places", 15))});
      require(edits_.back().joins || !from.empty(), "edits");
    }
  }

  bool empty() const { return edits_.empty(); }

  void apply(std::string_view token, int place, Buffer<char>& out) const {
    std::string text(token);
    for (const Edit& edit : edits_) {
      if (!(edit.places >> place & 1)) continue;
      if (edit.joins)
        text = text.starts_with(edit.from) ? text.substr(edit.from.size())
                                           : std::string(edit.to) + text;
      else
        replace_all(text, edit);
    }
    out.append(text);
  }

 private:
  // Replaces `from` by `to`. If it `joins`, it removes the prefix `from` or else puts `to` in
  // front.
  struct Edit {
    std::string_view from, to;
    bool joins;
    uint8_t places;  // a bit for each combination of kFirst and kLast
  };

  static void replace_all(std::string& text, const Edit& edit) {
    std::string result;
    size_t done = 0;
    for (size_t at; (at = text.find(edit.from, done)) != text.npos; done = at + edit.from.size())
      result.append(text, done, at - done).append(edit.to);
    if (done) text = result.append(text, done);
  }

  std::vector<Edit> edits_;
};

class Decoder {
 public:
  explicit Decoder(const Table& table)
      : edits_(table),
        unedited_(table.child("unedited")),
        middle_(table.child("middle")),
        flags_(table.array<uint16_t>("flags", middle_.size())) {
    require(unedited_.size() == middle_.size(), "unedited");
  }

  // `ids` is used up.
  void decode(std::span<Id> ids, bool skip_special, Buffer<char>& out) const {
    const uint16_t skipped = kUnused | (skip_special ? kSpecial : 0);
    size_t count = 0;
    for (Id id : ids) ids[count] = id, count += id < flags_.size() && !(flags_[id] & skipped);

    auto place = [&](size_t from, size_t to) {
      return (from == 0 ? Edits::kFirst : 0) | (to == count ? Edits::kLast : 0);
    };
    for (size_t i = 0; i < count;) {
      if (flags_[ids[i]] & kByte) [[unlikely]] {
        std::string run;
        size_t from = i;
        for (; i < count && flags_[ids[i]] & kByte; ++i) run.push_back(flags_[ids[i]] >> 8);
        if (utf8::is_valid(run))
          edits_.apply(run, place(from, i), out);
        else
          for (; from < i; ++from) edits_.apply("\uFFFD", place(from, from + 1), out);
      } else if ((i == 0 || i + 1 == count) && !edits_.empty()) [[unlikely]] {
        edits_.apply(unedited_[ids[i]], place(i, i + 1), out), ++i;
      } else {
        put(middle_[ids[i++]], out);
      }
    }
  }

 private:
  // With kByte, the byte itself is in the upper half.
  enum Flag : uint16_t { kUnused = 1, kSpecial = 2, kByte = 4 };

  static void put(std::string_view token, Buffer<char>& out) {
    char* to = out.room(token.size());
    std::memcpy(to, token.data(), 16);
    if (token.size() > 16) [[unlikely]]
      std::memcpy(to, token.data(), token.size());
    out.end_at(to + token.size());
  }

  Edits edits_;
  Strings unedited_, middle_;
  std::span<const uint16_t> flags_;
};

}  // namespace isotok
