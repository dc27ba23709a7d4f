package isotok;

/**
 * How to encode. {@code new Options()} gives the ids of {@code tokenizer.encode(text)} in
 * transformers. An instance never changes: each method gives a new one, so they can be chained,
 * kept, and shared between threads.
 */
public final class Options {
  public enum Side {
    LEFT,
    RIGHT
  }

  public enum Truncation {
    LONGEST_FIRST,
    ONLY_FIRST,
    ONLY_SECOND
  }

  // The flags of isotok.h.
  private static final int NO_TEMPLATE = 1, LITERAL = 1 << 1, EMBEDDING = 1 << 2;
  private static final int TRUNCATE_FIRST = 1 << 4, TRUNCATE_SECOND = 1 << 5;
  private static final int TRUNCATE_LEFT = 1 << 6, TRUNCATE_RIGHT = 1 << 7;
  private static final int PAD_LEFT = 1 << 8, PAD_RIGHT = 1 << 9;
  static final int UTF16_OFFSETS = 1 << 3, INT32 = 1 << 10, FLAT = 1 << 11;

  final int flags, maxLength, padLength, padId;
  final char[] promptName;

  public Options() {
    this(0, 0, 0, -1, null);
  }

  private Options(int flags, int maxLength, int padLength, int padId, char[] promptName) {
    this.flags = flags;
    this.maxLength = maxLength;
    this.padLength = padLength;
    this.padId = padId;
    this.promptName = promptName;
  }

  /** False leaves out what the template adds, such as {@code [CLS]}. */
  public Options addSpecialTokens(boolean add) {
    return with(NO_TEMPLATE, !add);
  }

  /** No text gives a special id: for text that you do not trust. */
  public Options literal(boolean literal) {
    return with(LITERAL, literal);
  }

  /**
   * As sentence-transformers prepares a text: with the model's casing, default prompt and padding,
   * and cut to its limit, or to {@link #maxLength} in place of that. A row is also cut to {@link
   * #padLength}.
   */
  public Options embedding(boolean embedding) {
    return with(EMBEDDING, embedding);
  }

  /** A prompt or task, such as {@code "query"}. It implies {@link #embedding}. */
  public Options promptName(String name) {
    char[] units = Arguments.withoutNul(name, "promptName").toCharArray();
    return new Options(flags, maxLength, padLength, padId, units);
  }

  /** Cut the text so that there are at most this many ids in all. */
  public Options maxLength(int length) {
    return new Options(
        flags, Arguments.atLeast(1, length, "maxLength"), padLength, padId, promptName);
  }

  /** Which text of a pair is cut; by default the longer one. */
  public Options truncation(Truncation which) {
    return with(TRUNCATE_FIRST, Arguments.given(which, "truncation") == Truncation.ONLY_FIRST)
        .with(TRUNCATE_SECOND, which == Truncation.ONLY_SECOND);
  }

  /** By default as the model says. */
  public Options truncationSide(Side side) {
    return with(TRUNCATE_LEFT, Arguments.given(side, "truncationSide") == Side.LEFT)
        .with(TRUNCATE_RIGHT, side == Side.RIGHT);
  }

  /** Pad up to this many ids. Without it, a batch is padded to its longest row. */
  public Options padLength(int length) {
    return new Options(
        flags, maxLength, Arguments.atLeast(1, length, "padLength"), padId, promptName);
  }

  /** By default as the model says. */
  public Options paddingSide(Side side) {
    return with(PAD_LEFT, Arguments.given(side, "paddingSide") == Side.LEFT)
        .with(PAD_RIGHT, side == Side.RIGHT);
  }

  /** In place of the model's padding token. */
  public Options padId(int id) {
    return new Options(flags, maxLength, padLength, Arguments.atLeast(0, id, "padId"), promptName);
  }

  /** A batch has no padding: one row follows the other, as a static model takes them. */
  public Options flat(boolean flat) {
    return with(FLAT, flat);
  }

  private Options with(int flag, boolean isSet) {
    int changed = isSet ? flags | flag : flags & ~flag;
    return new Options(changed, maxLength, padLength, padId, promptName);
  }
}
