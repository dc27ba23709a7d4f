// The texts of a call inside a recipe's frame, as the Machine takes them.
#pragma once

#include "api/recipe.hpp"

namespace isotok {

struct Input {
  std::string_view first, second = {};
};

// It is kept from call to call, for its memory.
class Framed {
 public:
  void take(std::span<const Input> inputs, bool are_pairs, const Recipe& recipe) {
    texts.clear();
    samples.clear();
    if (recipe.has_frame()) make_room(inputs, recipe);
    const bool has_seconds = are_pairs && !recipe.joins_pairs;
    for (size_t number = 0; number < inputs.size(); ++number) {
      const Input& input = inputs[number];
      const size_t first = texts.size();
      texts.push(recipe.has_frame() ? joined(input, recipe, number) : text(input.first, number));
      // An error names the row of a batch, or the text of a single pair.
      if (has_seconds) texts.push(text(input.second, inputs.size() > 1 ? number : 1));
      samples.push({{{first, first + 1}, {first + 1, texts.size()}}, has_seconds});
    }
  }

  void tidy() {
    if (joined_.capacity() + texts.capacity() * sizeof(Text) > kKeptBytes) *this = {};
  }

  Buffer<Text> texts;
  Buffer<Sample> samples;

 private:
  static constexpr size_t kKeptBytes = 1 << 20;

  static Text text(std::string_view bytes, size_t number) {
    return {bytes.data(), bytes.size(), Text::kUtf8, number};
  }

  // The texts point into these two, so they must not grow later.
  void make_room(std::span<const Input> inputs, const Recipe& recipe) {
    uint64_t size = 0;
    for (const Input& input : inputs)
      for (std::string_view part : parts_of(input, recipe)) size += part.size();
    if (size > PTRDIFF_MAX) out_of_memory();
    joined_.clear();
    joined_.room(size);
    trusted_.clear();
    trusted_.room(3 * inputs.size());
  }

  // Those of the frame come first, third and last.
  static std::array<std::string_view, 5> parts_of(const Input& input, const Recipe& recipe) {
    return {recipe.before, input.first, recipe.between, recipe.joins_pairs ? input.second : "",
            recipe.after};
  }

  Text joined(const Input& input, const Recipe& recipe, size_t number) {
    const char* start = joined_.end();
    const Span* trusted = trusted_.end();
    uint32_t characters = 0;
    bool is_frame = true;
    for (std::string_view part : parts_of(input, recipe)) {
      if (size_t valid = is_frame ? part.size() : utf8::valid_length(part); valid < part.size())
        fail(Fault::kBadText, "text ", number, ": invalid UTF-8 at byte ", valid);
      joined_.append(part);
      if (recipe.trusts_frame) {
        const Span span = {characters, characters += utf8::count(part)};
        if (is_frame && !part.empty()) trusted_.push(span);
      }
      is_frame = !is_frame;
    }
    Text whole = text({start, size_t(joined_.end() - start)}, number);
    whole.trusted = {trusted, size_t(trusted_.end() - trusted)};
    return whole;
  }

  Buffer<char> joined_;
  Buffer<Span> trusted_;
};

}  // namespace isotok
