// Reads a tree of Python values as a Table, and keeps the arrays that it borrows alive.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <list>

#include "base/table.hpp"
#include "python/gil.hpp"

namespace isotok {

namespace nb = nanobind;

// The memory of any object with the buffer protocol.
class Borrowed {
 public:
  explicit Borrowed(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE)) throw nb::python_error();
  }
  Borrowed(const Borrowed&) = delete;
  ~Borrowed() { PyBuffer_Release(&view_); }

  template <class T>
  std::span<const T> as() const {
    return {static_cast<const T*>(view_.buf), view_.len / sizeof(T)};
  }

 private:
  Py_buffer view_;
};

class BorrowedTable {
  std::list<Borrowed> arrays_;
  std::list<std::string> texts_;
  std::list<nb::object> functions_;

 public:
  explicit BorrowedTable(nb::handle tree) : root(read(tree)) {}

  bool calls_python() const { return !functions_.empty(); }

  const Table root;

 private:
  Table read(nb::handle tree) {
    require(nb::isinstance<nb::dict>(tree), "not a table");
    Table table;
    for (auto [key, value] : nb::borrow<nb::dict>(tree)) {
      std::string name = text_of(key);
      if (nb::isinstance<nb::int_>(value)) {
        require(nb::try_cast(nb::int_(value), table.numbers[name]), name);
      } else if (nb::isinstance<nb::str>(value)) {
        table.arrays[name] = texts_.emplace_back(text_of(value));
      } else if (nb::isinstance<nb::dict>(value)) {
        table.children[name].push_back(read(value));
      } else if (nb::isinstance<nb::list>(value)) {
        auto& children = table.children[name];
        for (nb::handle item : value) children.push_back(read(item));
      } else if (PyCallable_Check(value.ptr())) {
        table.callbacks[name] = callback(functions_.emplace_back(nb::borrow(value)));
      } else {
        require(PyObject_CheckBuffer(value.ptr()), name);
        auto bytes = arrays_.emplace_back(value).as<char>();
        table.arrays[name] = {bytes.data(), bytes.size()};
      }
    }
    return table;
  }

  static std::string text_of(nb::handle value) {
    std::string text;
    require(nb::try_cast(value, text), "not text");
    return text;
  }

  static Callback callback(nb::handle function) {
    return [function](std::string_view text) {
      WithGil with_gil;
      return nb::cast<std::vector<uint32_t>>(function(nb::str(text.data(), text.size())));
    };
  }
};

}  // namespace isotok
