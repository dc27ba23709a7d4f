// Remembers the ids of snippets: word-sized bits of text. Each thread has a `Cache`, which holds
// the short snippets that it has met lately, and asks the `SharedCache` about all others.
//
// A hit is exact: a short snippet is its own key, and a long one is compared in full. The hash is
// seeded at random, so no text can be built to collide.
//
// Each snippet gets an `Answer` of fixed size. That of a miss is a *hole*. Holes are filled many at
// a time, so that the model can wait for the memory of many words at once.
#pragma once

#include "base/shared_cache.hpp"
#include "vector/routines.hpp"

namespace isotok {

// Miss i has the ids from `bounds[i]` to `bounds[i + 1]`.
struct MissedIds {
  std::span<const Id> operator[](size_t miss) const {
    return {ids + bounds[miss], ids + bounds[miss + 1]};
  }

  const Id* ids;
  const size_t* bounds;
};

class Cache {
 public:
  static constexpr size_t kBatch = 1024;  // snippets in one call, at most

  // Three bits that set snippets of a call apart from others with their bytes.
  struct Tags {
    uint8_t first = 0, last = 0, all = 0;
  };

  explicit Cache(SharedCache& shared) : shared_(shared) {}
  ~Cache() { leave(); }

  // Appends an answer for each of the `count` snippets between `bounds`. Those that are not found
  // at once are left for the next call, or for `settle`, by when their memory will have come.
  // `text` must stay until the holes are filled.
  void look_up(const char* text, const uint32_t* bounds, size_t count, Tags tags,
               Buffer<Answer>& answers, auto miss) {
    const bool is_asking = has_questions();
    if (is_asking) locate();
    make_keys(text, bounds, count, tags);
    if (is_asking) answer(answers, miss);
    const size_t first = answers.size();
    Answer* own = answers.room(count + vector::kKeysAtOnce);
    answers.end_at(own + count);
    auto& [keys, homes, listed, _] = *batch_;
    ask({listed, routines_.probe(slots_, keys, homes, count, own, listed)}, text, bounds, first);
  }

  // Calls `miss(snippet, tag)` for each snippet that is new.
  void settle(Buffer<Answer>& answers, auto miss) {
    if (!has_questions()) return;
    locate();
    answer(answers, miss);
  }

  size_t holes() const { return holes_.size(); }

  // The ids must stay until the answers are spelled out.
  void fill_holes(MissedIds missed, Buffer<Answer>& answers) {
    for (const Question& miss : misses_) __builtin_prefetch(&index_.home(miss.hash));
    for (size_t i = 0; i < misses_.size(); ++i) remember(misses_[i], missed[i]);
    for (auto [place, miss] : holes_) answers[place] = Answer::of(missed[miss]);
    offered_ += misses_.size();
    holes_.clear();
    misses_.clear();
  }

  // Appends the ids of `answers` to `out`. The holes must be filled.
  void spell_out(std::span<const Answer> answers, Buffer<Id>& out) const {
    for (const Answer *next = answers.data(), *end = next + answers.size(); next < end; ++next) {
      Id* cursor = out.room(Answer::kMostIds * (end - next));
      next = routines_.write_ids(next, end, cursor);
      out.end_at(cursor);
      if (next == end) break;
      // There are five or more, and four past the last may be read.
      const std::span ids = next->elsewhere();
      cursor = out.room(ids.size());
      std::memcpy(cursor, ids.data(), 2 * sizeof(Block));
      for (size_t at = 8; at < ids.size(); at += 4)
        std::memcpy(cursor + at, ids.data() + at, sizeof(Block));
      out.end_at(cursor + ids.size());
    }
  }

  // Must hold before `look_up`. Otherwise spell out all answers and call `make_room`.
  bool has_room() const {
    return seat_.edition && offered_ < kReportAt && !is_crowded() && shared_.is_current(seat_);
  }

  // It may move on to another edition, or to more slots.
  void make_room(size_t expected_records = 0) {
    if (!seat_.edition || !shared_.is_current(seat_)) enter();
    if (offered_ >= kReportAt || expected_records) {
      shared_.report(seat_, std::exchange(offered_, 0), expected_records);
      if (!shared_.is_current(seat_)) enter();
    }
    if (is_crowded()) grow_to(4 * slot_count_);
  }

  // Saves growing step by step. New words come about as that power of a text's size.
  void expect(uint64_t units, size_t threads) {
    auto words = [](uint64_t size) {
      return size_t{1} << std::min<int>(std::bit_width(size) * 3 / 4, 24);
    };
    threads_ = threads;
    make_room(words(units) / 2);
    grow_to(words(units / threads));
  }

  // The way out after an error that left holes.
  void drop_questions() {
    for (auto& questions : open_) questions.clear();
    for (auto& questions : likely_) questions.clear();
    unknown_.clear();
    holes_.clear();
    misses_.clear();
  }

