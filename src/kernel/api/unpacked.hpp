// An export stores large arrays as *recipes*, which compress better or say less. This makes the
// arrays again, so the Machine reads the same tables everywhere. isotok/export/packing.py writes
// them.
//
// A recipe is a table with the field "recipe", in the place of its array. It may use the fields
// that come before it in its `holder`.
#pragma once

#include <forward_list>

#include "api/table_file.hpp"
#include "base/lexicon.hpp"
#include "base/system.hpp"
#include "base/trie.hpp"
#include "models/merges.hpp"

namespace isotok {

class Unpacked final : public Tables {
 public:
  // `packed` lies in `file`.
  Unpacked(std::shared_ptr<const Tables> file, const Table& packed) : file_(std::move(file)) {
    root = packed;
    expand(root);
  }

 private:
  // Numbers of up to 32 bits: all their first bytes, then all their second bytes, and so on.
  class Planes {
   public:
    explicit Planes(const Table& table)
        : bytes_(table.array<uint8_t>("planes")), width_(table.number("width", 4)) {
      require(width_ > 0, "width");
      size_ = bytes_.size() / width_;
    }

    size_t size() const { return size_; }

    [[gnu::always_inline]] uint32_t operator[](size_t index) const {
      const uint8_t* first = &bytes_[index];
      uint32_t number = *first;
      if (width_ > 1) number |= first[size_] << 8;
      if (width_ > 2) number |= first[2 * size_] << 16;
      if (width_ > 3) number |= uint32_t{first[3 * size_]} << 24;
      return number;
    }

   private:
    std::span<const uint8_t> bytes_;
    size_t width_, size_;
  };

  // The lowest bit is the sign.
  static uint32_t signed_value(uint32_t number) { return number >> 1 ^ -(number & 1); }

  // A node's link has the distance to its parent, above a bit that says whether it has a value.
  struct PackedTrie {
    explicit PackedTrie(const Table& table)
        : links(table.child("links")),
          values(table.child("values")),
          labels(table.array<uint8_t>("labels", links.size())) {}

    // The root and unused slots are their own parents.
    [[gnu::always_inline]] uint32_t parent(uint32_t slot) const {
      uint32_t parent = slot - signed_value(links[slot] >> 1);
      if (parent >= labels.size()) require(false, "links");
      return parent;
    }

    void each_node(auto take) const {
      for (uint32_t slot = 0, used = 0; slot < labels.size(); ++slot) {
        bool has_value = links[slot] & 1 && used < values.size();
        take(slot, has_value ? values[used++] : kNoId);
      }
    }

    const Planes links, values;
    const std::span<const uint8_t> labels;
  };

  void expand(Table& holder) {
    for (Table::Field& field : holder.fields) {
      if (field.tables.size() == 1 && field.tables[0].has("recipe"))
        field = {field.name, Table::Field::kArray, 0, follow(field.tables[0], holder)};
      for (Table& child : field.tables) expand(child);
    }
  }

  std::string_view follow(const Table& recipe, Table& holder) {
    std::string_view kind = recipe.text("recipe");
    if (kind == "sums") return bytes_of(sums(recipe));
    if (kind == "trie") return bytes_of(trie(recipe));
    if (kind == "keys") return bytes_of(keys(recipe, holder));
    if (kind == "lexicon") return bytes_of(lexicon(recipe, holder));
    require(kind == "merges", "recipe");
    return bytes_of(merges(recipe, holder));
  }

  template <class T>
  static std::string_view bytes_of(std::span<T> items) {
    return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
  }

  template <class T>
  std::span<T> zeros(size_t count) {
    if (count > SIZE_MAX / 2 / sizeof(T)) out_of_memory();
    return {static_cast<T*>(arrays_.emplace_front(count * sizeof(T)).data()), count};
  }

  template <class Slot>
  std::span<Slot> empty_slots(const Table& recipe, uint64_t keys, Slot empty) {
    std::span slots =
        zeros<Slot>(recipe.number("slots", std::min<uint64_t>(8 * keys + 4096, INT32_MAX)));
    require(!slots.empty(), "slots");
    std::ranges::fill(slots, empty);
    return slots;
  }

