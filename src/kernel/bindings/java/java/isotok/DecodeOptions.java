package isotok;

/** How to decode. As with {@link Options}, each method gives a new instance. */
public final class DecodeOptions {
  // The flags of isotok.h.
  private static final int SKIP_SPECIAL = 1 << 16, CLEAN_UP = 1 << 17, NO_CLEAN_UP = 1 << 18;

  final int flags;

  public DecodeOptions() {
    this(0);
  }

  private DecodeOptions(int flags) {
    this.flags = flags;
  }

  public DecodeOptions skipSpecialTokens(boolean skip) {
    return new DecodeOptions(skip ? flags | SKIP_SPECIAL : flags & ~SKIP_SPECIAL);
  }

  /** {@code clean_up_tokenization_spaces}; by default as the model says. */
  public DecodeOptions cleanUp(boolean cleanUp) {
    return new DecodeOptions(flags & SKIP_SPECIAL | (cleanUp ? CLEAN_UP : NO_CLEAN_UP));
  }
}
