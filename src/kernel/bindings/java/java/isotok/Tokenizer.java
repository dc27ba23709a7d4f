package isotok;

import static isotok.Arguments.atLeast;
import static isotok.Arguments.given;
import static isotok.Arguments.units;
import static isotok.Arguments.withoutNul;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The token ids of transformers, from the file that {@code isotok export} has written.
 *
 * <pre>
 * try (Tokenizer tok = Tokenizer.open("model.isotok")) {
 *   int[] ids = tok.encode("Two lighthouses");
 * }
 * </pre>
 *
 * <p>Any number of threads may use one tokenizer. Offsets index the {@code String}. A text with a
 * lone surrogate has no ids, and gives an {@link IsotokException}.
 */
public final class Tokenizer implements AutoCloseable {
  private static final Options PLAIN = new Options();
  private static final DecodeOptions PLAIN_DECODING = new DecodeOptions();

  private final Handle handle;
  private final Exchange exchange = new Exchange();
  private final String name, revision;
  private final Map<String, String> prompts = new LinkedHashMap<>();

  private Tokenizer(Handle handle) {
    this.handle = handle;
    long tok = handle.acquire();
    try {
      name = Native.text(Native.name(tok));
      revision = Native.text(Native.revision(tok));
      byte[][] prompt = new byte[2][];
      for (int i = 0; Native.prompt(tok, i, prompt); i++) {
        prompts.put(Native.text(prompt[0]), Native.text(prompt[1]));
      }
    } finally {
      handle.release();
    }
  }

  // ---- Opening ----------------------------------------------------------------------------------

  public static Tokenizer open(String path) throws IOException {
    return open(new File(given(path, "path")));
  }

  public static Tokenizer open(File file) throws IOException {
    return open(file, 0);
  }

