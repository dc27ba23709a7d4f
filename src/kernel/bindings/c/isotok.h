/* isotok: the token ids of `transformers`, from the file that `isotok export` has written.
 *
 * Build    Compile isotok.cpp as C++20 with GCC or Clang, and link it with the C++ library:
 *              c++ -std=c++20 -O2 -c isotok.cpp && cc -c app.c && c++ app.o isotok.o
 *          Or use the CMake target `isotok`. This header is C99, and C++.
 *
 * Example  isotok_tokenizer* tok;
 *          uint32_t ids[512];
 *          isotok_encoding out = {.capacity = 512, .ids = ids};
 *          isotok_options options = {.max_length = 512};
 *          if (isotok_open("model.isotok", 0, &tok) || isotok_encode(tok, "Hi", 2, &options, &out))
 *            fprintf(stderr, "%s\n", isotok_message());
 *          ... use ids[0] up to ids[out.size - 1] ...
 *          isotok_close(tok);
 *
 * Errors   A call returns ISOTOK_OK, which is 0, or says what went wrong. None throws or aborts.
 * Memory   Results go into your buffers. If one is too small, the call returns ISOTOK_TOO_SMALL and
 *          sets `size` to what it would write. Only a batch brings its own memory. No call keeps a
 *          pointer unless it says so.
 * Text     It is UTF-8, with its size in bytes, and may hold NUL. Names end with a NUL instead.
 * Threads  Any number may use one tokenizer at once; a stream takes one at a time. None is started.
 * Models   A runtime opens any number of them, if the same version of isotok has exported them.
 */
#ifndef ISOTOK_H
#define ISOTOK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef enum isotok_status {
  ISOTOK_OK = 0,
  ISOTOK_NO_FILE = 1,      /* the file cannot be read */
  ISOTOK_DAMAGED = 2,      /* it is no model of isotok, or is damaged or cut off */
  ISOTOK_OTHER_LAYOUT = 3, /* it was exported with another runtime */
  ISOTOK_BAD_ARGUMENT = 4, /* the call asks for what cannot be done */
  ISOTOK_BAD_TEXT = 5,     /* a text is not UTF-8 */
  ISOTOK_NO_MEMORY = 6,
  ISOTOK_TOO_SMALL = 7, /* call again with a larger buffer */
  ISOTOK_NOT_FOUND = 8  /* there is no such token, setting or prompt */
} isotok_status;

/* Why this thread's latest failed call has failed. It lasts until the next one fails. */
const char* isotok_message(void);

/* ---- Opening ------------------------------------------------------------------------------- */

typedef struct isotok_tokenizer isotok_tokenizer;

/* Maps the file, which must not be written to while it is open. `path` is as for fopen.
 * All threads share a cache of words that grows up to `cache_bytes`, and one of half that size for
 * offsets. Each thread adds up to a quarter of that, and at most 4 MiB. 0 stands for 6 MiB.
 * On failure, `*tok` is NULL. */
isotok_status isotok_open(const char* path, size_t cache_bytes, isotok_tokenizer** tok);

/* Borrows the file's bytes, which must last until the tokenizer and its streams are closed.
 * If they do not start on a multiple of 8, they are copied. */
isotok_status isotok_open_memory(const void* bytes, size_t size, size_t cache_bytes,
                                 isotok_tokenizer** tok);

/* No other call may be using it. NULL is allowed. */
void isotok_close(isotok_tokenizer* tok);

/* ---- Encoding ------------------------------------------------------------------------------ */

enum {
  ISOTOK_NO_TEMPLATE = 1 << 0, /* leave out what the template adds, such as [CLS] */
  ISOTOK_LITERAL = 1 << 1,     /* no text gives a special id: for text that you do not trust */
  /* As sentence-transformers prepares a text: with the model's casing, default prompt and padding,
   * and cut to its limit, or to `max_length` in place of that. A row is also cut to `pad_length`. */
  ISOTOK_EMBEDDING = 1 << 2,
  ISOTOK_UTF16_OFFSETS = 1 << 3, /* offsets count UTF-16 units, not bytes */
  /* Which text of a pair is cut; by default the longer one. */
  ISOTOK_TRUNCATE_FIRST = 1 << 4,
  ISOTOK_TRUNCATE_SECOND = 1 << 5,
  /* Which end is cut or padded; by default as the model says. */
  ISOTOK_TRUNCATE_LEFT = 1 << 6,
  ISOTOK_TRUNCATE_RIGHT = 1 << 7,
  ISOTOK_PAD_LEFT = 1 << 8,
  ISOTOK_PAD_RIGHT = 1 << 9
};

