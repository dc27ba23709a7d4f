package isotok;

/** The tokens of one text or pair. The arrays are yours. */
public final class Encoding {
  static final int COLUMNS = 6;

  public final int[] ids;

  /** 0 for padding, else 1. */
  public final int[] attentionMask;

  public final int[] typeIds;

  /**
   * Token {@code i} stands for {@code text.substring(offsets[2 * i], offsets[2 * i + 1])} of its
   * own text. Both are 0 for the template, the prompt and padding.
   */
  public final int[] offsets;

  /** 0 for the text, 1 for the pair, and -1 for the template and padding. */
  public final int[] sequenceIds;

  /** The number of the token's word; -1 for the template and padding. */
  public final int[] wordIds;

  /** Whether tokens were cut off. */
  public final boolean truncated;

  Encoding(int[][] columns, boolean truncated) {
    ids = columns[0];
    attentionMask = columns[1];
    typeIds = columns[2];
    offsets = columns[3];
    sequenceIds = columns[4];
    wordIds = columns[5];
    this.truncated = truncated;
  }
}
