// A tokenizer as `isotok export` writes it: its tables, and a recipe for each kind of call.
// isotok/export/model_file.py lists the fields.
//
// An Exported never changes, so any number of threads may use it.
#pragma once

#include "api/framed.hpp"
#include "api/machine.hpp"
#include "api/unpacked.hpp"

namespace isotok {

// A call with nothing left open.
struct Job {
  const Call& call;
  const Recipe& recipe;
  const Machine& machine;
  Request request;
  const Pool<Framed>& pool;
  Pool<Framed>::Lease framed = pool.borrow();

  // They refer to the job, and last until it takes other inputs.
  Rows encode(std::span<const Input> inputs) const {
    framed->take(inputs, call.has_pairs, recipe);
    return machine.encode(machine.runner(request.specials), framed->texts, framed->samples,
                          request);
  }

  // Reads no more of a text than it takes to reach `limit`.
  void count(std::span<const Input> inputs, std::optional<size_t> limit,
             std::span<size_t> counts) const {
    framed->take(inputs, false, recipe);
    machine.count(machine.runner(request.specials), framed->texts, request.add_special_tokens,
                  request.specials, limit, counts);
  }
};

class Exported {
 public:
  struct Prompt {
    std::string name, text;
  };

  Exported(std::shared_ptr<const Tables> file, size_t cache_bytes)
      : name(file->root.text("name")),
        revision(file->root.text("revision")),
        file_(std::move(file)),
        root_(file_->root),
        cache_bytes_(cache_bytes),
        tokenizers_(root_.list("tokenizers")),
        machines_(tokenizers_.size()),
        plain_(root_.child("plain")),
        unnamed_(root_.child("unnamed")) {
    machine();
    for (const Table& task : root_.list("tasks")) tasks_.emplace_back(task);
    for (const Table& prompt : root_.list("prompts"))
      prompts_.push_back({std::string(prompt.text("name")), std::string(prompt.text("text"))});
  }

  // The first serves plain calls. There are others if a task has a tokenizer of its own.
  const Machine& machine(size_t number = 0) const {
    require(number < machines_.size(), "tokenizer");
    return machines_[number].get([&] { return start(tokenizers_[number]); });
  }

  std::span<const Prompt> prompts() const { return prompts_; }

  std::optional<uint32_t> setting(std::string_view key) const {
    const Table& settings = root_.child("settings");
    return settings.has(key) ? std::optional<uint32_t>(settings.number(key)) : std::nullopt;
  }

  Job job_for(const Call& call) const {
    const Recipe& recipe = task_for(call).recipe_for(call);
    return {call, recipe, machine(recipe.tokenizer), recipe.request_for(call), framed_};
  }

  int decode_options(bool skip_special, std::optional<bool> clean_up) const {
    bool cleans = root_.flag("clean_up_applies") && clean_up.value_or(root_.flag("clean_up"));
    return (skip_special ? kSkipSpecial : 0) | (cleans ? kCleanUp : 0);
  }

  const std::string name, revision;

 private:
  // It has a recipe or a refusal for texts and for pairs, each as written and literal.
  class Task {
   public:
    explicit Task(const Table& table) : name(table.text("name")), tables_(table.list("recipes")) {
      require(tables_.size() == recipes_.size(), "recipes");
      for (size_t i = 0; i < recipes_.size(); ++i)
        if (!tables_[i].has("refusal")) recipes_[i].emplace(tables_[i]);
    }

    const Recipe& recipe_for(const Call& call) const {
      const size_t kind = 2 * call.has_pairs + call.literal;
      if (!recipes_[kind]) refuse(tables_[kind].text("refusal"));
      return *recipes_[kind];
    }

    std::string_view name;

   private:
    std::span<const Table> tables_;
    std::array<std::optional<Recipe>, 4> recipes_;
  };

  const Task& task_for(const Call& call) const {
    if (!call.for_embedding) return plain_;
    if (!call.task || tasks_.empty()) return unnamed_;
    if (auto task = std::ranges::find(tasks_, *call.task, &Task::name); task != tasks_.end())
      return *task;
    std::string known;
    for (const Task& task : tasks_) known.append(known.empty() ? "'" : "', '").append(task.name);
    refuse("there is no prompt '", *call.task, "'; this model has ", known, "'");
  }

  std::shared_ptr<const Base> base_of(const Table& packed) const {
    auto tables = std::make_shared<Unpacked>(file_, packed);
    return std::make_shared<Base>(tables, tables->root);
  }

  Machine start(const Table& tables) const {
    return Machine(
        {.base = tables.has("base") ? base_of(tables.child("base")) : first_base(tables),
         .owner = file_,
         .layer = &tables.child("layer"),
         .literal_base = [this, &tables] { return base_of(tables.child("literal_base")); },
         .cache_bytes = cache_bytes_});
  }

  std::shared_ptr<const Base> first_base(const Table& sharer) const {
    require(&sharer != tokenizers_.data(), "base");
    return machine().setup.base;
  }

  const std::shared_ptr<const Tables> file_;
  const Table& root_;
  const size_t cache_bytes_;
  const std::span<const Table> tokenizers_;
  const std::vector<Lazy<Machine>> machines_;
  const Task plain_, unnamed_;  // the second is for embedding
  std::vector<Task> tasks_;
  std::vector<Prompt> prompts_;
  const Pool<Framed> framed_ = {};
};

}  // namespace isotok
