// Truncation: which tokens of each text or pair go into which row.
#pragma once

#include "calls/layout.hpp"

namespace isotok {

// The fields of isotok/request.py that the kernel acts on.
struct Request {
  enum Strategy { kLongestFirst, kOnlyFirst, kOnlySecond };

  Options options;
  bool add_special_tokens, split_into_words, truncate_left, overflow, pad, pad_left;
  std::optional<size_t> max_length, pad_length;
  Strategy strategy;
  size_t stride, pad_multiple;
  int64_t pad_id;
  std::string pad_token;
};

struct Range {
  size_t from = 0, to = 0;
  size_t size() const { return to - from; }
};

// Each side is a range of texts: one, or its words.
struct Sample {
  Range sides[2];
  bool is_pair;
};

struct Row {
  size_t sample;
  const Layout* layout;
  Range tokens[2];

  size_t size() const {
    size_t total = layout->special_count;
    for (uint32_t side : layout->sides) total += tokens[side].size();
    return total;
  }
};

class Rows {
 public:
  Rows(const Pipeline& pipeline, const Layouts& layouts, std::span<const Text> texts,
       std::span<const Sample> samples, const Request& request, size_t threads, const Poll& poll)
      : pipeline_(pipeline), layouts_(layouts), texts_(texts), request_(request), poll_(poll) {
    check_stride();
    Options options = request.options;
    if (request.max_length && !request.overflow && !request.split_into_words)
      options.enough = enough_ = *request.max_length + 1, options.from_end = request.truncate_left;
    encoded = Batch::encode(pipeline, texts, options, threads, poll);
    for (size_t index = 0; index < samples.size(); ++index) {
      if (request.split_into_words && options.details) number_words(samples[index]);
      naming_text(index, [&] { add_rows(index, samples[index]); });
    }
  }

  // The size of a row with its padding.
  size_t padded_size(const Row& row) const {
    if (!request_.pad) return row.size();
    size_t target = request_.pad_length.value_or(longest_), multiple = request_.pad_multiple;
    return std::max(row.size(), (target + multiple - 1) / multiple * multiple);
  }

  Encoded encoded;
  std::vector<Row> rows;
  std::vector<size_t> truncated;

 private:
  using Sizes = std::array<size_t, 2>;

  template <class... Parts>
  [[noreturn]] static void refuse(const Parts&... parts) {
    std::string message;
    auto append = [&](const auto& part) {
      if constexpr (requires { std::to_string(part); })
        message += std::to_string(part);
      else
        message += part;
    };
    (append(parts), ...);
    throw std::invalid_argument(message);
  }

  // `tokenizers` makes this check up front, whatever the texts and `add_special_tokens`.
  void check_stride() const {
    size_t specials = layouts_.single(true).special_count, most = request_.max_length.value_or(0);
    if (request_.max_length && most >= specials && most - specials < request_.stride)
      refuse("stride=", request_.stride, " must be less than the ", most - specials,
             " tokens that max_length=", most, " leaves for the text");
  }

  Range tokens_of(Range texts) const {
    return {size_t(encoded.bounds[texts.from]), size_t(encoded.bounds[texts.to])};
  }

  void number_words(const Sample& sample) {
    for (Range side : sample.sides)
      for (size_t text = side.from; text < side.to; ++text)
        for (auto token = encoded.bounds[text]; token < encoded.bounds[text + 1]; ++token)
          encoded.tokens[token].word = text - side.from;
  }

  void add_rows(size_t index, const Sample& sample) {
    Range tokens[] = {tokens_of(sample.sides[0]), tokens_of(sample.sides[1])};
    auto add = [&](size_t first, size_t second, Sizes sizes) {
      bool specials = request_.add_special_tokens;
      const Layout& layout = sample.is_pair ? layouts_.pair(specials, first, second)
                                            : layouts_.single(specials, first);
      rows.push_back({index,
                      &layout,
                      {window(tokens[0], sizes[0], first), window(tokens[1], sizes[1], second)}});
      longest_ = std::max(longest_, rows.back().size());
    };
    Sizes lengths = {tokens[0].size(), tokens[1].size()};
    Sizes sizes = request_.max_length ? shares(sample, lengths) : lengths;
    Sizes counts = {window_count(lengths[0], sizes[0]), window_count(lengths[1], sizes[1])};
    if (sizes != lengths) truncated.push_back(index);
    add(0, 0, sizes);
    if (counts == Sizes{1, 1}) return;

    // With A before B: A0B0, then A1B0, A1B1, ..., A2B0, ..., and last A0B1, A0B2, ...
    const std::vector<uint32_t>& sides = rows.back().layout->sides;
    for (uint32_t side : {0, 1}) {
      size_t uses = std::ranges::count(sides, side);
      if (uses > 1 && counts[side] > 1)
        refuse("overflow windows are not supported with a template that repeats a text");
      if (!uses) counts[side] = 1;
    }
    bool swapped = !sides.empty() && sides[0] == 1;
    for (size_t outer = 1; outer <= counts[swapped]; ++outer)
      for (size_t inner = outer == counts[swapped]; inner < counts[!swapped]; ++inner)
        swapped ? add(inner, outer % counts[1], sizes) : add(outer % counts[0], inner, sizes);
  }

  // How many tokens each text may keep.
  Sizes shares(const Sample& sample, Sizes lengths) const {
    bool specials = request_.add_special_tokens;
    size_t added =
        (sample.is_pair ? layouts_.pair(specials) : layouts_.single(specials)).special_count;
    if (*request_.max_length < added)
      refuse("max_length=", *request_.max_length, " is less than the ", added,
             " special tokens that the template adds");
    size_t room = *request_.max_length - added;
    if (lengths[0] + lengths[1] <= room) return lengths;
    if (room == 0) return {0, 0};
    if (request_.strategy == Request::kLongestFirst) {
      size_t shorter = std::min({lengths[0], lengths[1], room / 2});
      bool first_longer = shorter != room - shorter && is_first_longer(sample, lengths);
      return first_longer ? Sizes{room - shorter, shorter} : Sizes{shorter, room - shorter};
    }
    bool side = request_.strategy == Request::kOnlySecond;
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
    Options options = request_.options;
    options.enough = enough_, options.only_count = true;
    while (std::min(lengths[0], lengths[1]) >= options.enough) {
      options.enough *= 4;
      Encoded both =
          Batch::encode(pipeline_, texts_.subspan(sample.sides[0].from, 2), options, 1, poll_);
      lengths = {both.length(0), both.length(1)};
    }
    return lengths[0] > lengths[1];
  }

  size_t window_count(size_t length, size_t size) const {
    if (length <= size) return 1;
    if (size > 0 && request_.stride >= size)
      refuse("stride=", request_.stride, " must be less than the ", size,
             " tokens that max_length leaves for the text");
    if (!request_.overflow) return 1;
    if (size == 0) refuse("max_length leaves no room for a text, so it has no overflow windows");
    return 2 + (length - size - 1) / (size - request_.stride);
  }

  Range window(Range all, size_t size, size_t number) const {
    size_t skipped = number * (size - request_.stride), kept = std::min(size, all.size() - skipped);
    if (request_.truncate_left) return {all.to - skipped - kept, all.to - skipped};
    return {all.from + skipped, all.from + skipped + kept};
  }

  const Pipeline& pipeline_;
  const Layouts& layouts_;
  std::span<const Text> texts_;
  const Request& request_;
  const Poll& poll_;
  size_t enough_ = SIZE_MAX, longest_ = 0;
};

}  // namespace isotok
