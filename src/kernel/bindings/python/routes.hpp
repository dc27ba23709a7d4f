// Methods whose usual calls pass by their Python code. isotok/calls/routes.py says how.
#pragma once

#include <structmember.h>

#include "bindings/python/errors.hpp"

namespace isotok {

// The arguments of a call to a method, without `self`.
struct MethodCall {
  PyObject* method;
  std::span<PyObject*const> inputs, options;
  PyObject* names;  // of the last options, or null

  // The type of the first input and, if that is a list, of its first item.
  std::array<PyObject*, 2> types() const {
    PyObject *input = inputs[0], *item = Py_None;
    nb::ft_object_guard unchanged(input);
    if (PyList_CheckExact(input) && PyList_GET_SIZE(input)) item = PyList_GET_ITEM(input, 0);
    return {reinterpret_cast<PyObject*>(Py_TYPE(input)),
            reinterpret_cast<PyObject*>(Py_TYPE(item))};
  }

  std::span<PyObject* const> keywords() const {
    return names ? std::span(PySequence_Fast_ITEMS(names), PyTuple_GET_SIZE(names))
                 : std::span<PyObject*>();
  }
};

// The routes of one tokenizer. A program takes few, so they are searched in turn.
class Routes {
 public:
  explicit Routes(nb::object runtime) : runtime(std::move(runtime)) {}

  static bool may_keep(const MethodCall& call) {
    return std::ranges::all_of(call.options, [](PyObject* value) {
      return value == Py_None || PyBool_Check(value) || is_int_or_str(value);
    });
  }

  // Null if there is none.
  nb::object find(const MethodCall& call) {
    auto types = call.types();
    nb::ft_lock_guard alone(mutex_);
    for (const Route& route : routes_)
      if (route.method == call.method && route.inputs == call.inputs.size() &&
          route.types[0].ptr() == types[0] && route.types[1].ptr() == types[1] &&
          are_equal(route.options, call.options) && are_equal(route.keywords, call.keywords()))
        return route.target;
    return {};
  }

  void keep(const MethodCall& call, nb::object target) {
    auto types = call.types();
    Route route = {
        call.method,         call.inputs.size(),     {nb::borrow(types[0]), nb::borrow(types[1])},
        owned(call.options), owned(call.keywords()), std::move(target)};
    nb::ft_lock_guard alone(mutex_);
    if (routes_.size() < kMostRoutes) return routes_.push_back(std::move(route));
    std::swap(routes_[replaced_++ % kMostRoutes], route);
  }

  const nb::object runtime;

 private:
  static constexpr size_t kMostRoutes = 16;

  struct Route {
    PyObject* method;
    size_t inputs;
    nb::object types[2];
    std::vector<nb::object> options, keywords;
    nb::object target;
  };

  static bool is_int_or_str(PyObject* value) {
    return PyLong_CheckExact(value) || PyUnicode_CheckExact(value);
  }

  static bool are_equal(const std::vector<nb::object>& kept, std::span<PyObject* const> given) {
    return std::ranges::equal(kept, given, [](const nb::object& known, PyObject* value) {
      return known.ptr() == value || (Py_TYPE(known.ptr()) == Py_TYPE(value) &&
                                      is_int_or_str(value) && known.equal(nb::handle(value)));
    });
  }

  static std::vector<nb::object> owned(std::span<PyObject* const> borrowed) {
    std::vector<nb::object> objects;
    for (PyObject* object : borrowed) objects.push_back(nb::borrow(object));
    return objects;
  }

  std::vector<Route> routes_;
  size_t replaced_ = 0;
  nb::ft_mutex mutex_;
};

// Stands in a class in place of `function`. It lasts as long as the process, like the class.
struct RoutedMethod {
  PyObject ob_base;
  vectorcallfunc vectorcall;
  PyObject *attributes, *weak_references, *function, *router, *routes_name, *routes_type,
      *first_name;
  size_t most_inputs;

  static nb::object make(nb::object function, nb::object router, size_t most_inputs) {
    if (most_inputs < 1 || most_inputs > 2) throw nb::value_error("a method has 1 or 2 inputs");
    nb::object object = nb::steal(checked(PyType_GenericAlloc(type, 0)));
    auto& self = *reinterpret_cast<RoutedMethod*>(object.ptr());
    self.vectorcall = call;
    self.function = function.release().ptr();
    self.router = router.release().ptr();
    self.routes_name = checked(PyUnicode_InternFromString("_routes"));
    self.routes_type = nb::type<Routes>().ptr();
    nb::object parameters = nb::handle(self.function).attr("__code__").attr("co_varnames");
    self.first_name = nb::object(parameters[1]).release().ptr();
    self.most_inputs = most_inputs;
    object.inc_ref();  // never freed, so nothing needs to clear its weak references
    return object;
  }

