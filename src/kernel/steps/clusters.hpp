// Replaces grapheme clusters, as the Precompiled normalizer does: a short cluster as a whole by the
// image of its shortest prefix that has one, anything else character by character.
#pragma once

#include "base/dfa.hpp"
#include "base/seeker.hpp"
#include "base/trie.hpp"
#include "steps/step.hpp"

namespace isotok {

class Clusters final : public Step {
 public:
  explicit Clusters(const Table& table)
      : cluster_(table.child("cluster")),
        flags_(table.child("flags")),
        images_(table.child("images")),
        keys_(table.child("keys"), images_.size()),
        others_(flags_, [](uint8_t flags) { return flags != kAlone; }) {
    images_.require_text();
  }

  void run(const Piece& piece, Work& work) const override {
    const char* at = skip_unchanged(piece.begin(), piece.end());
    if (at == piece.end()) return pass(piece, work);
    Draft& draft = draft_for(piece, work);
    draft.uses.clear();
    for (const char* kept = piece.begin();; at = skip_unchanged(kept = at, piece.end())) {
      draft.bytes.append_padded({kept, at});
      if (piece.origin) draft.uses.repeat(1, utf8::count({kept, at}));
      if (at == piece.end()) break;
      const char* end = cluster_end(piece, at);
      if (uint32_t image = end - at < kShort ? shortest_key(at, end) : kNoId; image != kNoId) {
        put(images_[image], {at, end}, piece, draft, work);
        at = end;
      }
      for (const char* start = at; at < end; start = at) {
        uint32_t image = flags_.next(at) & kIsKey ? shortest_key(start, at) : kNoId;
        put(image == kNoId ? std::string_view(start, at) : images_[image], {start, at}, piece,
            draft, work);
      }
    }
    if (piece.origin) draft.align(piece);
    pass(draft.piece(piece), work);
  }

 private:
  static constexpr int kShort = 6;  // in bytes
  // Two characters that are both `kAlone` never share a cluster.
  enum Flag : uint8_t { kAlone = 1, kIsKey = 2 };

  // The first cluster from `at` on that may change.
  const char* skip_unchanged(const char* from, const char* to) const {
    const char* other =
        others_.next(from, to, [&](const char*& at) { return flags_.next(at) != kAlone; });
    return other == from || other == to || flags_[utf8::at(other)] & kAlone ? other
                                                                            : utf8::previous(other);
  }

  const char* cluster_end(const Piece& piece, const char* start) const {
    const char* second = start;
    bool alone = flags_.next(second) & kAlone;
    if (second == piece.end() || (alone && flags_[utf8::at(second)] & kAlone)) return second;
    const char* end = cluster_.match(piece.text, start);
    return end && end > second ? end : second;
  }

  uint32_t shortest_key(const char* start, const char* end) const {
    uint32_t image = kNoId;
    keys_.each_prefix(start, end, [&](uint32_t value, const char*) {
      if (image == kNoId) image = value;
    });
    return image;
  }

  // Outputs pair with inputs by position. Inputs left over go to the last output so far, if any.
  static void put(std::string_view image, std::string_view source, const Piece& piece, Draft& draft,
                  Work& work) {
    draft.bytes.append(image);
    if (!piece.origin) return;
    size_t outputs = utf8::count(image), inputs = utf8::count(source);
    for (size_t i = 0; i < outputs; ++i) draft.uses.push(i < inputs);
    if (inputs <= outputs) return;
    if (draft.uses.empty())
      work.origins_shifted = true;
    else
      draft.uses.back() += inputs - outputs;
  }

  Dfa cluster_;
  CharTable<uint8_t> flags_;
  Strings images_;
  Trie keys_;
  Seeker others_;  // finds the characters that are keys, or may share a cluster
};

}  // namespace isotok
