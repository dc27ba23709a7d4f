// The part of the cache of snippets that all threads of a tokenizer share.
//
// Threads read and add to the current *edition*. When that has no room, one of them makes the next
// while the others go on: with a larger index or, once the cache is full, with only the records
// whose snippets have come again. The last thread to leave an old edition frees it.
//
// No thread ever waits for another, so a fork at any moment leaves the child a working cache.
#pragma once

#include "base/records.hpp"

namespace isotok {

struct Edition {
  Edition(std::shared_ptr<Log> log, uint64_t log_number, size_t buckets, Block seed)
      : log(std::move(log)),
        log_number(log_number),
        seed(seed),
        memory(buckets * sizeof(Index::Bucket)),
        index(memory.data(), buckets) {
    memory.populate();
  }

  static uint32_t hash(Block key, Block seed) { return Slots::mix(key, seed) * kOdd >> 32; }

  const std::shared_ptr<Log> log;
  const uint64_t log_number;  // from 1 on
  const Block seed;
  const Pages memory;
  const Index index;

  std::atomic<size_t> offered = 0;        // records, whether or not there was room
  std::atomic<size_t> next_attempt = 0;   // at making the next edition, in `offered`
  std::atomic<int32_t> late_readers = 0;  // once there is a next
};

class SharedCache {
 public:
  // While a thread has one, its edition stays.
  struct Seat {
    Edition* edition = nullptr;
    uint32_t shelf = 0;
  };

  // It takes no memory before it is used, and grows with what it learns.
  explicit SharedCache(size_t most_bytes)
      : most_bytes(std::clamp(most_bytes, kLeastBytes, kMostBytes)) {}
  ~SharedCache() {
    for (auto& shelf : shelves_) delete shelf.load();
  }

  Seat enter() {
    if (!is_open_.load(std::memory_order_acquire)) open();
    const uint32_t shelf = state_.fetch_add(kReader) % kReader;
    return {shelves_[shelf], shelf};
  }

  void leave(Seat seat) {
    for (uint32_t state = state_; state % kReader == seat.shelf;)
      if (state_.compare_exchange_weak(state, state - kReader)) return;
    if (--seat.edition->late_readers == 0) delete shelves_[seat.shelf].exchange(nullptr);
  }

  bool is_current(Seat seat) const {
    return state_.load(std::memory_order_relaxed) % kReader == seat.shelf;
  }

  // Counts records that a thread has offered, and makes the next edition if that is due, or if
  // this one could not hold `expected` records.
  void report(Seat seat, size_t offered, size_t expected) {
    Edition& old = *seat.edition;
    offered += old.offered.fetch_add(offered);
    const size_t buckets = old.index.size(), capacity = Index::capacity(buckets);
    const size_t larger = buckets_for(std::max(offered + 1, expected), buckets);
    const bool is_full = old.log->is_full() || (offered >= capacity && larger == buckets);
    if (!is_full && larger == buckets) return;
    // Should this thread never finish, as in the child of a fork, another will try later.
    size_t due = old.next_attempt;
    if (offered < due || !is_current(seat) ||
        !old.next_attempt.compare_exchange_strong(due, offered + capacity))
      return;
    publish(seat, is_full ? with_the_reused(old) : with_larger_index(old, larger));
  }

  const size_t most_bytes;

 private:
  static constexpr size_t kLeastBytes = 256 << 10, kMostBytes = 1 << 30, kFirstBuckets = 1 << 11;
  static constexpr size_t kManyBuckets = 1 << 18;
  static constexpr uint32_t kShelves = 4, kReader = kShelves;

  // The index may take a quarter of the memory. While it is small, it grows by large steps.
  size_t log_bytes() const { return most_bytes / 4 * 3; }
  size_t buckets_for(size_t records, size_t buckets) const {
    const size_t most = std::bit_floor(most_bytes / 4 / sizeof(Index::Bucket));
    while (buckets < most && Index::capacity(buckets) < records)
      buckets *= buckets == kFirstBuckets ? 8 : buckets < kManyBuckets ? 4 : 2;
    return std::min(buckets, most);
  }

  std::unique_ptr<Edition> blank(uint64_t log_number, size_t buckets, Block seed) const {
    return std::make_unique<Edition>(std::make_shared<Log>(log_bytes()), log_number, buckets, seed);
  }

  [[gnu::noinline]] void open() {
    auto first = blank(1, kFirstBuckets, {random_number(), random_number()});
    // As a reader, so that the shelf cannot be emptied meanwhile.
    const uint32_t shelf = state_.fetch_add(kReader) % kReader;
    if (Edition* none = nullptr; shelves_[shelf].compare_exchange_strong(none, first.get()))
      first.release();
    leave({shelves_[shelf], shelf});
    is_open_.store(true, std::memory_order_release);
  }

  // `move(record, place)` gives a record's place in the new edition, or 0 to drop it.
  static void fill(Edition& next, const Edition& old, auto move) {
    size_t records = 0;
    old.index.each_place([&](std::span<const uint32_t> places) {
      for (uint32_t place : places) __builtin_prefetch(old.log->at(place));
      std::pair<uint32_t, uint32_t> entries[Index::kPlacesAtOnce], *end = entries;
      for (uint32_t place : places) {
        const Record& record = *old.log->at(place);
        if (!(place = move(record, place))) continue;
        *end = {Edition::hash(record.key(), next.seed), place};
        __builtin_prefetch(&next.index.home(end++->first));
      }
      for (auto [hash, place] : std::span(entries, end)) next.index.add(hash, place);
      records += end - entries;
    });
    next.offered = records;
  }

  static std::unique_ptr<Edition> with_larger_index(const Edition& old, size_t buckets) {
    auto next = std::make_unique<Edition>(old.log, old.log_number, buckets, old.seed);
    fill(*next, old, [](const Record&, uint32_t place) { return place; });
    return next;
  }

  // They may take half of the room, and must come again to outlast the next edition too.
  std::unique_ptr<Edition> with_the_reused(const Edition& old) const {
    auto next = blank(old.log_number + 1, old.index.size(), old.seed);
    size_t room = Index::capacity(old.index.size()) / 2;
    Log::Sheet sheet;
    fill(*next, old, [&](const Record& record, uint32_t) -> uint32_t {
      if (!record.is_reused() || !room || next->log->bytes() > log_bytes() / 2) return 0;
      --room;
      return next->log->add(sheet, record);
    });
    return next;
  }

  void publish(Seat seat, std::unique_ptr<Edition> next) {
    for (uint32_t shelf = 0; shelf < kShelves; ++shelf) {
      if (Edition* none = nullptr; !shelves_[shelf].compare_exchange_strong(none, next.get()))
        continue;
      for (uint32_t state = state_; state % kReader == seat.shelf;)
        if (state_.compare_exchange_weak(state, shelf)) {
          // This thread is among them, so the sum cannot reach 0 here.
          seat.edition->late_readers += state / kReader;
          next.release();
          return;
        }
      shelves_[shelf] = nullptr;  // another thread was first
      return;
    }
  }

  std::array<std::atomic<Edition*>, kShelves> shelves_{};
  std::atomic<uint32_t> state_ = 0;  // the current edition's shelf, and `kReader` for each seat
  std::atomic<bool> is_open_ = false;
};

}  // namespace isotok
