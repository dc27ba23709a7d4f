// What `Tokenizer.decode_stream` returns.
#pragma once

#include "bindings/python/errors.hpp"
#include "bindings/python/machine.hpp"

namespace isotok {

class PyStream {
 public:
  // Python keeps `machine` alive.
  PyStream(const PyMachine& machine, int options, nb::handle prompt, std::vector<std::string> stops)
      : stream_(machine.machine.stream(options, listed(prompt), std::move(stops))) {}

  // Plain methods of C: they cost less for each token, and `inspect` can read their signatures.
  static PyType_Slot* slots() {
    static PyMethodDef methods[] = {
        {"step", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(step)),
         METH_FASTCALL | METH_KEYWORDS,
         "step($self, /, token_id)\n--\n\n"
         "The text that an id, or a list of ids, settles. That may be none."},
        {"flush", flush, METH_NOARGS,
         "flush($self, /)\n--\n\nThe text that was held back. The next `step` starts a new text."},
        {}};
    static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
    return slots;
  }

  nb::object stopped() const {
    auto number = stream_.stopped();
    return number ? text(stream_.stop(*number)) : nb::none();
  }

 private:
  static PyObject* with_stream(PyObject* self, auto action) {
    return or_error([&] {
      if (!nb::inst_ready(self)) throw nb::type_error("use tok.decode_stream()");
      nb::ft_object_guard alone(self);
      return text(action(nb::inst_ptr<PyStream>(self)->stream_));
    });
  }

  static PyObject* step(PyObject* self, PyObject* const* values, Py_ssize_t count,
                        PyObject* names) {
    return with_stream(self, [&](Stream& stream) {
      bool is_named = names && PyTuple_GET_SIZE(names) == 1 && count == 0 &&
                      utf8_of(PyTuple_GET_ITEM(names, 0)) == "token_id";
      if (!is_named && (count != 1 || (names && PyTuple_GET_SIZE(names))))
        throw nb::type_error("step takes one argument: an id, or a list of ids");
      if (!PyLong_CheckExact(values[0])) return stream.step(listed(values[0]));
      Id id = read_id(values[0]);
      return stream.step({&id, 1});
    });
  }

  static PyObject* flush(PyObject* self, PyObject*) {
    return with_stream(self, [](Stream& stream) { return stream.flush(); });
  }

  static nb::object text(std::string_view bytes) { return nb::steal(new_string(bytes)); }

  static Buffer<Id> listed(nb::handle given) {
    Buffer<Id> ids;
    bool is_list = PyList_CheckExact(given.ptr());
    read_ids(is_list ? nb::borrow(given)
                     : nb::module_::import_("isotok.errors").attr("listed_ids")(given),
             ids);
    return ids;
  }

  Stream stream_;
};

}  // namespace isotok
