// Truncation: which tokens of each text or pair go into which row.
#pragma once

#include "encode/layout.hpp"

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

class ColumnSet {
 public:
  ColumnSet() = default;
  ColumnSet(std::initializer_list<Column> columns) {
    for (Column column : columns) add(column);
  }

  void add(Column column) { bits_ |= 1 << int(column); }
  bool has(Column column) const { return bits_ >> int(column) & 1; }

 private:
  uint8_t bits_ = 0;
};

// What a call asks for, as in isotok/request.py.
struct Request {
  enum Strategy { kLongestFirst, kOnlyFirst, kOnlySecond };

  Specials specials = kMatch;
  ColumnSet columns = {};  // those that will be read
  bool add_special_tokens = true, split_into_words = false;

  std::optional<size_t> max_length = {};
  Strategy strategy = kLongestFirst;
  bool truncate_left = false, overflow = false;
  size_t stride = 0;

  bool pad = false, pad_left = false;
  std::optional<size_t> pad_length = {};
  size_t pad_multiple = 1;
  Id pad_id = 0;
  uint32_t pad_type_id = 0;
  std::string pad_token = {};
};

// Each side is a range of texts: one, or its words.
struct Sample {
  Range sides[2];
  bool is_pair;
};

// The result of a call. It lies in a borrowed workspace, and refers to the call's arguments.
class Rows {
 public:
  Rows(const Runner& runner, const Layouts& layouts, std::span<const Text> texts,
       std::span<const Sample> samples, const Request& request, bool details)
      : request(request),
        samples(samples),
        runner_(runner),
        layouts_(layouts),
        texts_(texts),
        space_(runner.pool.borrow()),
        options_{.specials = request.specials, .details = details} {
    check_stride();
    options_.are_words = request.split_into_words && !details;
    if (request.max_length && !request.overflow && !request.split_into_words) {
      options_.enough = std::min<size_t>(*request.max_length, SIZE_MAX / 8) + 1;
      options_.from_end = request.truncate_left;
    }
    Batch(runner, texts, options_).encode(*space_, space_->encoded);
    space_->rows.clear();
    space_->truncated.clear();
    for (size_t index = 0; index < samples.size(); ++index)
      naming_text(index, [&] { add_rows(index, samples[index]); });
  }

  const Encoded& encoded() const { return space_->encoded; }
  std::span<const Row> all() const { return space_->rows; }
  std::span<const size_t> truncated_samples() const { return space_->truncated; }

  size_t padded_size(const Row& row) const {
    if (!request.pad) return row.size;
    size_t target = request.pad_length.value_or(longest_), multiple = request.pad_multiple;
    return std::max(row.size, (target + multiple - 1) / multiple * multiple);
  }

  const Request& request;
  const std::span<const Sample> samples;

 private:
  using Sizes = std::array<size_t, 2>;

  // `tokenizers` makes this check up front, whatever the texts and `add_special_tokens`.
  void check_stride() const {
    size_t specials = layouts_.single(true).special_count, most = request.max_length.value_or(0);
    if (request.max_length && most >= specials && most - specials < request.stride)
      refuse("stride=", request.stride, " must be less than the ", most - specials,
             " tokens that max_length=", most, " leaves for the text");
  }

  Range tokens_of(Range texts) const {
    return {size_t(encoded().bounds[texts.from]), size_t(encoded().bounds[texts.to])};
  }

  void add_rows(size_t index, const Sample& sample) {
    Range tokens[] = {tokens_of(sample.sides[0]), tokens_of(sample.sides[1])};
    Sizes lengths = {tokens[0].size(), tokens[1].size()};
    Sizes sizes = request.max_length ? shares(sample, lengths) : lengths;
    Sizes counts = {window_count(lengths[0], sizes[0]), window_count(lengths[1], sizes[1])};
    if (sizes != lengths) space_->truncated.push(index);

    auto add = [&](size_t first, size_t second) {
      bool specials = request.add_special_tokens;
      const Layout& layout = sample.is_pair ? layouts_.pair(specials, first, second)
                                            : layouts_.single(specials, first);
      Row row = {index,
                 &layout,
                 {window(tokens[0], sizes[0], first), window(tokens[1], sizes[1], second)},
                 layout.special_count};
      for (uint32_t side : layout.sides) row.size += row.tokens[side].size();
      longest_ = std::max(longest_, row.size);
      space_->rows.push(row);
    };
    add(0, 0);
    if (counts != Sizes{1, 1}) each_later_window(counts, space_->rows.back().layout->sides, add);
  }

