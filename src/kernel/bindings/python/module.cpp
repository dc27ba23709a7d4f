// isotok._kernel. src/isotok/_kernel.pyi says what each name does.
#include <Python.h>  // before any header of the system

#include "api/mapped_file.hpp"
#include "bindings/python/characters.hpp"
#include "bindings/python/encoder.hpp"
#include "bindings/python/routes.hpp"
#include "bindings/python/stream.hpp"
#include "build/table_writer.hpp"

namespace isotok {

void bind_builders(nb::module_& module);
void bind_training(nb::module_& module);

namespace {

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    set_error(failure);
  }
}

nb::object pack(nb::handle tree, const std::string& build) {
  BorrowedTables tables(tree);
  TableWriter writer(tables.root);
  nb::object file = nb::steal(checked(PyBytes_FromStringAndSize(nullptr, writer.size())));
  writer.write(PyBytes_AS_STRING(file.ptr()), build);
  return file;
}

void bind_tables(nb::module_& module) {
  nb::class_<PyTables>(module, "Tables")
      .def_static("of",
                  [](nb::handle tree) {
                    auto tables = std::make_shared<BorrowedTables>(tree);
                    return PyTables{tables, tables->calls_python()};
                  })
      .def_static("open",
                  [](const nb::bytes& path) {
                    return PyTables{
                        std::make_shared<MappedFile>(path.c_str(), ISOTOK_BUILD, Spelling::kUtf8)};
                  })
      .def("field", [](const PyTables& self, const std::string& name) {
        auto bytes = self.tables->root.array<char>(name);
        return nb::bytes(bytes.data(), bytes.size());
      });
  nb::class_<PyBase>(module, "Base").def(nb::init<const PyTables&>());
  module.def("pack", pack, nb::arg(), nb::arg() = ISOTOK_BUILD);
}

void bind_machine(nb::module_& module) {
  using nb::arg;
  nb::class_<PyMachine>(module, "Machine")
      .def(nb::init<const PyBase&, const PyTables&, nb::object, size_t, size_t>(), arg(), arg(),
           arg().none(), arg(), arg("cache_bytes") = Machine::kCacheBytes)
      .def("with_added",
           [](const PyMachine& self, nb::handle added, nb::object literal_base) {
             return new PyMachine(self, added, literal_base);
           })
      .def("has_ambiguous_tokens",
           [](const PyMachine& self) { return self.machine.has_ambiguous_tokens(); })
      .def("needs_literal_base",
           [](const PyMachine& self) { return self.machine.needs_literal_base(); })
      .def("encode", &PyMachine::encode, arg().none(), arg(), arg())
      .def("encode_flat", &PyMachine::encode_flat)
      .def("count", &PyMachine::count, arg(), arg(), arg(), arg(), arg().none())
      .def("count_block", &PyMachine::count_block)
      .def("decode", &PyMachine::decode)
      .def("join", &PyMachine::join, arg().none())
      .def("token_bytes", &PyMachine::token_bytes, arg().none())
      .def("token", &PyMachine::token, arg().none())
      .def("token_id", &PyMachine::token_id)
      .def("vocab", &PyMachine::vocab);

  nb::class_<PyEncoder>(module, "Encoder")
      .def(nb::init<const PyMachine&, nb::handle>(), nb::keep_alive<1, 2>())
      .def("batch", &PyEncoder::batch, arg(), arg().none(), arg("trusted").none() = nb::none())
      .def("single", &PyEncoder::single, arg().none())
      .def("first", &PyEncoder::first, arg().none());

  nb::class_<PyStream>(module, "DecodeStream", "Turns ids into text as they come.",
                       nb::type_slots(PyStream::slots()))
      .def(nb::init<const PyMachine&, int, nb::handle, std::vector<std::string>>(),
           nb::keep_alive<1, 2>())
      .def_prop_ro("stopped", &PyStream::stopped, nb::lock_self(),
                   "The stop string before which the text has ended, or None.");
}

void bind_routes(nb::module_& module) {
  nb::class_<Routes>(module, "Routes").def(nb::init<nb::object>());
  RoutedMethod::make_type();
  module.def("routed_method", RoutedMethod::make);
}

}  // namespace
}  // namespace isotok

NB_MODULE(_kernel, module) {
  using namespace isotok;
  nb::set_leak_warnings(false);
  bad_table_error = PyErr_NewException("isotok._kernel.BadTable", PyExc_ValueError, nullptr);
  module.attr("BadTable") = nb::handle(checked(bad_table_error));
  nb::register_exception_translator(translate);

  bind_tables(module);
  bind_machine(module);
  bind_routes(module);
  bind_builders(module);
  bind_training(module);

  module.attr("BUILD") = ISOTOK_BUILD;
  module.def("holds_any", holds_any);
  module.def("vector_code", [] { return vector::chosen().name; });
}
