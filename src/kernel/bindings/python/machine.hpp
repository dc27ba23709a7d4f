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
  PyMachine(const PyBase& base, const PyTables& layer, nb::object literal_base, size_t threads)
      : machine({.base = base.base,
                 .owner = layer.tables,
                 .layer = &layer.tables->root,
                 .literal_base = calling(literal_base),
                 .threads = base.calls_python ? 1 : std::clamp<size_t>(threads, 1, kMostThreads),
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
    without_gil(text.size, [&] {
      Batch(runner, {&text, 1}, options).encode(*space, space->encoded);
    });
    ListWriter ids(space->encoded.ids.size(), *objects);
    ids.copy(space->encoded.ids);
    return std::move(ids.list);
  }

  nb::tuple encode_flat(nb::handle texts, bool packed, bool add_special_tokens,
                        int specials) const {
    Options options = machine.plain_options(add_special_tokens, specials_of(specials));
    Encoded encoded = encode_all(Inputs(texts, packed), options);
    Arrays::Writer bounds = Arrays().make(nb::make_tuple(encoded.bounds.size()));
    std::ranges::copy(encoded.bounds, bounds.next);
    size_t size = encoded.ids.size();
    Id* ids = encoded.ids.release();
    nb::capsule owner(ids, [](void* memory) noexcept { std::free(memory); });
    return nb::make_tuple(nb::ndarray<nb::numpy, Id>(ids, {size}, owner).cast(), bounds.array);
  }

  nb::object count(nb::handle texts, bool packed, bool add_special_tokens, int specials,
                   std::optional<size_t> limit) const {
    Options options = machine.plain_options(add_special_tokens, specials_of(specials));
    options.enough = limit.value_or(SIZE_MAX);
    options.only_count = true;
    Inputs inputs(texts, packed);
    Encoded encoded = encode_all(inputs, options);
    ListWriter counts(inputs.texts.size(), *objects);
    for (size_t i = 0; i < inputs.texts.size(); ++i)
      counts.repeat(std::min(encoded.length(i), options.enough), 1);
    return std::move(counts.list);
  }

  // See `Engine.count_block`.
  nb::tuple count_block(nb::handle object, size_t start, bool ends, bool add_special_tokens,
                        int specials) const {
    constexpr size_t kTail = 64 << 10;  // the last units, in which a seam is sought
    Text text = text_of(object, 0);
    Runner runner = this->runner(specials);
    Options options = machine.plain_options(add_special_tokens, specials_of(specials));
    options.only_count = true;
    options.from = options.to = std::min(start, text.size);
    auto space = runner.pool.borrow();
    size_t count = 0;
    without_gil(text.size, [&] {
      if (ends) {
        options.to = text.size;
      } else {
        if (text.size - options.from <= kTail) return;
        space->work.poll = &runner.poll;
        size_t seam = runner.pipeline.next_seam(text, text.size - kTail, text.size, space->work);
        if (seam == text.size || seam <= options.from) return;
        options.to = seam;
      }
      Batch(runner, {&text, 1}, options).encode(*space, space->encoded);
      count = space->encoded.length(0);
    });
    return nb::make_tuple(count, options.to);
  }

  nb::object decode(nb::handle ids, int options) const {
    auto buffers = machine.decode_buffers.borrow();
    read_ids(ids, buffers->ids);
    Decoding decoding(machine.decoder(), options | kLeaveBytes, false);
    auto text =
        without_gil(buffers->ids.size() / 16, [&] { return decoding.feed(true, *buffers); });
    if (!decoding.bad_bytes().empty()) nb::steal(new_string(decoding.bad_bytes()));  // this raises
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
    Decoding decoding(machine.decoder(), kLeaveBytes, false);
    return nb::steal(new_string(decoding.join(tokens.size(), token, *buffers), "replace"));
  }

  nb::bytes token_bytes(nb::handle id) const {
    auto buffers = machine.decode_buffers.borrow();
    buffers->text.clear();
    machine.decoder().token_bytes(read_id(id), buffers->text, buffers->spare);
    return nb::bytes(buffers->text.data(), buffers->text.size());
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

  Encoded encode_all(const Inputs& inputs, const Options& options) const {
    Runner runner = this->runner(options.specials);
    Encoded encoded;
    without_gil(inputs.units(), [&] {
      Batch(runner, inputs.texts, options).encode(*runner.pool.borrow(), encoded);
    });
    return encoded;
  }
};

}  // namespace isotok