/* All zeros, or NULL in place of the options, gives the ids of `tokenizer.encode(text)`. */
typedef struct isotok_options {
  uint32_t flags;
  size_t max_length;       /* cut the text so that there are at most this many ids in all */
  size_t pad_length;       /* pad up to this many ids */
  const uint32_t* pad_id;  /* in place of the model's padding token */
  const char* prompt_name; /* a prompt or task, such as "query"; implies ISOTOK_EMBEDDING */
} isotok_options;

/* Set `capacity` and the arrays that you want, and leave the others NULL. */
typedef struct isotok_encoding {
  size_t capacity; /* the tokens that each array has room for */
  uint32_t* ids;
  uint32_t* attention_mask; /* 0 for padding, else 1 */
  uint32_t* type_ids;
  /* Two for each token: where it starts and ends in its own text, on whole characters.
   * 0 and 0 for the template, the prompt and padding. A chat template makes one text of a pair,
   * in which only the first has offsets. */
  uint32_t* offsets;
  int32_t* sequence_ids; /* 0 or 1 for the token's text; -1 for the template and padding */
  int32_t* word_ids;     /* the number of the token's word; -1 likewise */

  size_t size;   /* set by the call: the number of tokens */
  int truncated; /* set by the call: 1 if tokens were cut off */
} isotok_encoding;

isotok_status isotok_encode(const isotok_tokenizer* tok, const char* text, size_t size,
                            const isotok_options* options, isotok_encoding* out);

/* As in `transformers`, an empty `second` counts as none, unless with ISOTOK_EMBEDDING. */
isotok_status isotok_encode_pair(const isotok_tokenizer* tok, const char* first, size_t first_size,
                                 const char* second, size_t second_size,
                                 const isotok_options* options, isotok_encoding* out);

/* The number of ids, without padding. It stops at `max_length`, and reads no further. */
isotok_status isotok_count(const isotok_tokenizer* tok, const char* text, size_t size,
                           const isotok_options* options, size_t* count);

/* ---- Batches and windows ------------------------------------------------------------------- */

/* More flags for the options of these calls. */
enum {
  ISOTOK_INT32 = 1 << 10, /* tensors of int32_t, as Core ML takes, and not of int64_t */
  ISOTOK_FLAT = 1 << 11   /* no padding: one row follows the other, as a static model takes them */
};

typedef struct isotok_text {
  const char* data;
  size_t size;
} isotok_text;

/* Rows are padded to the longest, or to `pad_length`. The arrays are yours to read and write until
 * `isotok_batch_free`, and may outlast the tokenizer. */
typedef struct isotok_batch {
  size_t rows;
  size_t width;     /* the tokens in each row; 0 with ISOTOK_FLAT */
  size_t size;      /* the tokens in all rows together */
  size_t truncated; /* how many texts have lost tokens */

  /* Tensors of `size` elements, row after row. */
  void* ids;
  void* attention_mask;
  void* type_ids;
  void* starts; /* a tensor of `rows` elements: where each row starts in the others */

  /* Only for windows, else NULL. */
  uint32_t* offsets; /* two for each token, as in isotok_encoding */
  uint32_t* spans;   /* two for each row: where its part of the text starts and ends */
} isotok_batch;

/* One row for each text. `pairs` is NULL, or has a second text for each, which counts even if it is
 * empty. On failure, `*batch` is NULL. */
isotok_status isotok_encode_batch(const isotok_tokenizer* tok, const isotok_text* texts,
                                  const isotok_text* pairs, size_t count,
                                  const isotok_options* options, isotok_batch** batch);

/* Cuts a text into rows of at most `max_length` ids, or the limit of ISOTOK_EMBEDDING. Each repeats
 * `overlap` tokens of the one before, as with `stride` and `return_overflowing_tokens` in
 * `transformers`. With a prompt or chat template, each row is instead the whole input for its span
 * of the text. On failure, `*batch` is NULL. */
