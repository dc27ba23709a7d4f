// The scalar twins, and the one place that chooses between them and vector code.
#ifdef __x86_64__
#include <cpuid.h>

#include <atomic>
#endif

#include "base/utf8.hpp"
#include "vector/routines.hpp"

namespace isotok::vector {
namespace {

const char* find(const ByteSet& set, const char* at, const char* end) {
  return std::find_if(at, end, [&](uint8_t byte) { return set.contains(byte); });
}

size_t classify(const CutRules& rules, const char* text, size_t size, uint8_t* classes,
                uint32_t* wide) {
  size_t count = 0;
  for (size_t i = 0; i < size; ++i) {
    uint8_t byte = text[i];
    classes[i] = byte < 0x80 ? rules.ascii_classes[byte] : 0;
    wide[count] = i, count += byte >= 0xC0;
  }
  return count;
}

size_t list_cuts(const CutRules& rules, const char* text, const uint8_t* classes, size_t size,
                 uint32_t base, uint32_t* cuts) {
  size_t count = 0;
  for (size_t i = 0; i < size; ++i) {
    uint8_t left = (classes + i)[-1] & 15;
    cuts[count] = base + i;
    count += rules.pairs.holds(left, classes[i] >> 4) |
             ((text[i] == ' ') & rules.around_space.holds(left, classes[i + 1] >> 4));
  }
  return count;
}

char* to_utf8(const uint16_t* chars, size_t size, char* out) {
  for (char32_t c : std::span(chars, size)) {
    if (utf8::is_surrogate(c)) return nullptr;
    out = utf8::write(c, out);
  }
  return out;
}

}  // namespace

size_t scalar::short_keys(const Slots& given, const char* text, const uint32_t* bounds,
                          size_t count, Block* keys, uint32_t* homes, uint32_t* long_ones) {
  const Slots slots = given;  // or each store below would make it load again
  uint32_t* out = long_ones;
  for (size_t i = 0, start = bounds[0], end; i < count; ++i, start = end) {
    const size_t size = (end = bounds[i + 1]) - start;
    const Block key = keys[i] = Slot::short_key(text + start, size);
    *out = i, out += size > Slot::kShortKey;
    homes[i] = slots.home_of(key);
    if (kHasPrefetch) __builtin_prefetch(&slots.at(homes[i]));
  }
  return out - long_ones;
}

// With no branch, these loads overlap even where there is no prefetch.
size_t scalar::probe(const Slots& given, const Block* keys, const uint32_t* homes, size_t count,
                     Answer* answers, uint32_t* others) {
  const Slots slots = given;
  uint32_t* out = others;
  for (size_t i = 0; i < count; ++i) {
    const Slot& slot = slots.at(homes[i]);
    const bool is_other = slot.key != keys[i];
    answers[i] = slot.answer;
    *out = i, out += is_other;
  }
  return out - others;
}

const Answer* scalar::write_ids(const Answer* at, const Answer* end, Id*& out) {
  Id* cursor = out;
  for (; at < end && at->has_ids(); ++at) cursor = Answer(*at).write(cursor);
  out = cursor;
  return at;
}

const Routines kScalar = {"scalar",           find,          classify,         list_cuts, to_utf8,
                          scalar::short_keys, scalar::probe, scalar::write_ids};

#ifdef __x86_64__
// Not with __builtin_cpu_supports, which always says no in a build by zig.
static const Routines& ask_processor() {
  auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_POPCNT))
    return kScalar;
  asm volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));  // the registers that the system saves
  constexpr unsigned kAvxRegisters = 0x06, kAvx512Registers = 0xE0;
  if (!has(saved, kAvxRegisters) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
      !has(b, bit_AVX2 | bit_BMI))
    return kScalar;
  bool has_avx512 = has(saved, kAvx512Registers) && has(b, bit_AVX512F | bit_AVX512BW | bit_BMI2) &&
                    has(c, bit_AVX512VBMI | bit_AVX512VBMI2);
  return has_avx512 ? avx512::kRoutines : avx2::kRoutines;
}
#endif

const Routines& best() {
#if defined(__x86_64__)
  static std::atomic<const Routines*> found;  // asking is slow in a virtual machine
  if (!found) found = &ask_processor();
  return *found;
#elif defined(__aarch64__)
  return neon::kRoutines;
#elif defined(__wasm_simd128__)
  return wasm::kRoutines;
#else
  return kScalar;
#endif
}

const Routines& chosen() {
#ifdef __wasm__
  return best();  // there is no environment
#else
  const char* setting = std::getenv("ISOTOK_VECTOR");
  return setting && setting == std::string_view("0") ? kScalar : best();
#endif
}

}  // namespace isotok::vector
