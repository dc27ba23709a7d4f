// What the threads of a tokenizer have learnt of snippets, and how it lies in memory.
//
// Invariant: a record is whole before an index names it, and its key and ids never change. An index
// is only a hint, since whoever follows it compares the record's key in full. So threads that race
// on an index can lose an entry, but never get a wrong one, and they need no lock.
#pragma once

#include <atomic>

#include "base/slots.hpp"
#include "base/system.hpp"

namespace isotok {

// Behind it lie its ids, its key, and the bytes of a long snippet. So a few ids past the last may
// be read without touching what another thread writes.
class alignas(Id) Record {
 public:
  static constexpr size_t kLongestSnippet = 256, kMostIds = 2048;

  static size_t bytes(Block key, size_t ids) {
    return sizeof(Record) + ids * sizeof(Id) + sizeof key + (Slot::long_size(key) + 3) / 4 * 4;
  }

  // Reads and writes up to `kSpill` bytes too many.
  static constexpr size_t kSpill = sizeof(Block);
  Record(Block key, const char* snippet, std::span<const Id> ids) : count_(ids.size()) {
    Id *own = reinterpret_cast<Id*>(this + 1), *end = own + ids.size();
    copy_blocks(ids.data(), ids.size_bytes(), own);
    std::memcpy(end, &key, sizeof key);
    if (size_t size = Slot::long_size(key)) copy_blocks(snippet, size, end + 4);
  }

  Record(const Record& other) : count_(other.count_) {
    std::memcpy(reinterpret_cast<Id*>(this + 1), other.ids().data(),
                other.bytes() - sizeof(Record));
  }

  size_t bytes() const { return bytes(key(), count_); }
  std::span<const Id> ids() const { return {reinterpret_cast<const Id*>(this + 1), count_}; }
  Block key() const { return load<Block>(ids().data() + count_); }
  const char* snippet() const { return reinterpret_cast<const char*>(ids().data() + count_ + 4); }

  // For a long snippet with this record's key.
  bool spells(std::string_view text) const {
    auto agree = [&](size_t at) { return load<Block>(snippet() + at) == load<Block>(&text[at]); };
    bool same = agree(0) & agree(text.size() - sizeof(Block));
    for (size_t at = sizeof(Block); at + sizeof(Block) < text.size(); at += sizeof(Block))
      same &= agree(at);
    return same;
  }

  // Has its snippet come again since it was written? Only the first time dirties its cache line.
  bool is_reused() const { return is_reused_.load(std::memory_order_relaxed); }
  void note_reuse(std::atomic<bool>& nowhere) const {
    std::atomic<bool>* flags[] = {&is_reused_, &nowhere};  // a branch would be a coin toss
    flags[is_reused()]->store(true, std::memory_order_relaxed);
  }

 private:
  static void copy_blocks(const void* from, size_t bytes, void* to) {
    size_t at = 0;
    do std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, sizeof(Block));
    while ((at += sizeof(Block)) < bytes);
  }

  uint16_t count_;
  mutable std::atomic<bool> is_reused_ = false;
};

// Memory for records, which never moves. Each thread fills a sheet of its own at a time, so words
// that came together lie together. A *place* is a number of bytes; segment k starts at place 2**k.
class Log {
 public:
  struct Sheet {
    uint32_t place = 0, end = 0;
  };

  explicit Log(size_t most_bytes) : end_(kFirstPlace + most_bytes / kSheet * kSheet) {}
  ~Log() {
    for (auto& segment : segments_) delete segment.load();
  }

  // Null for place 0.
  const Record* at(uint32_t place) const { return static_cast<const Record*>(address(place)); }

  size_t bytes() const { return next_.load(std::memory_order_relaxed) - kFirstPlace; }
  bool is_full() const { return next_.load(std::memory_order_relaxed) == end_; }

  // Returns the record's place, or 0 if the log is full.
  uint32_t add(Sheet& sheet, Block key, const char* snippet, std::span<const Id> ids) {
    return write(sheet, Record::bytes(key, ids.size()), key, snippet, ids);
  }
  uint32_t add(Sheet& sheet, const Record& record) { return write(sheet, record.bytes(), record); }

 private:
  static constexpr uint32_t kSheet = 16 << 10, kFirstPlace = 64 << 10;

  static int segment_of(uint32_t place) { return 31 ^ __builtin_clz(place | 1); }

  void* address(uint32_t place) const {
    return reinterpret_cast<void*>(origins_[segment_of(place)].load(std::memory_order_relaxed) +
                                   place);
  }

  [[gnu::always_inline]] uint32_t write(Sheet& sheet, size_t bytes, const auto&... parts) {
    if (sheet.end - sheet.place < bytes + Record::kSpill && !take(sheet)) return 0;
    new (address(sheet.place)) Record(parts...);
    return std::exchange(sheet.place, sheet.place + bytes);
  }

