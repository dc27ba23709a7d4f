import isotok.Batch;
import isotok.Options;
import isotok.Tokenizer;
import java.io.IOException;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.Scanner;

/** The entrant in Java; bindings.py says what it does. It starts from strings, as an app does. */
public final class Entrant {
  private static Object latest; // so that the compiler cannot drop a result

  private static int sentences(Tokenizer tok, List<String> texts, boolean digests) {
    int digest = 0;
    for (String text : texts) {
      int[] ids = tok.encode(text);
      latest = ids;
      if (digests) for (int id : ids) digest = 31 * digest + id;
    }
    return digest;
  }

  private static int batches(Tokenizer tok, List<String> texts, int rows, boolean digests) {
    Options options = new Options().padId(0);
    int digest = 0;
    for (int i = 0; i < texts.size(); i += rows) {
      Batch<LongBuffer> batch = tok.encodeBatch(texts.subList(i, i + rows), options);
      latest = batch;
      if (!digests) continue;
      LongBuffer[] tensors = {batch.inputIds, batch.attentionMask, batch.typeIds};
      for (LongBuffer tensor : tensors) {
        for (long number : tensor.array()) digest = 31 * digest + (int) number;
      }
    }
    return digest;
  }

  public static void main(String[] arguments) throws IOException {
    List<String> texts = Files.readAllLines(Paths.get(arguments[1]));
    int rows = Integer.parseInt(arguments[2]);
    try (Tokenizer tok = Tokenizer.open(arguments[0])) {
      for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
        boolean digests = in.next().equals("digest"), isBatch = in.next().equals("batch");
        long start = System.nanoTime();
        int digest = isBatch ? batches(tok, texts, rows, digests) : sentences(tok, texts, digests);
        double seconds = (System.nanoTime() - start) / 1e9;
        System.out.println(digests ? Integer.toUnsignedLong(digest) : seconds);
      }
    }
  }
}
