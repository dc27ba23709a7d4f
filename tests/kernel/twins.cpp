// Holds each vector routine to its scalar twin, on random input of every length and alignment.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "vector/routines.hpp"

using namespace isotok;
using namespace isotok::vector;

namespace {

constexpr size_t kRoom = 1024;
std::mt19937 random_bits(1);

template <class T>
T random_value(unsigned one_in = 1) {
  T value;
  for (size_t i = 0; i < sizeof value; ++i)
    reinterpret_cast<uint8_t*>(&value)[i] = random_bits() % one_in ? 0 : random_bits();
  return value;
}

// Mostly or wholly ASCII now and then, since the routines have shortcuts for that.
template <class T>
std::vector<T> random_text(std::vector<unsigned> bounds) {
  std::vector<T> text(kRoom);
  unsigned others = 1 << random_bits() % 8;
  for (T& unit : text) {
    unsigned bound = random_bits() % others ? 0x80 : bounds[random_bits() % bounds.size()];
    unit = random_bits() % 6 ? random_bits() % bound : ' ';
  }
  return text;
}

void expect(bool same, const char* routine, size_t offset, size_t size) {
  if (same) return;
  std::printf("%s differs at offset %zu, size %zu\n", routine, offset, size);
  std::exit(1);
}

void compare(const Routines& fast, size_t offset, size_t size) {
  auto bytes = random_text<char>({0x100});
  const char* text = bytes.data() + offset;
  auto set = random_value<ByteSet>(16);
  expect(fast.find(set, text, text + size) == kScalar.find(set, text, text + size), "find", offset,
         size);

  auto rules = random_value<CutRules>();
  auto classified = [&](const Routines& routines) {
    std::vector<uint8_t> classes(kRoom);
    std::vector<uint32_t> wide(kRoom);
    wide.resize(routines.classify(rules, text, size, classes.data(), wide.data()));
    classes.resize(size);
    return std::pair(classes, wide);
  };
  expect(classified(fast) == classified(kScalar), "classify", offset, size);

  auto classes = random_value<std::array<uint8_t, kRoom>>();
  auto cut = [&](const Routines& routines) {
    std::vector<uint32_t> cuts(kRoom);
    cuts.resize(routines.list_cuts(rules, text, &classes[1 + offset], size, 70000, cuts.data()));
    return cuts;
  };
  expect(cut(fast) == cut(kScalar), "list_cuts", offset, size);

  auto chars = random_text<uint16_t>({0x82, 0x802, random_bits() % 4 ? 0xD800u : 0x10000u});
  chars.resize(offset + size), chars.shrink_to_fit();  // a sanitizer sees any read past the end
  auto converted = [&](const Routines& routines) {
    std::vector<char> out(kRoom);
    char* end = routines.to_utf8(chars.data() + offset, size, out.data());
    return end ? std::vector(out.data(), end) : std::vector<char>(kRoom, '!');
  };
  expect(converted(fast) == converted(kScalar), "to_utf8", offset, size);
}

Answer random_answer() {
  Answer answer = random_value<Answer>();
  if (random_bits() % 16) return Answer::of({answer.ids, random_bits() % 5});
  answer.ids[3] = Answer::kElsewhere;
  return answer;
}

template <class T>
std::string bytes_of(const std::vector<T>& items, size_t count) {
  return {reinterpret_cast<const char*>(items.data()), count * sizeof(T)};
}

// Some slots are vacant, some hold a snippet's key, and some one that differs from it by a bit.
void compare_cache(const Routines& fast, size_t offset, size_t count) {
  std::vector<uint32_t> bounds = {uint32_t(offset)};
  while (bounds.size() <= count) bounds.push_back(bounds.back() + 1 + random_bits() % 18);
  bounds.shrink_to_fit();
  auto text = random_value<std::array<char, 4 * kRoom>>();
  std::vector<Slot> memory(256);
  const Slots slots = {reinterpret_cast<char*>(memory.data()), 255 * sizeof(Slot),
                       random_value<Block>()};
  for (size_t i = 0; i < count; ++i) {
    Block key = Slot::short_key(&text[bounds[i]], bounds[i + 1] - bounds[i]);
    Slot& slot = slots.at(slots.home_of(key)) = {key, random_answer()};
    if (random_bits() % 8 == 0) slot = {};
    if (random_bits() % 8 == 0)
      (i % 2 ? slot.key.low : slot.key.high) ^= 1ull << random_bits() % 60;
  }
  auto looked_up = [&](const Routines& routines) {
    std::vector<Block> keys(kRoom);
    std::vector<Answer> answers(kRoom);
    std::vector<uint32_t> homes(kRoom), long_ones(kRoom), others(kRoom);
    long_ones.resize(routines.short_keys(slots, text.data(), bounds.data(), count, keys.data(),
                                         homes.data(), long_ones.data()));
    others.resize(
        routines.probe(slots, keys.data(), homes.data(), count, answers.data(), others.data()));
    return std::tuple(bytes_of(keys, count), bytes_of(homes, count), bytes_of(answers, count),
                      long_ones, others);
  };
  expect(looked_up(fast) == looked_up(kScalar), "short_keys or probe", offset, count);

  std::vector<Answer> answers(kRoom);
  std::ranges::generate_n(answers.begin(), count + 4, random_answer);
  auto written = [&](const Routines& routines) {
    std::vector<Id> ids(kRoom);
    Id* end = ids.data();
    const Answer* stop = routines.write_ids(answers.data(), answers.data() + count, end);
    return std::pair(stop, std::vector(ids.data(), end));
  };
  expect(written(fast) == written(kScalar), "write_ids", offset, count);
}

}  // namespace

int main() {
  std::vector<const Routines*> all = {&best()};
#ifdef __x86_64__
  if (&best() == &avx512::kRoutines) all.push_back(&avx2::kRoutines);
#endif
  for (const Routines* routines : all)
    for (size_t offset = 0; offset < 64; ++offset)
      for (size_t size = 0; size <= 140; ++size) {
        compare(*routines, offset, size);
        if (offset % 8 == 0) compare_cache(*routines, offset, size);
      }
  std::puts(best().name);
}
