import isotok.Batch;
import isotok.DecodeOptions;
import isotok.DecodeStream;
import isotok.IsotokException;
import isotok.Options;
import isotok.Tokenizer;
import java.io.File;
import java.io.FileNotFoundException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** What only Java can get wrong. It takes a method's name, a model, a text and that text's ids. */
public final class Checks {
  private static final Options PLAIN = new Options();
  private static final DecodeOptions SKIPPING = new DecodeOptions().skipSpecialTokens(true);
  private static File file;
  private static String text;
  private static int[] ids;

  public static void main(String[] arguments) throws Exception {
    file = new File(arguments[1]);
    text = arguments[2];
    ids = Arrays.stream(arguments).skip(3).mapToInt(Integer::parseInt).toArray();
    Checks.class.getDeclaredMethod(arguments[0]).invoke(null);
  }

  private static void same(Object found, Object expected) {
    if (Objects.deepEquals(found, expected)) return;
    throw new AssertionError(Arrays.deepToString(new Object[] {found, expected}));
  }

  private static void fails(Class<?> kind, String message, Callable<?> call) {
    try {
      call.call();
    } catch (Exception failure) {
      if (failure.getClass() == kind && failure.getMessage().contains(message)) return;
      throw new AssertionError("expected: " + message, failure);
    }
    throw new AssertionError("nothing was thrown: " + message);
  }

  private static byte[] bytes() throws Exception {
    return Files.readAllBytes(file.toPath());
  }

  private static ByteBuffer direct() throws Exception {
    return ByteBuffer.allocateDirect(bytes().length).put(bytes()).flip();
  }

  static void opening() throws Exception {
    byte[] model = bytes();
    try (Tokenizer tok = Tokenizer.open(model)) {
      Arrays.fill(model, (byte) 0);
      same(tok.encode(text), ids);
    }
    // An asset lies anywhere within its archive.
    for (int start : new int[] {0, 3, 4, 8}) {
      int size = model.length + 20;
      for (ByteBuffer whole : List.of(ByteBuffer.allocate(size), ByteBuffer.allocateDirect(size))) {
        ByteBuffer part = whole.position(start).put(bytes()).flip().position(start);
        part = part.asReadOnlyBuffer();
        try (Tokenizer tok = Tokenizer.open(part)) {
          same(tok.encode(text), ids);
          same(List.of(part.position(), part.remaining()), List.of(start, model.length));
        }
      }
    }
    for (long cacheBytes : new long[] {0, 1, Long.MAX_VALUE}) {
      try (Tokenizer tok = Tokenizer.open(file, cacheBytes)) {
        same(tok.encode(text), ids);
      }
    }
    fails(IsotokException.class, "no table file", () -> Tokenizer.open(new byte[0]));
    fails(IsotokException.class, "cut off", () -> Tokenizer.open(direct().limit(5000)));
    fails(FileNotFoundException.class, file + "x", () -> Tokenizer.open(file + "x"));
  }

