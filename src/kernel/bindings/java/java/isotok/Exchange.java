package isotok;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.IntBuffer;

/**
 * Memory that both Java and the library can reach, for a short text and its ids. It spares three
 * calls from the library back into Java. One thread may use it at a time.
 */
final class Exchange {
  /** In units of UTF-16, and in ids. */
  static final int CAPACITY = 1024;

  private final char[] units = new char[CAPACITY];
  // One memory for both, as the text is turned into UTF-8 before the first id is written.
  private final ByteBuffer memory =
      ByteBuffer.allocateDirect(4 * CAPACITY).order(ByteOrder.nativeOrder());
  private final CharBuffer in = memory.asCharBuffer();
  private final IntBuffer out = memory.asIntBuffer();
  private final long address = Native.address(memory);

  /** Null if the ids do not fit. */
  int[] encode(long tok, String text, int flags, Options options) {
    text.getChars(0, text.length(), units, 0);
    ((Buffer) in).clear(); // Java 8 has no other clear()
    in.put(units, 0, text.length());
    int size =
        Native.encodeInPlace(
            tok, address, text.length(), CAPACITY,
            flags, options.maxLength, options.padLength, options.padId, options.promptName);
    if (size < 0) return null;
    int[] ids = new int[size];
    ((Buffer) out).clear();
    out.get(ids);
    return ids;
  }
}
