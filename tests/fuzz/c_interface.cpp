// Random calls to an export's C interface, for the sanitizers to watch. Every argument and buffer
// is an allocation of its exact size. tests/export/test_platforms.py builds and runs it:
//
//   fuzz damage SECONDS FIRST_CASE MODEL...    files that are damaged, mostly past the checksum
//   fuzz threads SECONDS FIRST_CASE MODEL...   threads that share a tokenizer
#include <sanitizer/common_interface_defs.h>

#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>

#include "isotok.cpp"

namespace {

unsigned long current_case, opened_files;
std::atomic<unsigned long> calls_made;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected %s\n", what);
  std::abort();
}

class Fuzzer {
 public:
  explicit Fuzzer(uint64_t seed) : random_(seed) {}

  size_t below(size_t bound) { return random_() % bound; }

  std::string damaged(std::string file) {
    std::vector<std::string_view> parts = {std::string_view(file).substr(0, 8192)};  // the tree
    if (below(4)) list_arrays(TableReader::read(file, ISOTOK_LAYOUT), parts);
    for (size_t count = one_of({1, 1, 1, 2, 8}); count--;) {
      std::string_view part = parts[below(parts.size())];
      char& byte = file[part.data() - file.data() +
                        below(std::min(part.size(), one_of<size_t>({256, SIZE_MAX})))];
      byte = one_of<int>({0, 1, 0x7F, 0x80, 0xFF, byte + 1, byte - 1, byte ^ 1 << below(8)});
    }
    if (!below(20)) file.resize(below(file.size()) / 64 * 64 + 64);
    if (!below(20)) return file.substr(0, one_of({below(70), below(file.size()), file.size()}));
    const uint64_t seal[] = {file.size(), checksum_of(file)};
    std::memcpy(&file[offsetof(FileHeader, size)], seal, sizeof seal);
    return file;
  }

  // With `is_sound`, the results must also make sense.
  void call(const isotok_tokenizer* tok, bool is_sound) {
    ++calls_made;
    is_sound_ = is_sound;
    switch (below(8)) {
      case 0: return decode(tok);
      case 1: return stream(tok);
      case 2: return look_up(tok);
      case 3:
      case 4: return batch(tok);
      default: return encode(tok);
    }
  }

  std::string text() {
    static const char* const kParts[] = {" ",       "  ",    "the",  " ferry",     "A",  "é",
                                         "e\u0301", "灯台",  "🌊",    "\n",         "12", ".",
                                         "ﬁ",       "[SEP]", "</s>", "<|im_end|>", "'s", "▁"};
    std::string text;
    for (size_t count = one_of({0, 1, 4, 20, 20, 300}); count--;) {
      char bytes[4];
      char32_t c = below(one_of({0x80, 0x800, 0xD800}));
      text +=
          below(5) ? kParts[below(std::size(kParts))] : std::string(bytes, utf8::write(c, bytes));
    }
    if (!text.empty() && !below(12)) text[below(text.size())] = below(256);
    return text;
  }

 private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  static void list_arrays(const Table& table, std::vector<std::string_view>& arrays) {
    for (const Table::Field& field : table.fields) {
      if (!field.bytes.empty()) arrays.push_back(field.bytes);
      for (const Table& child : field.tables) list_arrays(child, arrays);
    }
  }

  template <class T>
  T* rarely_null(T* pointer) {
    return below(60) ? pointer : nullptr;
  }
  // The only wrong size that a callee can tell is a negative one.
  size_t rarely_wrong(size_t size) { return below(60) ? size : SIZE_MAX - below(9); }
  size_t length() {
    return one_of<size_t>(
        {0, 0, 0, 1, 2, 3, below(64), SIZE_MAX - below(3), SIZE_MAX / 2 + below(3)});
  }
  uint32_t id() {
    return below(20) ? below(700) : one_of<uint32_t>({kNoId, kNoId + 1, 1u << 31, ~0u});
  }
  uint32_t decode_flags() { return below(40) ? below(6) << 16 : random_(); }

  std::vector<char> exact_text() {
    std::string bytes = text();
    return {bytes.begin(), bytes.end()};
  }
  std::vector<uint32_t> ids() {
    std::vector<uint32_t> ids(one_of({0, 1, 3, 40}));
    for (uint32_t& each : ids) each = id();
    return ids;
  }

  bool succeeds(isotok_status status) {
    expect(status <= ISOTOK_NOT_FOUND, "a known status");
    expect(!is_sound_ || status != ISOTOK_DAMAGED, "no complaint of a sound file");
    expect(!status || utf8::is_valid(isotok_message()), "a message in UTF-8");
    return status == ISOTOK_OK;
  }