  [[gnu::noinline]] bool take(Sheet& sheet) {
    uint32_t place = next_;
    do
      if (place == end_) return false;
    while (!next_.compare_exchange_weak(place, place + kSheet));
    const int number = segment_of(place);
    const uint32_t start = 1u << number;
    Pages* segment = segments_[number];
    if (!segment) {
      auto made = std::make_unique<Pages>(std::min(start, end_ - start));
      made->populate();
      if (segments_[number].compare_exchange_strong(segment, made.get())) segment = made.release();
    }
    origins_[number] = reinterpret_cast<uintptr_t>(segment->data()) - start;
    sheet = {place, place + kSheet};
    return true;
  }

  std::array<std::atomic<uintptr_t>, 32> origins_{};
  std::array<std::atomic<Pages*>, 32> segments_{};
  const uint32_t end_;
  std::atomic<uint32_t> next_ = kFirstPlace;
};

// From a hash to the places of the records that may have it. This is a view of zeroed memory.
class Index {
 public:
  static constexpr size_t kWays = 6, kPlacesAtOnce = 64 * kWays;

  // Byte i of `signs` is a byte of the hash of entry i, or 0. Its top byte counts the entries.
  struct Bucket {
    std::atomic<uint64_t> signs;
    std::atomic<uint32_t> places[kWays];
  };

  Index() = default;
  Index(void* memory, size_t buckets)
      : buckets_(static_cast<Bucket*>(memory)), last_(buckets - 1) {}

  static constexpr size_t capacity(size_t buckets) { return buckets * 7 / 2; }
  size_t size() const { return last_ + 1; }

  Bucket& home(uint32_t hash) const { return buckets_[hash >> 8 & last_]; }

  // Without a branch: the likeliest place, or 0, and whether `find` may come upon any.
  std::pair<uint32_t, bool> guess(uint32_t hash) const {
    const Bucket& bucket = home(hash);
    const uint64_t signs = bucket.signs.load(std::memory_order_relaxed);
    const uint64_t found = matches(signs, hash);
    const uint32_t place = bucket.places[first(found | kLastWay)].load(std::memory_order_acquire);
    return {place & mask_if(found != 0), (found != 0) | (count(signs) == kWays)};
  }

  // The first place that `is_right`, or 0.
  uint32_t find(uint32_t hash, auto is_right) const {
    for (uint32_t step = 0; step < kMostSteps; ++step) {
      const Bucket& bucket = home(hash + (step << 8));
      const uint64_t signs = bucket.signs.load(std::memory_order_relaxed);
      for (uint64_t found = matches(signs, hash); found; found &= found - 1)
        if (uint32_t place = bucket.places[first(found)].load(std::memory_order_acquire);
            place && is_right(place))
          return place;
      if (count(signs) < kWays) break;
    }
    return 0;
  }

  void add(uint32_t hash, uint32_t place) const {
    for (uint32_t step = 0; step < kMostSteps; ++step) {
      Bucket& bucket = home(hash + (step << 8));
      const uint64_t signs = bucket.signs.load(std::memory_order_relaxed), way = count(signs);
      if (way == kWays) continue;
      bucket.places[way].store(place, std::memory_order_release);
      bucket.signs.store(signs + (sign(hash) << 8 * way) + (uint64_t{1} << 56),
                         std::memory_order_relaxed);
      return;
    }
  }

  // Calls `take(places)` for at most `kPlacesAtOnce` at a time.
  void each_place(auto take) const {
    constexpr size_t kAtOnce = kPlacesAtOnce / kWays;
    for (size_t from = 0; from < size(); from += kAtOnce) {
      uint32_t places[kPlacesAtOnce], *end = places;
      for (const Bucket& bucket : std::span(buckets_ + from, kAtOnce))
        for (auto& place : bucket.places)
          *end = place.load(std::memory_order_acquire), end += !!*end;
      take(std::span<const uint32_t>(places, end));
    }
  }

 private:
  static constexpr uint32_t kMostSteps = 32;
  static constexpr uint64_t kOnes = 0x010101010101, kLastWay = uint64_t{0x80} << 8 * (kWays - 1);

  static uint64_t sign(uint32_t hash) { return uint8_t(hash) + !uint8_t(hash); }
  static uint64_t count(uint64_t signs) { return signs >> 56; }
  static size_t first(uint64_t found) { return __builtin_ctzll(found) / 8; }

  // The top bit of each byte that has the sign. Past the first, there may be false ones.
  static uint64_t matches(uint64_t signs, uint32_t hash) {
    const uint64_t differences = signs ^ sign(hash) * kOnes;
    return (differences - kOnes) & ~differences & kOnes << 7;
  }

  Bucket* buckets_ = nullptr;
  uint32_t last_ = 0;
};

}  // namespace isotok
