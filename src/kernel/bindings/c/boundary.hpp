// What stands between C and the kernel: arguments are checked on the way in, and failures become a
// status on the way out.
#pragma once

#include <new>
#include <optional>

#include "base/utf8.hpp"
#include "bindings/c/isotok.h"

namespace isotok::c {

inline thread_local char message[512];

// It allocates nothing, so it works when memory has run out.
inline isotok_status report(isotok_status status, std::string_view why) {
  why = why.substr(0, sizeof message - 1);
  message[why.copy(message, utf8::valid_length(why))] = '\0';
  return status;
}

inline isotok_status status_of(Fault fault) {
  switch (fault) {
    case Fault::kNoFile: return ISOTOK_NO_FILE;
    case Fault::kBadTable: return ISOTOK_DAMAGED;
    case Fault::kOtherLayout: return ISOTOK_OTHER_LAYOUT;
    case Fault::kBadValue: return ISOTOK_BAD_ARGUMENT;
    case Fault::kBadText:
    case Fault::kLoneSurrogate: return ISOTOK_BAD_TEXT;
    case Fault::kNoMemory: break;
  }
  return ISOTOK_NO_MEMORY;
}

isotok_status guarded(auto action) noexcept {
  try {
    return action();
  } catch (const Failure& failure) {
    return report(status_of(failure.fault), failure.message);
  } catch (const std::exception&) {  // the library throws only when it cannot have what it needs
    return report(ISOTOK_NO_MEMORY, "out of memory");
  }
}

template <class T>
T& given(T* pointer, const char* name) {
  if (!pointer) refuse(name, " is NULL");
  return *pointer;
}

template <class T>
std::span<const T> items(const T* first, size_t count, const char* name) {
  if (count > PTRDIFF_MAX / sizeof(T)) refuse("the size of ", name, " is negative or too large");
  return {count ? &given(first, name) : first, count};
}

inline std::string_view text_of(const char* first, size_t size, const char* name) {
  return size ? std::string_view(items(first, size, name).data(), size) : "";
}

// For two flags that exclude each other: true for the first, false for the second.
inline std::optional<bool> either(uint32_t flags, uint32_t first, uint32_t second) {
  if (flags & first && flags & second) refuse("the flags ", first, " and ", second, " conflict");
  return flags & (first | second) ? std::optional(bool(flags & first)) : std::nullopt;
}

inline void check_flags(uint32_t flags, uint32_t known) {
  if (flags & ~known) refuse("this call does not take the flags ", flags & ~known);
}

inline isotok_status give(std::string_view text, isotok_buffer& out) {
  out.size = text.size();
  if (text.size() >= out.capacity) return report(ISOTOK_TOO_SMALL, "the buffer is too small");
  out.data[text.copy(&given(out.data, "data"), text.size())] = '\0';
  return ISOTOK_OK;
}

}  // namespace isotok::c