  static void nulls() throws Exception {
    Tokenizer tok = Tokenizer.open(file);
    List<String> one = List.of("a"), holed = Arrays.asList("a", null);
    Class<?> kind = NullPointerException.class;
    fails(kind, "path is null", () -> Tokenizer.open((String) null));
    fails(kind, "file is null", () -> Tokenizer.open((File) null));
    fails(kind, "model is null", () -> Tokenizer.open((byte[]) null));
    fails(kind, "model is null", () -> Tokenizer.open((ByteBuffer) null));
    fails(kind, "text is null", () -> tok.encode(null));
    fails(kind, "text is null", () -> tok.count(null));
    fails(kind, "text is null", () -> tok.encodeWindows(null, 0, PLAIN));
    fails(kind, "pair is null", () -> tok.encode("a", null, PLAIN));
    fails(kind, "pair is null", () -> tok.encodeDetailed("a", null, PLAIN));
    fails(kind, "options is null", () -> tok.encode("a", null));
    fails(kind, "options is null", () -> tok.encodeDetailed("a", null));
    fails(kind, "options is null", () -> tok.count("a", null));
    fails(kind, "options is null", () -> tok.encodeBatch(one, null));
    fails(kind, "options is null", () -> tok.encodeWindows("a", 0, null));
    fails(kind, "options is null", () -> tok.decode(ids, null));
    fails(kind, "options is null", () -> tok.decodeStream(null));
    fails(kind, "texts is null", () -> tok.encodeBatch(null));
    fails(kind, "pairs is null", () -> tok.encodeIntBatch(one, null, PLAIN));
    fails(kind, "texts[1] is null", () -> tok.encodeBatch(holed));
    fails(kind, "pairs[1] is null", () -> tok.encodeBatch(List.of("a", "b"), holed, PLAIN));
    fails(kind, "ids is null", () -> tok.decode((int[]) null));
    fails(kind, "ids is null", () -> tok.decodeStream().step((long[]) null));
    fails(kind, "prompt is null", () -> tok.decodeStream(SKIPPING, (int[]) null));
    fails(kind, "stops[1] is null", () -> tok.decodeStream(SKIPPING, "a", null));
    fails(kind, "token is null", () -> tok.tokenId(null));
    fails(kind, "name is null", () -> tok.setting(null));
    fails(kind, "promptName is null", () -> PLAIN.promptName(null));
    fails(kind, "truncation is null", () -> PLAIN.truncation(null));
    fails(kind, "truncationSide is null", () -> PLAIN.truncationSide(null));
    fails(kind, "paddingSide is null", () -> PLAIN.paddingSide(null));
    same(tok.encode(text), ids);
  }

  static void ranges() throws Exception {
    Tokenizer tok = Tokenizer.open(file);
    List<String> two = List.of("a", "b");
    int most = Integer.MAX_VALUE;
    Class<?> kind = IllegalArgumentException.class;
    fails(kind, "cacheBytes is negative", () -> Tokenizer.open(file, -1));
    fails(kind, "maxLength must be from 1", () -> PLAIN.maxLength(0));
    fails(kind, "padLength must be from 1", () -> PLAIN.padLength(-1));
    fails(kind, "padId must be from 0", () -> PLAIN.padId(-1));
    fails(kind, "overlap must be from 0", () -> tok.encodeWindows("a", -1, PLAIN));
    fails(kind, "ids[1] must be from 0", () -> tok.decode(new int[] {5, -100}));
    fails(kind, "but is 4294967301", () -> tok.decode(new long[] {(1L << 32) + 5}));
    fails(kind, "but is 4294967301", () -> tok.decodeStream().step((1L << 32) + 5));
    fails(kind, "prompt[0] must be", () -> tok.decodeStream(SKIPPING, new int[] {-1}));
    fails(kind, "id must be from 0", () -> tok.token(-1));
    fails(kind, "2 items, but pairs has 0", () -> tok.encodeBatch(two, List.of(), PLAIN));
    fails(kind, "only for batches", () -> tok.encode("a", PLAIN.flat(true)));
    fails(kind, "promptName cannot hold a NUL", () -> PLAIN.promptName("query\0"));
    fails(kind, "name cannot hold a NUL", () -> tok.setting("length\0"));
    fails(kind, "stops[0] cannot hold a NUL", () -> tok.decodeStream(SKIPPING, "a\0b"));
    kind = IsotokException.class;
    fails(kind, "too large for an array", () -> tok.encode("a", PLAIN.padLength(most)));
    fails(kind, "out of memory", () -> tok.encodeBatch(two, PLAIN.padLength(most)));
    fails(kind, "" + most, () -> tok.encodeWindows(text, most, PLAIN.maxLength(8)));
    same(tok.encode(text, PLAIN.maxLength(most)), ids);
    same(tok.encode(text, PLAIN.padLength(100_000)).length, 100_000);
    same(tok.encodeDetailed(text, PLAIN.padLength(100_000)).offsets.length, 200_000);
    same(tok.token(most), null);
  }

