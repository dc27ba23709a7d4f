// Runs BPE on a model's own entries, so that the compiler can tell which merges ever happen.
#pragma once

#include "models/bpe.hpp"

namespace isotok {

// For each word, the rank of the merge that makes one symbol of it, or 0.
inline std::vector<uint32_t> last_merges(const Table& table, const Strings& words) {
  Merges merges(table.child("merges"));
  Alphabet alphabet(table.child("alphabet"), merges.symbol_count());
  if (!alphabet.of_bytes()) words.require_text();
  Work work;
  std::vector<uint32_t> ranks;
  Runs& runs = work.runs;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string_view word = alphabet.covers(words[i]) ? words[i] : "";
    runs.add(word.size(), [&](uint32_t* out) { return alphabet.spell(word, out, work); });
    if (runs.all.size() < 256 && i + 1 < words.size()) continue;
    merges.apply(runs, work);
    for (const Runs::Run& run : runs.all) {
      size_t gone = std::ranges::count(runs.symbols_of(run), 0);
      ranks.push_back(gone + 1 == run.size ? run.last_rank : 0);
    }
    runs.clear();
  }
  return ranks;
}

}  // namespace isotok
