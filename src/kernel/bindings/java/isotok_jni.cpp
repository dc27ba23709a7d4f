// The methods of Native.java, which has checked their arguments.
//
// Text crosses as arrays of UTF-8, since JNI's own strings spell NUL and emoji in another way.
// Arrays are copied and never pinned, so that a long call does not hold up the garbage collector.
#include <jni.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <string_view>
#include <vector>

#include "isotok.h"

namespace {

struct Failure {
  isotok_status status;
  const char* message;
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

template <class T>
T* at(jlong address) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(address));
}

jlong address_of(const void* pointer) { return jlong(reinterpret_cast<uintptr_t>(pointer)); }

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

// It ends with a NUL. For null, `data` is NULL.
struct Text {
  Text(JNIEnv* env, jbyteArray array) : Text(env, array, array ? env->GetArrayLength(array) : 0) {}

  Text(JNIEnv* env, jbyteArray array, jsize length) : size(length) {
    if (!array) return;
    data = memory.room_for(size + 1);
    env->GetByteArrayRegion(array, 0, length, reinterpret_cast<jbyte*>(data));
    data[size] = '\0';
  }

  Scratch<char> memory;
  char* data = nullptr;
  size_t size;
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

// Texts that follow each other in one array, each with a NUL after it.
struct Texts {
  Texts(JNIEnv* env, jbyteArray joined, jintArray sizes) : bytes(env, joined) {
    const Numbers lengths(env, sizes);
    each.resize(lengths.size);
    const char* next = bytes.data;
    for (size_t i = 0; i < lengths.size; next += lengths.data[i++] + 1)
      each[i] = {next, lengths.data[i]};
  }

  Text bytes;
  std::vector<isotok_text> each;
};

struct Options : isotok_options {
  Options(JNIEnv* env, jint bits, jint most, jint width, jint padding, jbyteArray name)
      : padding_(padding), name_(env, name) {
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

void throw_in_java(JNIEnv* env, jclass native, Failure failure) noexcept try {
  jbyteArray message = bytes(env, failure.message);
  if (jmethodID fail = env->GetStaticMethodID(native, "fail", "(I[B)V"))
    env->CallStaticVoidMethod(native, fail, jint(failure.status), message);
} catch (const JavaHasThrown&) {
}

template <class Action>
auto guarded(JNIEnv* env, jclass native, Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const Failure& failure) {
    throw_in_java(env, native, failure);
  } catch (const std::exception&) {
    throw_in_java(env, native, {ISOTOK_NO_MEMORY, "out of memory"});
  } catch (const JavaHasThrown&) {
  }
  return decltype(action())();
}

// What `call` writes into a buffer, or `again` if the guess was too small. Null if it is not found.
jbyteArray written(JNIEnv* env, size_t guess, auto call, auto again) {
  Scratch<char> memory;
  guess = std::max(guess, memory.kOnStack);
  isotok_buffer out = {memory.room_for(guess), guess, 0};
  isotok_status status = call(&out);
  if (status == ISOTOK_TOO_SMALL) {
    out = {memory.room_for(out.size + 1), out.size + 1, 0};
    status = again(&out);
  }
  return found(status) ? bytes(env, {out.data, out.size}) : nullptr;
}

jbyteArray written(JNIEnv* env, size_t guess, auto call) { return written(env, guess, call, call); }

jbyteArray streamed(JNIEnv* env, jlong stream, auto call) {
  auto fetch = [&](auto out) { return isotok_stream_step(at<isotok_stream>(stream), {}, 0, out); };
  return written(env, 0, call, fetch);
}

// `lay_out` points the arrays of `out` at enough memory for its capacity.
void encode(jlong tok, const Text& text, const Text& pair, const Options& options,
            isotok_encoding& out, auto lay_out) {
  // Few texts have more tokens than bytes, and memory that is not written to costs nothing.
  size_t guess = text.size + pair.size + 128;
  if (options.max_length) guess = std::min(guess, options.max_length);
  out.size = std::max(guess, std::min<size_t>(options.pad_length, 1 << 16));
  isotok_status status;
  do {
    out.capacity = java_size(out.size);
    lay_out();
    status = pair.data
                 ? isotok_encode_pair(at<isotok_tokenizer>(tok), text.data, text.size, pair.data,
                                      pair.size, &options, &out)
                 : isotok_encode(at<isotok_tokenizer>(tok), text.data, text.size, &options, &out);
  } while (status == ISOTOK_TOO_SMALL);
  check(status);
}

// In the order in which Batch.java reads them. It frees the batch.
void store_batch(JNIEnv* env, jobjectArray out, isotok_batch* batch, uint32_t flags) {
  const std::unique_ptr<isotok_batch, void (*)(isotok_batch*)> owner(batch, isotok_batch_free);
  auto tensor = [&](const void* data, size_t size) -> jobject {
    if (flags & ISOTOK_INT32) return ints(env, data, size);
    return longs(env, data, size);
  };
  const jint counts[] = {java_size(batch->rows), java_size(batch->width), jint(batch->truncated)};
  store(env, out,
        {tensor(batch->ids, batch->size), tensor(batch->attention_mask, batch->size),
         tensor(batch->type_ids, batch->size), tensor(batch->starts, batch->rows),
         batch->spans ? ints(env, batch->offsets, 2 * batch->size) : nullptr,
         batch->spans ? ints(env, batch->spans, 2 * batch->rows) : nullptr, ints(env, counts, 3)});
}

}  // namespace

#define NATIVE(Result, name, ...)                                \
  extern "C" JNIEXPORT Result JNICALL Java_isotok_Native_##name( \
      [[maybe_unused]] JNIEnv* env, [[maybe_unused]] jclass native, __VA_ARGS__)
