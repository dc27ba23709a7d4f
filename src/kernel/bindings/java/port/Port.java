import static java.nio.charset.StandardCharsets.UTF_8;

import isotok.Encoding;
import isotok.IsotokException;
import isotok.Tokenizer;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Map;

/**
 * An example, and a port for {@code isotok verify --against "port model.isotok"}: it reads lines
 * such as {"text": "Hello"}, and answers each with the ids, their offsets and the decoded text.
 */
public final class Port {
  public static void main(String[] arguments) {
    if (arguments.length != 1) die("usage: port model.isotok");
    InputStream in = new BufferedInputStream(System.in);
    OutputStream out = new FileOutputStream(FileDescriptor.out);
    try (Tokenizer tok = Tokenizer.open(arguments[0])) {
      boolean isFirst = true;
      for (byte[] line; (line = readLine(in)) != null; isFirst = false) {
        String answer = answer(tok, line, isFirst);
        if (answer != null) out.write((answer + "\n").getBytes(UTF_8));
      }
    } catch (IOException | IsotokException failure) {
      die(failure.getMessage());
    }
  }

  private static void die(String problem) {
    System.err.println(problem);
    System.exit(2);
  }

  /** Only LF ends a line, and a line that is not UTF-8 must not spoil the next. */
  private static byte[] readLine(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    int next;
    while ((next = in.read()) >= 0 && next != '\n') line.write(next);
    return next < 0 && line.size() == 0 ? null : line.toByteArray();
  }

  /** Null for a blank line. */
  private static String answer(Tokenizer tok, byte[] bytes, boolean isFirst) {
    try {
      String line = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      if (isFirst && line.startsWith("\ufeff")) line = line.substring(1);
      if (line.matches("[ \t\r]*")) return null;
      Object request = Json.parse(line);
      Object text = request instanceof Map ? ((Map<?, ?>) request).get("text") : null;
      if (!(text instanceof String)) return error("the line is no object with a string \"text\"");
      return answer(tok, (String) text);
    } catch (CharacterCodingException failure) {
      return error("the line is not UTF-8");
    } catch (IllegalArgumentException | IsotokException failure) {
      return error(failure.getMessage());
    }
  }

  private static String answer(Tokenizer tok, String text) {
    Encoding encoding = tok.encodeDetailed(text);
    return "{\"ids\": " + Arrays.toString(encoding.ids)
        + ", \"offsets\": " + Arrays.deepToString(inCodePoints(encoding.offsets, text))
        + ", \"decoded\": " + Json.quote(tok.decode(encoding.ids)) + "}";
  }

  private static int[][] inCodePoints(int[] offsets, String text) {
    int[] before = new int[text.length() + 1];
    for (int i = 0; i < text.length(); i++) {
      before[i + 1] = before[i] + (Character.isLowSurrogate(text.charAt(i)) ? 0 : 1);
    }
    int[][] spans = new int[offsets.length / 2][2];
    for (int i = 0; i < offsets.length; i++) spans[i / 2][i % 2] = before[offsets[i]];
    return spans;
  }

  private static String error(String why) {
    return "{\"error\": " + Json.quote(why) + "}";
  }
}