  std::span<uint32_t> sums(const Table& recipe) {
    const Planes steps(recipe.child("steps"));
    std::span sums = zeros<uint32_t>(steps.size());
    for (uint32_t i = 0, sum = 0; i < sums.size(); ++i) sums[i] = sum += signed_value(steps[i]);
    return sums;
  }

  std::span<Trie::Node> trie(const Table& recipe) {
    const PackedTrie trie(recipe);
    std::span nodes = zeros<Trie::Node>(trie.labels.size());
    trie.each_node([&](uint32_t slot, uint32_t value) {
      if (uint32_t parent = trie.parent(slot); parent != slot)
        nodes[parent].base = slot ^ trie.labels[slot];
      nodes[slot].value = value;
      nodes[slot].label = trie.labels[slot];
    });
    return nodes;
  }

  // The bytes of Strings. Those that are keys of a trie are read backwards, on the way to its root.
  std::span<char> keys(const Table& recipe, const Table& holder) {
    const PackedTrie trie(recipe.child("trie"));
    auto bounds = holder.array<uint32_t>("bounds");
    auto others = recipe.array<char>("others");
    require(!bounds.empty() && std::ranges::is_sorted(bounds) && bounds.back() < 1 << 30, "bounds");
    std::span bytes = zeros<char>(bounds.back() + 16);
    std::vector<bool> is_key(bounds.size() - 1);
    trie.each_node([&](uint32_t slot, uint32_t number) {
      if (number == kNoId) return;
      require(number < is_key.size() && !is_key[number], "values");
      is_key[number] = true;
      for (size_t at = bounds[number + 1]; at-- > bounds[number];) {
        bytes[at] = trie.labels[slot];
        uint32_t child = std::exchange(slot, trie.parent(slot));
        if (slot == child) require(false, "keys");
      }
    });
    for (size_t number = 0; number < is_key.size(); ++number) {
      size_t size = is_key[number] ? 0 : bounds[number + 1] - bounds[number];
      require(size <= others.size(), "others");
      std::copy_n(others.begin(), size, &bytes[bounds[number]]);
      others = others.subspan(size);
    }
    return bytes;
  }

  // Of a perfect hash's buckets, the pilots are stored. So each key goes straight to its slot.
  std::span<PerfectHash::Bucket> buckets_from_pilots(Table& holder) {
    auto pilots = holder.array<uint16_t>("buckets");
    require(!pilots.empty(), "buckets");
    std::span buckets = zeros<PerfectHash::Bucket>(pilots.size());
    for (size_t i = 0; i < pilots.size(); ++i) buckets[i].pilot = pilots[i];
    std::ranges::find(holder.fields, "buckets", &Table::Field::name)->bytes = bytes_of(buckets);
    return buckets;
  }

  std::span<Lexicon::Slot> lexicon(const Table& recipe, Table& holder) {
    const Strings words(holder.child("words"));
    auto is_listed = recipe.array<uint8_t>("is_listed", words.size());
    std::span slots = empty_slots(recipe, words.size(), Lexicon::Slot{{}, kNoId, 0});
    const std::span buckets = buckets_from_pilots(holder);
    const uint64_t seed = holder.number("seed");
    for (Id id = 0; id < words.size(); ++id)
      if (is_listed[id])
        slots[PerfectHash::enter(Lexicon::hash(words[id], seed), buckets, slots.size())] =
            Lexicon::slot_of(words[id], id);
    return slots;
  }

  // The halves of the merge that makes each symbol; 0 where there is none.
  std::span<uint64_t> merges(const Table& recipe, Table& holder) {
    const Planes lefts(recipe.child("lefts")), rights(recipe.child("rights"));
    require(lefts.size() == rights.size(), "rights");
    std::span slots = empty_slots(recipe, lefts.size(), ~uint64_t{0});
    const std::span buckets = buckets_from_pilots(holder);
    const uint64_t seed = holder.number("seed");
    for (uint32_t made = 0; made < lefts.size(); ++made)
      if (uint64_t pair = uint64_t{lefts[made]} << Merges::kBits | rights[made])
        slots[PerfectHash::enter(Merges::hash(pair, seed), buckets, slots.size())] =
            pair << Merges::kBits | made;
    return slots;
  }

  std::shared_ptr<const Tables> file_;
  std::forward_list<Pages> arrays_;
};

}  // namespace isotok
