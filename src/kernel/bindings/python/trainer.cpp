// isotok._kernel.Trainer: first it counts words, then it merges.
#include "bindings/python/inputs.hpp"
#include "build/training/counter.hpp"
#include "build/training/merger.hpp"

namespace isotok {
namespace {

// Meant for one caller, who drops it after any error.
class Trainer {
 public:
  Trainer(nb::handle tables, size_t threads)
      : tables_(tables), counter_(tables_.root, tables_.calls_python() ? 1 : threads) {}

  // Errors call the first of the texts by `number`.
  void count(const nb::tuple& objects, size_t number) {
    std::vector<Text> texts;
    for (nb::handle object : objects) texts.push_back(numbered(object, number++));
    WithoutGil released;
    counter_.count(texts, poll_);
  }

  size_t count_block(nb::handle object, size_t number, size_t from, bool ends) {
    Text text = numbered(object, number);
    WithoutGil released;
    return counter_.count_block(text, std::min(from, text.size), ends, poll_);
  }

  // Gives fewer than `most` only if no pair is left.
  nb::list merge(size_t most) {
    nb::list merges;
    for (auto [left, right, count] : next_merges(most))
      merges.append(nb::make_tuple(left, right, count));
    return merges;
  }

 private:
  static Text numbered(nb::handle object, size_t number) {
    Text text = text_of(object, number);
    text.number = number;
    return text;
  }

  std::vector<Merger::Merge> next_merges(size_t most) {
    WithoutGil released;
    if (!merger_) merger_.emplace(tables_.root, counter_.finish(), poll_);
    std::vector<Merger::Merge> merges;
    for (; merges.size() < most; poll_()) {
      auto made = merger_->merge();
      if (!made) break;
      merges.push_back(*made);
    }
    return merges;
  }

  const Poll poll_ = check_signals;
  BorrowedTables tables_;
  Counter counter_;
  std::optional<Merger> merger_;
};

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<Trainer>(module, "Trainer")
      .def(nb::init<nb::handle, size_t>())
      .def("count", &Trainer::count)
      .def("count_block", &Trainer::count_block)
      .def("merge", &Trainer::merge);
}

}  // namespace isotok
