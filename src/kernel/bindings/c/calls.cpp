// The functions of isotok.h. ISOTOK_LAYOUT is the stamp that this runtime's files must have.
#include "api/mapped_file.hpp"
#include "bindings/c/encoding.hpp"

struct isotok_tokenizer {
  std::shared_ptr<const isotok::Exported> exported;
};

struct isotok_stream {
  std::shared_ptr<const isotok::Exported> exported;
  isotok::Stream stream;
  std::string waiting = {};  // for a buffer that is large enough
};

namespace isotok::c {
namespace {

constexpr size_t kDefaultCacheBytes = 6 << 20;

isotok_status open_with(auto read, size_t cache_bytes, isotok_tokenizer** tok) {
  return guarded([&] {
    given(tok, "tok") = nullptr;
    cache_bytes = cache_bytes ? cache_bytes : kDefaultCacheBytes;
    *tok = new isotok_tokenizer{std::make_shared<Exported>(read(), cache_bytes)};
    return ISOTOK_OK;
  });
}

const Exported& opened(const isotok_tokenizer* tok) { return *given(tok, "tok").exported; }

int decode_options(const Exported& exported, uint32_t flags) {
  check_flags(flags, ISOTOK_SKIP_SPECIAL | ISOTOK_CLEAN_UP | ISOTOK_NO_CLEAN_UP);
  return exported.decode_options(flags & ISOTOK_SKIP_SPECIAL,
                                 either(flags, ISOTOK_CLEAN_UP, ISOTOK_NO_CLEAN_UP));
}

isotok_status give_waiting(isotok_stream& stream, isotok_buffer& out) {
  isotok_status status = give(stream.waiting, out);
  if (status == ISOTOK_OK) stream.waiting.clear();
  return status;
}

isotok_status no_token() { return report(ISOTOK_NOT_FOUND, "there is no such token"); }

}  // namespace
}  // namespace isotok::c

using namespace isotok;
using namespace isotok::c;

const char* isotok_message(void) { return message; }

#ifndef __wasm__  // it has no files
isotok_status isotok_open(const char* path, size_t cache_bytes, isotok_tokenizer** tok) {
  auto read = [&] { return std::make_shared<MappedFile>(&given(path, "path"), ISOTOK_LAYOUT); };
  return open_with(read, cache_bytes, tok);
}
#endif

isotok_status isotok_open_memory(const void* bytes, size_t size, size_t cache_bytes,
                                 isotok_tokenizer** tok) {
  auto read = [&] {
    std::string_view file = text_of(static_cast<const char*>(bytes), size, "bytes");
    return std::make_shared<BorrowedFile>(file, ISOTOK_LAYOUT);
  };
  return open_with(read, cache_bytes, tok);
}

void isotok_close(isotok_tokenizer* tok) { delete tok; }

isotok_status isotok_encode(const isotok_tokenizer* tok, const char* text, size_t size,
                            const isotok_options* options, isotok_encoding* out) {
  return guarded([&] {
    return encode(opened(tok), {text_of(text, size, "text")}, false, options, given(out, "out"));
  });
}

isotok_status isotok_encode_pair(const isotok_tokenizer* tok, const char* first, size_t first_size,
                                 const char* second, size_t second_size,
                                 const isotok_options* options, isotok_encoding* out) {
  return guarded([&] {
    const Input pair = {text_of(first, first_size, "first"),
                        text_of(second, second_size, "second")};
    return encode(opened(tok), pair, true, options, given(out, "out"));
  });
}

isotok_status isotok_count(const isotok_tokenizer* tok, const char* text, size_t size,
                           const isotok_options* options, size_t* count) {
  return guarded([&] {
    Call call = call_of(options, kRowFlags);
    call.pad_length.reset();
    const Job job = opened(tok).job_for(call);
    const Input input = {text_of(text, size, "text")};
    job.count({&input, 1}, job.request.max_length, {&given(count, "count"), 1});
    return ISOTOK_OK;
  });
}

isotok_status isotok_encode_batch(const isotok_tokenizer* tok, const isotok_text* texts,
                                  const isotok_text* pairs, size_t count,
                                  const isotok_options* options, isotok_batch** batch) {
  return guarded([&] {
    given(batch, "batch") = nullptr;
    std::vector<Input> inputs;
    inputs.reserve(items(texts, count, "texts").size());
    auto view = [](const isotok_text& text) { return text_of(text.data, text.size, "a text"); };
    for (size_t i = 0; i < count; ++i)
      inputs.push_back({view(texts[i]), pairs ? view(pairs[i]) : ""});
    *batch = encode_batch(opened(tok), inputs, pairs, options).release();
    return ISOTOK_OK;
  });
}

