/** A URL, a path in Node, or the bytes themselves. */
export type Source = string | URL | ArrayBufferLike | ArrayBufferView | Response | Blob;

export interface LoadOptions {
  /** By default this package's `model.isotok`. It may be any that the same isotok has exported. */
  model?: Source | Promise<Source>;
  /** By default this package's `isotok.wasm`. */
  wasm?: Source | WebAssembly.Module | Promise<Source | WebAssembly.Module>;
  /** The cache of words grows up to this size, and that of offsets to half of it. Default: 6 MiB. */
  cacheBytes?: number;
}

/** Opens a model. The tokenizer needs no closing. */
export function load(options?: LoadOptions): Promise<Tokenizer>;

export interface CountOptions {
  /** False leaves out what the template adds, such as `[CLS]`. */
  addSpecialTokens?: boolean;
  /** No text gives a special id: for text that you do not trust. */
  literal?: boolean;
  /** Cut the text so that there are at most this many ids in all. */
  maxLength?: number;
  /**
   * As sentence-transformers prepares a text: with the model's casing and default prompt, and cut
   * to its limit, or to `maxLength` in place of that. A row is also cut to `padLength`.
   */
  embedding?: boolean;
  /** A prompt or task of the model, such as `"query"`. It implies `embedding`. */
  promptName?: string;
}

export interface RowOptions extends CountOptions {
  /** Which text of a pair is cut for `maxLength`. */
  truncation?: "longest_first" | "only_first" | "only_second";
  /** By default as the model says. */
  truncationSide?: "left" | "right";
  /** Pad up to this many ids. */
  padLength?: number;
  /** By default as the model says. */
  paddingSide?: "left" | "right";
  /** In place of the model's padding token. */
  padId?: number;
}

export interface EncodeOptions extends RowOptions {
  /** A second text. As in transformers, an empty one counts as none, unless with `embedding`. */
  pair?: string;
}

export type Dtype = "int64" | "int32";
export type Elements<D extends Dtype> = D extends "int32" ? Int32Array : BigInt64Array;

export interface TensorOptions<D extends Dtype = "int64"> extends RowOptions {
  /** Default: `"int64"`. */
  dtype?: D;
  /** No padding: one row follows the other, as a static model takes them. */
  flat?: boolean;
}

export interface BatchOptions<D extends Dtype = "int64"> extends TensorOptions<D> {
  /** A second text for each. It counts even if it is empty. */
  pairs?: Iterable<string>;
}

export interface WindowOptions<D extends Dtype = "int64"> extends TensorOptions<D> {
  /** How many tokens of the row before each row repeats: `stride` in transformers. Default: 0. */
  overlap?: number;
}

/** Rows are padded to the longest, or to `padLength`. Each array has a buffer of its own. */
export interface Batch<D extends Dtype = "int64"> {
  /** Row after row, as are the next two. */
  inputIds: Elements<D>;
  attentionMask: Elements<D>;
  typeIds: Elements<D>;
  /** `[rows, width]`, or with `flat` the one number of all tokens. */
  shape: number[];
  /** Where each row starts in `inputIds`. */
  starts: Elements<D>;
  /** How many texts have lost tokens. */
  truncated: number;
}

export interface Windows<D extends Dtype = "int64"> extends Batch<D> {
  /** Two for each of `inputIds`, as in `Encoding`. They index the whole text. */
  offsets: Uint32Array;
  /** Row `i` stands for `text.slice(spans[2 * i], spans[2 * i + 1])`. */
  spans: Uint32Array;
}

export interface Encoding {
  ids: Uint32Array;
  /** 0 for padding, else 1. */
  attentionMask: Uint32Array;
  typeIds: Uint32Array;
  /**
   * Token `i` stands for `text.slice(offsets[2 * i], offsets[2 * i + 1])` of its own text.
   * Both are 0 for the template, the prompt and padding.
   */
  offsets: Uint32Array;
  /** 0 for `text`, 1 for `pair`, and -1 for the template and padding. */
  sequenceIds: Int32Array;
  /** The number of the token's word; -1 for the template and padding. */
  wordIds: Int32Array;
  /** Whether tokens were cut off. */
  truncated: boolean;
}

