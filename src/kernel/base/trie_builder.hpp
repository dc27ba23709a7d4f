// Lays out a Trie: for the compiler, and for added tokens whenever they change.
#pragma once

#include <array>
#include <numeric>

#include "base/trie.hpp"

namespace isotok {

// The chosen `keys` must differ. A key's value is its number.
class TrieBuilder {
 public:
  TrieBuilder(const Strings& keys, std::span<const uint32_t> chosen) {
    require(all_below(chosen, keys.size()), "keys");
    keys_.reserve(chosen.size());
    for (uint32_t number : chosen) keys_.push_back({keys[number], number});
    add_block();
    // The root takes slot 0, and base 0 marks leaves.
    used_[0] = base_taken_[0] = true;
    for (pending_.push_back({0, 0, keys_.size(), 0}); !pending_.empty();) {
      Branch branch = pending_.back();
      pending_.pop_back();
      place_children(branch);
    }
    seal_unused();
  }

  std::vector<Trie::Node> nodes;

 private:
  using Key = std::pair<std::string_view, uint32_t>;

  struct Branch {
    size_t node, first_key, last_key, depth;
  };

  void place_children(Branch branch) {
    auto [node, key, last_key, depth] = branch;
    sort_by_byte({keys_.data() + key, last_key - key}, depth);
    while (key < last_key && keys_[key].first.size() == depth)
      nodes[node].value = keys_[key++].second;
    labels_.clear();
    size_t first_child = pending_.size();
    for (; key < last_key; ++key) {
      uint8_t label = keys_[key].first[depth];
      if (labels_.empty() || labels_.back() != label) {
        labels_.push_back(label);
        pending_.push_back({0, key, key, depth + 1});
      }
      ++pending_.back().last_key;
    }
    if (labels_.empty()) return;
    size_t base = find_base();
    nodes[node].base = base;
    base_taken_[base] = true;
    for (size_t i = 0; i < labels_.size(); ++i) {
      size_t child = pending_[first_child + i].node = base ^ labels_[i];
      used_[child] = true;
      nodes[child].label = labels_[i];
    }
  }

  // Keys that end before `depth` come first.
  static void sort_by_byte(std::span<Key> keys, size_t depth) {
    auto rank = [&](const Key& key) {
      return depth < key.first.size() ? 1 + uint8_t(key.first[depth]) : 0;
    };
    if (keys.size() < 64) return void(std::ranges::sort(keys, {}, rank));
    std::array<size_t, 258> places{};
    for (const Key& key : keys) ++places[rank(key) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const Key& key : std::vector(keys.begin(), keys.end())) keys[places[rank(key)]++] = key;
  }

  // Looks only near the end, which keeps this quick and a key's nodes close together.
  size_t find_base() {
    first_free_ = next_free(std::max(first_free_, std::max<size_t>(nodes.size(), 512) - 512));
    for (size_t slot = first_free_;; ++slot) {
      slot = next_free(slot);
      if (slot == nodes.size()) add_block();
      size_t base = slot ^ labels_[0];
      if (base_taken_[base]) continue;
      if (std::ranges::none_of(labels_, [&](uint8_t label) { return used_[base ^ label]; }))
        return base;
    }
  }

  size_t next_free(size_t slot) const { return std::min(used_.find('\0', slot), used_.size()); }

  // Each block keeps its first base from ever being used, for `seal_unused`.
  void add_block() {
    size_t first = nodes.size();
    nodes.resize(first + 256, {0, kNoId, 0});
    used_.resize(first + 256);
    base_taken_.resize(first + 256);
    base_taken_[first] = true;
  }

  // Labels each empty slot so that only its block's unused base could lead to it.
  void seal_unused() {
    for (size_t slot = 0; slot < nodes.size(); ++slot)
      if (!used_[slot]) nodes[slot].label = slot & 0xFF;
  }

  std::vector<Key> keys_;
  std::vector<Branch> pending_;
  std::vector<uint8_t> labels_, base_taken_;
  std::string used_;  // flags; a string is searched many bytes at a time
  size_t first_free_ = 0;
};

}  // namespace isotok