  // An idle thread must not keep an edition from being freed. No answer may be in use.
  void leave() {
    if (!seat_.edition) return;
    shared_.leave(std::exchange(seat_, {}));
    threads_ = 1;
  }

 private:
  static constexpr size_t kFirstSlots = 1 << 12, kReportAt = 256, kRecentMisses = 4096;
  static constexpr size_t kAllSlotsBytes = 4 << 20;
  enum Length { kShort, kLong };  // apart, since a branch on that would be a coin toss

  struct alignas(64) Batch {
    Block keys[kBatch];
    uint32_t homes[kBatch], listed[kBatch + vector::kKeysAtOnce];
    uint32_t recent_misses[kRecentMisses] = {};  // the rest of a hash, over a number in `misses_`
  };
  // A snippet that was not found at once.
  struct Question {
    std::string_view snippet() const { return {text, size}; }

    Block key;
    const char* text;
    uint32_t size, place;  // among the answers
    uint32_t hash, home;
    uint32_t guess;  // a place in the log
  };
  struct Hole {
    uint32_t place, miss;
  };

  // Many threads get fewer each, since they also share the processor's last cache.
  size_t most_slots() const {
    const size_t bytes =
        std::min(kAllSlotsBytes / std::min<size_t>(threads_, 8), shared_.most_bytes / 4);
    return std::max(kFirstSlots, std::bit_floor(bytes) / sizeof(Slot));
  }
  // Large slots take long to pay for themselves.
  bool is_crowded() const {
    const bool is_small = slot_count_ * sizeof(Slot) < kHugePage;
    return placed_ > (is_small ? slot_count_ / 4 : slot_count_ * 2) && slot_count_ < most_slots();
  }

  bool has_questions() const { return !open_[kShort].empty() || !open_[kLong].empty(); }

  void make_keys(const char* text, const uint32_t* bounds, size_t count, Tags tags) {
    Block* keys = batch_->keys;  // Clang before 16 cannot capture a structured binding
    uint32_t *homes = batch_->homes, *listed = batch_->listed;
    size_t long_ones = routines_.short_keys(slots_, text, bounds, count, keys, homes, listed);
    for (uint32_t i : std::span(listed, long_ones)) {
      size_t size = bounds[i + 1] - bounds[i], hashed = std::min(size, Record::kLongestSnippet);
      keys[i] = {hash_bytes({text + bounds[i], hashed}, slots_.seed), size};
    }
    auto add_tag = [&](size_t i, uint64_t tag) {
      if (!tag) return;
      keys[i].high |= tag << 60;
      __builtin_prefetch(&slots_.at(homes[i] = slots_.home_of(keys[i])));
    };
    for (size_t i = 0; tags.all && i < count; ++i) add_tag(i, tags.all);
    add_tag(0, tags.first);
    add_tag(count - 1, tags.last);
  }

  // A question takes three steps, and each fetches the memory of the next: `ask`, `locate`,
  // `answer`.
  void ask(std::span<const uint32_t> numbers, const char* text, const uint32_t* bounds,
           size_t first) {
    if (numbers.empty()) return;
    const Index index = index_;
    const Block seed = slots_.seed;
    const Batch& batch = *batch_;
    Question *shorts = open_[kShort].room(numbers.size()),
             *longs = open_[kLong].room(numbers.size());
    for (uint32_t i : numbers) {
      const Block key = batch.keys[i];
      const uint32_t hash = Edition::hash(key, seed);
      const bool is_long = Slot::is_long(key);
      Question* both[] = {shorts, longs};
      *both[is_long] = {key,
                        text + bounds[i],
                        bounds[i + 1] - bounds[i],
                        uint32_t(first + i),
                        hash,
                        batch.homes[i],
                        0};
      longs += is_long, shorts += !is_long;
      __builtin_prefetch(&index.home(hash));
    }
    open_[kShort].end_at(shorts);
    open_[kLong].end_at(longs);
  }

  void locate() {
    const Index index = index_;
    for (Length length : {kShort, kLong}) {
      if (open_[length].empty()) continue;
      const Log& log = *log_;
      Question** likely = likely_[length].room(open_[length].size());
      Question** unknown = unknown_.room(open_[length].size());
      for (Question& question : open_[length]) {
        const auto [place, may_be_known] = index.guess(question.hash);
        question.guess = place;
        *likely = *unknown = &question;
        likely += may_be_known, unknown += !may_be_known;
      }
      likely_[length].end_at(likely);
      for (const Question* question : likely_[length]) {
        const char* record = reinterpret_cast<const char*>(log.at(question->guess));
        if (kHasPrefetch)
          __builtin_prefetch(record), __builtin_prefetch(record + (length == kLong ? 64 : 24));
      }
      unknown_.end_at(unknown);
    }
  }

