// A request of isotok/request.py, read once, and the calls that answer it.
#pragma once

#include "bindings/python/machine.hpp"

namespace isotok {

class PyEncoder {
 public:
  // Python keeps `machine` alive.
  PyEncoder(const PyMachine& machine, nb::handle asked)
      : machine_(machine.machine),
        objects_(*machine.objects),
        request_(request_of(asked)),
        runner_(machine.runner(request_.specials)) {
    for (nb::handle name : asked.attr("columns")) {
      if (utf8_of(name) == "packed_offsets") {
        packed_offsets_ = nb::borrow(name);
        request_.columns.add(Column::kOffsets);
        continue;
      }
      Column column = column_named(name);
      columns_.emplace_back(column, nb::borrow(name));
      request_.columns.add(column);
    }
    if (field<bool>(asked, "arrays")) arrays_.emplace();
  }

  nb::dict batch(nb::handle texts, nb::handle pairs, nb::handle trusted) const {
    Inputs inputs(texts, pairs, request_.split_into_words);
    if (!trusted.is_none()) inputs.trust(trusted);
    Rows rows = encode(inputs.texts, inputs.samples, inputs.units());
    nb::dict result;
    for (const auto& [column, name] : columns_)
      result[name] = is_array(column) ? as_array(rows, column) : as_untracked_lists(rows, column);
    for (nb::handle column : result.values())
      if (PyList_CheckExact(column.ptr()))
        for (nb::handle row : nb::borrow<nb::list>(column)) PyObject_GC_Track(row.ptr());
    if (packed_offsets_.is_valid()) result[packed_offsets_] = packed_offsets(rows);
    ListWriter samples(rows.all().size(), objects_);
    for (const Row& row : rows.all()) samples.repeat(row.sample, 1);
    result["samples"] = samples.list;
    ListWriter truncated(rows.truncated_samples().size(), objects_);
    for (size_t sample : rows.truncated_samples()) truncated.repeat(sample, 1);
    result["truncated"] = truncated.list;
    if (!trusted.is_none()) result["passed_over_special"] = rows.encoded().passed_over_special;
    return result;
  }

  // The columns of one text: its row of each, or an array that has that row.
  nb::dict single(nb::handle object) const {
    Text text = text_of(object, 0);
    Rows rows = encode({&text, 1}, kOneText, text.size);
    nb::dict result;
    for (const auto& [column, name] : columns_)
      if (PyDict_SetItem(result.ptr(), name.ptr(), of_single(rows, column).ptr()))
        throw nb::python_error();
    return result;
  }

  // Only the first column of `single`.
  nb::object first(nb::handle object) const {
    Text text = text_of(object, 0);
    return of_single(encode({&text, 1}, kOneText, text.size), columns_.at(0).first);
  }

 private:
  static constexpr Sample kOneText[] = {{{{0, 1}, {}}, false}};

  Rows encode(std::span<const Text> texts, std::span<const Sample> samples, size_t units) const {
    return without_gil(units, [&] { return machine_.encode(runner_, texts, samples, request_); });
  }

  bool is_array(Column column) const { return arrays_ && column <= Column::kOffsets; }

  nb::object of_single(const Rows& rows, Column column) const {
    if (is_array(column)) return as_array(rows, column);
    ListWriter out(rows.padded_size(rows.all()[0]), objects_);
    fill(out, rows, rows.all()[0], column);
    return std::move(out.list);
  }

  nb::object as_array(const Rows& rows, Column column) const {
    size_t count = rows.all().size(), least = count ? SIZE_MAX : 0, most = 0;
    for (const Row& row : rows.all()) {
      least = std::min(least, rows.padded_size(row));
      most = std::max(most, rows.padded_size(row));
    }
    if (least != most)
      refuse("rows of ", least, " to ", most,
             " tokens do not make an array; use padding, and truncation if needed");
    bool has_pairs = column == Column::kOffsets;
    Arrays::Writer out =
        arrays_->make(has_pairs ? nb::make_tuple(count, most, 2) : nb::make_tuple(count, most));
    auto put_pair = [&](Span span) {
      *out.next++ = span.start;
      *out.next++ = span.end;
    };
    Columns columns = machine_.columns(rows);
    for (const Row& row : rows.all())
      has_pairs ? columns.each_offset(row, put_pair) : columns.write(column, row, out);
    return std::move(out.array);
  }

