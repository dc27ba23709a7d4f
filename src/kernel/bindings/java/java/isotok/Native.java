package isotok;

/** The functions of isotok_jni.cpp. They trust their arguments. Text is UTF-8. */
final class Native {
  static {
    System.loadLibrary("isotok_jni");
  }

  private Native() {}

  /** The library calls this with an `isotok_status`. */
  static void fail(int status, byte[] message) {
    throw new IsotokException(IsotokException.Status.of(status), Utf8.decode(message));
  }

  static native long open(java.nio.ByteBuffer direct, int size, long cacheBytes);

  static native void close(long tok);

  static native int[] encode(
      long tok, byte[] text, int size, byte[] pair,
      int flags, int maxLength, int padLength, int padId, byte[] promptName);

  /** Returns whether tokens were cut off. */
  static native boolean encodeDetailed(
      long tok, byte[] text, byte[] pair,
      int flags, int maxLength, int padLength, int padId, byte[] promptName, int[][] out);

  static native int count(
      long tok, byte[] text, int size,
      int flags, int maxLength, int padLength, int padId, byte[] promptName);

  static native void encodeBatch(
      long tok, byte[] joined, int[] sizes, boolean hasPairs,
      int flags, int maxLength, int padLength, int padId, byte[] promptName, Object[] out);

  static native void encodeWindows(
      long tok, byte[] text, int overlap,
      int flags, int maxLength, int padLength, int padId, byte[] promptName, Object[] out);

  static native byte[] decode(long tok, int[] ids, int flags);

  static native long streamOpen(long tok, int flags, int[] prompt, byte[] stops, int[] sizes);

  static native byte[] streamStep(long stream, int[] ids);

  static native byte[] streamFlush(long stream);

  static native int streamStopped(long stream);

  static native void streamClose(long stream);

  static native byte[] name(long tok);

  static native byte[] revision(long tok);

  // What these do not find is null, -1 or false.

  static native byte[] token(long tok, int id, boolean asBytes);

  static native long tokenId(long tok, byte[] token);

  static native long setting(long tok, byte[] name);

  static native boolean prompt(long tok, int index, byte[][] nameAndText);
}
