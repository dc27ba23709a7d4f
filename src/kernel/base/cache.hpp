// Remembers the ids of word-sized chunks of text. Each thread has its own.
//
// A hit is exact: a short chunk is its own key, and a long one is compared in full. The hash is
// seeded at random, so no text can be built to collide. A full cache starts again from nothing.
#pragma once

#include <memory>
#include <random>

#include "base/hash.hpp"

namespace isotok {

class Cache {
 public:
  static constexpr size_t kShortKey = 15, kLongKey = 128;  // in bytes
  static constexpr size_t kBatch = 1024;                   // chunks in one call, at most

  // Four bits that set chunks with the same bytes apart. `first` and `last` add to `all`.
  struct Tags {
    uint8_t all = 0, first = 0, last = 0;
  };

  // Two thirds of `budget` go to slots, and the rest to what does not fit in a slot.
  explicit Cache(size_t budget)
      : most_slots_(std::bit_floor(budget * 2 / 3 / sizeof(Slot))),
        most_overflow_(budget / 3 / sizeof(Id)) {}

  // Appends the ids of the `count` chunks between `bounds`. For one that is not known,
  // `miss(index)` appends them itself. Stops early, with false, once `out` has `enough`.
  bool encode(const char* text, const uint32_t* bounds, size_t count, Tags tags, Buffer<Id>& out,
              size_t enough, auto miss) {
    make_room(count);
    prepare(text, bounds, count, tags);
    const Probe* probes = probes_.get();
    for (size_t i = 0;; ++i) {
      // Nearly every chunk ends here: always store four ids, and advance by their real number.
      Id* cursor = out.room(4 * (count - i));
      for (; i < count; ++i) {
        const Slot& slot = *probes[i].home;
        uint32_t size = slot.ids[3] >> 24;
        if (slot.key != probes[i].key || size > 4) [[unlikely]]
          break;
        Four ids = load<Four>(slot.ids) & Four{~0u, ~0u, ~0u, kNoId};
        std::memcpy(cursor, &ids, sizeof ids);
        cursor += size;
      }
      out.end_at(cursor);
      if (out.size() >= enough) return false;
      if (i == count) return true;
      std::string_view chunk(text + bounds[i], bounds[i + 1] - bounds[i]);
      if (Slot* vacancy = recall(probes[i], chunk, out)) {
        size_t before = out.size();
        miss(i);
        remember(*vacancy, probes[i].key, chunk, {out.data() + before, out.end()});
      }
    }
  }

 private:
  using Four = uint32_t __attribute__((vector_size(16)));
  static constexpr uint32_t kOverflows = 0xFF << 24;

  // The top byte of a key holds the tag and the size; a long chunk has size 0 there, and its hash
  // and size below. The top byte of `ids[3]` counts the ids. If it is `kOverflows`, then `ids[0]`
  // points into `overflow_`, at `ids[1]` ids that a long chunk's bytes follow.
  struct alignas(32) Slot {
    Block key;
    Id ids[4];
    bool vacant() const { return key.high == 0; }
  };

  struct Probe {
    Block key;
    Slot* home;
  };

  // Builds all keys first, so that their slots are on their way before any is needed.
  void prepare(const char* text, const uint32_t* bounds, size_t count, Tags tags) {
    Probe* probes = probes_.get();
    Slot* slots = slots_.get();
    const Block seed = seed_;
    const size_t mask = mask_;
    auto aim = [&](size_t i, Block key) {
      probes[i] = {key, slots + (key.hash(seed) & mask)};
      __builtin_prefetch(probes[i].home);
    };
    const uint64_t tag = uint64_t{tags.all} << 60;
    uint16_t long_ones[kBatch];
    size_t long_count = 0;
    for (size_t i = 0; i < count; ++i) {
      size_t size = bounds[i + 1] - bounds[i];
      long_ones[long_count] = i, long_count += size > kShortKey;
      size = std::min(size, kShortKey);
      Block key = Block::of(text + bounds[i], size);
      aim(i, {key.low, key.high | size << 56 | tag});
    }
    for (size_t i : std::span(long_ones, long_count)) {
      size_t size = bounds[i + 1] - bounds[i];
      aim(i, {hash_bytes({text + bounds[i], std::min(size, kLongKey)}, seed), size | tag});
    }
    for (auto [i, extra] : {std::pair<size_t, uint64_t>{0, tags.first}, {count - 1, tags.last}})
      if (extra) aim(i, {probes[i].key.low, probes[i].key.high | extra << 60});
  }

