/* As much JSON as the example programs need, read from a file.
 * Bad input ends the program, except between json_start_line and json_end_line. */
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

/* While a line is read, the input seems to end with it, or at its first problem. */
static struct {
  int is_open;
  const char* problem;
} json_line;

static inline void die(const char* problem) {
  fprintf(stderr, "%s\n", problem);
  exit(2);
}

static inline void* resized(void* memory, size_t count, size_t item_size) {
  if (count > SIZE_MAX / item_size || !(memory = realloc(memory, count * item_size)))
    die("out of memory");
  return memory;
}

static inline void json_fail(const char* problem) {
  if (!json_line.is_open) die(problem);
  if (!json_line.problem) json_line.problem = problem;
}

/* The next character, or EOF. It stays in the file. */
static inline int json_look(FILE* in) {
  int c = ungetc(getc(in), in);
  return json_line.is_open && (c == '\n' || json_line.problem) ? EOF : c;
}

/* Takes the next character if it is one of these. Else gives 0. */
static inline int json_one_of(FILE* in, const char* wanted) {
  int c = json_look(in);
  return c > 0 && strchr(wanted, c) ? getc(in) : 0;
}

/* As json_look, after any whitespace. */
static inline int json_peek(FILE* in) {
  while (json_one_of(in, " \n\r\t")) continue;
  return json_look(in);
}

static inline int json_take(FILE* in, int wanted) { return json_peek(in) == wanted && getc(in); }

static inline void json_expect(FILE* in, int wanted) {
  static char problem[32];
  if (json_take(in, wanted) || json_line.problem) return;
  snprintf(problem, sizeof problem, "bad JSON: expected %c", wanted);
  json_fail(problem);
}

/* The byte order mark with which some editors start a file. */
static inline void json_skip_mark(FILE* in) {
  if (json_take(in, 0xEF) && !(json_one_of(in, "\xBB") && json_one_of(in, "\xBF")))
    json_fail("bad JSON: not UTF-8");
}

/* Goes to the next line that is not blank. 0 if the file has ended instead. */
static inline int json_start_line(FILE* in) {
  json_line.is_open = 1;
  do json_skip_mark(in);
  while (json_peek(in) == EOF && !json_line.problem && getc(in) != EOF);
  return json_line.problem || json_peek(in) != EOF;
}

