// Holds each vector routine to its scalar twin, on random input of every length and alignment.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "vector/routines.hpp"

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

}  // namespace

int main() {
  std::vector<const Routines*> all = {&best()};
#ifdef __x86_64__
  if (&best() == &avx512::kRoutines) all.push_back(&avx2::kRoutines);
#endif
  for (const Routines* routines : all)
    for (size_t offset = 0; offset < 64; ++offset)
      for (size_t size = 0; size <= 140; ++size) compare(*routines, offset, size);
  std::puts(best().name);
}
