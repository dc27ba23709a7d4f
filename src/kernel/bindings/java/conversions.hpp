// Java's arrays and exceptions, to and from what isotok.h takes and gives.
//
// Text comes as an array of UTF-16 and leaves as one of UTF-8. JNI's own "UTF" spells NUL and emoji
// in another way, and Java's getBytes turns a lone surrogate into a question mark.
// Arrays are copied and never pinned, so that a long call does not hold up the garbage collector.
#pragma once

#include <jni.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <new>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "isotok.h"

namespace {

struct Failure {
  isotok_status status;
  std::string message;
};
struct JavaHasThrown {};

void check(isotok_status status) {
  if (status != ISOTOK_OK) throw Failure{status, isotok_message()};
}

bool found(isotok_status status) { return status != ISOTOK_NOT_FOUND && (check(status), true); }

jsize java_size(size_t size) {
  if (size > INT32_MAX - 8) throw Failure{ISOTOK_NO_MEMORY, "the result is too large for an array"};
  return jsize(size);
}

// Memory for one call, which a short text finds on the stack.
template <class T>
class Scratch {
 public:
  static constexpr size_t kOnStack = 4096 / sizeof(T);

  // What it held before is lost.
  T* room_for(size_t size) {
    if (size <= kOnStack) return stack_;
    heap_.reset(new T[size]);
    return heap_.get();
  }

 private:
  T stack_[kOnStack];
  std::unique_ptr<T[]> heap_;
};

// ---- From Java ----------------------------------------------------------------------------------

// The room for `units` of UTF-16 as UTF-8, in that many texts with a NUL each.
size_t most_bytes(size_t units, size_t texts) {
  if (3 * uint64_t(units) + texts > PTRDIFF_MAX) throw std::bad_alloc();
  return 3 * units + texts;
}

// Compilers make a few vector instructions of these loops.
constexpr size_t kBlock = 16;
bool narrow_if_ascii(const jchar* __restrict units, char* __restrict out) {
  jchar bits = 0;
  for (size_t i = 0; i < kBlock; ++i) bits |= units[i];
  if (bits >= 0x80) return false;
  for (size_t i = 0; i < kBlock; ++i) out[i] = char(units[i]);
  return true;
}

char* append_utf8(char32_t c, char* out) {
  if (c < 0x80) return *out = char(c), out + 1;
  if (c < 0x800) {
    *out++ = char(0xC0 | c >> 6);
  } else {
    if (c >= 0x10000) *out++ = char(0xF0 | c >> 18);
    *out++ = char(c < 0x10000 ? 0xE0 | c >> 12 : 0x80 | (c >> 12 & 0x3F));
    *out++ = char(0x80 | (c >> 6 & 0x3F));
  }
  *out++ = char(0x80 | (c & 0x3F));
  return out;
}

// Writes it at `start`, with a NUL after it. `name()` is what an error calls the text.
isotok_text to_utf8(const jchar* units, size_t size, char* start, auto name) {
  char* out = start;
  for (size_t i = 0; i < size;) {
    if (size - i >= kBlock && narrow_if_ascii(units + i, out)) {
      i += kBlock, out += kBlock;
      continue;
    }
    for (const size_t end = std::min(size, i + kBlock); i < end; ++i) {
      char32_t c = units[i];
      if (c >= 0xD800 && c < 0xE000) {
        if (c >= 0xDC00 || i + 1 == size || (units[i + 1] & 0xFC00) != 0xDC00)
          throw Failure{ISOTOK_BAD_TEXT,
                        name() + " has a lone surrogate at index " + std::to_string(i)};
        c = 0x10000 + ((c & 0x3FF) << 10 | (units[++i] & 0x3FF));
      }
      out = append_utf8(c, out);
    }
  }
  *out = '\0';
  return {start, size_t(out - start)};
}

struct Units {
  Units(JNIEnv* env, jcharArray array, size_t size) {
    data = memory.room_for(size);
    env->GetCharArrayRegion(array, 0, jsize(size), data);
  }

  Scratch<jchar> memory;
  jchar* data;
};

// For null, `data` is NULL.
struct Text : isotok_text {
  Text(JNIEnv* env, jcharArray array, const char* name)
      : Text(env, array, array ? env->GetArrayLength(array) : 0, name) {}

