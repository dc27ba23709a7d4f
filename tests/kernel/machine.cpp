// Uses a Machine with no Python: opens a table file, and answers each line of its input with the
// ids under kLiteral and kMatch, a truncated row's offsets, and the streamed and decoded text.
#include "api/machine.hpp"

#include <iostream>

#include "api/mapped_file.hpp"

using namespace isotok;

struct Printer {
  void repeat(int64_t value, size_t count) {
    while (count--) std::cout << value << ' ';
  }
  void copy(std::span<const Id> ids) {
    for (Id id : ids) repeat(id, 1);
  }
};

void answer(const Machine& machine, const std::string& line) {
  Text text = {line.data(), line.size(), Text::kUtf8};
  Sample sample = {{{0, 1}, {}}, false};
  auto encode = [&](const Request& request, auto show) {
    Rows rows = machine.encode(machine.runner(request.specials), {&text, 1}, {&sample, 1}, request);
    show(machine.columns(rows), rows);
    std::cout << '\n';
  };
  DecodeBuffers buffers;
  for (Specials specials : {kLiteral, kMatch})
    encode({.specials = specials}, [&](const Columns& columns, const Rows& rows) {
      Printer printer;
      columns.write(Column::kIds, rows.all()[0], printer);
      buffers.ids.clear();
      buffers.ids.append(rows.encoded().ids.data(), rows.encoded().ids.size());
    });
  const Request offsets = {.columns = {Column::kOffsets}, .max_length = 6};
  encode(offsets, [&](const Columns& columns, const Rows& rows) {
    columns.each_offset(rows.all()[0], [](Span span) { std::cout << span.end << ' '; });
  });

  Stream stream = machine.stream(0, {}, {"!"});
  for (Id id : buffers.ids) std::cout << stream.step({&id, 1});
  std::cout << stream.flush() << '\n';
  std::cout << machine.decode(kSkipSpecial, buffers).text << '\n';
  size_t count = 0;
  machine.count(machine.runner(kMatch), {&text, 1}, true, kMatch, 9, {&count, 1});
  std::cout << count << '\n';
  std::cout << machine.vocabulary.id_of(*machine.vocabulary.token_of(20)).value() << '\n';
}

int main(int, char** arguments) try {
  auto file = std::make_shared<MappedFile>(arguments[1], "a test");
  auto base = std::make_shared<Base>(file, file->root.child("base"));
  Machine machine({.base = base, .owner = file, .layer = &file->root.child("layer")});
  for (std::string line; std::getline(std::cin, line);) answer(machine, line);
} catch (const Failure& failure) {
  std::cerr << failure.message;
  return 1;
}