// As arguments, since it takes longer to read an object's fields than to encode a few words.
#define OPTIONS jint flags, jint max_length, jint pad_length, jint pad_id, jbyteArray prompt_name
#define READ_OPTIONS Options(env, flags, max_length, pad_length, pad_id, prompt_name)

NATIVE(jlong, open, jobject direct, jint size, jlong cache_bytes) {
  return guarded(env, native, [&] {
    isotok_tokenizer* tok;
    check(isotok_open_memory(env->GetDirectBufferAddress(direct), size,
                             size_t(std::min<uint64_t>(cache_bytes, SIZE_MAX)), &tok));
    return address_of(tok);
  });
}

NATIVE(void, close, jlong tok) { isotok_close(at<isotok_tokenizer>(tok)); }

NATIVE(jintArray, encode, jlong tok, jbyteArray text, jint size, jbyteArray pair, OPTIONS) {
  return guarded(env, native, [&] {
    Scratch<uint32_t> memory;
    isotok_encoding out = {};
    encode(tok, {env, text, size}, {env, pair}, READ_OPTIONS, out,
           [&] { out.ids = memory.room_for(out.capacity); });
    return ints(env, out.ids, out.size);
  });
}

NATIVE(jboolean, encodeDetailed, jlong tok, jbyteArray text, jbyteArray pair, OPTIONS,
       jobjectArray columns) {
  return guarded(env, native, [&] {
    Scratch<uint32_t> ids, mask, types, offsets;
    Scratch<int32_t> sequences, words;
    isotok_encoding out = {};
    encode(tok, {env, text}, {env, pair}, READ_OPTIONS, out, [&] {
      out.ids = ids.room_for(out.capacity);
      out.attention_mask = mask.room_for(out.capacity);
      out.type_ids = types.room_for(out.capacity);
      out.offsets = offsets.room_for(2 * out.capacity);
      out.sequence_ids = sequences.room_for(out.capacity);
      out.word_ids = words.room_for(out.capacity);
    });
    store(env, columns,
          {ints(env, out.ids, out.size), ints(env, out.attention_mask, out.size),
           ints(env, out.type_ids, out.size), ints(env, out.offsets, 2 * out.size),
           ints(env, out.sequence_ids, out.size), ints(env, out.word_ids, out.size)});
    return jboolean(out.truncated);
  });
}

NATIVE(jint, count, jlong tok, jbyteArray utf8, jint size, OPTIONS) {
  return guarded(env, native, [&] {
    const Text text(env, utf8, size);
    const Options options = READ_OPTIONS;
    size_t count;
    check(isotok_count(at<isotok_tokenizer>(tok), text.data, text.size, &options, &count));
    return java_size(count);
  });
}

