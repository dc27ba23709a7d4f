// A tokenizer as `isotok export` writes it: its tables, and the settings that calls fall back on.
// isotok/export/model_file.py lists the fields.
//
// An Exported never changes, so any number of threads may use it.
#pragma once

#include "api/machine.hpp"
#include "api/unpacked.hpp"

namespace isotok {

// What a caller asks for. Whatever is left open is as the model says.
struct Call {
  std::string_view text;
  std::optional<std::string_view> pair = {};
  bool add_special_tokens = true, literal = false;
  ColumnSet columns = {};  // those that will be read

  bool for_embedding = false;
  std::optional<std::string_view> prompt_name = {};

  std::optional<size_t> max_length = {}, pad_length = {};
  Request::Strategy strategy = Request::kLongestFirst;
  std::optional<bool> truncate_left = {}, pad_left = {};
  std::optional<Id> pad_id = {};
};

class Exported {
 public:
  struct Prompt {
    std::string name, text;
    const Table& table;
  };

  // A call with nothing left open. The Machine's results refer to it.
  struct Plan {
    const Machine& machine;
    Request request;
    std::string_view prompt;  // stands before the first text
  };

  Exported(std::shared_ptr<const Tables> file, size_t cache_bytes)
      : file_(std::move(file)),
        cache_bytes_(cache_bytes),
        plain_(file_->root.child("plain")),
        embedding_(file_->root.child("embedding")),
        machine_(start(plain_.child("tables"))) {
    for (const Table& prompt : embedding_.list("prompts"))
      prompts_.push_back(
          {std::string(prompt.text("name")), std::string(prompt.text("text")), prompt});
  }

  const Machine& machine() const { return machine_; }
  std::span<const Prompt> prompts() const { return prompts_; }

  std::optional<uint32_t> setting(std::string_view name) const {
    const Table& settings = file_->root.child("settings");
    return settings.has(name) ? std::optional<uint32_t>(settings.number(name)) : std::nullopt;
  }

  // Calls `use(plan, rows)`. There is one row.
  void encode(const Call& call, auto use) const {
    const Plan plan = plan_for(call);
    std::string joined;
    // As in Python, where only an embedding model takes an empty second text for one.
    const bool is_pair = call.pair && (call.for_embedding || !call.pair->empty());
    const std::string_view pair = call.pair.value_or("");
    const Text texts[] = {first_text(plan, call, joined),
                          {pair.data(), pair.size(), Text::kUtf8, 1}};
    const Sample sample = {{{0, 1}, {1, is_pair ? 2u : 1u}}, is_pair};
    use(plan, plan.machine.encode(plan.machine.runner(plan.request.specials),
                                  {texts, sample.sides[1].to}, {&sample, 1}, plan.request));
  }

  // Reads no more of the text than it takes to reach `max_length`.
  size_t count(Call call) const {
    call.pad_length.reset();
    const Plan plan = plan_for(call);
    const Request& request = plan.request;
    std::string joined;
    const Text text = first_text(plan, call, joined);
    size_t counted = 0;
    plan.machine.count(plan.machine.runner(request.specials), {&text, 1},
                       request.add_special_tokens, request.specials, request.max_length,
                       {&counted, 1});
    return counted;
  }

  int decode_options(bool skip_special, std::optional<bool> clean_up) const {
    bool cleans = plain_.flag("clean_up_applies") && clean_up.value_or(plain_.flag("clean_up"));
    return (skip_special ? kSkipSpecial : 0) | (cleans ? kCleanUp : 0);
  }

 private:
  // What a mode's calls fall back on, read once.
  struct Defaults {
    explicit Defaults(const Table& table)
        : specials(table.flag("splits_specials") ? kSplit : kMatch),
          truncate_left(table.flag("truncate_left")),
          pad_left(table.flag("pad_left")),
          pad_id(table.id("pad_id")) {}

    Specials specials;
    bool truncate_left, pad_left;
    Id pad_id;
  };

  std::shared_ptr<const Base> base_of(const Table& packed) const {
    auto tables = std::make_shared<Unpacked>(file_, packed);
    return std::make_shared<Base>(tables, tables->root);
  }

