// From the options of isotok.h to a job, and from its rows to the arrays of isotok.h.
#pragma once

#include "api/windows.hpp"
#include "bindings/c/boundary.hpp"

namespace isotok::c {

constexpr uint32_t kRowFlags = 2 * ISOTOK_PAD_RIGHT - 1;
constexpr uint32_t kBatchFlags = kRowFlags | ISOTOK_INT32 | ISOTOK_FLAT;

inline bool has(const isotok_options* options, uint32_t flag) {
  return options && options->flags & flag;
}

inline Call call_of(const isotok_options* stated, uint32_t known_flags) {
  const isotok_options options = stated ? *stated : isotok_options{};
  const uint32_t flags = options.flags;
  check_flags(flags, known_flags);
  Call call = {.for_embedding = flags & ISOTOK_EMBEDDING || options.prompt_name,
               .literal = bool(flags & ISOTOK_LITERAL),
               .add_special_tokens = !(flags & ISOTOK_NO_TEMPLATE),
               .truncate_left = either(flags, ISOTOK_TRUNCATE_LEFT, ISOTOK_TRUNCATE_RIGHT),
               .pad_left = either(flags, ISOTOK_PAD_LEFT, ISOTOK_PAD_RIGHT)};
  if (auto is_first = either(flags, ISOTOK_TRUNCATE_FIRST, ISOTOK_TRUNCATE_SECOND))
    call.strategy = *is_first ? Request::kOnlyFirst : Request::kOnlySecond;
  if (options.prompt_name) call.task = options.prompt_name;
  if (options.max_length) call.max_length = options.max_length;
  if (options.pad_length) call.pad_length = options.pad_length;
  if (options.pad_id) call.pad_id = *options.pad_id;
  return call;
}

inline isotok_status encode(const Exported& exported, const Input& input, bool is_pair,
                            const isotok_options* options, isotok_encoding& out) {
  out.size = out.truncated = 0;
  Call call = call_of(options, kRowFlags);
  // As in Python, where only an embedding model takes an empty second text for one.
  call.has_pairs = is_pair && (call.for_embedding || !input.second.empty());
  const std::pair<Column, void*> arrays[] = {{Column::kIds, out.ids},
                                             {Column::kAttention, out.attention_mask},
                                             {Column::kTypeIds, out.type_ids},
                                             {Column::kSequenceIds, out.sequence_ids},
                                             {Column::kWordIds, out.word_ids}};
  for (auto [column, array] : arrays)
    if (array) call.columns.add(column);
  if (out.offsets) call.columns.add(Column::kOffsets);

  Job job = exported.job_for(call);
  const Tensors tensors(job, {&input, 1}, Tensors::kOneRow);
  const Row& row = tensors.rows.all()[0];
  out.size = tensors.width();
  out.truncated = !tensors.rows.truncated_samples().empty();
  if (out.size > out.capacity) return report(ISOTOK_TOO_SMALL, "the arrays are too small");
  for (auto [column, array] : arrays)
    if (array) tensors.write(column, row, static_cast<uint32_t*>(array));
  if (out.offsets) {
    const bool in_utf16 = has(options, ISOTOK_UTF16_OFFSETS);
    UnitCursor cursors[] = {{input.first, in_utf16}, {input.second, in_utf16}};
    tensors.write_offsets(row, cursors, 0, out.offsets);
  }
  return ISOTOK_OK;
}

class OwnBatch : public isotok_batch {
 public:
  OwnBatch(const Tensors& tensors, const isotok_options* options) : isotok_batch{} {
    rows = tensors.rows.all().size();
    width = tensors.width();
    for (const Row& row : tensors.rows.all()) {
      if (tensors.size_of(row) > kMostTokens - size) out_of_memory();
      size += tensors.size_of(row);
    }
    has(options, ISOTOK_INT32) ? fill<int32_t>(tensors) : fill<int64_t>(tensors);
  }

  void add_offsets() {
    places_.resize(2 * (size + rows));
    offsets = places_.data();
    spans = offsets + 2 * size;
  }

 private:
  // Any start fits an int32_t, and no size in bytes overflows.
  static constexpr size_t kMostTokens = std::min<size_t>(INT32_MAX, SIZE_MAX / 64);

  template <class T>
  void fill(const Tensors& tensors) {
    memory_.resize((3 * size + rows) * sizeof(T));
    T* next = reinterpret_cast<T*>(memory_.data());
    auto fill_column = [&](Column column) {
      T* first = next;
      for (const Row& row : tensors.rows.all()) {
        tensors.write(column, row, next);
        next += tensors.size_of(row);
      }
      return first;
    };
    ids = fill_column(Column::kIds);
    attention_mask = fill_column(Column::kAttention);
    type_ids = fill_column(Column::kTypeIds);
    starts = next;
    size_t start = 0;
    for (const Row& row : tensors.rows.all()) {
      *next++ = T(start);
      start += tensors.size_of(row);
    }
  }

  Buffer<char> memory_;
  Buffer<uint32_t> places_;
};

inline Tensors::Shape shape_of(const isotok_options* options) {
  return has(options, ISOTOK_FLAT) ? Tensors::kFlat : Tensors::kPadded;
}

inline std::unique_ptr<OwnBatch> encode_batch(const Exported& exported,
                                              std::span<const Input> inputs, bool are_pairs,
                                              const isotok_options* options) {
  Call call = call_of(options, kBatchFlags);
  call.has_pairs = are_pairs;
  Job job = exported.job_for(call);
  const Tensors tensors(job, inputs, shape_of(options));
  auto batch = std::make_unique<OwnBatch>(tensors, options);
  batch->truncated = tensors.rows.truncated_samples().size();
  return batch;
}

inline std::unique_ptr<OwnBatch> encode_windows(const Exported& exported, std::string_view text,
                                                size_t overlap, const isotok_options* options) {
  const Call call = call_of(options, kBatchFlags);
  Job job = exported.job_for(call);
  const Windows windows(job, text, overlap);
  const Tensors tensors(job, windows.inputs, shape_of(options));
  auto batch = std::make_unique<OwnBatch>(tensors, options);
  batch->add_offsets();
  UnitCursor cursor(text, has(options, ISOTOK_UTF16_OFFSETS));
  uint32_t *offsets = batch->offsets, *spans = batch->spans;
  for (const Row& row : tensors.rows.all()) {
    tensors.write_offsets(row, {&cursor, 1}, windows.start_of(row), offsets);
    offsets += 2 * tensors.size_of(row);
    const Span span = cursor.units_of(windows.span_of(tensors, row));
    *spans++ = span.start;
    *spans++ = span.end;
  }
  return batch;
}

}  // namespace isotok::c
