// Holds a stream's text back while it may be the start of a stop string.
//
// Each stop has its own search by Knuth, Morris and Pratt, so a step costs what it adds to the
// text, however much is held back. Its twin is isotok/reference/stops.py.
#pragma once

#include <deque>
#include <unordered_map>

#include "base/utf8.hpp"
#include "models/vocabulary.hpp"

namespace isotok {

class StopSearch {
 public:
  explicit StopSearch(std::string text) : stop(std::move(text)), borders_(stop.size()) {
    if (stop.empty()) refuse("a stop string cannot be empty");
    if (!utf8::is_valid(stop)) fail(Fault::kBadText, "a stop string is not valid UTF-8");
    for (size_t i = 1; i < stop.size(); ++i) borders_[i] = extended(borders_[i - 1], stop[i]);
  }

  // `text` stands at `place`. A skipped token takes no room there.
  void read(std::string_view text, size_t place, bool takes_room) {
    for (size_t i = 0; i < text.size() && !is_whole(); ++i) {
      if (places_.empty() && text[i] != stop[0]) continue;
      size_t matched = extended(places_.size(), text[i]);
      places_.push_back(takes_room ? place + i : place);
      while (places_.size() > matched) places_.pop_front();
    }
  }

  void forget() { places_.clear(); }
  bool is_whole() const { return places_.size() == stop.size(); }
  // Where the match starts, whole or not. SIZE_MAX if there is none.
  size_t start() const { return places_.empty() ? SIZE_MAX : places_.front(); }

  const std::string stop;

 private:
  size_t extended(size_t matched, char next) const {
    while (matched && stop[matched] != next) matched = borders_[matched - 1];
    return matched + (stop[matched] == next);
  }

  std::vector<size_t> borders_;  // for each prefix, the longest shorter one that also ends it
  std::deque<size_t> places_;    // of the bytes that match so far
};

class Stops {
 public:
  explicit Stops(std::vector<std::string> stops) : searches_(stops.begin(), stops.end()) {}

  bool empty() const { return searches_.empty(); }
  std::string_view operator[](size_t number) const { return searches_[number].stop; }
  std::optional<size_t> met() const { return met_; }

  void add(std::string_view text) {
    for (StopSearch& search : searches_) search.read(text, end(), true);
    text_.append(text);
  }

  // The numbers of the stops that hold the whole string of a token. Only they see it if it is
  // skipped, or `end` would be met in `<|endoftext|>`.
  std::span<const size_t> that_spell(Id id, std::string_view token) {
    auto [entry, is_new] = spellers_.try_emplace(id);
    for (size_t i = 0; is_new && i < searches_.size(); ++i)
      if (searches_[i].stop.find(token) != std::string::npos) entry->second.push_back(i);
    return entry->second;
  }

  // True if the token completes a stop.
  bool add_skipped(Id id, std::string_view token) {
    bool completes = false;
    for (size_t number : that_spell(id, token)) {
      searches_[number].read(token, end(), false);
      completes |= searches_[number].is_whole();
    }
    return completes;
  }

  // The text that no stop can take any more. It lasts until the next call.
  // The stop that starts first counts, so one that is whole waits for any that began before it.
  std::string_view release(bool ends) {
    if (2 * (given_ - first_) > text_.size()) {  // seldom, so that each byte is moved about once
      text_.erase(0, given_ - first_);
      first_ = given_;
    }
    size_t cut = end();
    for (const StopSearch& search : searches_)
      if (search.is_whole() || !ends) cut = std::min(cut, search.start());
    for (size_t i = 0; i < searches_.size(); ++i) {
      bool is_shorter = !met_ || searches_[i].stop.size() < searches_[*met_].stop.size();
      if (searches_[i].is_whole() && searches_[i].start() == cut && is_shorter) met_ = i;
    }
    size_t from = std::exchange(given_, cut);
    return std::string_view(text_).substr(from - first_, cut - from);
  }

  void start_again() {
    for (StopSearch& search : searches_) search.forget();
    given_ = end();
    met_.reset();
  }

 private:
  size_t end() const { return first_ + text_.size(); }

  std::vector<StopSearch> searches_;
  std::unordered_map<Id, std::vector<size_t>> spellers_;
  std::string text_;
  size_t first_ = 0, given_ = 0;  // the places of `text_`, and of what is held back in it
  std::optional<size_t> met_;
};

}  // namespace isotok
