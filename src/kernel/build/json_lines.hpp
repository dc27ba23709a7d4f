// Takes one field from each line of JSON Lines.
//
// It accepts no more than Python's parser does, with one exception: whether the texts are UTF-8 is
// left to the tokenizer, which checks that anyway. At anything unusual it throws IrregularJson.
#pragma once

#include "build/json_cursor.hpp"

namespace isotok {

class JsonLines {
 public:
  JsonLines(std::string_view lines, std::string_view field) {
    texts.room(lines.size());
    while (!lines.empty()) {
      std::string_view line = lines.substr(0, lines.find('\n'));
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      expect_regular(line.find('\r') == line.npos);  // it would end a line
      json_.restart(line);
      if (!json_.is_at_end()) read_row(field);
    }
  }

  Buffer<char> texts;
  Buffer<size_t> ends;

 private:
  void read_row(std::string_view field) {
    size_t rows = ends.size();
    json_.each_member([&](const std::string& key) {
      expect_regular(utf8::is_valid(key));
      if (key != field) return json_.check_value();
      json_.append_string(texts);
      ends.push(texts.size());
    });
    expect_regular(ends.size() == rows + 1 && json_.is_at_end());
  }

  JsonCursor json_{""};
};

}  // namespace isotok