  void answer(Buffer<Answer>& answers, auto miss) {
    if (!open_[kShort].empty()) recall<kShort>(answers.data());
    if (!open_[kLong].empty()) recall<kLong>(answers.data());
    for (const Question* question : unknown_) {
      answers[question->place] = Answer::of(0);  // as a guess at its size
      if (make_hole(*question)) miss(question->snippet(), Slot::tag(question->key));
    }
    unknown_.clear();
  }

  template <Length length>
  void recall(Answer* answers) {
    const Slots slots = slots_;
    std::atomic<bool> nowhere;
    for (Question* question : likely_[length]) {
      auto is_right = [&](const Record* record) {
        return record->key() == question->key &&
               (length == kShort || record->spells(question->snippet()));
      };
      const Record* record = log_->at(question->guess);
      if (!record || !is_right(record)) [[unlikely]] {
        record = log_->at(
            index_.find(question->hash, [&](uint32_t at) { return is_right(log_->at(at)); }));
        if (!record) {
          unknown_.push(question);
          continue;
        }
      }
      record->note_reuse(nowhere);
      const Answer answer = answers[question->place] = Answer::of(record->ids());
      if (length == kShort) slots.at(question->home) = {question->key, answer};
    }
    if (length == kShort) placed_ += likely_[length].size();
    likely_[length].clear();
    open_[length].clear();
  }

  // False if the snippet already waits for the model.
  bool make_hole(const Question& question) {
    uint32_t& recent = batch_->recent_misses[question.hash % kRecentMisses];
    if (const uint32_t twin = recent ^ question.hash / kRecentMisses * kRecentMisses;
        twin < misses_.size() && misses_[twin].key == question.key &&
        (!Slot::is_long(question.key) || misses_[twin].snippet() == question.snippet())) {
      holes_.push({question.place, twin});
      return false;
    }
    recent = question.hash / kRecentMisses * kRecentMisses ^ misses_.size();
    holes_.push({question.place, uint32_t(misses_.size())});
    misses_.push(question);
    return true;
  }

  void remember(const Question& miss, std::span<const Id> ids) {
    if (miss.size > Record::kLongestSnippet || ids.size() > Record::kMostIds) return;
    const uint32_t place = log_->add(sheet_, miss.key, miss.text, ids);
    if (!place) return;
    index_.add(miss.hash, place);
    if (Slot::is_long(miss.key)) return;
    const bool is_few = ids.size() <= Answer::kMostIds;  // the record is still being stored
    slots_.at(miss.home) = {miss.key, Answer::of(is_few ? ids : log_->at(place)->ids())};
    ++placed_;
  }

  // The slots may point into the log, so they go with it.
  [[gnu::noinline]] void enter() {
    if (!batch_) batch_.reset(new Batch);
    if (!slot_count_) grow_to(kFirstSlots);
    if (seat_.edition) shared_.leave(std::exchange(seat_, {}));
    seat_ = shared_.enter();
    const Edition& edition = *seat_.edition;
    index_ = edition.index;
    log_ = edition.log.get();
    if (edition.log_number == log_number_) return;
    if (std::exchange(log_number_, edition.log_number))
      std::memset(slots_.memory, 0, slot_count_ * sizeof(Slot));
    slots_.seed = edition.seed;
    sheet_ = {};
  }

  // A key stays at its home, or moves to a slot that is new.
  [[gnu::noinline]] void grow_to(size_t count) {
    if ((count = std::clamp(count, kFirstSlots, most_slots())) <= slot_count_) return;
    memory_.grow(count * sizeof(Slot));
    memory_.populate();
    slots_.memory = static_cast<char*>(memory_.data());
    slots_.mask = (count - 1) * sizeof(Slot);
    for (Slot& slot : std::span(&slots_.at(0), std::exchange(slot_count_, count)))
      if (slot.key.high) slots_.at(slots_.home_of(slot.key)) = slot;
    placed_ = 0;
  }

  SharedCache& shared_;
  SharedCache::Seat seat_;
  Index index_;  // these four are of the seat's edition
  Log* log_ = nullptr;
  uint64_t log_number_ = 0;
  Log::Sheet sheet_;
  size_t offered_ = 0;  // records that `shared_` has not been told of

  Pages memory_;
  Slots slots_{};
  size_t slot_count_ = 0, threads_ = 1;  // of the call
  uint64_t placed_ = 0;                  // in slots, since they last grew

  std::unique_ptr<Batch> batch_;
  Buffer<Question> open_[2], misses_;
  Buffer<Question*> likely_[2], unknown_;
  Buffer<Hole> holes_;
  const vector::Routines& routines_ = vector::chosen();
};

}  // namespace isotok
