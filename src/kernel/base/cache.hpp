// Remembers the ids of snippets: word-sized bits of text. Each thread has its own.
//
// A hit is exact: a short snippet is its own key, and a long one is compared in full. The hash is
// seeded at random, so no text can be built to collide. A full cache starts again from nothing.
//
// A miss leaves a hole in the output. Holes are filled many at a time, so that the model can wait
// for the memory of many words at once.
#pragma once

#include <memory>

#include "base/hash.hpp"
#include "base/system.hpp"

namespace isotok {

class Cache {
 public:
  static constexpr size_t kBatch = 1024;  // snippets in one call, at most

  // Four bits that set snippets of a call apart from others with their bytes.
  struct Tags {
    uint8_t first = 0, last = 0, all = 0;
  };

  // It takes no memory before it is used, and grows with what it learns.
  explicit Cache(size_t most_bytes) : most_bytes_(std::max(most_bytes, kLeastBytes)) {}

  // Appends the ids of the `count` snippets between `bounds`, and calls `miss(index)` for each one
  // that is new. `text` must stay until the holes are filled.
  void look_up(const char* text, const uint32_t* bounds, size_t count, Tags tags, Buffer<Id>& out,
               auto miss) {
    look_up(text, bounds, count, tags, out, miss, [](size_t, size_t) {});
  }

  // Also calls `appended(index, ids)` for each snippet. One that leaves a hole has no ids yet.
  void look_up(const char* text, const uint32_t* bounds, size_t count, Tags tags, Buffer<Id>& out,
               auto miss, auto appended) {
    prepare(text, bounds, count, tags);
    const Probe* probes = probes_.get();
    for (size_t i = 0;; ++i) {
      // Nearly every snippet ends here: always store four ids, and advance by their real number.
      Id* cursor = out.room(4 * (count - i));
      for (; i < count; ++i) {
        const Slot& slot = *probes[i].home;
        uint32_t size = slot.ids[3] >> 24;
        if (slot.key != probes[i].key || size > 4) [[unlikely]]
          break;
        slot.store_ids(cursor);
        cursor += size;
        appended(i, size);
      }
      out.end_at(cursor);
      if (i == count) return;
      const size_t before = out.size();
      if (!recall(probes[i], {text + bounds[i], bounds[i + 1] - bounds[i]}, out)) miss(i);
      appended(i, out.size() - before);
    }
  }

  size_t holes() const { return holes_.size(); }
  size_t miss_of(size_t hole) const { return holes_[hole].miss; }

  // Miss i has the ids from `bounds[i]` to `bounds[i + 1]`.
  void fill_holes(const Id* ids, const size_t* bounds, Buffer<Id>& out) {
    for (size_t i = 0; i < misses_.size(); ++i) remember(i, {ids + bounds[i], ids + bounds[i + 1]});
    size_t shift = 0, end = out.size();
    for (Hole hole : holes_) shift += bounds[hole.miss + 1] - bounds[hole.miss];
    out.end_at(out.room(shift) + shift);
    for (size_t i = holes_.size(); i--; end = holes_[i].at) {
      auto [at, miss] = holes_[i];
      std::copy_backward(&out[at], &out[end], &out[end + shift]);
      shift -= bounds[miss + 1] - bounds[miss];
      std::copy(ids + bounds[miss], ids + bounds[miss + 1], &out[at + shift]);
    }
    holes_.clear();
    misses_.clear();
  }

  // Miss i has the one id `first + i`.
  void fill_holes_with_numbers(Id first, Buffer<Id>& out) {
    Id numbers[kBatch + 4];
    size_t bounds[kBatch + 1];
    for (size_t i = 0; i <= misses_.size(); ++i) numbers[i] = first + (bounds[i] = i);
    fill_holes(numbers, bounds, out);
  }

  // Must hold before `look_up`. Otherwise fill the holes and call `make_room`.
  bool has_room() const {
    return used_ + kBatch <= slot_count_ / 8 * 5 && bytes(slot_count_) <= most_bytes_;
  }

  [[gnu::noinline]] void make_room() {
    if (!slots_) return grow_to(kFirstSlots);
    size_t count = slot_count_ * (slot_count_ * sizeof(Slot) < kHugePage ? 4 : 2);
    while (count > slot_count_ && bytes(count) > most_bytes_) count /= 2;
    count > slot_count_ ? grow_to(count) : forget();
  }