  /**
   * Maps the file, which must not be written to while it is open.
   *
   * @param cacheBytes as for {@link #open(ByteBuffer, long)}
   */
  public static Tokenizer open(File file, long cacheBytes) throws IOException {
    try (FileInputStream in = new FileInputStream(given(file, "file"))) {
      long size = in.getChannel().size();
      if (size > Integer.MAX_VALUE) throw new IOException(file + " is too large to be a model");
      return open(in.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, size), cacheBytes);
    } catch (IsotokException failure) {
      throw new IsotokException(failure.status, failure.getMessage() + " (" + file + ")");
    }
  }

  /** Copies the bytes. */
  public static Tokenizer open(byte[] model) {
    return open(ByteBuffer.wrap(given(model, "model")));
  }

  public static Tokenizer open(ByteBuffer model) {
    return open(model, 0);
  }

  /**
   * Reads the bytes from the buffer's position to its limit, and moves neither. A direct or mapped
   * buffer is used in place, and must not be written to or freed until the tokenizer and its
   * streams are closed. Any other is copied.
   *
   * @param cacheBytes the cache of words grows up to this size, and that of offsets to half of it.
   *     Each thread adds up to a quarter of it, and at most 4 MiB. 0 stands for 6 MiB.
   */
  public static Tokenizer open(ByteBuffer model, long cacheBytes) {
    if (cacheBytes < 0) throw new IllegalArgumentException("cacheBytes is negative: " + cacheBytes);
    ByteBuffer bytes = given(model, "model").slice();
    if (!bytes.isDirect()) bytes = ByteBuffer.allocateDirect(bytes.capacity()).put(bytes);
    long tok = Native.open(bytes, bytes.capacity(), cacheBytes);
    return new Tokenizer(new Handle(Handle.Kind.TOKENIZER, tok, bytes));
  }

  /** Calls that are under way end as usual; later ones throw. Closing again does nothing. */
  @Override
  public void close() {
    handle.close();
  }

  // ---- Encoding ---------------------------------------------------------------------------------

  /** The ids of {@code tokenizer.encode(text)} in transformers. */
  public int[] encode(String text) {
    return encode(text, PLAIN);
  }

  public int[] encode(String text, Options options) {
    int[] ids = given(text, "text").length() <= Exchange.CAPACITY ? ofShort(text, options) : null;
    return ids != null ? ids : ids(text, null, options);
  }

  /** As in transformers, an empty second text counts as none, unless for embedding. */
  public int[] encode(String text, String pair, Options options) {
    return ids(text, units(pair, "pair"), options);
  }

  public Encoding encodeDetailed(String text) {
    return encodeDetailed(text, PLAIN);
  }

  /** The ids with their mask, offsets and more. */
  public Encoding encodeDetailed(String text, Options options) {
    return detailed(units(text, "text"), null, options);
  }

  public Encoding encodeDetailed(String text, String pair, Options options) {
    return detailed(units(text, "text"), units(pair, "pair"), options);
  }

  public int count(String text) {
    return count(text, PLAIN);
  }

  /** The number of ids, without padding. It stops at {@link Options#maxLength}. */
  public int count(String text, Options options) {
    long tok = handle.acquire();
    try {
      return Native.count(
          tok, Texts.lent(text), text.length(), flagsOfRow(options),
          options.maxLength, options.padLength, options.padId, options.promptName);
    } finally {
      handle.release();
    }
  }

  /** Null if another call is under way, or there are too many ids. */
  private int[] ofShort(String text, Options options) {
    long tok = handle.acquireIfIdle();
    if (tok == 0) return null;
    try {
      return exchange.encode(tok, text, flagsOfRow(options), options);
    } finally {
      handle.release();
    }
  }

  private int[] ids(String text, char[] pair, Options options) {
    long tok = handle.acquire();
    try {
      return Native.encode(
          tok, Texts.lent(text), text.length(), pair, flagsOfRow(options),
          options.maxLength, options.padLength, options.padId, options.promptName);
    } finally {
      handle.release();
    }
  }

  private Encoding detailed(char[] text, char[] pair, Options options) {
    int[][] columns = new int[Encoding.COLUMNS][];
    long tok = handle.acquire();
    try {
      boolean truncated =
          Native.encodeDetailed(
              tok, text, pair, flagsOfRow(options) | Options.UTF16_OFFSETS,
              options.maxLength, options.padLength, options.padId, options.promptName, columns);
      return new Encoding(columns, truncated);
    } finally {
      handle.release();
    }
  }

  private static int flagsOfRow(Options options) {
    if ((given(options, "options").flags & Options.FLAT) == 0) return options.flags;
    throw new IllegalArgumentException("flat is only for batches and windows");
  }

  // ---- Batches and windows ----------------------------------------------------------------------

  public Batch<LongBuffer> encodeBatch(List<String> texts) {
    return encodeBatch(texts, PLAIN);
  }

  /** One row for each text, padded to the longest or to {@link Options#padLength}. */
  public Batch<LongBuffer> encodeBatch(List<String> texts, Options options) {
    return batch(texts, null, options, 0);
  }

  /** {@code pairs} has a second text for each, which counts even if it is empty. */
  public Batch<LongBuffer> encodeBatch(List<String> texts, List<String> pairs, Options options) {
    return batch(texts, given(pairs, "pairs"), options, 0);
  }

  public Batch<IntBuffer> encodeIntBatch(List<String> texts) {
    return encodeIntBatch(texts, PLAIN);
  }

  /** As {@link #encodeBatch(List, Options)}, for a model that takes 32 bits. */
  public Batch<IntBuffer> encodeIntBatch(List<String> texts, Options options) {
    return batch(texts, null, options, Options.INT32);
  }

  public Batch<IntBuffer> encodeIntBatch(List<String> texts, List<String> pairs, Options options) {
    return batch(texts, given(pairs, "pairs"), options, Options.INT32);
  }

  /**
   * Cuts a text into rows of at most {@link Options#maxLength} ids, or the limit of {@link
   * Options#embedding}. Each repeats {@code overlap} tokens of the one before, as with {@code
   * stride} and {@code return_overflowing_tokens} in transformers. With a prompt or chat template,
   * each row is instead the whole input for its span of the text.
   */
  public Batch<LongBuffer> encodeWindows(String text, int overlap, Options options) {
    return windows(text, overlap, options, 0);
  }

  /** As {@link #encodeWindows}, for a model that takes 32 bits. */
  public Batch<IntBuffer> encodeIntWindows(String text, int overlap, Options options) {
    return windows(text, overlap, options, Options.INT32);
  }

  private <T extends Buffer> Batch<T> batch(
      List<String> texts, List<String> pairs, Options options, int type) {
    Texts second = pairs == null ? Texts.NONE : new Texts(pairs.toArray(), "pairs", false);
    Texts first = new Texts(given(texts, "texts").toArray(), "texts", true);
    if (pairs != null && second.sizes.length != first.sizes.length) {
      throw new IllegalArgumentException(
          "texts has " + first.sizes.length + " items, but pairs has " + second.sizes.length);
    }
    int flags = given(options, "options").flags | type;
    Object[] parts = new Object[Batch.PARTS];
    long tok = handle.acquire();
    try {
      Native.encodeBatch(
          tok, first.units, first.sizes, second.units, second.sizes, flags,
          options.maxLength, options.padLength, options.padId, options.promptName, parts);
      return new Batch<>(parts, flags);
    } finally {
      handle.release();
    }
  }

  private <T extends Buffer> Batch<T> windows(String text, int overlap, Options options, int type) {
    int flags = given(options, "options").flags | type | Options.UTF16_OFFSETS;
    Object[] parts = new Object[Batch.PARTS];
    long tok = handle.acquire();
    try {
      Native.encodeWindows(
          tok, units(text, "text"), atLeast(0, overlap, "overlap"), flags,
          options.maxLength, options.padLength, options.padId, options.promptName, parts);
      return new Batch<>(parts, flags);
    } finally {
      handle.release();
    }
  }

  // ---- Decoding ---------------------------------------------------------------------------------

  public String decode(int[] ids) {
    return decode(ids, PLAIN_DECODING);
  }

  public String decode(long[] ids) {
    return decode(ids, PLAIN_DECODING);
  }

  public String decode(long[] ids, DecodeOptions options) {
    return decode(Arguments.ids(ids, "ids"), options);
  }

  /** A broken character gives U+FFFD. Ids of no token are passed over. */
  public String decode(int[] ids, DecodeOptions options) {
    int flags = given(options, "options").flags;
    long tok = handle.acquire();
    try {
      return Native.text(Native.decode(tok, Arguments.ids(ids, "ids"), flags));
    } finally {
      handle.release();
    }
  }

  public DecodeStream decodeStream() {
    return decodeStream(PLAIN_DECODING);
  }

  public DecodeStream decodeStream(DecodeOptions options, String... stops) {
    return decodeStream(options, new int[0], stops);
  }

  /**
   * Decodes ids as a model makes them.
   *
   * @param prompt the ids that came before. Their text is not given again.
   * @param stops the text ends before the first of these, also if it is a skipped special token
   */
  public DecodeStream decodeStream(DecodeOptions options, int[] prompt, String... stops) {
    int flags = given(options, "options").flags;
    String[] kept = given(stops, "stops").clone();
    for (int i = 0; i < kept.length; i++) withoutNul(kept[i], "stops[" + i + "]");
    Texts joined = new Texts(kept, "stops", false);
    long tok = handle.acquire();
    try {
      int[] ids = Arguments.ids(prompt, "prompt");
      long stream = Native.streamOpen(tok, flags, ids, joined.units, joined.sizes);
      return new DecodeStream(new Handle(Handle.Kind.STREAM, stream, handle.model()), kept);
    } finally {
      handle.release();
    }
  }

  // ---- Looking up -------------------------------------------------------------------------------

  /** Which model this is: its name on the hub, that of its folder, or what {@code --name} said. */
  public String getName() {
    return name;
  }

  /** The model's commit on the hub, or null. */
  public String getRevision() {
    return revision.isEmpty() ? null : revision;
  }

  /** An embedding model's prompts, by name. */
  public Map<String, String> getPrompts() {
    return Collections.unmodifiableMap(prompts);
  }

  /** A token as the vocabulary spells it, such as {@code "##ing"}, or null. */
  public String token(long id) {
    return Native.text(token(id, false));
  }

  /** The bytes that a token stands for in the middle of a text, or null. They need not be UTF-8. */
  public byte[] tokenBytes(long id) {
    return token(id, true);
  }

  /** The id of a token as the vocabulary spells it, or null. */
  public Integer tokenId(String token) {
    long tok = handle.acquire();
    try {
      return found(Native.tokenId(tok, units(token, "token")));
    } finally {
      handle.release();
    }
  }

  /**
   * A number by its name, or null if the model has none. {@code "length"} counts the tokens, added
   * ones too. No call applies {@code "model_max_length"} by itself; {@link Options#embedding}
   * applies {@code "embedding_max_length"}. A role's id has a name such as {@code "eos_token_id"}.
   */
  public Integer setting(String name) {
    long tok = handle.acquire();
    try {
      return found(Native.setting(tok, withoutNul(name, "name").toCharArray()));
    } finally {
      handle.release();
    }
  }

  private byte[] token(long id, boolean asBytes) {
    long tok = handle.acquire();
    try {
      return Native.token(tok, atLeast(0, id, "id"), asBytes);
    } finally {
      handle.release();
    }
  }

  /** A limit beyond the largest int comes to the same, since no array is longer. */
  private static Integer found(long number) {
    return number < 0 ? null : (int) Math.min(number, Integer.MAX_VALUE);
  }
}
