// A compiler that builds this can build the kernel. Both backend.py and CMakeLists.txt ask it.
#include <algorithm>
#include <bit>
#include <charconv>
#include <future>
#include <span>

#if defined(__apple_build_version__)
static_assert(__clang_major__ >= 15);
#elif defined(__clang__)
static_assert(__clang_major__ >= 14);
#else
static_assert(__GNUC__ >= 11);
#endif

// Clang takes the C++ library that it finds, which may be older.
#if defined(_LIBCPP_VERSION)
static_assert(_LIBCPP_VERSION >= 160000);
#elif defined(_GLIBCXX_RELEASE)
static_assert(_GLIBCXX_RELEASE >= 11);
#endif

static_assert(std::endian::native == std::endian::little);

int main() {
  __uint128_t wide[2] = {};
  std::ranges::stable_sort(std::span(wide));
  return std::future<int>().valid();
}
