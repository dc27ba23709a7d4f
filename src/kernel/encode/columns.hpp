// Writes out a row, one column at a time.
#pragma once

#include "encode/rows.hpp"
#include "models/vocabulary.hpp"

namespace isotok {

class Columns {
 public:
  // `blanks` marks the characters that offsets lose.
  Columns(const Rows& rows, const Vocabulary& vocabulary, const CharTable<uint8_t>& blanks)
      : rows_(rows),
        encoded_(rows.encoded()),
        request_(rows.request),
        vocabulary_(vocabulary),
        blanks_(blanks) {}

  // For a column of numbers. `out` has `repeat(value, count)` and `copy(ids)`; -1 stands for none.
  void write(Column column, const Row& row, auto& out) const {
    each_stretch(
        row, [&](size_t count) { out.repeat(of_padding(column, row), count); },
        [&](const Layout::Slot& slot, std::string_view) { out.repeat(of_slot(column, slot), 1); },
        [&](const Layout::Slot& slot, Range tokens) {
          if (column == Column::kIds)
            out.copy(std::span<const Id>(&encoded_.ids[tokens.from], tokens.size()));
          else if (column == Column::kWordIds)
            write_words(rows_.samples[row.sample].sides[slot.side], tokens, out);
          else
            out.repeat(of_slot(column, slot), tokens.size());
        });
  }

  // Calls `put(span)` for each token.
  void each_offset(const Row& row, auto put) const {
    each_stretch(
        row,
        [&](size_t count) {
          while (count--) put(Span{});
        },
        [&](const Layout::Slot&, std::string_view) { put(Span{}); },
        [&](const Layout::Slot& slot, Range tokens) {
          for (size_t i = tokens.from; i < tokens.to; ++i)
            put(slot.trim_count ? trimmed(i, slot, i == tokens.from) : encoded_.tokens[i].span);
        });
  }

  // Calls `known(id)` for a token whose string is `Vocabulary::string_of(id)`, and `spelled(text)`
  // for any other.
  void each_string(const Row& row, auto known, auto spelled) const {
    each_stretch(
        row,
        [&](size_t count) {
          while (count--) spelled(request_.pad_token);
        },
        [&](const Layout::Slot&, std::string_view name) { spelled(name); },
        [&](const Layout::Slot&, Range tokens) {
          for (size_t i = tokens.from; i < tokens.to; ++i)
            surface(i).empty() ? known(encoded_.ids[i]) : spelled(surface(i));
        });
  }

 private:
  // Where the caller has split the text, each of `texts` is a word.
  void write_words(Range texts, Range tokens, auto& out) const {
    if (!request_.split_into_words) {
      for (size_t i = tokens.from; i < tokens.to; ++i) out.repeat(encoded_.tokens[i].word, 1);
      return;
    }
    const int64_t* ends = &encoded_.bounds[texts.from + 1];
    size_t word = std::upper_bound(ends, ends + texts.size(), int64_t(tokens.from)) - ends;
    for (size_t done = tokens.from; done < tokens.to; ++word) {
      size_t end = std::min<size_t>(ends[word], tokens.to);
      out.repeat(word, end - done);
      done = end;
    }
  }

  void each_stretch(const Row& row, auto padding, auto special, auto text) const {
    size_t pads = rows_.padded_size(row) - row.size;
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
      case Column::kTypeIds: return request_.pad_type_id;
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

  std::string_view surface(size_t token) const {
    return encoded_.tokens.empty() ? "" : encoded_.surface_of(encoded_.tokens[token]);
  }

  // Moves the ends inward by the blanks in the token's string, never past each other.
  Span trimmed(size_t token, const Layout::Slot& slot, bool is_first) const {
    Span span = encoded_.tokens[token].span;
    uint32_t seen = 0, leading = 0, trailing = 0;
    std::string_view text = surface(token);
    if (text.empty()) text = vocabulary_.string_of(encoded_.ids[token]);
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
  const Vocabulary& vocabulary_;
  const CharTable<uint8_t>& blanks_;
};

}  // namespace isotok