// With pairs, the second texts follow all the first ones.
NATIVE(void, encodeBatch, jlong tok, jbyteArray joined, jintArray sizes, jboolean has_pairs,
       OPTIONS, jobjectArray out) {
  guarded(env, native, [&] {
    const Texts texts(env, joined, sizes);
    const Options options = READ_OPTIONS;
    const size_t rows = texts.each.size() / (has_pairs ? 2 : 1);
    const isotok_text* first = texts.each.data();
    isotok_batch* batch;
    check(isotok_encode_batch(at<isotok_tokenizer>(tok), first, has_pairs ? first + rows : nullptr,
                              rows, &options, &batch));
    store_batch(env, out, batch, options.flags);
  });
}

NATIVE(void, encodeWindows, jlong tok, jbyteArray utf8, jint overlap, OPTIONS, jobjectArray out) {
  guarded(env, native, [&] {
    const Text text(env, utf8);
    const Options options = READ_OPTIONS;
    isotok_batch* batch;
    check(isotok_encode_windows(at<isotok_tokenizer>(tok), text.data, text.size, overlap, &options,
                                &batch));
    store_batch(env, out, batch, options.flags);
  });
}

NATIVE(jbyteArray, decode, jlong tok, jintArray array, jint flags) {
  return guarded(env, native, [&] {
    const Numbers ids(env, array);
    return written(env, 8 * ids.size, [&](isotok_buffer* out) {
      return isotok_decode(at<isotok_tokenizer>(tok), ids.data, ids.size, flags, out);
    });
  });
}

NATIVE(jlong, streamOpen, jlong tok, jint flags, jintArray ids, jbyteArray joined,
       jintArray sizes) {
  return guarded(env, native, [&] {
    const Numbers prompt(env, ids);
    const Texts texts(env, joined, sizes);
    std::vector<const char*> stops;
    for (isotok_text stop : texts.each) stops.push_back(stop.data);
    isotok_stream* stream;
    check(isotok_stream_open(at<isotok_tokenizer>(tok), flags, prompt.data, prompt.size,
                             stops.data(), stops.size(), &stream));
    return address_of(stream);
  });
}

NATIVE(jbyteArray, streamStep, jlong stream, jintArray array) {
  return guarded(env, native, [&] {
    const Numbers ids(env, array);
    return streamed(env, stream, [&](isotok_buffer* out) {
      return isotok_stream_step(at<isotok_stream>(stream), ids.data, ids.size, out);
    });
  });
}

NATIVE(jbyteArray, streamFlush, jlong stream) {
  return guarded(env, native, [&] {
    return streamed(env, stream, [&](isotok_buffer* out) {
      return isotok_stream_flush(at<isotok_stream>(stream), out);
    });
  });
}

NATIVE(jint, streamStopped, jlong stream) {
  return isotok_stream_stopped(at<isotok_stream>(stream));
}

NATIVE(void, streamClose, jlong stream) { isotok_stream_close(at<isotok_stream>(stream)); }

NATIVE(jbyteArray, name, jlong tok) {
  return guarded(env, native, [&] { return bytes(env, isotok_name(at<isotok_tokenizer>(tok))); });
}

NATIVE(jbyteArray, revision, jlong tok) {
  return guarded(env, native,
                 [&] { return bytes(env, isotok_revision(at<isotok_tokenizer>(tok))); });
}

NATIVE(jbyteArray, token, jlong tok, jint id, jboolean as_bytes) {
  return guarded(env, native, [&] {
    return written(env, 0, [&](isotok_buffer* out) {
      return (as_bytes ? isotok_token_bytes : isotok_token)(at<isotok_tokenizer>(tok), id, out);
    });
  });
}

NATIVE(jlong, tokenId, jlong tok, jbyteArray utf8) {
  return guarded(env, native, [&]() -> jlong {
    const Text token(env, utf8);
    uint32_t id;
    if (!found(isotok_token_id(at<isotok_tokenizer>(tok), token.data, token.size, &id))) return -1;
    return id;
  });
}

NATIVE(jlong, setting, jlong tok, jbyteArray name) {
  return guarded(env, native, [&]() -> jlong {
    uint32_t value;
    if (!found(isotok_setting(at<isotok_tokenizer>(tok), Text(env, name).data, &value))) return -1;
    return value;
  });
}

NATIVE(jboolean, prompt, jlong tok, jint index, jobjectArray out) {
  return guarded(env, native, [&]() -> jboolean {
    const char *name, *text;
    if (!found(isotok_prompt(at<isotok_tokenizer>(tok), index, &name, &text))) return false;
    store(env, out, {bytes(env, name), bytes(env, text)});
    return true;
  });
}
