package isotok;

/** Texts that follow each other in one array. So they cross JNI at once, not one by one. */
final class Texts {
  static final Texts NONE = new Texts();

  // A new array for each call would push the runtime's tables out of the processor's cache.
  private static final ThreadLocal<char[]> KEPT = new ThreadLocal<>();
  private static final int MOST_KEPT = 1 << 15;

  final char[] units;
  final int[] sizes;

  private Texts() {
    units = null;
    sizes = null;
  }

  /**
   * {@code name} is what an error calls these strings. One argument of a call may be {@code lent}
   * this thread's array.
   */
  Texts(Object[] texts, String name, boolean lent) {
    sizes = new int[texts.length];
    long total = 0;
    for (int i = 0; i < texts.length; i++) {
      if (texts[i] == null) throw new NullPointerException(name + "[" + i + "] is null");
      total += sizes[i] = ((String) texts[i]).length();
    }
    if (total > Integer.MAX_VALUE - 8) {
      throw new IllegalArgumentException(name + " are too long for one call: " + total + " chars");
    }
    units = lent ? borrow((int) total) : new char[(int) total];
    for (int i = 0, next = 0; i < texts.length; next += sizes[i++]) {
      ((String) texts[i]).getChars(0, sizes[i], units, next);
    }
  }

  /** An array that starts with the text, and is good until this thread's next call. */
  static char[] lent(String text) {
    char[] units = borrow(Arguments.given(text, "text").length());
    text.getChars(0, text.length(), units, 0);
    return units;
  }

  private static char[] borrow(int size) {
    if (size > MOST_KEPT) return new char[size];
    char[] kept = KEPT.get();
    if (kept == null || kept.length < size) KEPT.set(kept = new char[2 * size]);
    return kept;
  }
}
