/* An example, and a port for `isotok verify --against "port model.isotok"`. It answers each line
 * such as {"text": "Hello"} with a line {"ids", "offsets", "decoded"}, or else {"error"}. */
#include "isotok.h"
#include "json.h"

/* Gives what is wrong with the line, or NULL. */
static const char* read_line(json_text* text) {
  json_text key = {0}, other = {0};
  int has_text = 0;
  for (int is_first = 1; json_next_key(stdin, is_first, &key); is_first = 0) {
    int is_text = key.size == 4 && !strcmp(key.data, "text");
    if (is_text) has_text = json_peek(stdin) == '"';
    if (is_text && has_text)
      json_read_string(stdin, text);
    else
      json_read_raw(stdin, &other);
  }
  free(key.data);
  free(other.data);
  const char* problem = json_end_line(stdin);
  return problem || has_text ? problem : "the line has no string \"text\"";
}

static isotok_status encode(const isotok_tokenizer* tok, const json_text* text,
                            isotok_encoding* out) {
  isotok_status status;
  while ((status = isotok_encode(tok, text->data, text->size, NULL, out)) == ISOTOK_TOO_SMALL) {
    out->capacity = 2 * out->size;
    out->ids = resized(out->ids, out->capacity, sizeof *out->ids);
    out->offsets = resized(out->offsets, out->capacity, 2 * sizeof *out->offsets);
  }
  return status;
}

static isotok_status decode(const isotok_tokenizer* tok, const isotok_encoding* tokens,
                            isotok_buffer* out) {
  isotok_status status;
  while ((status = isotok_decode(tok, tokens->ids, tokens->size, 0, out)) == ISOTOK_TOO_SMALL)
    out->data = resized(out->data, out->capacity = 2 * out->size + 1, 1);
  return status;
}

/* isotok's offsets count bytes, and those of the protocol code points. */
static void print_offsets(const json_text* text, const isotok_encoding* tokens) {
  uint32_t* points_before = resized(NULL, text->size + 1, sizeof *points_before);
  points_before[0] = 0;
  for (size_t i = 0; i < text->size; ++i)
    points_before[i + 1] = points_before[i] + ((text->data[i] & 0xC0) != 0x80);
  putchar('[');
  for (size_t i = 0; i < tokens->size; ++i) {
    const uint32_t* bytes = tokens->offsets + 2 * i;
    if (i) printf(", ");
    json_print_numbers((uint32_t[]){points_before[bytes[0]], points_before[bytes[1]]}, 2);
  }
  putchar(']');
  free(points_before);
}

int main(int count, char** arguments) {
  isotok_tokenizer* tok;
  if (count != 2) die("usage: port model.isotok");
  if (isotok_open(arguments[1], 0, &tok)) die(isotok_message());

  json_text text = {0};
  isotok_encoding tokens = {0};
  isotok_buffer decoded = {0};
  while (json_start_line(stdin)) {
    const char* problem = read_line(&text);
    if (!problem && (encode(tok, &text, &tokens) || decode(tok, &tokens, &decoded)))
      problem = isotok_message();
    if (problem) {
      printf("{\"error\": ");
      json_print_string(problem);
    } else {
      printf("{\"ids\": ");
      json_print_numbers(tokens.ids, tokens.size);
      printf(", \"offsets\": ");
      print_offsets(&text, &tokens);
      printf(", \"decoded\": ");
      json_print_text(decoded.data, decoded.size);
    }
    puts("}");
    fflush(stdout);
  }
  free(text.data);
  free(tokens.ids);
  free(tokens.offsets);
  free(decoded.data);
  isotok_close(tok);
  return 0;
}