  // With A before B in the row: A1B0, A1B1, ..., A2B0, ..., and last A0B1, A0B2, ...
  static void each_later_window(Sizes counts, const std::vector<uint32_t>& sides, auto add) {
    for (uint32_t side : {0, 1}) {
      size_t uses = std::ranges::count(sides, side);
      if (uses > 1 && counts[side] > 1)
        refuse("overflow windows are not supported with a template that repeats a text");
      if (!uses) counts[side] = 1;
    }
    bool second_leads = !sides.empty() && sides[0] == 1;
    size_t leading = counts[second_leads], trailing = counts[!second_leads];
    auto add_in_order = [&](size_t a, size_t b) { second_leads ? add(b, a) : add(a, b); };
    for (size_t a = 1; a < leading; ++a)
      for (size_t b = 0; b < trailing; ++b) add_in_order(a, b);
    for (size_t b = 1; b < trailing; ++b) add_in_order(0, b);
  }

  // How many tokens each text may keep.
  Sizes shares(const Sample& sample, Sizes lengths) const {
    bool specials = request.add_special_tokens;
    size_t added =
        (sample.is_pair ? layouts_.pair(specials) : layouts_.single(specials)).special_count;
    if (*request.max_length < added)
      refuse("max_length=", *request.max_length, " is less than the ", added,
             " special tokens that the template adds");
    size_t room = *request.max_length - added;
    if (lengths[0] + lengths[1] <= room) return lengths;
    if (room == 0) return {0, 0};
    if (request.strategy == Request::kLongestFirst) {
      size_t shorter = std::min({lengths[0], lengths[1], room / 2});
      bool first_longer = shorter != room - shorter && is_first_longer(sample, lengths);
      return first_longer ? Sizes{room - shorter, shorter} : Sizes{shorter, room - shorter};
    }
    bool side = request.strategy == Request::kOnlySecond;
    if (side && !sample.is_pair)
      refuse("truncation 'only_second' needs a pair, and the one text is too long");
    if (lengths[!side] >= room)
      refuse("truncation '", side ? "only_second" : "only_first", "' leaves nothing of that text, ",
             "as the other fills all ", room, " tokens; raise max_length or use 'longest_first'");
    lengths[side] = room - lengths[!side];
    return lengths;
  }

  // Where encoding stopped early on both texts, counts on until one of them ends.
  bool is_first_longer(const Sample& sample, Sizes lengths) const {
    Options options = options_;
    options.only_count = true;
    while (std::min(lengths[0], lengths[1]) >= options.enough) {
      options.enough = std::min<size_t>(options.enough, SIZE_MAX / 8) * 4;
      Encoded both;
      Batch(runner_, texts_.subspan(sample.sides[0].from, 2), options).encode(*space_, both);
      lengths = {both.length(0), both.length(1)};
    }
    return lengths[0] > lengths[1];
  }

  size_t window_count(size_t length, size_t size) const {
    if (length <= size) return 1;
    if (size > 0 && request.stride >= size)
      refuse("stride=", request.stride, " must be less than the ", size,
             " tokens that max_length leaves for the text");
    if (!request.overflow) return 1;
    if (size == 0) refuse("max_length leaves no room for a text, so it has no overflow windows");
    return 2 + (length - size - 1) / (size - request.stride);
  }

  Range window(Range all, size_t size, size_t number) const {
    size_t skipped = number * (size - request.stride), kept = std::min(size, all.size() - skipped);
    if (request.truncate_left) return {all.to - skipped - kept, all.to - skipped};
    return {all.from + skipped, all.from + skipped + kept};
  }

  Runner runner_;
  const Layouts& layouts_;
  std::span<const Text> texts_;
  Workspaces::Lease space_;
  Options options_;
  size_t longest_ = 0;
};

}  // namespace isotok
