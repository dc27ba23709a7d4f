package isotok;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A tokenizer or stream of the runtime. It is freed once it is closed and its last call has ended.
 *
 * <p>The integer counts the calls under way, and its sign says that it is closed. As each call ends
 * by writing to this very object, the garbage collector cannot take it during one.
 */
@SuppressWarnings("serial")
final class Handle extends AtomicInteger {
  enum Kind {
    TOKENIZER,
    STREAM
  }

  private static final int CLOSED = Integer.MIN_VALUE;
  private static final Set<Memory> UNFREED = Collections.newSetFromMap(new ConcurrentHashMap<>());
  private static final ReferenceQueue<Handle> FORGOTTEN = new ReferenceQueue<>();

  private final Memory memory;

  /** {@code model} is the memory that it reads. */
  Handle(Kind kind, long address, ByteBuffer model) {
    memory = new Memory(this, kind, address, model);
    UNFREED.add(memory);
    // A Cleaner would do this, but needs Java 9 or Android 13.
    for (Reference<?> next; (next = FORGOTTEN.poll()) != null; ) ((Memory) next).free();
  }

  /** Gives the address, which is good until {@link #release}. */
  long acquire() {
    for (int calls; (calls = get()) >= 0; ) {
      if (compareAndSet(calls, calls + 1)) return memory.address;
    }
    throw new IllegalStateException(
        memory.kind == Kind.STREAM ? "the stream is closed" : "the tokenizer is closed");
  }

  /** Likewise if it is open and has no call under way, so for one thread at a time. Else 0. */
  long acquireIfIdle() {
    return compareAndSet(0, 1) ? memory.address : 0;
  }

  /** Only between {@link #acquire} and {@link #release}. */
  ByteBuffer model() {
    return memory.model;
  }

  void release() {
    if (decrementAndGet() == CLOSED) memory.free();
  }

  void close() {
    int calls = get();
    while (!compareAndSet(calls, calls | CLOSED)) calls = get();
    if (calls == 0) memory.free();
  }

  private static final class Memory extends PhantomReference<Handle> {
    final Kind kind;
    final long address;
    ByteBuffer model;

    Memory(Handle handle, Kind kind, long address, ByteBuffer model) {
      super(handle, FORGOTTEN);
      this.kind = kind;
      this.address = address;
      this.model = model;
    }

    void free() {
      if (!UNFREED.remove(this)) return;
      if (kind == Kind.STREAM) Native.streamClose(address);
      else Native.close(address);
      model = null;
    }
  }
}
