// The steps that change text without looking at any context but its edges.
#pragma once

#include "base/seeker.hpp"
#include "steps/step.hpp"

namespace isotok {

// Replaces each character by a string of its own.
class Rewrite final : public Step {
 public:
  explicit Rewrite(const Table& table)
      : actions_(table.child("actions")),
        images_(table.child("images")),
        changes_(actions_, [](uint32_t action) { return action != kKeep; }) {
    require(all_below(actions_.values(), kFirstImage + images_.size()), "actions");
    images_.require_text();
  }

  void run(const Piece& piece, Work& work) const override {
    const char* at = next_change(piece.begin(), piece.end());
    if (at == piece.end()) return pass(piece, work);
    Draft& draft = draft_for(piece, work);
    const char* done = piece.begin();
    for (; at < piece.end(); at = next_change(at, piece.end())) {
      const char* start = at;
      uint32_t action = actions_.next(at);
      if (done < start) draft.copy(piece, done, start);
      Span span = piece.span_at(start);
      if (action == kSetApart) {
        draft.put(" ", span);
        draft.copy(piece, start, at);
        draft.put(" ", span);
      } else {
        draft.put(images_[action - kFirstImage], span);
      }
      done = at;
    }
    draft.copy(piece, done, piece.end());
    pass(draft.piece(piece), work);
  }

 private:
  enum : uint32_t { kKeep, kSetApart, kFirstImage };

  const char* next_change(const char* from, const char* to) const {
    return changes_.next(from, to, [&](const char*& at) { return actions_.next(at) != kKeep; });
  }

  CharTable<uint32_t> actions_;
  Strings images_;
  Seeker changes_;
};

// Spells each byte as a printable symbol, for the later steps that must see those.
class SpellBytes final : public Step {
 public:
  explicit SpellBytes(const Table& table) : symbols_(table.child("symbols")) {
    require(symbols_.size() == 256, "symbols");
    symbols_.require_text();
  }

  void run(const Piece& piece, Work& work) const override {
    Draft& draft = draft_for(piece, work);
    for (const char& byte : piece.text) draft.put(symbols_[uint8_t(byte)], piece.span_at(&byte));
    pass(draft.piece(piece), work);
  }

 private:
  Strings symbols_;
};

class Prepend final : public Step {
 public:
  explicit Prepend(const Table& table)
      : prefix_(table.text("prefix")),
        unless_present_(table.flag("unless_present")),
        only_first_(table.flag("only_first")) {}

  void run(const Piece& piece, Work& work) const override {
    bool applies = only_first_ ? piece.origin && piece.origin->start == 0 : piece.edges & kStart;
    if (!applies || (unless_present_ && piece.text.starts_with(prefix_))) return pass(piece, work);
    Draft& draft = draft_for(piece, work);
    draft.put(prefix_, piece.span_at(piece.begin()));
    draft.copy(piece, piece.begin(), piece.end());
    pass(draft.piece(piece), work);
  }

 private:
  std::string_view prefix_;
  bool unless_present_, only_first_;
};

class Strip final : public Step {
 public:
  explicit Strip(const Table& table)
      : kinds_(table.child("kinds")), sides_(table.number("sides", kStart | kEnd)) {}

  void run(const Piece& piece, Work& work) const override {
    auto is_space = [&](const char* at) { return kinds_[utf8::at(at)] & kWhitespace; };
    const char *from = piece.begin(), *to = piece.end();
    if (sides_ & piece.edges & kStart)
      while (from < to && is_space(from)) utf8::next(from);
    if (sides_ & piece.edges & kEnd)
      while (from < to && is_space(utf8::previous(to))) to = utf8::previous(to);
    pass(piece.slice(from, to, piece.edges), work);
  }

 private:
  CharTable<uint8_t> kinds_;
  uint8_t sides_;
};

}  // namespace isotok
