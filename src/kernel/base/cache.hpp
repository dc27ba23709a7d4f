// Remembers the ids of snippets: word-sized bits of text. Each thread has its own.
//
// A hit is exact: a short snippet is its own key, and a long one is compared in full. The hash is
// seeded at random, so no text can be built to collide. A full cache starts again from nothing.
//
// Each snippet gets an `Answer` of fixed size. That of a miss is a *hole*. Holes are filled many at
// a time, so that the model can wait for the memory of many words at once.
#pragma once

#include <memory>

#include "base/slots.hpp"
#include "base/system.hpp"
#include "vector/routines.hpp"

namespace isotok {

// Miss i has the ids from `bounds[i]` to `bounds[i + 1]`.
struct MissedIds {
  std::span<const Id> operator[](size_t miss) const {
    return {ids + bounds[miss], ids + bounds[miss + 1]};
  }

  const Id* ids = nullptr;
  const size_t* bounds = nullptr;
};

class Cache {
 public:
  static constexpr size_t kBatch = 1024;  // snippets in one call, at most

  // Three bits that set snippets of a call apart from others with their bytes.
  struct Tags {
    uint8_t first = 0, last = 0, all = 0;
  };

  // It takes no memory before it is used, and grows with what it learns.
  explicit Cache(size_t most_bytes)
      : most_bytes_(std::clamp(most_bytes, kLeastBytes, kMostBytes)) {}

  // Appends an answer for each of the `count` snippets between `bounds`. Those that are not found
  // at once are left for the next call, or for `settle`, by when their memory will have come.
  // `text` must stay until the holes are filled.
  void look_up(const char* text, const uint32_t* bounds, size_t count, Tags tags,
               Buffer<Answer>& answers, auto miss) {
    auto& [keys, homes, listed] = *batch_;
    make_keys(text, bounds, count, tags);
    settle(answers, miss);
    const size_t first = answers.size();
    Answer* own = answers.room(count + vector::kKeysAtOnce);
    answers.end_at(own + count);
    std::span others(listed, routines_.probe(slots_, keys, homes, count, own, listed));
    Question* question = open_.room(others.size());
    for (uint32_t i : others) {
      *question++ = {keys[i], {text + bounds[i], bounds[i + 1] - bounds[i]}, first + i, homes[i]};
      prefetch_rest(homes[i]);
    }
    open_.end_at(question);
  }

  // Calls `miss(snippet, tag)` for each snippet that is new.
  void settle(Buffer<Answer>& answers, auto miss) {
    for (const Question& question : open_) {
      const size_t misses = misses_.size();
      if (recall(question, answers[question.place])) continue;
      holes_.push(question.place);
      if (misses_.size() > misses) miss(question.snippet, uint8_t(question.key.high >> 60));
    }
    open_.clear();
  }

  bool is_busy() const { return !open_.empty() || !holes_.empty(); }
  size_t holes() const { return holes_.size(); }

  // A hole that is too small for its ids stays pending.
  void fill_holes(MissedIds missed, Buffer<Answer>& answers) {
    for (size_t i = 0; i < misses_.size(); ++i) remember(misses_[i], missed[i]);
    for (size_t hole : holes_)
      if (auto ids = missed[answers[hole].ids[0]]; ids.size() <= Answer::kMostIds)
        answers[hole] = Answer::of(ids.data(), ids.size());
    holes_.clear();
    misses_.clear();
  }

  size_t count_ids(const Answer& answer, MissedIds missed) const {
    return answer.has_ids() ? answer.count() : ids_outside(answer, missed).size();
  }

  // Appends the ids of `answers` to `out`. The holes must be filled.
  void spell_out(std::span<const Answer> answers, MissedIds missed, Buffer<Id>& out) const {
    for (const Answer *next = answers.data(), *end = next + answers.size(); next < end; ++next) {
      Id* cursor = out.room(Answer::kMostIds * (end - next));
      next = routines_.write_ids(next, end, cursor);
      out.end_at(cursor);
      if (next == end) break;
      std::span ids = ids_outside(*next, missed);
      out.append_padded(ids.data(), ids.size());
    }
  }

