// The scalar twins, and the one place that chooses between them and vector code.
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

const Routines kScalar = {"scalar", find, classify, list_cuts, to_utf8};

const Routines& best() {
#if defined(__x86_64__)
  bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
  bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
                    __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("bmi2");
  return !has_avx2 ? kScalar : has_avx512 ? avx512::kRoutines : avx2::kRoutines;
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
