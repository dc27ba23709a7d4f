/* The entrant in C; bindings.py says what it does. Its ids go into one buffer that it reuses. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "isotok.h"

static isotok_tokenizer* tok;
static isotok_text* texts;
static size_t count, rows;

static void check(isotok_status status) {
  if (status == ISOTOK_OK) return;
  fprintf(stderr, "%s\n", isotok_message());
  exit(1);
}

static uint32_t sentences(int digests) {
  static uint32_t ids[1 << 16];
  uint32_t digest = 0;
  for (size_t i = 0; i < count; ++i) {
    isotok_encoding out = {.capacity = sizeof ids / sizeof *ids, .ids = ids};
    check(isotok_encode(tok, texts[i].data, texts[i].size, NULL, &out));
    for (size_t j = 0; digests && j < out.size; ++j) digest = 31 * digest + ids[j];
  }
  return digest;
}

static uint32_t batches(int digests) {
  const uint32_t pad_id = 0;
  const isotok_options options = {.pad_id = &pad_id};
  uint32_t digest = 0;
  for (size_t i = 0; i < count; i += rows) {
    isotok_batch* batch;
    check(isotok_encode_batch(tok, texts + i, NULL, rows, &options, &batch));
    const int64_t* tensors[] = {batch->ids, batch->attention_mask, batch->type_ids};
    for (int t = 0; digests && t < 3; ++t)
      for (size_t j = 0; j < batch->size; ++j) digest = 31 * digest + (uint32_t)tensors[t][j];
    isotok_batch_free(batch);
  }
  return digest;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argument_count, char** arguments) {
  if (argument_count != 4) return 2;
  check(isotok_open(arguments[1], 0, &tok));
  rows = atoi(arguments[3]);
  FILE* file = fopen(arguments[2], "rb");
  char* line = NULL;
  size_t room;
  for (ssize_t size; (size = getline(&line, &room, file)) > 0;) {
    texts = realloc(texts, (count + 1) * sizeof *texts);
    texts[count++] = (isotok_text){memcpy(malloc(size), line, size), size - 1};
  }
  while (getline(&line, &room, stdin) > 0) {
    const int digests = strstr(line, "digest") != NULL;
    const double start = now();
    const uint32_t digest = (strstr(line, "batch") ? batches : sentences)(digests);
    printf("%.9f\n", digests ? digest : now() - start);
    fflush(stdout);
  }
  return 0;
}
