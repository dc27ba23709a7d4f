/* An example, and a port for `isotok verify --against "port model.isotok"`:
 * it reads lines such as {"text": "Hello"}, and answers each with a line of ids. */
#include "isotok.h"
#include "json.h"

static void answer(const isotok_tokenizer* tok, const json_text* text, isotok_encoding* out) {
  isotok_status status;
  while ((status = isotok_encode(tok, text->data, text->size, NULL, out)) == ISOTOK_TOO_SMALL) {
    out->capacity = 2 * out->size;
    out->ids = resized(out->ids, out->capacity, sizeof *out->ids);
  }
  if (status == ISOTOK_OK) {
    json_print_numbers(out->ids, out->size);
  } else {
    printf("{\"error\": ");
    json_print_string(isotok_message());
    putchar('}');
  }
  putchar('\n');
  fflush(stdout);
}

int main(int count, char** arguments) {
  isotok_tokenizer* tok;
  if (count != 2) die("usage: port model.isotok");
  if (isotok_open(arguments[1], 0, &tok)) die(isotok_message());

  json_text key = {0}, text = {0}, other = {0};
  isotok_encoding out = {0};
  json_skip_mark(stdin);
  while (json_peek(stdin) != EOF) {
    int has_text = 0;
    for (int is_first = 1; json_next_key(stdin, is_first, &key); is_first = 0) {
      int is_text = !strcmp(key.data, "text");
      is_text ? json_read_string(stdin, &text) : json_read_raw(stdin, &other);
      has_text |= is_text;
    }
    if (!has_text) die("a line has no \"text\"");
    answer(tok, &text, &out);
  }
  free(key.data);
  free(text.data);
  free(other.data);
  free(out.ids);
  isotok_close(tok);
  return 0;
}