  // Appends the chunk's ids, or returns the slot where they belong.
  Slot* recall(const Probe& probe, std::string_view chunk, Buffer<Id>& out) {
    Slot* slot = probe.home;
    for (; !holds(*slot, probe.key, chunk); slot = after(slot))
      if (slot->vacant()) return slot;
    if (slot->ids[3] < kOverflows) {
      Id* ids = std::copy_n(slot->ids, 4, out.room(4)) - 4;
      ids[3] &= kNoId;
      out.end_at(ids + (slot->ids[3] >> 24));
    } else {
      Id* ids = out.room(slot->ids[1]);
      for (size_t i = 0; i < slot->ids[1]; i += 8)
        std::memcpy(ids + i, &overflow_[slot->ids[0] + i], 32);
      out.end_at(ids + slot->ids[1]);
    }
    // The fast loop looks only at home. Both entries can still be reached after the swap.
    if (slot != probe.home) std::swap(*slot, *probe.home);
    return nullptr;
  }

  bool holds(const Slot& slot, Block key, std::string_view chunk) const {
    if (slot.key != key) return false;
    if (chunk.size() <= kShortKey) return true;
    return !std::memcmp(&overflow_[slot.ids[0] + slot.ids[1]], chunk.data(), chunk.size());
  }

  void remember(Slot& slot, Block key, std::string_view chunk, std::span<const Id> ids) {
    if (chunk.size() > kLongKey || ids.size() > 4 * kLongKey) return;
    ++used_, slot.key = key;
    if (chunk.size() <= kShortKey && ids.size() <= 4) {
      std::memcpy(slot.ids, ids.data(), sizeof slot.ids);
      slot.ids[3] = (slot.ids[3] & kNoId) | ids.size() << 24;
      return;
    }
    slot.ids[0] = overflow_.size(), slot.ids[1] = ids.size(), slot.ids[3] = kOverflows;
    overflow_.append(ids.data(), ids.size());
    if (chunk.size() <= kShortKey) return;
    size_t words = (chunk.size() + 3) / 4;
    std::memcpy(overflow_.room(words), chunk.data(), chunk.size());
    overflow_.end_at(overflow_.end() + words);
  }

  Slot* after(Slot* slot) const { return slots_.get() + ((slot - slots_.get() + 1) & mask_); }

  // Keeps at least half of the slots vacant, whatever `count` chunks bring.
  void make_room(size_t count) {
    if (2 * (used_ + count) > mask_ || overflow_.size() > most_overflow_) [[unlikely]]
      grow_or_forget();
  }

  [[gnu::noinline]] void grow_or_forget() {
    size_t old_size = slots_ ? mask_ + 1 : 0;
    if (!slots_) {
      std::random_device random;
      auto draw = [&] { return uint64_t{random()} << 32 | random(); };
      seed_ = {draw(), draw()};
      probes_.reset(new Probe[kBatch]);
    }
    if (old_size == most_slots_ || overflow_.size() > most_overflow_) {
      std::fill_n(slots_.get(), old_size, Slot{});
      overflow_.clear(), used_ = 0;
      return;
    }
    size_t size = std::min(old_size ? old_size * 4 : kHugePage / sizeof(Slot), most_slots_);
    auto old = std::exchange(slots_, allocate(size));
    mask_ = size - 1;
    for (const Slot& entry : std::span(old.get(), old_size)) {
      if (entry.vacant()) continue;
      Slot* slot = &slots_[entry.key.hash(seed_) & mask_];
      while (!slot->vacant()) slot = after(slot);
      *slot = entry;
    }
  }

  struct Free {
    void operator()(Slot* slots) const { std::free(slots); }
  };

  static std::unique_ptr<Slot[], Free> allocate(size_t size) {
    auto* slots = static_cast<Slot*>(std::aligned_alloc(kHugePage, size * sizeof(Slot)));
    if (!slots) throw std::bad_alloc();
    prefer_huge_pages(slots, size * sizeof(Slot));
    std::fill_n(slots, size, Slot{});
    return {slots, Free{}};
  }

  size_t most_slots_, most_overflow_, mask_ = 0, used_ = 0;
  Block seed_{};
  std::unique_ptr<Slot[], Free> slots_;
  std::unique_ptr<Probe[]> probes_;
  Buffer<Id> overflow_;
};

}  // namespace isotok