  // Must hold before `look_up`. Otherwise spell out all answers and call `make_room`.
  bool has_room() const {
    return used_ + open_.size() + kBatch <= slot_count_ / 8 * 5 &&
           bytes(slot_count_) <= most_bytes_;
  }

  [[gnu::noinline]] void make_room() {
    if (!slot_count_) return grow_to(kFirstSlots);
    size_t count = slot_count_ * (slot_count_ * sizeof(Slot) < kHugePage ? 4 : 2);
    while (count > slot_count_ && bytes(count) > most_bytes_) count /= 2;
    count > slot_count_ ? grow_to(count) : forget();
  }

  // Saves growing step by step. New words come about as that power of a text's size.
  void expect(uint64_t units) {
    size_t count = size_t{1} << std::min<int>(std::bit_width(units) * 3 / 4, 24);
    while (count > slot_count_ && bytes(count) > most_bytes_) count /= 2;
    if (count > std::max(slot_count_, kFirstSlots)) grow_to(count);
  }

  // Also the way out after an error that left holes.
  void forget() {
    std::ranges::fill(all_slots(), Slot{});
    overflow_.clear();
    open_.clear();
    holes_.clear();
    misses_.clear();
    used_ = 0;
  }

 private:
  static constexpr size_t kLongKey = 256;  // in bytes; longer snippets are not kept
  static constexpr size_t kFirstSlots = 1 << 12, kLeastBytes = 256 << 10, kMostBytes = 1 << 30;

  struct alignas(64) Batch {
    Block keys[kBatch];
    uint32_t homes[kBatch], listed[kBatch + vector::kKeysAtOnce];
  };
  // A snippet that was not found at once.
  struct Question {
    Block key;
    std::string_view snippet;
    size_t place;  // among the answers
    uint32_t home;
  };
  struct Miss {
    Slot* slot;  // null if it is not kept
    std::string_view snippet;
  };

  // Builds all keys first, so that their slots are on their way before any is needed.
  void make_keys(const char* text, const uint32_t* bounds, size_t count, Tags tags) {
    Block* keys = batch_->keys;  // Clang before 16 cannot capture a structured binding
    uint32_t *homes = batch_->homes, *listed = batch_->listed;
    auto aim = [&](size_t i, Block key) {
      __builtin_prefetch(&slots_.at(homes[i] = slots_.home_of(keys[i] = key)));
    };
    size_t long_ones = routines_.short_keys(slots_, text, bounds, count, keys, homes, listed);
    for (uint32_t i : std::span(listed, long_ones)) {
      size_t size = bounds[i + 1] - bounds[i];
      aim(i, {hash_bytes({text + bounds[i], std::min(size, kLongKey)}, slots_.seed), size});
    }
    auto add_tag = [&](size_t i, uint64_t tag) {
      if (tag) aim(i, {keys[i].low, keys[i].high | tag << 60});
    };
    for (size_t i = 0; tags.all && i < count; ++i) add_tag(i, tags.all);
    add_tag(0, tags.first);
    add_tag(count - 1, tags.last);
  }

  // What `recall` is likely to need besides the slot at home. A choice here would be a coin toss.
  // GCC would drop a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch_rest(uint32_t home) const {
    const Slot& slot = slots_.at(home);
    const Id* overflow = &overflow_[slot.answer.ids[0] & -uint32_t(slot.answer.overflows())];
    __builtin_prefetch(overflow);
    __builtin_prefetch(overflow + 15);
    __builtin_prefetch(
        &slots_.at((home + (2 * sizeof(Slot) & -uint32_t(!slot.vacant()))) & slots_.mask));
  }

