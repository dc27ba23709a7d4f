// The methods of Native.java, which has checked their arguments.
#include "conversions.hpp"

namespace {

template <class T>
T* at(jlong address) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(address));
}

jlong address_of(const void* pointer) { return jlong(reinterpret_cast<uintptr_t>(pointer)); }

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
#define OPTIONS jint flags, jint max_length, jint pad_length, jint pad_id, jcharArray prompt_name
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

NATIVE(jintArray, encode, jlong tok, jcharArray text, jint size, jcharArray pair, OPTIONS) {
  return guarded(env, native, [&] {
    Scratch<uint32_t> memory;
    isotok_encoding out = {};
    encode(tok, {env, text, size, "text"}, {env, pair, "pair"}, READ_OPTIONS, out,
           [&] { out.ids = memory.room_for(out.capacity); });
    return ints(env, out.ids, out.size);
  });
}

NATIVE(jlong, address, jobject direct) { return address_of(env->GetDirectBufferAddress(direct)); }

NATIVE(jint, encodeInPlace, jlong tok, jlong address, jint size, jint capacity, OPTIONS) {
  return guarded(env, native, [&]() -> jint {
    Scratch<char> memory;
    const isotok_text text = to_utf8(at<jchar>(address), size, memory.room_for(most_bytes(size, 1)),
                                     [] { return std::string("text"); });
    const Options options = READ_OPTIONS;
    isotok_encoding out = {};
    out.capacity = capacity;
    out.ids = at<uint32_t>(address);
    const isotok_status status =
        isotok_encode(at<isotok_tokenizer>(tok), text.data, text.size, &options, &out);
    return status == ISOTOK_TOO_SMALL ? -1 : (check(status), jint(out.size));
  });
}

NATIVE(jboolean, encodeDetailed, jlong tok, jcharArray text, jcharArray pair, OPTIONS,
       jobjectArray columns) {
  return guarded(env, native, [&] {
    Scratch<uint32_t> ids, mask, types, offsets;
    Scratch<int32_t> sequences, words;
    isotok_encoding out = {};
    encode(tok, {env, text, "text"}, {env, pair, "pair"}, READ_OPTIONS, out, [&] {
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

NATIVE(jint, count, jlong tok, jcharArray units, jint size, OPTIONS) {
  return guarded(env, native, [&] {
    const Text text(env, units, size, "text");
    const Options options = READ_OPTIONS;
    size_t count;
    check(isotok_count(at<isotok_tokenizer>(tok), text.data, text.size, &options, &count));
    return java_size(count);
  });
}

NATIVE(void, encodeBatch, jlong tok, jcharArray first, jintArray first_sizes, jcharArray second,
       jintArray second_sizes, OPTIONS, jobjectArray out) {
  guarded(env, native, [&] {
    const Texts texts(env, first, first_sizes, "texts"), pairs(env, second, second_sizes, "pairs");
    const Options options = READ_OPTIONS;
    isotok_batch* batch;
    check(isotok_encode_batch(at<isotok_tokenizer>(tok), texts.data(),
                              second ? pairs.data() : nullptr, texts.size(), &options, &batch));
    store_batch(env, out, batch, options.flags);
  });
}

NATIVE(void, encodeWindows, jlong tok, jcharArray units, jint overlap, OPTIONS, jobjectArray out) {
  guarded(env, native, [&] {
    const Text text(env, units, "text");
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

NATIVE(jlong, streamOpen, jlong tok, jint flags, jintArray ids, jcharArray joined,
       jintArray sizes) {
  return guarded(env, native, [&] {
    const Numbers prompt(env, ids);
    const Texts texts(env, joined, sizes, "stops");
    std::vector<const char*> stops;
    for (isotok_text stop : texts) stops.push_back(stop.data);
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

NATIVE(jlong, tokenId, jlong tok, jcharArray units) {
  return guarded(env, native, [&]() -> jlong {
    const Text token(env, units, "token");
    uint32_t id;
    if (!found(isotok_token_id(at<isotok_tokenizer>(tok), token.data, token.size, &id))) return -1;
    return id;
  });
}

NATIVE(jlong, setting, jlong tok, jcharArray name) {
  return guarded(env, native, [&]() -> jlong {
    uint32_t value;
    if (!found(isotok_setting(at<isotok_tokenizer>(tok), Text(env, name, "name").data, &value)))
      return -1;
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