  void with_buffer(auto call, bool gives_text = true) {
    std::vector<char> memory(one_of<size_t>({0, 1, below(16), 4096}));
    isotok_buffer out = {rarely_null(memory.data()), memory.size(), 0};
    if (!succeeds(call(rarely_null(&out)))) return;
    expect(memory.at(out.size) == '\0', "a NUL at the end");
    expect(!is_sound_ || !gives_text || utf8::is_valid({out.data, out.size}), "UTF-8");
  }

  isotok_options some_options(uint32_t flags_end, const uint32_t* pad_id) {
    const uint32_t usual = random_() & random_() & one_of<uint64_t>({random_(), ~0ull});
    return {below(40) ? usual % flags_end : uint32_t(random_()), length(), below(2) * length(),
            below(2) ? pad_id : nullptr,
            below(3) ? nullptr : one_of({"query", "query", "query", "", "\xFF"})};
  }

  void batch(const isotok_tokenizer* tok) {
    const size_t count = one_of({0, 1, 1, 5});
    std::vector<std::vector<char>> memory;
    std::vector<isotok_text> texts[2];
    for (auto& side : texts)
      while (side.size() < count) {
        const std::vector<char>& bytes = memory.emplace_back(exact_text());
        side.push_back({rarely_null(bytes.data()), rarely_wrong(bytes.size())});
      }
    const uint32_t pad_id = id();
    const isotok_options options = some_options(2 * ISOTOK_FLAT, &pad_id);
    const bool wants_windows = count == 1 && below(3);
    isotok_batch* made = nullptr;
    if (!succeeds(wants_windows
                      ? isotok_encode_windows(tok, texts[0][0].data, texts[0][0].size,
                                              below(2) ? below(4) : length(), &options, &made)
                      : isotok_encode_batch(rarely_null(tok), rarely_null(texts[0].data()),
                                            below(2) ? texts[1].data() : nullptr,
                                            rarely_wrong(count), &options, rarely_null(&made))))
      return expect(!made, "no batch after a failure");
    expect(options.flags & ISOTOK_FLAT || made->size == made->rows * made->width, "a rectangle");
    const size_t element = options.flags & ISOTOK_INT32 ? 4 : 8;
    for (void* tensor : {made->ids, made->attention_mask, made->type_ids})
      std::memset(tensor, 0, made->size * element);
    if (wants_windows) {
      const size_t end = texts[0][0].size + 1;
      expect(all_below<uint32_t>({made->offsets, 2 * made->size}, end), "offsets within the text");
      expect(all_below<uint32_t>({made->spans, 2 * made->rows}, end), "spans within the text");
    }
    isotok_batch_free(made);
  }

  void encode(const isotok_tokenizer* tok) {
    const std::vector<char> first = exact_text(), second = exact_text();
    const uint32_t pad_id = id();
    const isotok_options options = some_options(2 * ISOTOK_PAD_RIGHT, &pad_id);
    const size_t capacity = one_of<size_t>({0, below(64), 64, 4096});
    std::vector<uint32_t> columns[] = {std::vector<uint32_t>(capacity), {}, {}, {}};
    std::vector<int32_t> numbers[2];
    for (int i : {1, 2, 3}) columns[i].resize(below(2) * capacity * (i == 3 ? 2 : 1));
    for (auto& column : numbers) column.resize(below(2) * capacity);
    isotok_encoding out = {capacity,
                           columns[0].data(),
                           columns[1].data(),
                           columns[2].data(),
                           columns[3].data(),
                           numbers[0].data(),
                           numbers[1].data(),
                           0,
                           0};
    size_t count;
    if (!below(5)) {
      succeeds(isotok_count(tok, first.data(), rarely_wrong(first.size()), &options,
                            rarely_null(&count)));
    } else if (below(2)) {
      succeeds(isotok_encode_pair(rarely_null(tok), first.data(), first.size(),
                                  rarely_null(second.data()), rarely_wrong(second.size()),
                                  rarely_null(&options), rarely_null(&out)));
    } else if (succeeds(isotok_encode(tok, rarely_null(first.data()), rarely_wrong(first.size()),
                                      &options, &out))) {
      expect(out.size <= capacity && out.size >= options.pad_length, "a size within its bounds");
      expect(all_below<uint32_t>(columns[3], first.size() + 1), "offsets within the text");
    }
  }

  void decode(const isotok_tokenizer* tok) {
    const std::vector<uint32_t> given = ids();
    with_buffer([&](isotok_buffer* out) {
      return isotok_decode(rarely_null(tok), rarely_null(given.data()), rarely_wrong(given.size()),
                           decode_flags(), out);
    });
  }

