// The objects that Python holds for a base and a Machine. They convert values and mind the GIL.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>

#include "bindings/python/inputs.hpp"
#include "bindings/python/objects.hpp"

namespace isotok {

struct PyTables {
  std::shared_ptr<const Tables> tables;
  bool calls_python = false;
};

struct PyBase {
  explicit PyBase(const PyTables& given)
      : base(std::make_shared<Base>(given.tables, given.tables->root)),
        objects(std::make_shared<Objects>(base->entries)),
        calls_python(given.calls_python) {}

  std::shared_ptr<const Base> base;
  std::shared_ptr<const Objects> objects;
  bool calls_python;
};

class PyMachine {
 public:
  // `literal_base` is a function that returns one.
  PyMachine(const PyBase& base, const PyTables& layer, nb::object literal_base, size_t threads,
            size_t cache_bytes)
      : machine({.base = base.base,
                 .owner = layer.tables,
                 .layer = &layer.tables->root,
                 .literal_base = calling(literal_base),
                 .threads = base.calls_python ? 1 : std::clamp<size_t>(threads, 1, kMostThreads),
                 .cache_bytes = cache_bytes,
                 .poll = check_signals}),
        objects(base.objects) {}

  PyMachine(const PyMachine& other, nb::handle added, nb::object literal_base)
      : machine(with_literal_base(other.machine.setup, literal_base), BorrowedTables(added).root),
        objects(other.objects) {}

  // It may call Python, so it must be made before the GIL is released.
  Runner runner(int specials) const { return machine.runner(specials_of(specials)); }

  static Specials specials_of(int number) { return Specials(std::clamp<int>(number, 0, kLiteral)); }

  nb::object encode(nb::handle object, bool add_special_tokens, int specials) const {
    Text text = text_of(object, 0);
    Runner runner = this->runner(specials);
    Options options = machine.plain_options(add_special_tokens, specials_of(specials));
    auto space = runner.pool.borrow();
    without_gil(text.size,
                [&] { Batch(runner, {&text, 1}, options).encode(*space, space->encoded); });
    ListWriter ids(space->encoded.ids.size(), *objects);
    ids.copy(space->encoded.ids);
    return std::move(ids.list);
  }

  nb::tuple encode_flat(nb::handle texts, bool packed, bool add_special_tokens,
                        int specials) const {
    Options options = machine.plain_options(add_special_tokens, specials_of(specials));
    Inputs inputs(texts, packed);
    Runner runner = this->runner(specials);
    Encoded encoded;
    without_gil(inputs.units(), [&] {
      Batch(runner, inputs.texts, options).encode(*runner.pool.borrow(), encoded);
    });
    Arrays::Writer bounds = Arrays().make(nb::make_tuple(encoded.bounds.size()));
    std::ranges::copy(encoded.bounds, bounds.next);
    size_t size = encoded.ids.size();
    Id* ids = encoded.ids.release();
    nb::capsule owner(ids, [](void* memory) noexcept { std::free(memory); });
    return nb::make_tuple(nb::ndarray<nb::numpy, Id>(ids, {size}, owner).cast(), bounds.array);
  }

  nb::object count(nb::handle texts, bool packed, bool add_special_tokens, int specials,
                   std::optional<size_t> limit) const {
    Inputs inputs(texts, packed);
    Runner runner = this->runner(specials);
    std::vector<size_t> counts(inputs.texts.size());
    without_gil(inputs.units(), [&] {
      machine.count(runner, inputs.texts, add_special_tokens, specials_of(specials), limit, counts);
    });
    ListWriter out(counts.size(), *objects);
    for (size_t count : counts) out.repeat(count, 1);
    return std::move(out.list);
  }

  nb::tuple count_block(nb::handle object, size_t start, bool ends, bool add_special_tokens,
                        int specials) const {
    Text text = text_of(object, 0);
    Runner runner = this->runner(specials);
    auto [count, end] = without_gil(text.size, [&] {
      return machine.count_block(runner, text, start, ends, add_special_tokens,
                                 specials_of(specials));
    });
    return nb::make_tuple(count, end);
  }

  nb::object decode(nb::handle ids, int options) const {
    auto buffers = machine.decode_buffers.borrow();
    read_ids(ids, buffers->ids);
    auto [text, bad_bytes] = without_gil(
        buffers->ids.size() / 16, [&] { return machine.decode(options | kLeaveBytes, *buffers); });
    if (!bad_bytes.empty()) nb::steal(new_string(bad_bytes));  // this raises
    return nb::steal(new_string(text, "replace"));
  }

  nb::object join(nb::handle given) const {
    nb::tuple tokens(given);
    auto token = [&](size_t i) {
      PyObject* item = PyTuple_GET_ITEM(tokens.ptr(), i);
      if (!PyUnicode_Check(item)) complain("checked_tokens", tokens);
      return utf8_of(item);
    };
    auto buffers = machine.decode_buffers.borrow();
    return nb::steal(new_string(machine.join(tokens.size(), token, *buffers), "replace"));
  }

  nb::bytes token_bytes(nb::handle id) const {
    auto buffers = machine.decode_buffers.borrow();
    std::string_view bytes = machine.token_bytes(read_id(id), *buffers);
    return nb::bytes(bytes.data(), bytes.size());
  }

  nb::object token(nb::handle object) const {
    Id id = read_id(object);
    auto token = machine.vocabulary.token_of(id);
    return token ? nb::steal(objects->string(id, *token)) : nb::none();
  }

  nb::object token_id(const nb::str& token) const {
    Py_ssize_t size;
    const char* bytes = PyUnicode_AsUTF8AndSize(token.ptr(), &size);
    if (!bytes) PyErr_Clear();  // no token has a lone surrogate
    auto id = bytes ? machine.vocabulary.id_of({bytes, size_t(size)}) : std::nullopt;
    return id ? nb::steal(objects->integer(*id)) : nb::none();
  }

  nb::dict vocab() const {
    nb::dict vocab;
    auto add = [&](std::string_view token, Id id) {
      vocab[nb::steal(new_string(token))] = nb::steal(checked(PyLong_FromLong(id)));
    };
    const Entries& entries = machine.vocabulary.entries;
    for (Id id = 0; id < entries.strings.size(); ++id)
      if (entries.has(id)) add(entries.strings[id], id);
    const TokenList& added = machine.vocabulary.added;
    for (size_t i = 0; i < added.tokens.size(); ++i) add(added.contents[i], added.tokens[i].id);
    return vocab;
  }

  const Machine machine;
  const std::shared_ptr<const Objects> objects;

 private:
  static std::function<std::shared_ptr<const Base>()> calling(nb::object function) {
    return [function] { return nb::cast<const PyBase&>(function()).base; };
  }

  static Machine::Setup with_literal_base(Machine::Setup setup, nb::object function) {
    setup.literal_base = calling(function);
    return setup;
  }
};

}  // namespace isotok
