// Writes out a row, one column at a time.
#pragma once

#include "calls/rows.hpp"

namespace isotok {

enum class Column {
  kIds,
  kTypeIds,
  kAttention,
  kSpecialMask,
  kOffsets,
  kWordIds,
  kSequenceIds,
  kTokens
};

class Columns {
 public:
  // `spellings` has the string of each id, and `blanks` marks the characters that offsets lose.
  Columns(const Rows& rows, const Request& request, const Strings& spellings,
          const CharTable<uint8_t>& blanks)
      : rows_(rows),
        encoded_(rows.encoded),
        request_(request),
        spellings_(spellings),
        blanks_(blanks) {}

  // One number for each token, or two for offsets. -1 stands for None.
  void write(Column column, const Row& row, int64_t* out) const {
    size_t width = column == Column::kOffsets ? 2 : 1;
    auto repeat = [&](size_t count, int64_t value) {
      out = std::fill_n(out, width * count, value);
    };
    each_stretch(
        row, [&](size_t count) { repeat(count, of_padding(column, row)); },
        [&](const Layout::Slot& slot, std::string_view) { repeat(1, of_slot(column, slot)); },
        [&](const Layout::Slot& slot, Range tokens) {
          if (column == Column::kIds)
            out = std::copy_n(&encoded_.ids[tokens.from], tokens.size(), out);
          else if (column == Column::kWordIds)
            for (size_t i = tokens.from; i < tokens.to; ++i) *out++ = encoded_.tokens[i].word;
          else if (column == Column::kOffsets)
            for (size_t i = tokens.from; i < tokens.to; ++i) {
              Span span = trimmed(i, slot, i == tokens.from);
              *out++ = span.start, *out++ = span.end;
            }
          else
            repeat(tokens.size(), of_slot(column, slot));
        });
  }

  void each_string(const Row& row, auto put) const {
    each_stretch(
        row,
        [&](size_t count) {
          while (count--) put(request_.pad_token);
        },
        [&](const Layout::Slot&, std::string_view name) { put(name); },
        [&](const Layout::Slot&, Range tokens) {
          for (size_t i = tokens.from; i < tokens.to; ++i) put(spelling(i));
        });
  }

 private:
  void each_stretch(const Row& row, auto padding, auto special, auto text) const {
    size_t pads = rows_.padded_size(row) - row.size();
    if (request_.pad_left) padding(pads);
    for (size_t i = 0; i < row.layout->slots.size(); ++i) {
      const Layout::Slot& slot = row.layout->slots[i];
      slot.side == Layout::kSpecial ? special(slot, row.layout->names[i])
                                    : text(slot, row.tokens[slot.side]);
    }
    if (!request_.pad_left) padding(pads);
  }

  int64_t of_padding(Column column, const Row& row) const {
    switch (column) {
      case Column::kIds: return request_.pad_id;
      case Column::kSpecialMask: return 1;
      case Column::kWordIds: return -1;
      case Column::kSequenceIds: return row.layout->pad_sequence_id;
      default: return 0;
    }
  }

  static int64_t of_slot(Column column, const Layout::Slot& slot) {
    switch (column) {
      case Column::kIds: return slot.id;
      case Column::kTypeIds: return slot.type_id;
      case Column::kAttention: return 1;
      case Column::kSpecialMask: return slot.side == Layout::kSpecial;
      case Column::kWordIds: return -1;
      case Column::kSequenceIds: return slot.sequence_id;
      default: return 0;
    }
  }

  std::string_view spelling(size_t token) const {
    auto [start, end] = encoded_.tokens[token].surface;
    if (start < end) return encoded_.surfaces.view().substr(start, end - start);
    return encoded_.ids[token] < spellings_.size() ? spellings_[encoded_.ids[token]] : "";
  }

  // Moves the ends inward by the blanks in the token's string, never past each other.
  Span trimmed(size_t token, const Layout::Slot& slot, bool is_first) const {
    Span span = encoded_.tokens[token].span;
    if (!slot.trim_count) return span;
    uint32_t seen = 0, leading = 0, trailing = 0;
    std::string_view text = spelling(token);
    text = text.substr(0, utf8::valid_length(text));
    for (const char* at = text.data(); at < text.data() + text.size(); ++seen) {
      bool blank = blanks_.next(at);
      leading += blank && leading == seen;
      trailing = blank ? trailing + 1 : 0;
    }
    for (uint32_t i = 0, trims = slot.trims; i < slot.trim_count; ++i, trims >>= 2) {
      bool spared = (trims & 1 && span.start == 0) || (trims & 2 && is_first);
      if (!(spared && leading == 1)) span.start = std::min(span.start + leading, span.end);
      if (trailing <= span.end) span.end = std::max(span.end - trailing, span.start);
    }
    return span;
  }

  const Rows& rows_;
  const Encoded& encoded_;
  const Request& request_;
  const Strings& spellings_;
  const CharTable<uint8_t>& blanks_;
};

}  // namespace isotok