  // Also the way out after an error that left holes.
  void forget() {
    std::fill_n(slots_, slot_count_, Slot{});
    overflow_.clear();
    holes_.clear();
    misses_.clear();
    used_ = 0;
  }

 private:
  static constexpr size_t kShortKey = 15, kLongKey = 256;  // in bytes; longer snippets are not kept
  static constexpr size_t kFirstSlots = 1 << 12, kLeastBytes = 256 << 10;
  static constexpr uint32_t kPending = 0xFE << 24, kOverflows = 0xFF << 24;

  // The top byte of a key holds the tag and the size; a long snippet has size 0 there, and its hash
  // and size below. The top byte of `ids[3]` counts the ids, or says one of two things:
  // - kPending: this is miss number `ids[0]`.
  // - kOverflows: `ids[0]` points into `overflow_`, at `ids[1]` ids and a long snippet's bytes.
  struct alignas(32) Slot {
    Block key;
    Id ids[4];

    bool vacant() const { return key.high == 0; }
    void store_ids(Id* out) const {
      using Four = uint32_t __attribute__((vector_size(16)));
      Four four = load<Four>(ids) & Four{~0u, ~0u, ~0u, kNoId};
      std::memcpy(out, &four, sizeof four);
    }
  };

  // For each size, keeps that many bytes and turns a top byte of ones into the size.
  static constexpr uint64_t kTopByte = uint64_t{0xFF} << 56;
  static constexpr auto kKeyMasks = [] {
    std::array<Block, kShortKey + 1> masks{};
    auto ones = [](uint64_t bytes) {
      return bytes < 8 ? ~(~uint64_t{0} << 8 * bytes) : ~uint64_t{0};
    };
    for (uint64_t size = 1; size <= kShortKey; ++size)
      masks[size] = {ones(size), (size > 8 ? ones(size - 8) : 0) | size << 56};
    return masks;
  }();

  struct Probe {
    Block key;
    Slot* home;
  };
  struct Miss {
    Slot* home;
    std::string_view snippet;
  };
  struct Hole {
    size_t at, miss;
  };

  // Builds all keys first, so that their slots are on their way before any is needed.
  void prepare(const char* text, const uint32_t* bounds, size_t count, Tags tags) {
    Probe* probes = probes_.get();
    Slot* slots = slots_;
    const Block seed = seed_;
    const size_t slot_count = slot_count_;
    auto aim = [&](size_t i, Block key) {
      probes[i] = {key, home(slots, slot_count, key.hash(seed))};
      if (kHasPrefetch) __builtin_prefetch(probes[i].home);
    };
    uint16_t long_ones[kBatch];
    size_t long_count = 0;
    for (size_t i = 0, start = bounds[0], end; i < count; ++i, start = end) {
      size_t size = (end = bounds[i + 1]) - start;
      if (size <= kShortKey) [[likely]] {
        Block bytes = load<Block>(text + start), kept = kKeyMasks[size];
        aim(i, {bytes.low & kept.low, (bytes.high | kTopByte) & kept.high});
      } else {
        aim(i, {hash_bytes({text + start, std::min(size, kLongKey)}, seed), size});
        long_ones[long_count++] = i;
      }
    }
    auto add_tag = [&](size_t i, uint64_t tag) {
      if (tag) aim(i, {probes[i].key.low, probes[i].key.high | tag << 60});
    };
    for (size_t i = 0; tags.all && i < count; ++i) add_tag(i, tags.all);
    add_tag(0, tags.first);
    add_tag(count - 1, tags.last);
    // The loads that stand in for it overlap only in a loop as short as this.
    for (size_t i = 0; !kHasPrefetch && i < count; ++i) __builtin_prefetch(probes[i].home);
    for (size_t i : std::span(long_ones, long_count))
      if (const Slot& slot = *probes[i].home; slot.ids[3] == kOverflows)
        for (size_t line : {0, 16}) __builtin_prefetch(&overflow_[slot.ids[0] + line]);
  }

