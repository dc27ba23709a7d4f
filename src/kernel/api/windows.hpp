// Overlapping windows of a text. They are the Machine's own, unless each must repeat a frame, such
// as a prompt: then the Machine's windows of the bare text only say where to slice it.
#pragma once

#include "api/tensors.hpp"

namespace isotok {

class Windows {
 public:
  // Leaves the job ready to encode `inputs`.
  Windows(Job& job, std::string_view text, size_t overlap) : text_(text), overlap_(overlap) {
    if (!job.request.max_length) refuse("windows need a maximum length, and this call has none");
    job.request.columns.add(Column::kOffsets);
    inputs = {{""}};
    size_t taken = 0;
    job.count(inputs, {}, {&taken, 1});
    room_in(job.request, taken);
    if (job.recipe.has_frame()) {
      slice_to_fit(job, taken);
    } else {
      inputs = {{text}};
      job.request.overflow = true;
      job.request.stride = overlap;
    }
  }

  // In characters of the text: where a row's input starts, and what the row holds.
  uint32_t start_of(const Row& row) const {
    return slices_.empty() ? 0 : slices_[row.sample].start;
  }
  Span span_of(const Tensors& tensors, const Row& row) const {
    return slices_.empty() ? covered(tensors, row) : slices_[row.sample];
  }

  std::vector<Input> inputs;

 private:
  static Span covered(const Tensors& tensors, const Row& row) {
    Span all = {UINT32_MAX, 0};
    tensors.each_offset(row, [&](size_t, size_t, Span token) {
      all = {std::min(all.start, token.start), std::max(all.end, token.end)};
    });
    return {std::min(all.start, all.end), all.end};
  }

  // Offsets can miss characters that made a token, such as an accent that was composed. So a slice
  // goes on to the next token, less the spaces before that, and the outer ones to the text's ends.
  Span reach_of(const Tensors& windows, const Row& row, UnitCursor& cursor) const {
    const Range own = row.tokens[0];
    const Buffer<Token>& tokens = windows.rows.encoded().tokens;
    const Span inner = covered(windows, row);
    const uint32_t start = own.from ? inner.start : 0;
    if (own.to == tokens.size()) return {start, uint32_t(utf8::count(text_))};
    const Span bytes = cursor.units_of({inner.end, std::max(inner.end, tokens[own.to].span.start)});
    const std::string_view gap = text_.substr(bytes.start, bytes.end - bytes.start);
    const std::string_view missed = gap.substr(0, gap.find_last_not_of(" \t\r\n") + 1);
    return {start, inner.end + uint32_t(utf8::count(missed))};
  }

  // `taken` ids of each row are not the text's.
  size_t room_in(const Request& request, size_t taken) const {
    const size_t room = *request.max_length - std::min(*request.max_length, taken);
    if (overlap_ >= room)
      refuse("the overlap, ", overlap_, ", must be less than the ", room,
             " tokens that a row has for the text");
    return room;
  }

  // A slice can have other tokens at its ends than the whole text, so `taken` is a first guess.
  void slice_to_fit(const Job& job, size_t taken) {
    for (const size_t limit = *job.request.max_length;;) {
      slice(job, room_in(job.request, taken));
      std::vector<size_t> counts(inputs.size());
      job.count(inputs, {}, counts);
      const size_t longest = std::ranges::max(counts);
      if (longest <= limit) return;
      if ((taken += longest - limit) + overlap_ >= limit)
        refuse("a slice of the text still takes ", longest, " ids, and a row has only ", limit,
               "; raise the maximum length or lower the overlap");
    }
  }

  void slice(const Job& job, size_t room) {
    const size_t template_length = job.machine.layouts.single(true).special_count;
    const Request request = {.specials = job.request.specials,
                             .columns = {Column::kOffsets},
                             .max_length = std::min<size_t>(room, SIZE_MAX / 2) + template_length,
                             .truncate_left = job.request.truncate_left,
                             .overflow = true,
                             .stride = overlap_};
    const Call call;
    const Recipe no_frame;
    Job bare = {call, no_frame, job.machine, request, job.pool};
    const Input whole = {text_};
    const Tensors windows(bare, {&whole, 1}, Tensors::kFlat);
    UnitCursor cursor(text_, false);
    inputs.clear();
    slices_.clear();
    for (const Row& row : windows.rows.all()) {
      const Span characters = reach_of(windows, row, cursor), bytes = cursor.units_of(characters);
      inputs.push_back({text_.substr(bytes.start, bytes.end - bytes.start)});
      slices_.push_back(characters);
    }
  }

  const std::string_view text_;
  const size_t overlap_;
  std::vector<Span> slices_;
};

}  // namespace isotok