export type Ids = number | bigint | Iterable<number | bigint>;

export interface DecodeOptions {
  skipSpecialTokens?: boolean;
  /** `clean_up_tokenization_spaces`; by default as the model says. */
  cleanUp?: boolean;
}

export interface StreamOptions extends DecodeOptions {
  /** The ids that came before. Their text is not given again. */
  prompt?: Ids;
  /** The text ends before the first of these, also if it is a skipped special token. */
  stop?: string | Iterable<string>;
}

export interface DecodeStream {
  /** The text that these ids settle. That may be none, and is never part of a character. */
  step(ids: Ids): string;
  /** The text that was held back. The next id starts a new text, without a prompt. */
  flush(): string;
  /** The stop string at which the text has ended. */
  readonly stopped: string | undefined;
  /** Frees it now. Otherwise the garbage collector does. */
  close(): void;
}

export interface Tokenizer {
  /** The ids of `tokenizer.encode(text)` in transformers. */
  encode(text: string, options?: EncodeOptions): Uint32Array;
  encodeDetailed(text: string, options?: EncodeOptions): Encoding;
  /** One row for each text, or for each pair. */
  encodeBatch<D extends Dtype = "int64">(
    texts: (Iterable<string> | Iterable<readonly string[]>) & object,
    options?: BatchOptions<D>,
  ): Batch<D>;
  /**
   * Cuts a text into rows of at most `maxLength` ids, or the limit of `embedding`. With a prompt or
   * chat template, each row is the whole input for its span of the text.
   */
  encodeWindows<D extends Dtype = "int64">(text: string, options?: WindowOptions<D>): Windows<D>;
  /** The number of ids. It stops at `maxLength`. */
  count(text: string, options?: CountOptions): number;
  decode(ids: Ids, options?: DecodeOptions): string;
  /** Decodes ids as a model makes them. */
  decodeStream(options?: StreamOptions): DecodeStream;

  /** A token as the vocabulary spells it, such as `"##ing"`. */
  token(id: number | bigint): string | undefined;
  tokenId(token: string): number | undefined;
  /** The bytes that a token stands for in the middle of a text. They need not be UTF-8. */
  tokenBytes(id: number | bigint): Uint8Array | undefined;
  /**
   * `length` counts the tokens, added ones too. No call applies `model_max_length` by itself;
   * `embedding` applies `embedding_max_length`. A role's id has a name such as `eos_token_id`.
   */
  setting(
    name: "length" | "model_max_length" | "embedding_max_length" | `${string}_token_id`,
  ): number | undefined;
  /** An embedding model's prompts, by name. */
  readonly prompts: Readonly<Record<string, string>>;
  /** The model's name on the hub, that of its folder, or what `--name` said. */
  readonly name: string;
  /** Its commit on the hub, if it came from there. */
  readonly revision: string | undefined;
}

/** The arguments of a tokenizer in transformers.js. Rows are always padded, at least to the longest. */
export interface PipelineCall {
  text_pair?: string | string[] | null;
  add_special_tokens?: boolean;
  padding?: boolean | "max_length";
  truncation?: boolean | null;
  max_length?: number | null;
  return_tensor?: true;
  return_token_type_ids?: boolean | null;
}

/**
 * The `tokenizer` for a feature-extraction pipeline of transformers.js, whose class `Tensor` it
 * needs. `options` apply to each call. Without `embedding`, `promptName` or `maxLength`, the
 * pipeline cuts texts to `model_max_length`.
 */
export function pipelineTokenizer<T>(
  tok: Tokenizer,
  Tensor: new (type: "int64", data: BigInt64Array, dims: number[]) => T,
  options?: RowOptions,
): (
  text: string | string[],
  call?: PipelineCall,
) => { input_ids: T; attention_mask: T; token_type_ids?: T };

/** An argument of the wrong type or range gives a TypeError or RangeError instead. */
export class IsotokError extends Error {
  readonly status:
    "no_file" | "damaged" | "other_layout" | "bad_argument" | "bad_text" | "no_memory";
}