  // Appends the snippet's ids or leaves a hole for them. False if that is a new miss.
  bool recall(const Probe& probe, std::string_view snippet, Buffer<Id>& out) {
    Slot* slot = probe.home;
    while (!slot->vacant() && !holds(*slot, probe.key, snippet)) slot = after(slot);
    if (slot->vacant()) {
      if (snippet.size() <= kLongKey)
        *slot = {probe.key, {Id(misses_.size()), 0, 0, kPending}}, ++used_;
      holes_.push({out.size(), misses_.size()});
      misses_.push({probe.home, snippet});
      return false;
    }
    if (slot->ids[3] == kPending) {
      holes_.push({out.size(), slot->ids[0]});
    } else if (slot->ids[3] == kOverflows) {
      Id* ids = out.room(slot->ids[1]);
      for (size_t i = 0; i < slot->ids[1]; i += 8)
        std::memcpy(ids + i, &overflow_[slot->ids[0] + i], 32);
      out.end_at(ids + slot->ids[1]);
    } else {
      slot->store_ids(out.room(4));
      out.end_at(out.end() + (slot->ids[3] >> 24));
    }
    // The fast loop looks only at home. Both entries can still be reached after the swap.
    if (slot != probe.home) std::swap(*slot, *probe.home);
    return true;
  }

  bool holds(const Slot& slot, Block key, std::string_view snippet) const {
    if (slot.key != key) return false;
    if (snippet.size() <= kShortKey) return true;
    if (slot.ids[3] == kPending) return misses_[slot.ids[0]].snippet == snippet;
    return !std::memcmp(&overflow_[slot.ids[0] + slot.ids[1]], snippet.data(), snippet.size());
  }

  void remember(size_t miss, std::span<const Id> ids) {
    auto [slot, snippet] = misses_[miss];
    if (snippet.size() > kLongKey) return;
    while (slot->ids[3] != kPending || slot->ids[0] != miss) slot = after(slot);
    if (snippet.size() <= kShortKey && ids.size() <= 4) {
      std::memcpy(slot->ids, ids.data(), sizeof slot->ids);
      slot->ids[3] = (slot->ids[3] & kNoId) | ids.size() << 24;
      return;
    }
    slot->ids[0] = overflow_.size(), slot->ids[1] = ids.size(), slot->ids[3] = kOverflows;
    overflow_.append(ids.data(), ids.size());
    if (snippet.size() <= kShortKey) return;
    size_t words = (snippet.size() + 3) / 4;
    std::memcpy(overflow_.room(words), snippet.data(), snippet.size());
    overflow_.end_at(overflow_.end() + words);
  }

  // Masking a byte offset saves a shift.
  static Slot* home(Slot* slots, size_t count, uint64_t hash) {
    return reinterpret_cast<Slot*>(reinterpret_cast<char*>(slots) +
                                   (hash & (count - 1) * sizeof(Slot)));
  }
  Slot* after(Slot* slot) const { return &slots_[(slot - slots_ + 1) & (slot_count_ - 1)]; }
  size_t bytes(size_t slots) const { return slots * sizeof(Slot) + overflow_.size() * sizeof(Id); }

  void grow_to(size_t count) {
    if (!slots_) {
      seed_ = {random_number(), random_number()};
      probes_.reset(new Probe[kBatch]);
    }
    memory_.grow(count * sizeof(Slot));
    slots_ = static_cast<Slot*>(memory_.data());
    std::span old(slots_, std::exchange(slot_count_, count));
    auto insert = [&](const Slot& entry) {
      Slot* slot = home(slots_, slot_count_, entry.key.hash(seed_));
      while (!slot->vacant()) slot = after(slot);
      *slot = entry;
    };
    // Taken in order, an entry lands among those already moved, or in a new part. That leaves out
    // the first run, which may have wrapped around from the end.
    std::vector<Slot> first_run(old.begin(), std::ranges::find_if(old, &Slot::vacant));
    std::fill_n(slots_, first_run.size(), Slot{});
    for (Slot& slot : old) {
      if (slot.vacant()) continue;
      const Slot entry = slot;
      slot = {};
      insert(entry);
    }
    std::ranges::for_each(first_run, insert);
  }

  size_t most_bytes_, slot_count_ = 0, used_ = 0;
  Block seed_{};
  Pages memory_;
  Slot* slots_ = nullptr;
  std::unique_ptr<Probe[]> probes_;
  Buffer<Id> overflow_;
  Buffer<Miss> misses_;
  Buffer<Hole> holes_;
};

}  // namespace isotok
