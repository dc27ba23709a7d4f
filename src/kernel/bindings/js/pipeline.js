// A tokenizer in the form that the pipelines of transformers.js call.
import { flagsOf } from "./options.js";

const EITHER = { true: 0, false: 0 };
const CHOICES = {
  add_special_tokens: EITHER,
  padding: { ...EITHER, max_length: 0 },
  truncation: EITHER,
  return_tensor: { true: 0 },
  return_token_type_ids: EITHER,
};

export function pipelineTokenizer(tok, Tensor, options = {}) {
  if (typeof tok?.encodeBatch !== "function" || typeof Tensor !== "function")
    throw new TypeError("pass the result of `await load()`, and the Tensor of transformers.js");
  const embeds = options.embedding || options.promptName != null;
  const ownLimit =
    options.maxLength ?? tok.setting(embeds ? "embedding_max_length" : "model_max_length");

  return (text, call = {}) => {
    flagsOf(call, CHOICES, ["max_length", "text_pair"]);
    const { max_length: asked, text_pair: pair, padding } = call;
    const cuts = call.truncation ?? (asked != null && !padding);
    const limit = asked ?? ownLimit;
    if (padding === "max_length" && limit == null)
      throw new RangeError("the model states no length to pad to; pass max_length");
    const isOne = typeof text === "string";
    const batch = tok.encodeBatch(isOne ? [text] : text, {
      ...options,
      dtype: "int64",
      flat: false,
      addSpecialTokens: call.add_special_tokens ?? options.addSpecialTokens,
      // For embedding, the runtime knows the limit of each task.
      maxLength: (cuts ? (embeds ? asked : limit) : null) ?? options.maxLength,
      padLength: padding === "max_length" ? limit : options.padLength,
      // As in `encode`, an empty second text of a single one counts only for embedding.
      pairs: !isOne || pair == null ? pair : pair !== "" || embeds ? [pair] : null,
    });
    const tensor = (data) => new Tensor("int64", data, [...batch.shape]);
    const inputs = {
      input_ids: tensor(batch.inputIds),
      attention_mask: tensor(batch.attentionMask),
    };
    if (call.return_token_type_ids !== false) inputs.token_type_ids = tensor(batch.typeIds);
    return inputs;
  };
}