  static void surrogates() throws Exception {
    Tokenizer tok = Tokenizer.open(file);
    String high = "\ud83c", low = "\udf0a", wave = high + low;
    Class<?> kind = IsotokException.class;
    for (String rest : List.of(high, low, high + "a", low + high, high + wave, low + low)) {
      for (String start : List.of("", "a?", wave)) {
        String bad = start + rest, message = " has a lone surrogate at index " + start.length();
        fails(kind, "text" + message, () -> tok.encode(bad));
        fails(kind, "text" + message, () -> tok.count(bad));
        fails(kind, "text" + message, () -> tok.encodeWindows(bad, 0, PLAIN.maxLength(9)));
        fails(kind, "pair" + message, () -> tok.encodeDetailed("a", bad, PLAIN));
        fails(kind, "texts[1]" + message, () -> tok.encodeBatch(List.of("a", bad)));
        fails(kind, "token" + message, () -> tok.tokenId(bad));
        fails(kind, "stops[0]" + message, () -> tok.decodeStream(SKIPPING, bad));
      }
    }
    fails(kind, "no prompt '" + wave + "'", () -> tok.encode("a", PLAIN.promptName(wave)));
  }

  static void closing() throws Exception {
    Tokenizer tok = Tokenizer.open(bytes());
    String decoded = tok.decode(ids, SKIPPING);
    DecodeStream stream = tok.decodeStream(SKIPPING);
    Batch<LongBuffer> batch = tok.encodeBatch(List.of(text));
    tok.close();
    tok.close();
    List<Callable<?>> calls =
        List.of(
            () -> tok.encode(text),
            () -> tok.encodeDetailed(text),
            () -> tok.count(text),
            () -> tok.encodeBatch(List.of(text)),
            () -> tok.encodeWindows(text, 0, PLAIN),
            () -> tok.decode(ids),
            tok::decodeStream,
            () -> tok.token(0),
            () -> tok.tokenId("a"),
            () -> tok.setting("length"));
    for (Callable<?> call : calls) fails(IllegalStateException.class, "tokenizer is closed", call);
    System.gc();
    same(stream.step(ids) + stream.flush(), decoded);
    same(batch.inputIds.array(), Arrays.stream(ids).asLongStream().toArray());
    stream.close();
    stream.close();
    for (Callable<?> call : List.<Callable<?>>of(() -> stream.step(1), stream::flush)) {
      fails(IllegalStateException.class, "stream is closed", call);
    }
  }

  static void closingDuringCalls() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    List<String> many = Collections.nCopies(200, text);
    long[] rows = many.stream().flatMapToInt(t -> Arrays.stream(ids)).asLongStream().toArray();
    try {
      for (int round = 0; round < 10; round++) {
        Tokenizer tok = Tokenizer.open(file);
        CountDownLatch running = new CountDownLatch(8);
        Callable<?> untilClosed =
            () -> {
              for (; ; running.countDown()) same(tok.encodeBatch(many).inputIds.array(), rows);
            };
        Runnable work = () -> fails(IllegalStateException.class, "is closed", untilClosed);
        List<Future<?>> ends = new ArrayList<>();
        for (int i = 0; i < 4; i++) ends.add(threads.submit(work));
        running.await();
        tok.close();
        for (Future<?> end : ends) end.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  /** Short texts take a way of their own, for one thread at a time; encodeDetailed never does. */
  static void shortTextsInThreads() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try (Tokenizer tok = Tokenizer.open(file)) {
      List<Future<?>> ends = new ArrayList<>();
      for (String unit : List.of(text, "the ", ",", "\u706f")) {
        Runnable work =
            () -> {
              for (int size = 0; size < 1100; size++) {
                String own = unit.repeat(size).substring(0, size);
                same(tok.encode(own), tok.encodeDetailed(own).ids);
              }
            };
        ends.add(threads.submit(work));
      }
      for (Future<?> end : ends) end.get();
    } finally {
      threads.shutdown();
    }
  }

  /** Whether nothing holds it any more. Opening a tokenizer frees those that were forgotten. */
  private static boolean isLetGo(WeakReference<?> model) throws Exception {
    for (int i = 0; i < 10 && model.get() != null; i++) {
      System.gc();
      Thread.sleep(20);
      Tokenizer.open(file).close();
    }
    return model.get() == null;
  }

  static void memory() throws Exception {
    for (boolean closes : new boolean[] {true, false}) {
      ByteBuffer bytes = direct();
      WeakReference<?> model = new WeakReference<>(bytes);
      Tokenizer tok = Tokenizer.open(bytes);
      DecodeStream stream = tok.decodeStream();
      if (closes) tok.close();
      else tok = null;
      bytes = null;
      same(isLetGo(model), false);
      stream.step(ids);
      if (closes) stream.close();
      else stream = null;
      same(isLetGo(model), true);
    }
  }
}