  void stream(const isotok_tokenizer* tok) {
    const std::string stop = text().substr(0, 4);
    const std::vector<const char*> stops(below(3), rarely_null(stop.c_str()));
    std::vector<uint32_t> given = ids();
    isotok_stream* stream;
    succeeds(isotok_stream_open(rarely_null(tok), decode_flags(), rarely_null(given.data()),
                                rarely_wrong(given.size()), rarely_null(stops.data()),
                                rarely_wrong(stops.size()), &stream));
    for (int step = 0; step < 6; ++step) {
      given = ids();
      with_buffer([&](isotok_buffer* out) {
        return below(4) ? isotok_stream_step(stream, rarely_null(given.data()),
                                             rarely_wrong(given.size()), out)
                        : isotok_stream_flush(stream, out);
      });
      expect(isotok_stream_stopped(stream) < int(stops.size()), "one of the stops");
    }
    isotok_stream_close(stream);
  }

  void look_up(const isotok_tokenizer* tok) {
    with_buffer([&](isotok_buffer* out) { return isotok_token(tok, id(), out); });
    with_buffer([&](isotok_buffer* out) { return isotok_token_bytes(tok, id(), out); }, false);
    const std::vector<char> token = exact_text();
    uint32_t number;
    const char *name, *prompt;
    succeeds(isotok_token_id(tok, token.data(), rarely_wrong(token.size()), rarely_null(&number)));
    succeeds(isotok_setting(tok, rarely_null(one_of({"length", "pad_token_id", ""})), &number));
    succeeds(isotok_prompt(tok, length(), rarely_null(&name), &prompt));
  }

  std::mt19937_64 random_;
  bool is_sound_ = true;
};

void damage(const std::string& sound) {
  Fuzzer fuzzer(current_case);
  const bool is_sound = !fuzzer.below(8);
  const std::string file = is_sound ? sound : fuzzer.damaged(sound);
  const size_t shift = fuzzer.below(4) ? 0 : fuzzer.below(8);
  auto memory = std::make_unique_for_overwrite<char[]>(shift + file.size());
  file.copy(memory.get() + shift, file.size());
  isotok_tokenizer* tok;
  isotok_status status =
      isotok_open_memory(memory.get() + shift, file.size(), fuzzer.below(2), &tok);
  expect(!status == bool(tok) && (tok || !is_sound), "a tokenizer, or else a status");
  opened_files += bool(tok);
  for (int count = tok ? 40 : 1; count--;) fuzzer.call(tok, is_sound);
  isotok_close(tok);
}

std::vector<uint32_t> ids_of(const isotok_tokenizer* tok, const std::string& text) {
  std::vector<uint32_t> ids(4 * text.size() + 8);
  isotok_encoding out = {.capacity = ids.size(), .ids = ids.data()};
  isotok_encode(tok, text.data(), text.size(), nullptr, &out);
  return ids;
}

void share(const std::string& file) {
  isotok_tokenizer *shared, *alone;
  for (isotok_tokenizer** tok : {&shared, &alone})
    expect(!isotok_open_memory(file.data(), file.size(), 0, tok), "a tokenizer");
  ++opened_files;
  const std::string text = Fuzzer(current_case).text();
  const std::vector<uint32_t> expected = ids_of(alone, text);
  std::vector<std::thread> threads;
  for (int number = 0; number < 4; ++number)
    threads.emplace_back([&, number] {
      Fuzzer fuzzer(4 * current_case + number);
      for (int count = 0; count < 15; ++count) fuzzer.call(shared, true);
      expect(ids_of(shared, text) == expected, "the ids of a tokenizer that is not shared");
    });
  for (std::thread& thread : threads) thread.join();
  isotok_close(shared);
  isotok_close(alone);
}

}  // namespace

int main(int count, char** arguments) {
  expect(count > 4, "damage|threads SECONDS FIRST_CASE MODEL...");
  std::vector<std::string> files;
  for (int i = 4; i < count; ++i)
    files.push_back((std::stringstream() << std::ifstream(arguments[i]).rdbuf()).str());
  __sanitizer_set_death_callback([] { std::fprintf(stderr, "in case %lu\n", current_case); });
  const unsigned long first = current_case = std::stoul(arguments[3]);
  const auto run = arguments[1] == std::string("threads") ? share : damage;
  do run(files[current_case % files.size()]);
  while (++current_case - first < files.size() ||
         std::clock() < std::stod(arguments[2]) * CLOCKS_PER_SEC);
  std::printf("%lu files, %lu of them opened, %lu calls\n", current_case - first, opened_files,
              calls_made.load());
}
