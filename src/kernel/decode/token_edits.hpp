// What the decoder does to single tokens, before it joins them.
//
// The kernel runs edits, ByteFallback, more edits, and Fuse or ByteLevel, each of them optional.
#pragma once

#include "base/lazy.hpp"
#include "models/vocabulary.hpp"

namespace isotok {

// Appends `text` with `to` in place of each `from`, up to the end of the last one. Returns the
// rest.
inline std::string_view replace_all(std::string_view text, std::string_view from,
                                    std::string_view to, Buffer<char>& out) {
  for (size_t at; (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size())) {
    out.append(text.substr(0, at));
    out.append(to);
  }
  return text;
}

class Edits {
 public:
  enum Place : uint8_t { kMiddle = 0, kFirst = 1, kLast = 2 };

  explicit Edits(const std::vector<Table>& tables) {
    for (const Table& table : tables) {
      auto from = table.array<char>("old");
      Edit edit = {{from.data(), from.size()},
                   table.text("new"),
                   table.flag("joins"),
                   uint8_t(table.number("places", 15))};
      bool is_text = utf8::is_valid(edit.from);
      require(edit.joins ? is_text || edit.from == "\xFF" : is_text && !from.empty(), "edits");
      notices_last_ |= (edit.places & 3) != edit.places >> 2;
      edits_.push_back(edit);
    }
  }

  bool notices_last() const { return notices_last_; }

  // Edits `text` from `start` on.
  void apply(Buffer<char>& text, size_t start, int place, Buffer<char>& spare) const {
    for (const Edit& edit : edits_) {
      if (!(edit.places >> place & 1)) continue;
      std::string_view token = text.view().substr(start), rest = token;
      spare.clear();
      if (!edit.joins) {
        rest = replace_all(token, edit.from, edit.to, spare);
        if (rest.size() == token.size()) continue;
      } else if (token.starts_with(edit.from)) {
        rest.remove_prefix(edit.from.size());
      } else {
        spare.append(edit.to);
      }
      spare.append_padded(rest);
      text.resize(start);
      text.append_padded(spare.view());
    }
  }

 private:
  // Replaces `from` by `to`. If it `joins`, it removes the prefix `from` or else puts `to` in
  // front.
  struct Edit {
    std::string_view from, to;
    bool joins;
    uint8_t places;  // a bit for each combination of kFirst and kLast
  };

  std::vector<Edit> edits_;
  bool notices_last_ = false;
};

class TokenEdits {
 public:
  // What each entry of the model gives in mid-text, so that most tokens are only copied.
  struct Middles {
    OwnStrings strings;
    std::vector<Id> fallback_bytes;
  };

  TokenEdits(const Table& table, const Entries& entries)
      : late(table.list("late")),
        is_spaced(table.flag("is_spaced")),
        has_eager_bytes(table.flag("has_eager_bytes")),
        early_(table.list("early")),
        has_byte_fallback_(table.flag("has_byte_fallback")),
        byte_of_symbol_(table.array<int16_t>("byte_of_symbol")),
        entries_(entries) {}

  // The joined tokens are then bytes that need not be UTF-8.
  bool is_byte_level() const { return !byte_of_symbol_.empty(); }

  // Appends the token as it is before the `late` edits. True if that is a byte of ByteFallback.
  bool prepare(std::string_view token, Buffer<char>& out, Buffer<char>& spare) const {
    const size_t start = out.size();
    if (is_byte_level() && append_bytes(token, out)) return false;
    out.append(token);
    if (!has_byte_fallback_) return false;
    early_.apply(out, start, Edits::kMiddle, spare);
    int byte = byte_in(out.view().substr(start));
    if (byte < 0) return false;
    out.resize(start);
    out.push(byte);
    return true;
  }

  const Middles& middles() const {
    return middles_.get([&] {
      Middles made;
      Buffer<char> spare;
      Buffer<char>& bytes = made.strings.bytes;
      for (Id id = 0; id < entries_.strings.size(); ++id) {
        size_t start = bytes.size();
        require(utf8::is_valid(entries_.strings[id]), "entries");
        if (prepare(entries_.strings[id], bytes, spare))
          made.fallback_bytes.push_back(id);
        else
          late.apply(bytes, start, Edits::kMiddle, spare);
        made.strings.close();
      }
      return made;
    });
  }

  const Edits late;
  const bool is_spaced;        // there is no decoder, so spaces join the tokens
  const bool has_eager_bytes;  // `late` treats a run of fallback bytes character by character

 private:
  // False if the token is not all in the symbols that stand for bytes.
  bool append_bytes(std::string_view token, Buffer<char>& out) const {
    char* to = out.room(token.size());
    for (const char* at = token.data(); at < token.data() + token.size();) {
      char32_t symbol = utf8::next(at);
      if (symbol >= byte_of_symbol_.size() || byte_of_symbol_[symbol] < 0) return false;
      *to++ = byte_of_symbol_[symbol];
    }
    out.end_at(to);
    return true;
  }

  // The byte of a token such as `<0x41>`, or less than 0. Rust also reads `+4` as a number.
  static int byte_in(std::string_view token) {
    if (token.size() != 6 || !token.starts_with("<0x") || token[5] != '>') return -1;
    auto digit = [](char c) {
      if (c >= '0' && c <= '9') return c - '0';
      return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -256;
    };
    return (token[3] == '+' ? 0 : 16 * digit(token[3])) + digit(token[4]);
  }

  Edits early_;
  bool has_byte_fallback_;
  std::span<const int16_t> byte_of_symbol_;
  const Entries& entries_;
  Lazy<Middles> middles_;
};

}  // namespace isotok
