/* As much JSON as the example programs need, read from a file. Bad input ends the program. */
#ifndef JSON_H
#define JSON_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  char* data; /* ends with a NUL */
  size_t size, capacity;
} json_text;

static inline void die(const char* problem) {
  fprintf(stderr, "%s\n", problem);
  exit(2);
}

static inline void* resized(void* memory, size_t count, size_t item_size) {
  if (count > SIZE_MAX / item_size || !(memory = realloc(memory, count * item_size)))
    die("out of memory");
  return memory;
}

/* The next character that is no whitespace, or EOF. It stays in the file. */
static inline int json_peek(FILE* in) {
  int c;
  do c = getc(in);
  while (c == ' ' || c == '\n' || c == '\r' || c == '\t');
  return ungetc(c, in);
}

static inline int json_take(FILE* in, int wanted) { return json_peek(in) == wanted && getc(in); }

static inline void json_expect(FILE* in, int wanted) {
  if (json_take(in, wanted)) return;
  fprintf(stderr, "bad JSON: expected %c\n", wanted);
  exit(2);
}

/* The byte order mark with which some editors start a file. */
static inline void json_skip_mark(FILE* in) {
  if (json_take(in, 0xEF) && (getc(in) != 0xBB || getc(in) != 0xBF)) die("bad JSON: not UTF-8");
}

static inline void json_append(json_text* text, int byte) {
  if (text->size + 2 > text->capacity)
    text->data = resized(text->data, text->capacity = 2 * text->size + 64, 1);
  text->data[text->size++] = (char)byte;
  text->data[text->size] = '\0';
}

static inline void json_clear(json_text* text) {
  json_append(text, 0); /* so that there is memory */
  text->data[text->size = 0] = '\0';
}

/* The rest of an escape such as \u00e9, or of two that stand for one character, as UTF-8. */
static inline void json_append_escaped(FILE* in, json_text* text) {
  static const int leads[] = {0, 0xC0, 0xE0, 0xF0};
  unsigned c, low;
  if (fscanf(in, "%4x", &c) != 1) die("bad JSON: expected four hex digits");
  if (c >> 10 == 0x36 && fscanf(in, "\\u%4x", &low) == 1 && low >> 10 == 0x37)
    c = 0x10000 + ((c & 0x3FF) << 10 | (low & 0x3FF));
  if (c >> 11 == 0x1B) die("bad JSON: a string has a lone surrogate");
  int tails = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  json_append(text, leads[tails] | c >> 6 * tails);
  while (tails--) json_append(text, 0x80 | (c >> 6 * tails & 0x3F));
}

static inline void json_read_string(FILE* in, json_text* text) {
  static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
  json_clear(text);
  json_expect(in, '"');
  for (int c; (c = getc(in)) != '"';) {
    if (c == EOF) die("bad JSON: a string does not end");
    if (c != '\\')
      json_append(text, c);
    else if ((c = getc(in)) == 'u')
      json_append_escaped(in, text);
    else if (c > 0 && strchr(letters, c))
      json_append(text, meanings[strchr(letters, c) - letters]);
    else
      die("bad JSON: a string has an unknown escape");
  }
}

/* A member's value of any kind, as it is written. */
static inline void json_read_raw(FILE* in, json_text* text) {
  int depth = 0, in_string = 0;
  json_clear(text);
  while (in_string || depth || (json_peek(in) != ',' && json_peek(in) != '}')) {
    int c = getc(in);
    if (c == EOF) die("bad JSON: a value does not end");
    json_append(text, c);
    if (in_string && c == '\\') json_append(text, getc(in));
    in_string ^= c == '"';
    if (!in_string) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
}

/* Reads an object up to the value of its next member. 0 if the object has ended instead. */
static inline int json_next_key(FILE* in, int is_first, json_text* key) {
  if (is_first) json_expect(in, '{');
  if (json_take(in, '}')) return 0;
  if (!is_first) json_expect(in, ',');
  json_read_string(in, key);
  json_expect(in, ':');
  return 1;
}

static inline void json_print_numbers(const uint32_t* numbers, size_t count) {
  putchar('[');
  for (size_t i = 0; i < count; ++i) printf("%s%" PRIu32, i ? ", " : "", numbers[i]);
  putchar(']');
}

static inline void json_print_string(const char* text) {
  putchar('"');
  for (; *text; ++text)
    printf((unsigned char)*text < ' ' || strchr("\"\\", *text) ? "\\u%04x" : "%c", *text);
  putchar('"');
}

#endif