  // False if it leaves a hole.
  [[gnu::always_inline]] bool recall(const Question& question, Answer& answer) {
    const auto [key, snippet, _, home] = question;
    uint32_t place = home;
    while (!slots_.at(place).vacant() && !holds(slots_.at(place), key, snippet))
      place = slots_.after(place);
    Slot& slot = slots_.at(place);
    if (slot.vacant()) {
      const bool is_kept = snippet.size() <= kLongKey;
      answer = Answer::pending(misses_.size());
      if (is_kept) slot = {key, answer}, ++used_;
      misses_.push({is_kept ? &slot : nullptr, snippet});
      return false;
    }
    answer = slot.answer;
    if (answer.is_pending()) return false;
    if (answer.overflows() && answer.ids[1] <= Answer::kMostIds)
      answer = Answer::of(&overflow_[answer.ids[0]], answer.ids[1]);
    // The fast loop looks only at home. Both entries can still be reached after the swap.
    if (Slot& first = slots_.at(home); place != home && !first.answer.is_pending())
      std::swap(slot, first);
    return true;
  }

  bool holds(const Slot& slot, Block key, std::string_view snippet) const {
    if (slot.key != key) return false;
    if (snippet.size() <= Slot::kShortKey) return true;
    const Id* ids = slot.answer.ids;
    if (slot.answer.is_pending()) return misses_[ids[0]].snippet == snippet;
    return !std::memcmp(&overflow_[ids[0] + ids[1]], snippet.data(), snippet.size());
  }

  // In `overflow_`, a long snippet's bytes follow its ids.
  void remember(Miss miss, std::span<const Id> ids) {
    auto [slot, snippet] = miss;
    if (snippet.size() <= Slot::kShortKey && ids.size() <= Answer::kMostIds) {
      slot->answer = Answer::of(ids.data(), ids.size());
      return;
    }
    if (!slot) return;
    slot->answer = {Id(overflow_.size()), Id(ids.size()), 0, Answer::kOverflows};
    overflow_.append_padded(ids.data(), ids.size());
    if (snippet.size() > Slot::kShortKey)
      overflow_.append_padded(snippet.data(), (snippet.size() + 3) / 4);
  }

  std::span<const Id> ids_outside(const Answer& answer, MissedIds missed) const {
    if (answer.is_pending()) return missed[answer.ids[0]];
    return {&overflow_[answer.ids[0]], answer.ids[1]};
  }

  std::span<Slot> all_slots() const {
    return {reinterpret_cast<Slot*>(slots_.memory), slot_count_};
  }
  size_t bytes(size_t slots) const { return slots * sizeof(Slot) + overflow_.size() * sizeof(Id); }

  void grow_to(size_t count) {
    if (!slot_count_) {
      slots_.seed = {random_number(), random_number()};
      batch_.reset(new Batch);
    }
    memory_.grow(count * sizeof(Slot));
    slots_.memory = static_cast<char*>(memory_.data());
    slots_.mask = (count - 1) * sizeof(Slot);
    const std::span old = all_slots();
    slot_count_ = count;
    auto insert = [slots = slots_](const Slot& entry) {
      uint32_t place = slots.home_of(entry.key);
      while (!slots.at(place).vacant()) place = slots.after(place);
      slots.at(place) = entry;
    };
    // Taken in order, an entry lands among those already moved, or in a new part. That leaves out
    // the first run, which may have wrapped around from the end.
    std::vector<Slot> first_run(old.begin(), std::ranges::find_if(old, &Slot::vacant));
    std::fill_n(old.begin(), first_run.size(), Slot{});
    for (Slot& slot : old) {
      if (slot.vacant()) continue;
      const Slot entry = slot;
      slot = {};
      insert(entry);
    }
    std::ranges::for_each(first_run, insert);
  }

  size_t most_bytes_, slot_count_ = 0, used_ = 0;
  Pages memory_;
  Slots slots_{};
  std::unique_ptr<Batch> batch_;
  Buffer<Id> overflow_;
  Buffer<Question> open_;
  Buffer<Miss> misses_;
  Buffer<size_t> holes_;  // places among the answers
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
