// The object that Python holds: a pipeline, its layouts and its decoder, behind the GIL's rules.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "calls/decoder.hpp"
#include "python/inputs.hpp"
#include "python/outputs.hpp"

namespace isotok {

// Lets Ctrl-C through. Taking the GIL can mean a wait, so it is done only every so often.
inline void check_signals() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point last;
  if (Clock::now() - last < std::chrono::milliseconds(100)) return;
  last = Clock::now();
  WithGil with_gil;
  if (PyErr_CheckSignals()) throw nb::python_error();
}

// Releases the GIL, unless the work is too small to be worth handing it over.
inline auto without_gil(size_t units, auto action) {
  std::optional<WithoutGil> released;
  if (units > 1024) released.emplace();
  return action();
}

class Machine {
 public:
  // `literal` returns the machine whose model gives no special id. It is None if this one is that.
  Machine(nb::handle tables, nb::object literal, size_t threads)
      : literal_(literal),
        tables_(tables),
        pipeline_(tables_.root),
        layouts_(tables_.root),
        spellings_(tables_.root.child("spellings")),
        blanks_(tables_.root.child("blanks")),
        integers_(spellings_.size()),
        threads_(tables_.calls_python() ? 1
                                        : std::clamp<size_t>(threads, 1, Pipeline::kMostThreads)) {
    if (tables_.root.has("decoder")) decoder_.emplace(tables_.root.child("decoder"));
  }

  Machine& for_specials(int specials) {
    return specials == kLiteral && !literal_.is_none() ? nb::cast<Machine&>(literal_()) : *this;
  }

  nb::object encode(nb::handle object, bool add_special_tokens, int specials) {
    Text text = text_of(object, 0);
    const Frame& frame = layouts_.frame(add_special_tokens);
    Options options = {.match_specials = specials == kMatch, .frame = &frame};
    if (text.size > kSmallText) return list_of(encode_all({&text, 1}, text.size, options).ids);

    auto work = pipeline_.borrow_work();
    Output& out = work->own_output;
    options.apply_to(*work, out, poll_);
    out.clear();
    for (Id id : frame.before) out.ids.push(id);
    without_gil(text.size,
                [&] { naming_text(0, [&] { pipeline_.encode(text, 0, text.size, *work); }); });
    for (Id id : frame.after) out.ids.push(id);
    return list_of(out.ids);
  }

  nb::tuple encode_flat(nb::handle texts, bool packed, bool add_special_tokens, int specials) {
    Inputs inputs(texts, packed);
    Options options = {.match_specials = specials == kMatch,
                       .frame = &layouts_.frame(add_special_tokens)};
    Encoded encoded = encode_all(inputs.texts, inputs.units(), options);
    return nb::make_tuple(make_array(encoded.ids, {encoded.ids.size()}),
                          make_array(encoded.bounds, {encoded.bounds.size()}));
  }

  nb::object count(nb::handle texts, bool packed, bool add_special_tokens, int specials,
                   std::optional<size_t> limit) {
    Inputs inputs(texts, packed);
    Options options = {.match_specials = specials == kMatch,
                       .enough = limit.value_or(SIZE_MAX),
                       .only_count = true,
                       .frame = &layouts_.frame(add_special_tokens)};
    Encoded encoded = encode_all(inputs.texts, inputs.units(), options);
    return make_list(inputs.texts.size(), [&](size_t i) {
      return integers_(std::min(encoded.length(i), options.enough));
    });
  }

  nb::dict encode_batch(nb::handle texts, nb::handle pairs, nb::handle asked) {
    std::vector<Span> trusted;
    for (nb::handle range : asked.attr("trusted"))
      trusted.push_back({nb::cast<uint32_t>(range[0]), nb::cast<uint32_t>(range[1])});
    Request request = request_of(asked, trusted);
    Inputs inputs(texts, pairs, request.split_into_words);
    Rows rows = without_gil(inputs.units(), [&] {
      return Rows(pipeline_, layouts_, inputs.texts, inputs.samples, request, threads_, poll_);
    });

    Columns columns(rows, request, spellings_, blanks_);
    bool arrays = field<bool>(asked, "arrays");
    nb::dict result;
    for (nb::handle name : asked.attr("columns")) {
      Column column = column_named(name);
      result[name] = arrays && column <= Column::kOffsets
                         ? column_as_array(columns, rows, column)
                         : column_as_lists(columns, rows, column, integers_);
    }
    result["samples"] =
        make_list(rows.rows.size(), [&](size_t i) { return integers_(rows.rows[i].sample); });
    result["truncated"] = rows.truncated;
    return result;
  }