  Text(JNIEnv* env, jcharArray array, jsize length, const char* name) : isotok_text{} {
    if (!array) return;
    char* room = memory_.room_for(most_bytes(length, 1));
    isotok_text::operator=(
        to_utf8(Units(env, array, length).data, length, room, [&] { return std::string(name); }));
  }

 private:
  Scratch<char> memory_;
};

struct Numbers {
  Numbers(JNIEnv* env, jintArray array) : size(env->GetArrayLength(array)) {
    data = memory.room_for(size);
    env->GetIntArrayRegion(array, 0, jsize(size), reinterpret_cast<jint*>(data));
  }

  Scratch<uint32_t> memory;
  uint32_t* data;
  size_t size;
};

// Those of Texts.java. For null, there are none.
struct Texts : std::vector<isotok_text> {
  Texts(JNIEnv* env, jcharArray joined, jintArray sizes, const char* name) {
    if (!joined) return;
    const Numbers lengths(env, sizes);
    reserve(lengths.size);
    const size_t total = std::accumulate(lengths.data, lengths.data + lengths.size, size_t(0));
    char* out = memory_.room_for(most_bytes(total, lengths.size));
    const Units units(env, joined, total);
    for (size_t i = 0, next = 0; i < lengths.size; next += lengths.data[i++]) {
      auto place = [&] { return std::string(name) + "[" + std::to_string(i) + "]"; };
      push_back(to_utf8(units.data + next, lengths.data[i], out, place));
      out += back().size + 1;
    }
  }

 private:
  Scratch<char> memory_;
};

struct Options : isotok_options {
  Options(JNIEnv* env, jint bits, jint most, jint width, jint padding, jcharArray name)
      : padding_(padding), name_(env, name, "promptName") {
    flags = bits;
    max_length = most;
    pad_length = width;
    pad_id = padding < 0 ? nullptr : &padding_;
    prompt_name = name_.data;
  }

 private:
  uint32_t padding_;
  Text name_;
};

// ---- To Java ------------------------------------------------------------------------------------

template <class Array, class T>
Array array_of(JNIEnv* env, Array (JNIEnv::*make)(jsize),
               void (JNIEnv::*fill)(Array, jsize, jsize, const T*), const void* data, size_t size) {
  Array array = (env->*make)(java_size(size));
  if (!array) throw JavaHasThrown{};
  if (size) (env->*fill)(array, 0, jsize(size), static_cast<const T*>(data));
  return array;
}

jbyteArray bytes(JNIEnv* env, std::string_view text) {
  return array_of(env, &JNIEnv::NewByteArray, &JNIEnv::SetByteArrayRegion, text.data(),
                  text.size());
}

jintArray ints(JNIEnv* env, const void* data, size_t size) {
  return array_of(env, &JNIEnv::NewIntArray, &JNIEnv::SetIntArrayRegion, data, size);
}

jlongArray longs(JNIEnv* env, const void* data, size_t size) {
  return array_of(env, &JNIEnv::NewLongArray, &JNIEnv::SetLongArrayRegion, data, size);
}

void store(JNIEnv* env, jobjectArray out, std::initializer_list<jobject> parts) {
  jsize index = 0;
  for (jobject part : parts) {
    env->SetObjectArrayElement(out, index++, part);
    if (env->ExceptionCheck()) throw JavaHasThrown{};
  }
}

void throw_in_java(JNIEnv* env, jclass native, isotok_status status, std::string_view why) try {
  jbyteArray message = bytes(env, why);
  if (jmethodID fail = env->GetStaticMethodID(native, "fail", "(I[B)V"))
    env->CallStaticVoidMethod(native, fail, jint(status), message);
} catch (const JavaHasThrown&) {
}

template <class Action>
auto guarded(JNIEnv* env, jclass native, Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const Failure& failure) {
    throw_in_java(env, native, failure.status, failure.message);
  } catch (const std::exception&) {
    throw_in_java(env, native, ISOTOK_NO_MEMORY, "out of memory");
  } catch (const JavaHasThrown&) {
  }
  return decltype(action())();
}

}  // namespace
