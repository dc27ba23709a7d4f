package isotok;

import static java.nio.charset.StandardCharsets.UTF_8;

import isotok.IsotokException.Status;

/** Strings as the runtime takes them. {@code name} is what an error calls the argument. */
final class Utf8 {
  private Utf8() {}

  static String decode(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  static byte[] encode(String text, String name) {
    return encode(text, name, -1);
  }

  /** For a string that C takes up to its first NUL. */
  static byte[] encodeName(String text, String name) {
    if (Arguments.given(text, name).indexOf(0) >= 0) {
      throw new IllegalArgumentException(name + " cannot hold a NUL");
    }
    return encode(text, name);
  }

  /** {@code index} is the text's place in the list {@code name}, or -1. */
  static byte[] encode(String text, String name, int index) {
    if (text == null) throw new NullPointerException(place(name, index) + " is null");
    int lone = loneSurrogate(text); // which getBytes would turn into a question mark
    if (lone < 0) return text.getBytes(UTF_8);
    throw new IsotokException(
        Status.BAD_TEXT, place(name, index) + " has a lone surrogate at index " + lone);
  }

  private static String place(String name, int index) {
    return index < 0 ? name : name + "[" + index + "]";
  }

  private static int loneSurrogate(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i)) && !isHalfOfPair(text, i)) return i;
    }
    return -1;
  }

  private static boolean isHalfOfPair(String text, int index) {
    int start = Character.isHighSurrogate(text.charAt(index)) ? index : index - 1;
    return start >= 0 && Character.isSupplementaryCodePoint(text.codePointAt(start));
  }

  /** Texts in one array, each with a NUL after it. So they cross JNI at once, not one by one. */
  static final class Joined {
    final byte[] bytes;
    final int[] sizes;

    Joined(byte[][] texts) {
      sizes = new int[texts.length];
      long total = texts.length;
      for (int i = 0; i < texts.length; i++) total += sizes[i] = texts[i].length;
      if (total > Integer.MAX_VALUE - 8) {
        throw new IllegalArgumentException("the texts have more than 2 GB together");
      }
      bytes = new byte[(int) total];
      for (int i = 0, next = 0; i < texts.length; next += sizes[i++] + 1) {
        System.arraycopy(texts[i], 0, bytes, next, sizes[i]);
      }
    }
  }
}
