// The symbols that BPE starts from: one for each byte, or one for each character.
#pragma once

#include "steps/step.hpp"

namespace isotok {

class Alphabet {
 public:
  Alphabet(const Table& table, size_t symbol_count)
      : bytes_(table.array<uint32_t>("bytes", 256)),
        byte_widths_(table.array<uint8_t>("byte_widths", 256)),
        no_unk_(table.text("no_unk")),
        unk_(table.number("unk", symbol_count - 1)),
        fuse_unk_(table.flag("fuse_unk")),
        complete_(table.flag("complete")) {
    require(all_below(bytes_, symbol_count), "bytes");
    for (const Table& characters : table.list("characters"))
      require(all_below(characters_.emplace_back(characters).values(), symbol_count), "characters");
    require(of_bytes() || characters_.size() == 4, "characters");
    for (uint32_t byte = 0; byte < 0x80; ++byte)
      ascii_in_order_ &= of_bytes() && bytes_[byte] == byte + 1;
  }

  bool of_bytes() const { return characters_.empty(); }
  uint32_t byte_symbol(uint8_t byte) const { return bytes_[byte]; }

  // The format measures a byte by the UTF-8 length of the symbol that spells it.
  uint8_t byte_width(uint8_t byte) const { return byte_widths_[byte]; }

  // True if no part of `text` is dropped or becomes unk.
  bool covers(std::string_view text) const {
    if (complete_) return true;
    if (of_bytes()) return has_bytes(text);
    for (const char* at = text.data(); at < text.data() + text.size();)
      if (!characters_[0].next(at)) return false;
    return true;
  }

  bool is_short_ascii(std::string_view text) const {
    return ascii_in_order_ && utf8::is_short_ascii(text);
  }

  // Writes `kShortAscii` symbols in any case.
  static uint32_t* spell_short_ascii(std::string_view text, uint32_t* symbols) {
    const auto bytes = load<std::array<uint8_t, utf8::kShortAscii>>(text.data());
    for (size_t i = 0; i < bytes.size(); ++i) symbols[i] = bytes[i] + 1;
    return symbols + text.size();
  }

  // Writes at most one symbol for each byte, and returns their end. `work.numbers` gets the length
  // that the format gives each.
  uint32_t* spell(std::string_view text, uint32_t* symbols, Work& work) const {
    work.numbers.clear();
    Writer out{symbols, work.numbers.room(text.size())};
    if (of_bytes())
      for (uint8_t byte : text) out.put(bytes_[byte], byte_widths_[byte]);
    else
      spell_characters(text, out);
    return out.symbols;
  }

 private:
  struct Writer {
    uint32_t *symbols, *widths;

    void put(uint32_t symbol, uint32_t width) {
      *symbols = symbol, *widths = width;
      symbols += symbol != 0, widths += symbol != 0;
    }
  };

  bool has_bytes(std::string_view text) const {
    return std::ranges::all_of(text, [&](uint8_t byte) { return bytes_[byte]; });
  }

  // An unk is written only at the next known character, so fallback bytes overtake it.
  void spell_characters(std::string_view text, Writer& out) const {
    const char *begin = text.data(), *end = begin + text.size();
    uint32_t unk_width = 0;
    auto flush_unk = [&] {
      if (unk_width) out.put(unk_, std::exchange(unk_width, 0));
    };
    for (const char* at = begin; at < end;) {
      const char* start = at;
      char32_t c = utf8::next(at);
      if (uint32_t symbol = characters_[(start > begin) + 2 * (at == end)][c]) {
        flush_unk(), out.put(symbol, at - start);
      } else if (has_bytes({start, at})) {
        for (uint8_t byte : std::span(start, at)) out.put(bytes_[byte], 1);
      } else {
        if (!no_unk_.empty()) refuse(no_unk_);
        if (!fuse_unk_) flush_unk();
        unk_width += at - start;
      }
    }
    flush_unk();
  }

  std::span<const uint32_t> bytes_;  // with characters, these are the fallback
  std::span<const uint8_t> byte_widths_;
  std::vector<CharTable<uint32_t>> characters_;  // plain, with prefix, with suffix, with both
  std::string_view no_unk_;                      // the error, if the unk token is named but missing
  uint32_t unk_;
  bool fuse_unk_, complete_;
  bool ascii_in_order_ = true;  // the symbol of an ASCII byte is one more than the byte
};

}  // namespace isotok