  nb::object decode(nb::handle objects, bool skip_special_tokens) const {
    Buffer<Id> ids;
    Buffer<char> bytes;
    read_ids(objects, ids);
    bytes.room(6 * ids.size());
    without_gil(ids.size() / 16, [&] {
      decoder_.value().decode({ids.begin(), ids.end()}, skip_special_tokens, bytes);
    });
    return nb::steal(checked(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace")));
  }

 private:
  enum Specials { kMatch, kSplit, kLiteral };  // as in isotok/request.py
  static constexpr size_t kSmallText = 128 << 10;

  Encoded encode_all(std::span<const Text> texts, size_t units, const Options& options) const {
    return without_gil(units,
                       [&] { return Batch::encode(pipeline_, texts, options, threads_, poll_); });
  }

  nb::object list_of(const Buffer<Id>& ids) { return integers_.list(ids.data(), ids.size()); }

  static Column column_named(nb::handle name) {
    static constexpr std::string_view kNames[] = {
        "input_ids",      "token_type_ids", "attention_mask", "special_tokens_mask",
        "offset_mapping", "word_ids",       "sequence_ids",   "tokens"};
    return Column(std::ranges::find(kNames, nb::borrow<nb::str>(name).c_str()) - kNames);
  }

  template <class T>
  static T field(nb::handle request, const char* name) {
    nb::object value = request.attr(name);
    if constexpr (std::is_same_v<T, bool>) return bool(nb::bool_(value));
    if (T result; nb::try_cast(value, result)) return result;
    throw std::invalid_argument(name + std::string(" cannot be ") + nb::repr(value).c_str());
  }

  static Request request_of(nb::handle asked, std::span<const Span> trusted) {
    int specials = field<int>(asked, "specials");
    Options options = {.match_specials = specials == kMatch};
    if (specials == kLiteral) options.trusted = trusted, options.details = !trusted.empty();
    for (nb::handle name : asked.attr("columns")) {
      Column column = column_named(name);
      options.details |= column >= Column::kOffsets && column != Column::kSequenceIds;
    }
    std::string strategy = field<std::string>(asked, "strategy");
    auto max_length = field<std::optional<size_t>>(asked, "max_length");
    return {.options = options,
            .add_special_tokens = field<bool>(asked, "add_special_tokens"),
            .split_into_words = field<bool>(asked, "split_into_words"),
            .truncate_left = field<bool>(asked, "truncate_left"),
            .overflow = field<bool>(asked, "overflow"),
            .pad = field<bool>(asked, "pad"),
            .pad_left = field<bool>(asked, "pad_left"),
            .max_length = max_length ? std::min(max_length, {size_t{1} << 48}) : max_length,
            .pad_length = field<std::optional<uint32_t>>(asked, "pad_length"),
            .strategy = strategy == "only_first"    ? Request::kOnlyFirst
                        : strategy == "only_second" ? Request::kOnlySecond
                                                    : Request::kLongestFirst,
            .stride = field<size_t>(asked, "stride"),
            .pad_multiple = std::max(field<uint32_t>(asked, "pad_multiple"), 1u),
            .pad_id = field<uint32_t>(asked, "pad_id"),
            .pad_token = field<std::string>(asked, "pad_token")};
  }

  nb::object literal_;
  BorrowedTable tables_;
  Pipeline pipeline_;
  Layouts layouts_;
  Strings spellings_;
  CharTable<uint8_t> blanks_;
  std::optional<Decoder> decoder_;
  Integers integers_;
  size_t threads_;
  const Poll poll_ = check_signals;
};

}  // namespace isotok
