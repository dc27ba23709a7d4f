// How an export answers one kind of call: a Request that Python has resolved, and the fixed text
// and ids that go with it. isotok/export/recipes.py writes it.
#pragma once

#include "encode/rows.hpp"

namespace isotok {

// What a caller asks for. Whatever is left open is as the recipe says.
struct Call {
  bool for_embedding = false, has_pairs = false, literal = false;
  std::optional<std::string_view> task = {};

  bool add_special_tokens = true;
  ColumnSet columns = {};  // those that will be read

  std::optional<size_t> max_length = {}, pad_length = {};
  std::optional<Request::Strategy> strategy = {};
  std::optional<bool> truncate_left = {}, pad_left = {};
  std::optional<Id> pad_id = {};
};

struct Recipe {
  // A shorter row is filled up to `length`, on the side of its padding.
  struct Filler {
    size_t length;
    Id id;
    bool is_attended;
  };

  Recipe() = default;
  explicit Recipe(const Table& table)
      : tokenizer(table.number("tokenizer")),
        request(read_request(table.child("request"))),
        before(table.text("before")),
        between(table.text("between")),
        after(table.text("after")),
        joins_pairs(table.flag("joins_pairs")),
        trusts_frame(table.flag("trusts_frame")),
        ending(table.array<Id>("ending")),
        filler{size_t(table.number("fill_length", kLongest)), table.id("fill_id"),
               table.flag("fill_is_attended")},
        widths(table.array<uint32_t>("widths")),
        least_limit(table.number("least_limit")),
        fixed_limit(length_in(table, "fixed_limit")),
        template_length(table.number("template_length")),
        pads_to_limit(table.flag("pads_to_limit")),
        sure_limit(length_in(table, "sure_limit")) {
    require(all_below(widths, kLongest + 1), "widths");
  }

  bool has_frame() const { return !before.empty() || !after.empty() || joins_pairs; }

  // With the caller's choices in place of the model's.
  Request request_for(const Call& call) const {
    Request chosen = request;
    chosen.columns = call.columns;
    chosen.add_special_tokens &= call.add_special_tokens;
    chosen.strategy = call.strategy.value_or(chosen.strategy);
    chosen.truncate_left = call.truncate_left.value_or(chosen.truncate_left);
    chosen.pad_left = call.pad_left.value_or(chosen.pad_left);
    chosen.pad_id = call.pad_id.value_or(chosen.pad_id);
    if (auto limit = limit_for(call)) {
      chosen.max_length = fixed_limit.value_or(std::max(*limit, least_limit));
      if (pads_to_limit) chosen.pad_length = chosen.max_length;
    }
    const size_t most = chosen.max_length.value_or(SIZE_MAX);
    if (!call.max_length && most > sure_limit.value_or(SIZE_MAX))
      refuse(
          "this model's files disagree on its limit; give the call a maximum length, or export "
          "the model with --max-length");
    if (chosen.add_special_tokens && most <= template_length)
      refuse("a row may have ", most, " ids, but the special tokens take ", template_length,
             ", which leaves no room for text");
    return chosen;
  }

  size_t tokenizer = 0;  // its place in the file's list
  Request request;

  // The frame: text around the input. Where `joins_pairs`, it makes one text of a pair.
  std::string_view before, between, after;
  bool joins_pairs = false;
  bool trusts_frame = false;  // its special tokens count even under kLiteral

  std::span<const Id> ending;  // replaces the end of a row that has reached the limit
  Filler filler = {};
  std::span<const uint32_t> widths;  // those that rows may have, ascending; any, if empty

  // What becomes of a caller's limit.
  size_t least_limit = 0;
  std::optional<size_t> fixed_limit;
  size_t template_length = 0;  // it must be above this
  bool pads_to_limit = false;
  std::optional<size_t> sure_limit;  // the model's own is in doubt above this

 private:
  static constexpr size_t kLongest = 1 << 24;  // of a padded row, as in isotok/limits.py

  std::optional<size_t> limit_for(const Call& call) const {
    const size_t limit = call.max_length.value_or(request.max_length.value_or(SIZE_MAX));
    bool is_narrower = call.for_embedding && call.pad_length.value_or(SIZE_MAX) < limit;
    return is_narrower ? call.pad_length : call.max_length;
  }

  static std::optional<size_t> length_in(const Table& table, std::string_view name,
                                         size_t most = UINT32_MAX) {
    return table.has(name) ? std::optional<size_t>(table.number(name, most)) : std::nullopt;
  }

  static Request read_request(const Table& table) {
    return {.specials = Specials(table.number("specials", kLiteral)),
            .add_special_tokens = table.flag("add_special_tokens"),
            .max_length = length_in(table, "max_length"),
            .strategy = Request::Strategy(table.number("strategy", Request::kOnlySecond)),
            .truncate_left = table.flag("truncate_left"),
            .pad = true,
            .pad_left = table.flag("pad_left"),
            .pad_length = length_in(table, "pad_length", kLongest),
            .pad_multiple = std::max<size_t>(table.number("pad_multiple", kLongest), 1),
            .pad_id = table.id("pad_id"),
            .pad_type_id = uint32_t(table.number("pad_type_id"))};
  }
};

}  // namespace isotok