isotok_status isotok_encode_windows(const isotok_tokenizer* tok, const char* text, size_t size,
                                    size_t overlap, const isotok_options* options,
                                    isotok_batch** batch);

/* NULL is allowed. */
void isotok_batch_free(isotok_batch* batch);

/* ---- Decoding ------------------------------------------------------------------------------ */

/* For a text. A NUL is put after it, so `capacity` must be more than `size`. */
typedef struct isotok_buffer {
  char* data;
  size_t capacity;
  size_t size; /* set by the call */
} isotok_buffer;

enum {
  ISOTOK_SKIP_SPECIAL = 1 << 16, /* leave out special tokens */
  /* `clean_up_tokenization_spaces`; by default as the model says. */
  ISOTOK_CLEAN_UP = 1 << 17,
  ISOTOK_NO_CLEAN_UP = 1 << 18
};

/* Gives valid UTF-8, with U+FFFD for a broken character. Ids of no token are passed over. */
isotok_status isotok_decode(const isotok_tokenizer* tok, const uint32_t* ids, size_t count,
                            uint32_t flags, isotok_buffer* out);

/* A stream decodes ids as a model makes them, and never gives part of a character. */
typedef struct isotok_stream isotok_stream;

/* `prompt` has the ids that came before, whose text is not given again. The text ends before the
 * first of the strings `stops`, each of which also sees the skipped special tokens that it holds.
 * The stream may outlast `tok`. On failure, `*stream` is NULL. */
isotok_status isotok_stream_open(const isotok_tokenizer* tok, uint32_t flags,
                                 const uint32_t* prompt, size_t prompt_count,
                                 const char* const* stops, size_t stop_count,
                                 isotok_stream** stream);

/* Gives the text that these ids settle, which may be none. After ISOTOK_TOO_SMALL the stream has
 * taken the ids and keeps their text: fetch it with a step of no ids. */
isotok_status isotok_stream_step(isotok_stream* stream, const uint32_t* ids, size_t count,
                                 isotok_buffer* out);

/* Gives the text that was held back. The next id starts a new text, without a prompt. */
isotok_status isotok_stream_flush(isotok_stream* stream, isotok_buffer* out);

/* The place in `stops` of the string at which the text has ended, or -1. */
int isotok_stream_stopped(const isotok_stream* stream);

/* NULL is allowed. */
void isotok_stream_close(isotok_stream* stream);

/* ---- Looking up ---------------------------------------------------------------------------- */

/* Which model this is: its name on the hub, that of its folder, or what `--name` said. The revision
 * is its commit on the hub, or else empty. Both last as long as `tok`, and are NULL if that is. */
const char* isotok_name(const isotok_tokenizer* tok);
const char* isotok_revision(const isotok_tokenizer* tok);

/* A token as the vocabulary spells it, such as "##ing", and the other way round. */
isotok_status isotok_token(const isotok_tokenizer* tok, uint32_t id, isotok_buffer* out);
isotok_status isotok_token_id(const isotok_tokenizer* tok, const char* token, size_t size,
                              uint32_t* id);

/* The bytes that a token stands for in the middle of a text. They need not be UTF-8. */
isotok_status isotok_token_bytes(const isotok_tokenizer* tok, uint32_t id, isotok_buffer* out);

/* A number by its name, or ISOTOK_NOT_FOUND if the model has none:
 *   "length"                 how many tokens there are, added ones too
 *   "model_max_length"       the limit that the tokenizer states; no call applies it by itself
 *   "embedding_max_length"   the limit of ISOTOK_EMBEDDING
 *   "eos_token_id"           and likewise for bos, pad, unk, cls, sep, mask and any other role */
isotok_status isotok_setting(const isotok_tokenizer* tok, const char* name, uint32_t* value);

/* Lists an embedding model's prompts, from `index` 0 until ISOTOK_NOT_FOUND. Both strings end with
 * a NUL, and last as long as `tok`. */
isotok_status isotok_prompt(const isotok_tokenizer* tok, size_t index, const char** name,
                            const char** text);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
