/* `isotok requests` in C: reads [{id, text, sequence_length}] from its standard input, and prints
 * [{id, input_ids, attention_mask}]. Each text is cut so that the template's tokens fit, and
 * padded.
 *
 *   isotok export MODEL --as-written --target c --out tok
 *   c++ -std=c++20 -O2 -c tok/isotok.cpp && cc -Itok -c examples/requests.c
 *   c++ requests.o isotok.o -o requests && ./requests tok/model.isotok < requests.json
 */
#include "isotok.h"
#include "json.h"

enum { LONGEST = 1 << 24 };

typedef struct {
  json_text id, text;
  size_t length;
} request;

static void read_request(request* asked) {
  json_text key = {0}, value = {0};
  int found = 0;
  for (int is_first = 1; json_next_key(stdin, is_first, &key); is_first = 0) {
    if (!strcmp(key.data, "id")) {
      json_read_raw(stdin, &asked->id);
      found |= 1;
    } else if (!strcmp(key.data, "text")) {
      json_read_string(stdin, &asked->text);
      found |= 2;
    } else if (!strcmp(key.data, "sequence_length")) {
      char* end;
      json_read_raw(stdin, &value);
      double length = strtod(value.data, &end);
      if (*end || !(length >= 1 && length <= LONGEST) || length != (size_t)length)
        die("sequence_length must be a whole number from 1 to 16777216");
      asked->length = (size_t)length;
      found |= 4;
    } else {
      json_read_raw(stdin, &value);
    }
  }
  if (found != 7) die("a request needs id, text and sequence_length");
  free(key.data);
  free(value.data);
}

static void answer(const isotok_tokenizer* tok, const request* asked) {
  isotok_options options = {.max_length = asked->length, .pad_length = asked->length};
  isotok_encoding out = {.capacity = asked->length,
                         .ids = resized(NULL, asked->length, sizeof(uint32_t)),
                         .attention_mask = resized(NULL, asked->length, sizeof(uint32_t))};
  if (isotok_encode(tok, asked->text.data, asked->text.size, &options, &out)) die(isotok_message());
  printf("{\"id\": %s, \"input_ids\": ", asked->id.data);
  json_print_numbers(out.ids, out.size);
  printf(", \"attention_mask\": ");
  json_print_numbers(out.attention_mask, out.size);
  putchar('}');
  free(out.ids);
  free(out.attention_mask);
}

int main(int count, char** arguments) {
  isotok_tokenizer* tok;
  if (count != 2) die("usage: requests model.isotok < requests.json");
  if (isotok_open(arguments[1], 0, &tok)) die(isotok_message());

  request asked = {0};
  json_skip_mark(stdin);
  json_expect(stdin, '[');
  putchar('[');
  for (int is_first = 1; !json_take(stdin, ']'); is_first = 0) {
    if (!is_first) json_expect(stdin, ',');
    read_request(&asked);
    printf(is_first ? "\n" : ",\n");
    answer(tok, &asked);
  }
  puts("\n]");
  free(asked.id.data);
  free(asked.text.data);
  isotok_close(tok);
  return 0;
}
