// The rows of a job, written into arrays as its recipe wants them.
#pragma once

#include "api/exported.hpp"
#include "api/unit_offsets.hpp"

namespace isotok {

class Tensors {
 public:
  enum Shape { kOneRow, kPadded, kFlat };

  // The Machine pads only as it writes, so the job's request can still be given a width here.
  Tensors(Job& job, std::span<const Input> inputs, Shape shape)
      : rows(job.encode(inputs)),
        job_(job),
        inputs_(inputs),
        columns_(job.machine.columns(rows)),
        filler_(job.recipe.filler) {
    Request& request = job.request;
    request.pad = shape != kFlat;
    if (shape == kFlat && (job.call.pad_length || filler_.length))
      refuse("these rows are padded to a length, so they cannot be flat");
    if (shape == kFlat) return;
    if (request.pad_id == kNoId && !job.call.pad_id && (shape == kPadded || job.call.pad_length))
      refuse("cannot pad, as this tokenizer has no padding token; name an id to pad with");
    request.pad_length = width_ = allowed_width(shape);
    request.pad_multiple = 1;
  }

  size_t width() const { return width_; }
  size_t size_of(const Row& row) const { return rows.padded_size(row); }

  template <class T>
  void write(Column column, const Row& row, T* out) const {
    Writer<T> writer = {out};
    columns_.write(column, row, writer);
    const Range tokens = tokens_of(row);
    if (const size_t kept = ending_of(row); kept && column == Column::kIds)
      std::ranges::copy(job_.recipe.ending.last(kept), out + tokens.to - kept);
    if (row.size >= filler_.length) return;
    const size_t missing = filler_.length - row.size;
    T* filled = out + (job_.request.pad_left ? tokens.from - missing : tokens.to);
    if (column == Column::kIds) std::fill_n(filled, missing, filler_.id);
    if (column == Column::kAttention) std::fill_n(filled, missing, filler_.is_attended);
  }

  // Calls `put(place, side, characters)` for each token of the row that stands for some of a text.
  void each_offset(const Row& row, auto put) const {
    const Recipe& recipe = job_.recipe;
    const uint32_t skipped = utf8::count(recipe.before);
    const bool has_tail = !recipe.after.empty() || recipe.joins_pairs;
    const uint32_t end = has_tail ? skipped + utf8::count(inputs_[row.sample].first) : UINT32_MAX;
    const Range tokens = tokens_of(row);
    const size_t last = tokens.to - ending_of(row);
    auto slot = row.layout->slots.begin();
    size_t place = 0, slot_start = tokens.from;
    auto size_of_slot = [&] {
      return slot->side == Layout::kSpecial ? 1 : row.tokens[slot->side].size();
    };
    columns_.each_offset(row, [&](Span span) {
      const size_t at = place++;
      if (at < tokens.from || at >= last) return;
      for (; at >= slot_start + size_of_slot(); ++slot) slot_start += size_of_slot();
      if (slot->side == 1 && job_.call.has_pairs) put(at, 1, span);
      if (slot->side == 0 && span.start < end && (span.end > skipped || !skipped))
        put(at, 0,
            Span{std::max(span.start, skipped) - skipped, std::min(span.end, end) - skipped});
    });
  }

  // Two for each token. `cursors` walk the row's texts, the first of which starts at `start`.
  void write_offsets(const Row& row, std::span<UnitCursor> cursors, uint32_t start,
                     uint32_t* out) const {
    std::fill_n(out, 2 * size_of(row), 0);
    each_offset(row, [&](size_t place, size_t side, Span characters) {
      const Span units = cursors[side].units_of({start + characters.start, start + characters.end});
      out[2 * place] = units.start;
      out[2 * place + 1] = units.end;
    });
  }

  const Rows rows;

 private:
  template <class T>
  struct Writer {
    T* next;

    void repeat(int64_t value, size_t count) { next = std::fill_n(next, count, T(value)); }
    void copy(std::span<const Id> ids) { next = std::copy(ids.begin(), ids.end(), next); }
  };

  size_t allowed_width(Shape shape) const {
    size_t needed = filler_.length;
    for (const Row& row : rows.all()) needed = std::max(needed, size_of(row));
    const std::span<const uint32_t> widths = job_.recipe.widths;
    size_t allowed = job_.call.pad_length.value_or(widths.empty() ? needed : widths.back());
    for (size_t width : widths)
      if (!job_.call.pad_length && width >= needed) return width;
    if (needed > allowed && (shape == kPadded || job_.call.for_embedding))
      refuse("a row takes ", needed, " ids, which is more than the ", allowed, " to pad to");
    return std::max(needed, allowed);
  }

  // Where they lie among the padding.
  Range tokens_of(const Row& row) const {
    const size_t from = job_.request.pad_left ? size_of(row) - row.size : 0;
    return {from, from + row.size};
  }

  size_t ending_of(const Row& row) const {
    return row.size == job_.request.max_length ? std::min(job_.recipe.ending.size(), row.size) : 0;
  }

  const Job& job_;
  const std::span<const Input> inputs_;
  const Columns columns_;
  const Recipe::Filler filler_;
  size_t width_ = 0;
};

}  // namespace isotok