  Machine start(const Table& tables) const {
    return Machine(
        {.base = base_of(tables.child("base")),
         .owner = file_,
         .layer = &tables.child("layer"),
         .literal_base = [this, &tables] { return base_of(tables.child("literal_base")); },
         .cache_bytes = cache_bytes_});
  }

  // It has tables of its own only if the model's settings change the tokenizer, as casing does.
  const Machine& embedding_machine() const {
    if (!embedding_.has("tables")) return machine_;
    return embedding_machine_.get([&] { return start(embedding_.child("tables")); });
  }

  Plan plan_for(const Call& call) const {
    if (!call.for_embedding) return {machine_, request_for(call, defaults_), ""};
    const std::string_view prompt = prompt_for(call);
    if (call.pair && !embedding_.flag("takes_pairs"))
      refuse("found a pair, but this model takes single texts");
    Defaults defaults(embedding_);
    if (call.pair && embedding_.flag("pads_pairs_left")) defaults.pad_left = true;
    Request request = request_for(call, defaults);
    if (!call.max_length && embedding_.has("max_length"))
      request.max_length = embedding_.number("max_length");
    if (call.pad_length)
      request.max_length = std::min(request.max_length.value_or(SIZE_MAX), *call.pad_length);
    return {embedding_machine(), std::move(request), prompt};
  }

  static Request request_for(const Call& call, const Defaults& defaults) {
    if (call.pad_length && !call.pad_id && defaults.pad_id == kNoId)
      refuse("cannot pad, as this tokenizer has no padding token; name an id to pad with");
    return {.specials = call.literal ? kLiteral : defaults.specials,
            .columns = call.columns,
            .add_special_tokens = call.add_special_tokens,
            .max_length = call.max_length,
            .strategy = call.strategy,
            .truncate_left = call.truncate_left.value_or(defaults.truncate_left),
            .pad = call.pad_length.has_value(),
            .pad_left = call.pad_left.value_or(defaults.pad_left),
            .pad_length = call.pad_length,
            .pad_id = call.pad_id.value_or(defaults.pad_id)};
  }

  // Refuses the calls that isotok/export/embedding_calls.py has found to need Python. A prompt's
  // name also chooses a task, so each has a verdict of its own.
  std::string_view prompt_for(const Call& call) const {
    const bool is_named = call.prompt_name && !prompts_.empty();
    const Prompt* prompt = is_named ? &named(*call.prompt_name) : nullptr;
    const Table& verdict = prompt ? prompt->table : embedding_;
    if (verdict.has("refusal")) refuse(verdict.text("refusal"));
    if (!prompt && !embedding_.has("default_prompt_name")) return "";
    if (!prompt) prompt = &named(embedding_.text("default_prompt_name"));
    if (call.literal && prompt->table.flag("has_control_token"))
      refuse("the prompt '", prompt->name,
             "' holds a control token, which literal would make plain text");
    return prompt->text;
  }

  const Prompt& named(std::string_view name) const {
    std::string known;
    for (const Prompt& prompt : prompts_) {
      if (prompt.name == name) return prompt;
      known += (known.empty() ? "'" : ", '") + prompt.name + "'";
    }
    refuse("there is no prompt '", name, "'; this model has ", known);
  }

  // `joined` is the memory for a text with a prompt.
  static Text first_text(const Plan& plan, const Call& call, std::string& joined) {
    std::string_view text = call.text;
    if (!plan.prompt.empty()) {
      if (size_t valid = utf8::valid_length(text); valid < text.size())
        fail(Fault::kBadText, "text 0: invalid UTF-8 at byte ", valid);
      text = joined.append(plan.prompt).append(text);
    }
    return {text.data(), text.size(), Text::kUtf8};
  }

  const std::shared_ptr<const Tables> file_;
  const size_t cache_bytes_;
  const Table &plain_, &embedding_;
  const Defaults defaults_{plain_};
  const Machine machine_;
  Lazy<Machine> embedding_machine_;
  std::vector<Prompt> prompts_;
};

}  // namespace isotok
