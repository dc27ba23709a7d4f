package isotok;

/** Decodes ids as a model makes them. It may outlast its tokenizer. Threads take turns. */
public final class DecodeStream implements AutoCloseable {
  private final Handle handle;
  private final String[] stops;

  DecodeStream(Handle handle, String[] stops) {
    this.handle = handle;
    this.stops = stops;
  }

  public String step(long id) {
    return step(new int[] {Arguments.atLeast(0, id, "id")});
  }

  public String step(long[] ids) {
    return step(Arguments.ids(ids, "ids"));
  }

  /** The text that these ids settle. That may be none, and is never part of a character. */
  public synchronized String step(int[] ids) {
    long stream = handle.acquire();
    try {
      return Native.text(Native.streamStep(stream, Arguments.ids(ids, "ids")));
    } finally {
      handle.release();
    }
  }

  /** The text that was held back. The next id starts a new text, without a prompt. */
  public synchronized String flush() {
    long stream = handle.acquire();
    try {
      return Native.text(Native.streamFlush(stream));
    } finally {
      handle.release();
    }
  }

  /** The stop string at which the text has ended, or null. */
  public synchronized String getStopped() {
    long stream = handle.acquire();
    try {
      int index = Native.streamStopped(stream);
      return index < 0 ? null : stops[index];
    } finally {
      handle.release();
    }
  }

  @Override
  public void close() {
    handle.close();
  }
}