  // Making a batch sets Python's collector off many times, and it would walk the rows each time.
  nb::object as_untracked_lists(const Rows& rows, Column column) const {
    ListWriter all(rows.all().size(), objects_);
    for (const Row& row : rows.all()) {
      ListWriter out(rows.padded_size(row), objects_);
      PyObject_GC_UnTrack(out.list.ptr());
      fill(out, rows, row, column);
      all.put(std::move(out.list));
    }
    return std::move(all.list);
  }

  nb::object packed_offsets(const Rows& rows) const {
    ListWriter out(rows.all().size(), objects_);
    for (const Row& row : rows.all()) {
      PyObject* bytes = PyBytes_FromStringAndSize(nullptr, rows.padded_size(row) * sizeof(Span));
      if (!bytes) throw nb::python_error();
      out.put(bytes);
      auto* next = reinterpret_cast<Span*>(PyBytes_AsString(bytes));
      machine_.columns(rows).each_offset(row, [&](Span span) { *next++ = span; });
    }
    return std::move(out.list);
  }

  void fill(ListWriter& out, const Rows& rows, const Row& row, Column column) const {
    Columns columns = machine_.columns(rows);
    if (column == Column::kOffsets) {
      columns.each_offset(row, [&](Span span) { out.put(objects_.span(span)); });
    } else if (column == Column::kTokens) {
      for (Range tokens : row.tokens)
        for (size_t i = tokens.from; i < tokens.to; ++i)
          objects_.prefetch_string(rows.encoded().ids[i]);
      columns.each_string(
          row, [&](Id id) { out.put(objects_.string_of(id, machine_.vocabulary)); },
          [&](std::string_view text) { out.put(new_string(text)); });
    } else {
      columns.write(column, row, out);
    }
  }

  static Column column_named(nb::handle name) {
    static constexpr std::string_view kNames[] = {
        "input_ids",      "token_type_ids", "attention_mask", "special_tokens_mask",
        "offset_mapping", "word_ids",       "sequence_ids",   "tokens"};
    auto found = std::ranges::find(kNames, utf8_of(name));
    if (found == std::end(kNames)) refuse("there is no column ", utf8_of(name));
    return Column(found - kNames);
  }

  template <class T>
  static T field(nb::handle request, const char* name) {
    nb::object value = request.attr(name);
    if constexpr (std::is_same_v<T, bool>) return bool(nb::bool_(value));
    if (T result; nb::try_cast(value, result)) return result;
    refuse(name, " cannot be ", nb::repr(value).c_str());
  }

  static Request request_of(nb::handle asked) {
    std::string strategy = field<std::string>(asked, "strategy");
    auto max_length = field<std::optional<size_t>>(asked, "max_length");
    return {.specials = PyMachine::specials_of(field<int>(asked, "specials")),
            .add_special_tokens = field<bool>(asked, "add_special_tokens"),
            .split_into_words = field<bool>(asked, "split_into_words"),
            .max_length = max_length,
            .strategy = strategy == "only_first"    ? Request::kOnlyFirst
                        : strategy == "only_second" ? Request::kOnlySecond
                                                    : Request::kLongestFirst,
            .truncate_left = field<bool>(asked, "truncate_left"),
            .overflow = field<bool>(asked, "overflow"),
            .stride = field<size_t>(asked, "stride"),
            .pad = field<bool>(asked, "pad"),
            .pad_left = field<bool>(asked, "pad_left"),
            .pad_length = field<std::optional<uint32_t>>(asked, "pad_length"),
            .pad_multiple = std::max(field<uint32_t>(asked, "pad_multiple"), 1u),
            .pad_id = field<uint32_t>(asked, "pad_id"),
            .pad_type_id = field<uint32_t>(asked, "pad_type_id"),
            .pad_token = field<std::string>(asked, "pad_token")};
  }

  const Machine& machine_;
  const Objects& objects_;
  Request request_;
  Runner runner_;
  std::vector<std::pair<Column, nb::object>> columns_;
  nb::object packed_offsets_;  // the name of that column, if it is asked for
  std::optional<Arrays> arrays_;
};

}  // namespace isotok
