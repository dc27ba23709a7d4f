// Decodes ids as they come, after a prompt and up to a stop string.
#pragma once

#include "decode/decoding.hpp"
#include "decode/stops.hpp"

namespace isotok {

class Stream {
 public:
  Stream(const Decoder& decoder, int options, std::span<const Id> prompt,
         std::vector<std::string> stops)
      : decoder_(decoder),
        skips_specials_(options & kSkipSpecial),
        fresh_(decoder, options, true),
        decoding_(fresh_),
        stops_(std::move(stops)) {
    if (prompt.empty()) return;
    decoded(prompt, false);
    settle_early();
  }

  // Returns the text that these ids settle. It lasts until the next call.
  std::string_view step(std::span<const Id> ids) {
    return stops_.empty() ? decoded(ids, false) : up_to_stop(ids);
  }

  // Returns what was held back. The next step starts a new text, without a prompt.
  std::string_view flush() {
    if (std::exchange(was_flushed_, true) && !stops_.empty()) return "";
    std::string_view text = stopped() ? "" : decoded({}, true);
    if (!stops_.empty() && !stopped()) {
      stops_.add(text);
      text = stops_.release(true);
    }
    decoding_ = fresh_;
    settled_early_.clear();
    return text;
  }

  // The number of the stop string at which the text has ended.
  std::optional<size_t> stopped() const { return stops_.met(); }
  std::string_view stop(size_t number) const { return stops_[number]; }

 private:
  [[gnu::noinline]] std::string_view up_to_stop(std::span<const Id> ids) {
    if (std::exchange(was_flushed_, false)) stops_.start_again();
    if (stopped()) return "";
    size_t done = 0;
    for (size_t i = 0; skips_specials_ && i < ids.size(); ++i) {
      auto token = decoder_.special_token(ids[i]);
      if (!token || stops_.that_spell(ids[i], *token).empty()) continue;
      stops_.add(decoded(ids.subspan(done, i + 1 - done), false));
      stops_.add(settle_early());
      if (stops_.add_skipped(ids[i], *token)) return stops_.release(true);
      done = i + 1;
    }
    stops_.add(decoded(ids.subspan(done), false));
    return stops_.release(false);
  }

  // What was settled early is not new if it comes out after all.
  std::string_view decoded(std::span<const Id> ids, bool ends) {
    buffers_.ids.clear();
    buffers_.ids.append(ids.data(), ids.size());
    std::string_view text = decoding_.feed(ends, buffers_);
    if (settled_early_.empty()) return text;
    size_t same = utf8::common_length(text, settled_early_);
    settled_early_.erase(0, same == text.size() ? same : std::string::npos);
    return text.substr(same);
  }

  // Returns what the decoder still owes if the text ends here, though it may go on.
  std::string_view settle_early() {
    buffers_.ids.clear();
    std::string_view owed = Decoding(decoding_).feed(true, buffers_);
    size_t same = utf8::common_length(owed, settled_early_);
    settled_early_ = owed;
    return owed.substr(same);
  }

  const Decoder& decoder_;
  const bool skips_specials_;
  const Decoding fresh_;
  Decoding decoding_;
  DecodeBuffers buffers_;
  std::string settled_early_;  // the decoder still holds it back
  Stops stops_;
  bool was_flushed_ = false;
};

}  // namespace isotok