/* Gives the line's first problem, or NULL. */
static inline const char* json_end_line(FILE* in) {
  if (json_peek(in) != EOF) json_fail("bad JSON: the line goes on after its value");
  const char* problem = json_line.problem;
  json_line.problem = NULL;
  while (json_look(in) != EOF) getc(in);
  json_line.is_open = 0;
  return problem;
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

/* As json_one_of, and appends what it takes. */
static inline int json_copy(FILE* in, const char* wanted, json_text* text) {
  int c = json_one_of(in, wanted);
  if (c) json_append(text, c);
  return c;
}

/* The digits of an escape such as \u00e9. */
static inline unsigned json_read_hex(FILE* in) {
  char digits[5] = "";
  for (int i = 0; i < 4; ++i)
    if (!(digits[i] = (char)json_one_of(in, "0123456789abcdefABCDEF")))
      json_fail("bad JSON: expected four hex digits");
  return (unsigned)strtoul(digits, NULL, 16);
}

/* The rest of such an escape, or of two that stand for one character, as UTF-8. */
static inline void json_append_escaped(FILE* in, json_text* text) {
  static const int leads[] = {0, 0xC0, 0xE0, 0xF0};
  unsigned c = json_read_hex(in), low;
  if (c >> 10 == 0x36 && json_one_of(in, "\\") && json_one_of(in, "u") &&
      (low = json_read_hex(in)) >> 10 == 0x37)
    c = 0x10000 + ((c & 0x3FF) << 10 | (low & 0x3FF));
  if (c >> 11 == 0x1B) json_fail("a string has a lone surrogate");
  int tails = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  json_append(text, leads[tails] | c >> 6 * tails);
  while (tails--) json_append(text, 0x80 | (c >> 6 * tails & 0x3F));
}

static inline void json_read_string(FILE* in, json_text* text) {
  static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
  json_clear(text);
  json_expect(in, '"');
  for (int c; !json_line.problem && !json_one_of(in, "\"");) {
    if ((c = json_look(in)) < ' ')
      json_fail(c == EOF ? "bad JSON: a string does not end"
                         : "bad JSON: a string has a control character that is not escaped");
    else if (!json_one_of(in, "\\"))
      json_append(text, getc(in));
    else if (json_one_of(in, "u"))
      json_append_escaped(in, text);
    else if ((c = json_one_of(in, letters)))
      json_append(text, meanings[strchr(letters, c) - letters]);
    else
      json_fail("bad JSON: a string has an unknown escape");
  }
}

/* Each of these four copies what it names, as it is written, and gives 0 if that is not there. */

static inline int json_copy_digits(FILE* in, json_text* text) {
  int has_any = 0;
  while (json_copy(in, "0123456789", text)) has_any = 1;
  return has_any;
}

static inline int json_copy_number(FILE* in, json_text* text) {
  json_copy(in, "-", text);
  if (!json_copy(in, "0", text) && !json_copy_digits(in, text)) return 0;
  if (json_copy(in, ".", text) && !json_copy_digits(in, text)) return 0;
  if (!json_copy(in, "eE", text)) return 1;
  json_copy(in, "+-", text);
  return json_copy_digits(in, text);
}

static inline int json_copy_string(FILE* in, json_text* text) {
  if (json_peek(in) != '"') return 0;
  json_append(text, getc(in));
  while (!json_copy(in, "\"", text)) {
    if (json_look(in) < ' ') return 0;
    if (!json_copy(in, "\\", text))
      json_append(text, getc(in));
    else if (!json_copy(in, "bfnrt\"\\/", text))
      for (int i = 0; i < 5; ++i)
        if (!json_copy(in, i ? "0123456789abcdefABCDEF" : "u", text)) return 0;
  }
  return 1;
}

static inline int json_copy_value(FILE* in, json_text* text, int depth) {
  int c = json_peek(in), end = c == '[' ? ']' : '}';
  const char* word = c == 't' ? "true" : c == 'f' ? "false" : c == 'n' ? "null" : NULL;
  if (word) {
    while (*word && json_look(in) == *word) json_append(text, getc(in)), ++word;
    return !*word;
  }
  if (c == '"') return json_copy_string(in, text);
  if (!json_copy(in, "[{", text)) return json_copy_number(in, text);
  for (int is_first = 1; json_peek(in) != end; is_first = 0) {
    if (!is_first && !json_copy(in, ",", text)) return 0;
    if (c == '{' && !(json_copy_string(in, text) && json_peek(in) && json_copy(in, ":", text)))
      return 0;
    if (depth == 1000 || !json_copy_value(in, text, depth + 1)) return 0;
  }
  return json_copy(in, "]}", text);
}

/* A value of any kind, as it is written but for whitespace. */
static inline void json_read_raw(FILE* in, json_text* text) {
  json_clear(text);
  if (!json_copy_value(in, text, 0)) json_fail("bad JSON: a value is broken, or nested too deeply");
}

/* Reads an object up to the value of its next member. 0 if the object has ended instead. */
static inline int json_next_key(FILE* in, int is_first, json_text* key) {
  if (is_first) json_expect(in, '{');
  if (json_take(in, '}')) return 0;
  if (!is_first) json_expect(in, ',');
  json_read_string(in, key);
  json_expect(in, ':');
  return !json_line.problem;
}

static inline void json_print_numbers(const uint32_t* numbers, size_t count) {
  putchar('[');
  for (size_t i = 0; i < count; ++i) printf("%s%" PRIu32, i ? ", " : "", numbers[i]);
  putchar(']');
}

static inline void json_print_text(const char* text, size_t size) {
  putchar('"');
  for (const char* c = text; c < text + size; ++c)
    printf((unsigned char)*c < ' ' || strchr("\"\\", *c) ? "\\u%04x" : "%c", *c);
  putchar('"');
}

static inline void json_print_string(const char* text) { json_print_text(text, strlen(text)); }

#endif