  static void make_type() {
    static PyMemberDef members[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(RoutedMethod, vectorcall), READONLY, nullptr},
        {"__dictoffset__", T_PYSSIZET, offsetof(RoutedMethod, attributes), READONLY, nullptr},
        {"__weaklistoffset__", T_PYSSIZET, offsetof(RoutedMethod, weak_references), READONLY,
         nullptr},
        {}};
    static PyGetSetDef properties[] = {
        {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr},
        {"__class__", apparent_class, nullptr, nullptr, nullptr},
        {}};
    static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, nullptr}, {}};
    static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                  {Py_tp_descr_get, reinterpret_cast<void*>(bind)},
                                  {Py_tp_members, members},
                                  {Py_tp_getset, properties},
                                  {Py_tp_methods, methods},
                                  {}};
    static PyType_Spec spec = {"isotok._kernel.RoutedMethod", sizeof(RoutedMethod), 0,
                               Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR |
                                   Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots};
    type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)));
  }

  static inline PyTypeObject* type = nullptr;

 private:
  static PyObject* bind(PyObject* self, PyObject* instance, PyObject*) {
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
  }

  // `inspect` and `unittest.mock` only take a function for a method.
  static PyObject* apparent_class(PyObject*, void*) {
    return Py_NewRef(reinterpret_cast<PyObject*>(&PyFunction_Type));
  }

  // A pickle has it by name, as it would a function.
  static PyObject* reduce(PyObject* self, PyObject*) {
    return PyObject_GetAttrString(self, "__qualname__");
  }

  static PyObject* call(PyObject* object, PyObject* const* values, size_t flagged_count,
                        PyObject* names) {
    auto& self = *reinterpret_cast<RoutedMethod*>(object);
    size_t count = PyVectorcall_NARGS(flagged_count);
    size_t named = names ? PyTuple_GET_SIZE(names) : 0;
    bool is_named = count == 1 && named && PyTuple_GET_ITEM(names, 0) == self.first_name;
    if (count < 2 && !is_named)
      return PyObject_Vectorcall(self.function, values, flagged_count, names);
    size_t inputs = is_named ? 1 : std::min(count - 1, self.most_inputs);
    MethodCall call = {
        object, {values + 1, inputs}, {values + 1 + inputs, values + count + named}, names};

    nb::object target = nb::steal(or_error([&] { return self.target_of(values, count, call); }));
    if (!target) return nullptr;
    if (target.is_none()) return PyObject_Vectorcall(self.function, values, flagged_count, names);
    PyObject** items = PySequence_Fast_ITEMS(target.ptr());
    PyObject* arguments[1 + 2 + kMostBound];  // the first place is for a `self`
    PyObject** end = std::ranges::copy(call.inputs, arguments + 1).out;
    end = std::copy(items + 1, items + PyTuple_GET_SIZE(target.ptr()), end);
    return PyObject_Vectorcall(items[0], arguments + 1,
                               (end - arguments - 1) | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr);
  }

  nb::object target_of(PyObject* const* values, size_t count, const MethodCall& call) const {
    nb::object holder = nb::steal(checked(PyObject_GetAttr(values[0], routes_name)));
    if (!holder.type().is(routes_type) || !nb::inst_ready(holder)) return nb::none();
    Routes* routes = nb::inst_ptr<Routes>(holder);
    if (nb::object known = routes->find(call)) return known;
    if (!Routes::may_keep(call)) return nb::none();

    std::vector<PyObject*> arguments(values, call.options.data() + call.options.size());
    arguments[0] = routes->runtime.ptr();
    // Another thread may change a list, so the route is chosen and filed by a copy of its start.
    nb::object start;
    if (PyList_CheckExact(arguments[1])) {
      start = nb::steal(checked(PyList_GetSlice(arguments[1], 0, 1)));
      arguments[1] = start.ptr();
    }
    MethodCall seen = call;
    seen.inputs = {&arguments[1], call.inputs.size()};
    nb::object target = nb::steal(PyObject_Vectorcall(router, arguments.data(), count, call.names));
    if (!target && !PyErr_ExceptionMatches(PyExc_Exception)) throw nb::python_error();
    PyErr_Clear();  // what is wrong with the arguments is for the method itself to say
    if (!target || !PyTuple_CheckExact(target.ptr()) || nb::len(target) - 1 > kMostBound)
      return nb::none();
    routes->keep(seen, target);
    return target;
  }

  static constexpr size_t kMostBound = 2;
};

}  // namespace isotok
