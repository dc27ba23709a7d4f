// What is done to the joined text: the decoder's last steps, clean-up, and a class's own fixes.
//
// Invariant: what an edit has given out is the start of what it gives for the whole text, however
// that goes on. It holds back only what could still change.
#pragma once

#include "decode/token_edits.hpp"

namespace isotok {

class TextEdit {
 public:
  struct State {
    std::string held;
    uint8_t phase = 0;
  };

  explicit TextEdit(const Table& table)
      : kind_(Kind(table.number("kind", kDropStamps))),
        from_(table.text("old")),
        to_(table.text("new")) {
    if (kind_ == kTrim || kind_ == kDropStamps)
      members_ = CharTable<uint8_t>(table.child("members"));
    else
      require(!from_.empty(), "old");
  }

  // Returns what `text` settles: a part of it, or of `out`.
  std::string_view run(std::string_view text, bool ends, State& state, Buffer<char>& out) const {
    out.clear();
    switch (kind_) {
      case kReplace: return replace(text, ends, state.held, out);
      case kStripStart: return strip_start(text, state);
      case kTrim: return trim(text, state, out);
      default: return drop_stamps(text, ends, state, out);
    }
  }

 private:
  enum Kind { kReplace, kStripStart, kTrim, kDropStamps };

  std::string_view replace(std::string_view text, bool ends, std::string& held,
                           Buffer<char>& out) const {
    bool is_own = !held.empty();
    if (is_own) text = held.append(text);
    std::string_view rest = replace_all(text, from_, to_, out);
    size_t unsure = ends ? 0 : std::min(rest.size(), from_.size() - 1);
    while (unsure && !rest.ends_with(from_.substr(0, unsure))) --unsure;
    std::string_view sure = rest.substr(0, rest.size() - unsure);
    if (is_own || rest.size() < text.size()) {
      out.append(sure);
      sure = out.view();
    }
    if (is_own || unsure) held = from_.substr(0, unsure);
    return sure;
  }

  // `from_` is one character.
  std::string_view strip_start(std::string_view text, State& state) const {
    if (text.empty() || std::exchange(state.phase, 1)) return text;
    return text.substr(text.starts_with(from_) ? from_.size() : 0);
  }

  // Members at either end of the text go, so those in its middle wait for something to follow.
  std::string_view trim(std::string_view text, State& state, Buffer<char>& out) const {
    const char *from = text.data(), *end = from + text.size(), *to = end;
    while (!state.phase && from < end && members_[utf8::at(from)]) utf8::next(from);
    while (to > from && members_[utf8::at(utf8::previous(to))]) to = utf8::previous(to);
    if (from < to) {
      out.append(std::exchange(state.held, {}));
      out.append({from, to});
      state.phase = 1;
    }
    state.held.append(to, end);
    return out.view();
  }

  // Drops stamps such as `<|1.20|>`, whose digits are the members. The phase counts what is held.
  std::string_view drop_stamps(std::string_view text, bool ends, State& state,
                               Buffer<char>& out) const {
    constexpr std::string_view kShape = "<|0.0|>";
    for (const char* at = text.data(); at < text.data() + text.size();) {
      const char* start = at;
      char32_t c = utf8::next(at);
      if (members_[c]) c = '0';
      bool repeats_digit = c == '0' && state.phase && kShape[state.phase - 1] == '0';
      if (!repeats_digit && c != char32_t(kShape[state.phase])) {
        out.append(state.held);
        state = {};
      }
      if (!repeats_digit) state.phase += c == char32_t(kShape[state.phase]);
      state.phase ? void(state.held.append(start, at)) : out.append({start, at});
      if (state.phase == kShape.size()) state = {};
    }
    if (ends) out.append(state.held);
    return out.view();
  }

  Kind kind_;
  std::string_view from_, to_;
  CharTable<uint8_t> members_;
};

}  // namespace isotok
