package isotok;

import java.nio.Buffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/**
 * A model's input tensors, row after row, as ONNX Runtime takes them:
 *
 * <pre>OnnxTensor.createTensor(environment, batch.inputIds, batch.shape)</pre>
 *
 * <p>Each buffer wraps a whole array, which {@code array()} gives. All are yours, and need no
 * closing.
 *
 * @param <T> {@link LongBuffer} or {@link IntBuffer}
 */
public final class Batch<T extends Buffer> {
  static final int PARTS = 7;

  public final T inputIds;

  /** 0 for padding, else 1. */
  public final T attentionMask;

  public final T typeIds;

  /** That of the three tensors above: {@code {rows, width}}, or the number of tokens if flat. */
  public final long[] shape;

  /** One number for each row: where it starts in the tensors. */
  public final T starts;

  public final int rows;

  /** The tokens in each row; 0 if flat. */
  public final int width;

  /** How many texts have lost tokens. */
  public final int truncated;

  /** Two for each token, as {@link Encoding#offsets}. Only for windows, else null. */
  public final int[] offsets;

  /** Two for each row: where its part of the text starts and ends. Only for windows, else null. */
  public final int[] spans;

  Batch(Object[] parts, int flags) {
    inputIds = wrapped(parts[0]);
    attentionMask = wrapped(parts[1]);
    typeIds = wrapped(parts[2]);
    starts = wrapped(parts[3]);
    offsets = (int[]) parts[4];
    spans = (int[]) parts[5];
    int[] counts = (int[]) parts[6];
    rows = counts[0];
    width = counts[1];
    truncated = counts[2];
    boolean isFlat = (flags & Options.FLAT) != 0;
    shape = isFlat ? new long[] {inputIds.capacity()} : new long[] {rows, width};
  }

  @SuppressWarnings("unchecked")
  private T wrapped(Object array) {
    if (array instanceof int[]) return (T) IntBuffer.wrap((int[]) array);
    return (T) LongBuffer.wrap((long[]) array);
  }
}
