// One text on its way from ids to UTF-8. Whole decoding feeds it once, and a stream many times.
//
// The two differ in one thing. Whole, one bad byte turns its run of fallback bytes into U+FFFD.
// A stream has given the characters before it already, so there only the bad bytes do.
#pragma once

#include "decode/decoder.hpp"

namespace isotok {

struct DecodeBuffers {
  Buffer<Id> ids;
  Buffer<char> text, other, token, spare;

  // One long text must not cost its memory for ever.
  void tidy() {
    if (ids.capacity() + text.capacity() > 1 << 20) *this = {};
  }
};

class Decoding {
 public:
  Decoding(const Decoder& decoder, int options, bool is_stream)
      : decoder_(&decoder),
        edits_(&decoder.token_edits),
        text_edits_(decoder.text_edits(options)),
        options_(options),
        is_stream_(is_stream),
        states_(is_stream ? text_edits_.size() : 0) {
    bool skips_prompt = options & kSkipSpecial && !(options & kKeepPrompt);
    if (skips_prompt && !decoder.prompt_bounds.empty()) prompt_ = kMayCome;
  }

  // Uses up `buffers.ids`, and returns the text that they settle, which lies in `buffers`.
  std::string_view feed(bool ends, DecodeBuffers& buffers) {
    std::span<const uint8_t> flags = decoder_->flags();
    std::span<const Id> ids = kept_ids(buffers.ids, flags);
    const Strings middles = edits_->middles().strings.view();
    Buffer<char>& text = buffers.text;
    text.clear();
    const size_t sure = ids.size() - (edits_->late.notices_last() && !ids.empty());
    for (size_t i = 0; i < ids.size();) {
      if (is_between_tokens_) {
        size_t from = i;
        for (; i < sure && !flags[ids[i]]; ++i) copy(middles[ids[i]], text);
        if (i > from) continue;
      }
      Id id = ids[i++];
      if (flags[id] & Decoder::kByte)
        take_byte(middles[id][0], buffers);
      else
        take_token(*decoder_->vocabulary.token_of(id), i > sure, buffers);
    }
    return finish(ends, buffers);
  }

  // The text of token strings, by the decoder alone. `token(i)` gives one.
  std::string_view join(size_t count, auto token, DecodeBuffers& buffers) {
    text_edits_ = decoder_->own_text_edits();
    buffers.text.clear();
    for (size_t i = 0; i < count; ++i)
      take_token(token(i), i + 1 == count && edits_->late.notices_last(), buffers);
    return finish(true, buffers);
  }

  // With kStrict: bytes that are no UTF-8, if there were any.
  const std::string& bad_bytes() const { return bad_bytes_; }

 private:
  static constexpr std::string_view kReplacement = "\uFFFD";
  enum Prompt : uint8_t { kPast, kMayCome, kInside };

  std::span<const Id> kept_ids(Buffer<Id>& ids, std::span<const uint8_t> flags) {
    if (decoder_->refuses_unknown_ids)
      for (Id id : ids)
        if (id >= flags.size() || flags[id] & Decoder::kUnused) refuse("no token has the id ", id);
    if (prompt_ != kPast || decoder_->groups_ids) {
      Id* kept = ids.begin();
      for (Id id : ids)
        if (!is_in_prompt(id) && !is_grouped_away(id)) *kept++ = id;
      ids.end_at(kept);
    }
    const uint8_t skipped = Decoder::kUnused | (options_ & kSkipSpecial ? Decoder::kSpecial : 0);
    Id* kept = ids.begin();
    for (Id id : ids) *kept = id, kept += id < flags.size() && !(flags[id] & skipped);
    return {ids.begin(), kept};
  }

  bool is_in_prompt(Id id) {
    if (prompt_ == kMayCome) prompt_ = id == decoder_->prompt_bounds[0] ? kInside : kPast;
    if (prompt_ == kInside && id == decoder_->prompt_bounds[1]) prompt_ = kPast;
    return prompt_ == kInside;
  }

  bool is_grouped_away(Id id) {
    return decoder_->groups_ids && (std::exchange(previous_, id) == id || id == decoder_->blank_id);
  }

  static void copy(std::string_view token, Buffer<char>& out) {
    char* to = out.room(token.size());
    std::memcpy(to, token.data(), 16);
    if (token.size() > 16) [[unlikely]]
      std::memcpy(to, token.data(), token.size());
    out.end_at(to + token.size());
  }

  int next_place() { return std::exchange(has_begun_, true) ? Edits::kMiddle : Edits::kFirst; }

  void put(std::string_view token, int place, Buffer<char>& out, Buffer<char>& spare) const {
    size_t start = out.size();
    out.append(token);
    edits_->late.apply(out, start, place, spare);
  }