isotok_status isotok_encode_windows(const isotok_tokenizer* tok, const char* text, size_t size,
                                    size_t overlap, const isotok_options* options,
                                    isotok_batch** batch) {
  return guarded([&] {
    given(batch, "batch") = nullptr;
    *batch = encode_windows(opened(tok), text_of(text, size, "text"), overlap, options).release();
    return ISOTOK_OK;
  });
}

void isotok_batch_free(isotok_batch* batch) { delete static_cast<OwnBatch*>(batch); }

isotok_status isotok_decode(const isotok_tokenizer* tok, const uint32_t* ids, size_t count,
                            uint32_t flags, isotok_buffer* out) {
  return guarded([&] {
    const Machine& machine = opened(tok).machine();
    const int options = decode_options(opened(tok), flags);
    auto buffers = machine.decode_buffers.borrow();
    buffers->ids.clear();
    buffers->ids.append(items(ids, count, "ids").data(), count);
    return give(machine.decode(options, *buffers).text, given(out, "out"));
  });
}

isotok_status isotok_stream_open(const isotok_tokenizer* tok, uint32_t flags,
                                 const uint32_t* prompt, size_t prompt_count,
                                 const char* const* stops, size_t stop_count,
                                 isotok_stream** stream) {
  return guarded([&] {
    given(stream, "stream") = nullptr;
    const Exported& exported = opened(tok);
    std::vector<std::string> strings;
    for (const char* stop : items(stops, stop_count, "stops"))
      strings.emplace_back(&given(stop, "a stop string"));
    *stream = new isotok_stream{
        tok->exported,
        exported.machine().stream(decode_options(exported, flags),
                                  items(prompt, prompt_count, "prompt"), std::move(strings))};
    return ISOTOK_OK;
  });
}

isotok_status isotok_stream_step(isotok_stream* stream, const uint32_t* ids, size_t count,
                                 isotok_buffer* out) {
  return guarded([&] {
    isotok_stream& self = given(stream, "stream");
    isotok_buffer& buffer = given(out, "out");
    if (count) self.waiting += self.stream.step(items(ids, count, "ids"));
    return give_waiting(self, buffer);
  });
}

isotok_status isotok_stream_flush(isotok_stream* stream, isotok_buffer* out) {
  return guarded([&] {
    isotok_stream& self = given(stream, "stream");
    isotok_buffer& buffer = given(out, "out");
    self.waiting += self.stream.flush();
    return give_waiting(self, buffer);
  });
}

int isotok_stream_stopped(const isotok_stream* stream) {
  return stream && stream->stream.stopped() ? int(*stream->stream.stopped()) : -1;
}

void isotok_stream_close(isotok_stream* stream) { delete stream; }

const char* isotok_name(const isotok_tokenizer* tok) {
  return tok ? tok->exported->name.c_str() : nullptr;
}

const char* isotok_revision(const isotok_tokenizer* tok) {
  return tok ? tok->exported->revision.c_str() : nullptr;
}

isotok_status isotok_token(const isotok_tokenizer* tok, uint32_t id, isotok_buffer* out) {
  return guarded([&] {
    auto token = opened(tok).machine().vocabulary.token_of(id);
    return token ? give(*token, given(out, "out")) : no_token();
  });
}

isotok_status isotok_token_id(const isotok_tokenizer* tok, const char* token, size_t size,
                              uint32_t* id) {
  return guarded([&] {
    auto found = opened(tok).machine().vocabulary.id_of(text_of(token, size, "token"));
    if (!found) return no_token();
    given(id, "id") = *found;
    return ISOTOK_OK;
  });
}

isotok_status isotok_token_bytes(const isotok_tokenizer* tok, uint32_t id, isotok_buffer* out) {
  return guarded([&] {
    const Machine& machine = opened(tok).machine();
    if (!machine.vocabulary.token_of(id)) return no_token();
    auto buffers = machine.decode_buffers.borrow();
    return give(machine.token_bytes(id, *buffers), given(out, "out"));
  });
}

isotok_status isotok_setting(const isotok_tokenizer* tok, const char* name, uint32_t* value) {
  return guarded([&] {
    auto found = opened(tok).setting(&given(name, "name"));
    if (!found) return report(ISOTOK_NOT_FOUND, "the model has no such setting");
    given(value, "value") = *found;
    return ISOTOK_OK;
  });
}

isotok_status isotok_prompt(const isotok_tokenizer* tok, size_t index, const char** name,
                            const char** text) {
  return guarded([&] {
    auto prompts = opened(tok).prompts();
    if (index >= prompts.size()) return report(ISOTOK_NOT_FOUND, "there are no more prompts");
    given(name, "name") = prompts[index].name.c_str();
    given(text, "text") = prompts[index].text.c_str();
    return ISOTOK_OK;
  });
}
