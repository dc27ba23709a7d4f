package isotok;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The functions of isotok_jni.cpp. They trust their arguments. */
final class Native {
  static {
    System.loadLibrary("isotok_jni");
  }

  private Native() {}

  /** Of the UTF-8 that a function has given, or null. */
  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  /** The library calls this with an {@code isotok_status}. */
  static void fail(int status, byte[] message) {
    throw new IsotokException(IsotokException.Status.of(status), text(message));
  }

  static native long open(ByteBuffer direct, int size, long cacheBytes);

  static native void close(long tok);

  static native int[] encode(
      long tok, char[] text, int size, char[] pair,
      int flags, int maxLength, int padLength, int padId, char[] promptName);

  static native long address(ByteBuffer direct);

  /** Writes the ids over the text. Returns their number, or -1 if they do not fit. */
  static native int encodeInPlace(
      long tok, long address, int size, int capacity,
      int flags, int maxLength, int padLength, int padId, char[] promptName);

  /** Returns whether tokens were cut off. */
  static native boolean encodeDetailed(
      long tok, char[] text, char[] pair,
      int flags, int maxLength, int padLength, int padId, char[] promptName, int[][] out);

  static native int count(
      long tok, char[] text, int size,
      int flags, int maxLength, int padLength, int padId, char[] promptName);

  static native void encodeBatch(
      long tok, char[] texts, int[] textSizes, char[] pairs, int[] pairSizes,
      int flags, int maxLength, int padLength, int padId, char[] promptName, Object[] out);

  static native void encodeWindows(
      long tok, char[] text, int overlap,
      int flags, int maxLength, int padLength, int padId, char[] promptName, Object[] out);

  static native byte[] decode(long tok, int[] ids, int flags);

  static native long streamOpen(long tok, int flags, int[] prompt, char[] stops, int[] sizes);

  static native byte[] streamStep(long stream, int[] ids);

  static native byte[] streamFlush(long stream);

  static native int streamStopped(long stream);

  static native void streamClose(long stream);

  static native byte[] name(long tok);

  static native byte[] revision(long tok);

  // What these do not find is null, -1 or false.

  static native byte[] token(long tok, int id, boolean asBytes);

  static native long tokenId(long tok, char[] token);

  static native long setting(long tok, char[] name);

  static native boolean prompt(long tok, int index, byte[][] nameAndText);
}
