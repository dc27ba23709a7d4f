// Decodes ids as they come, after a prompt and up to a stop string.
#pragma once

#include "decode/decoding.hpp"

namespace isotok {

class Stream {
 public:
  Stream(const Decoder& decoder, int options, std::span<const Id> prompt,
         std::vector<std::string> stops)
      : fresh_(decoder, options, true), decoding_(fresh_), stops_(std::move(stops)) {
    for (const std::string& stop : stops_) {
      if (stop.empty()) refuse("a stop string cannot be empty");
      if (!utf8::is_valid(stop)) fail(Fault::kBadText, "a stop string is not valid UTF-8");
    }
    if (prompt.empty()) return;
    buffers_.ids.append(prompt.data(), prompt.size());
    decoding_.feed(false, buffers_);
    buffers_.ids.clear();
    rest_of_prompt_ = Decoding(decoding_).feed(true, buffers_);
  }

  // Returns the text that these ids settle. It lasts until the next call.
  std::string_view step(std::span<const Id> ids) {
    if (std::exchange(was_flushed_, false)) stopped_.reset();
    buffers_.ids.clear();
    buffers_.ids.append(ids.data(), ids.size());
    return advance(false);
  }

  // Returns what was held back. The next step starts a new text, without a prompt.
  std::string_view flush() {
    buffers_.ids.clear();
    std::string_view text = advance(true);
    decoding_ = fresh_;
    rest_of_prompt_.clear();
    was_flushed_ = true;
    return text;
  }

  // The number of the stop string at which the text has ended.
  std::optional<size_t> stopped() const { return stopped_; }
  std::string_view stop(size_t number) const { return stops_[number]; }

 private:
  std::string_view advance(bool ends) {
    if (stopped_) return "";
    std::string_view text = decoding_.feed(ends, buffers_);
    if (!rest_of_prompt_.empty()) text = without_prompt(text);
    return stops_.empty() ? text : before_stop(text, ends);
  }

  // The end of the prompt may have been held back. If it comes out after all, it is not new.
  std::string_view without_prompt(std::string_view text) {
    size_t same = utf8::common_length(text, rest_of_prompt_);
    rest_of_prompt_.erase(0, same == text.size() ? same : std::string::npos);
    return text.substr(same);
  }

  // The stop that starts first counts, so one that is whole waits for any that began before it.
  std::string_view before_stop(std::string_view text, bool ends) {
    settled_ = held_.append(text);
    size_t cut = 0;
    for (bool may_grow = false; cut < settled_.size(); ++cut) {
      std::string_view rest = std::string_view(settled_).substr(cut);
      for (size_t i = 0; i < stops_.size(); ++i) {
        if (rest[0] != stops_[i][0]) continue;
        may_grow |= !ends && stops_[i].starts_with(rest);
        bool is_shorter = !stopped_ || stops_[i].size() < stops_[*stopped_].size();
        if (is_shorter && rest.starts_with(stops_[i])) stopped_ = i;
      }
      if (stopped_ || may_grow) break;
    }
    held_.erase(0, stopped_ ? std::string::npos : cut);
    return std::string_view(settled_).substr(0, cut);
  }

  const Decoding fresh_;
  Decoding decoding_;
  DecodeBuffers buffers_;
  std::string rest_of_prompt_;
  std::vector<std::string> stops_;
  std::string held_, settled_;
  std::optional<size_t> stopped_;
  bool was_flushed_ = false;
};

}  // namespace isotok