  void take_token(std::string_view spelling, bool may_be_last, DecodeBuffers& buffers) {
    Buffer<char>& token = buffers.token;
    token.clear();
    if (edits_->prepare(spelling, token, buffers.spare)) return take_byte(token[0], buffers);
    if (!is_between_tokens_) settle(false, buffers);
    int place = next_place();
    size_t start = buffers.text.size();
    put(token.view(), place, buffers.text, buffers.spare);
    is_between_tokens_ = !may_be_last;
    if (!may_be_last) return;

    // What the token gives whether or not it is the last comes out at once.
    buffers.other.clear();
    put(token.view(), place | Edits::kLast, buffers.other, buffers.spare);
    std::string_view if_more = buffers.text.view().substr(start), if_last = buffers.other.view();
    size_t same = utf8::common_length(if_more, if_last);
    if_more_ = if_more.substr(same);
    if_last_ = if_last.substr(same);
    buffers.text.resize(start + same);
  }

  void take_byte(char byte, DecodeBuffers& buffers) {
    if (!is_in_run_) {
      settle(false, buffers);
      run_place_ = next_place();
      is_in_run_ = true;
      is_between_tokens_ = false;
    }
    run_.push_back(byte);
    while (is_stream_ && edits_->has_eager_bytes && !run_.empty()) {
      size_t whole = utf8::valid_length(run_);
      if (!whole && utf8::broken_length(run_) == run_.size()) return;
      put(whole ? std::string_view(run_).substr(0, whole) : kReplacement, run_place_, buffers.text,
          buffers.spare);
      run_.erase(0, std::max<size_t>(whole, 1));
    }
  }

  // Gives what waited to learn whether another token follows.
  void settle(bool ends, DecodeBuffers& buffers) {
    buffers.text.append(ends ? if_last_ : if_more_);
    if_more_.clear();
    if_last_.clear();
    if (!std::exchange(is_in_run_, false)) return;
    int last = ends ? Edits::kLast : 0;
    if (utf8::is_valid(run_)) {
      if (!run_.empty()) put(run_, run_place_ | last, buffers.text, buffers.spare);
    } else {
      note_bad(run_);
      for (size_t i = 0; i < run_.size(); ++i) {
        int place = (i == 0 ? run_place_ : 0) | (i + 1 == run_.size() ? last : 0);
        put(kReplacement, place, buffers.text, buffers.spare);
      }
    }
    run_.clear();
  }

  std::string_view finish(bool ends, DecodeBuffers& buffers) {
    if (ends && !is_between_tokens_) settle(true, buffers);
    // The text lies in one of two buffers, and each pass may write to the other.
    Buffer<char>*holder = &buffers.text, *free = &buffers.other;
    std::string_view text = holder->view();
    auto move_on = [&](std::string_view result) {
      if (result.data() == free->data()) std::swap(holder, free);
      text = result;
    };
    if (edits_->is_byte_level() && !may_leave_bytes()) move_on(repair(text, ends, *free));
    for (size_t i = 0; i < text_edits_.size(); ++i) {
      TextEdit::State fresh;
      move_on(text_edits_[i].run(text, ends, is_stream_ ? states_[i] : fresh, *free));
    }
    return text;
  }

  bool may_leave_bytes() const {
    return (options_ & (kLeaveBytes | kStrict)) == kLeaveBytes && text_edits_.empty();
  }

  // Puts U+FFFD in place of each broken character, but keeps one at the end that may yet be whole.
  std::string_view repair(std::string_view bytes, bool ends, Buffer<char>& out) {
    if (unfinished_.empty() && utf8::is_valid(bytes)) return bytes;
    std::string joined = std::exchange(unfinished_, {}).append(bytes);
    note_bad(joined);
    out.clear();
    for (bytes = joined; !bytes.empty();) {
      size_t size = utf8::valid_length(bytes);
      if (size) {
        out.append(bytes.substr(0, size));
      } else if (size = utf8::broken_length(bytes); size == bytes.size() && !ends) {
        unfinished_ = bytes;
      } else {
        out.append(kReplacement);
      }
      bytes.remove_prefix(std::max<size_t>(size, 1));
    }
    return out.view();
  }

  void note_bad(std::string_view bytes) {
    if (options_ & kStrict && bad_bytes_.empty()) bad_bytes_ = bytes;
  }

  const Decoder* decoder_;
  const TokenEdits* edits_;
  std::span<const TextEdit> text_edits_;
  int options_;
  bool is_stream_;

  Prompt prompt_ = kPast;
  std::optional<Id> previous_;
  bool has_begun_ = false;
  bool is_between_tokens_ = false;  // past the first token, and nothing waits
  bool is_in_run_ = false;
  int run_place_ = 0;
  std::string run_;                // fallback bytes
  std::string if_more_, if_last_;  // the rest of the latest token
  std::string unfinished_, bad_bytes_;
  std::vector<TextEdit::State> states_;
};

}  // namespace isotok
