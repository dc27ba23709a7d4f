// How often each distinct word occurs.
#pragma once

#include <random>

#include "base/hash.hpp"

namespace isotok {

class Words {
 public:
  // With one more place for each word's end, all of them must fit a 32-bit position.
  static constexpr size_t kMostPlaces = UINT32_MAX - 1;

  struct Word {
    uint64_t count;  // 0 in a vacant slot
    uint32_t start, size;
  };

  size_t size() const { return size_; }
  size_t places() const { return bytes_.size() + size_; }
  std::string_view text(const Word& word) const { return {&bytes_[word.start], word.size}; }

  // `word` must lie in a Buffer.
  void add(std::string_view word, uint64_t count) {
    Word& slot = slot_of(word);
    if (std::exchange(slot.count, slot.count + count)) return;
    if (places() + word.size() >= kMostPlaces)
      refuse("the distinct words take more than 4 GiB; train on a sample");
    slot.start = bytes_.size(), slot.size = word.size();
    bytes_.append(word);
    if (++size_ > slots_.size() / 4 * 3) grow();
  }

  // Moves all of `other` here.
  void take(Words& other) {
    for (const Word& word : other.slots_)
      if (word.count) add(other.text(word), word.count);
    other = {};
  }

  // Gives up the index: only `text` works after this.
  std::vector<Word> by_count() {
    std::erase_if(slots_, [](const Word& word) { return !word.count; });
    std::ranges::sort(slots_, {}, &Word::count);
    return std::move(slots_);
  }

 private:
  // Each table has its own seed. With a shared one, `take` would fill the slots in long clusters.
  static Block random_seed() {
    std::random_device device;
    std::uniform_int_distribution<uint64_t> any;
    return {any(device), any(device)};
  }

  Word& slot_of(std::string_view word) {
    for (size_t at = hash_bytes(word, seed_) * kOdd >> 24;; ++at) {
      Word& slot = slots_[at & (slots_.size() - 1)];
      if (!slot.count || text(slot) == word) return slot;
    }
  }

  void grow() {
    for (const Word& word : std::exchange(slots_, std::vector<Word>(2 * slots_.size())))
      if (word.count) slot_of(text(word)) = word;
  }

  std::vector<Word> slots_ = std::vector<Word>(256);
  Buffer<char> bytes_;
  size_t size_ = 0;
  Block seed_ = random_seed();
};

}  // namespace isotok
